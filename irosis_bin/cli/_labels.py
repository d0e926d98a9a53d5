"""The labels that several programs take: sessions of utterances, and the truth of scores."""

from irosis_bin.cli._program import Arguments, Program


def sessions_option(program: Program) -> None:
    program.option("--utt2sess", "each utterance's session; without it, each is its own session", metavar="FILE")


def read_sessions(args: Arguments) -> dict[str, str]:
    from irosis_bin.io.lists import read_labels

    return read_labels(args.utt2sess) if args.utt2sess else {}


def truth_arguments(program: Program) -> None:
    program.option("--utt2spk", "TRIALS is an utt2spk file, which labels every score", False)
    program.argument("trials", "lines of 'speaker utterance target|nontarget'")
