"""The labels that several programs take: sessions, unusable recordings, overlap, and the truth of scores."""

from irosis_bin.cli._program import Arguments, Program


def sessions_option(program: Program) -> None:
    program.option("--utt2sess", "each utterance's session; without it, each is its own session", metavar="FILE")


def read_sessions(args: Arguments) -> dict[str, str]:
    from irosis_bin.io.lists import read_labels

    return read_labels(args.utt2sess) if args.utt2sess else {}


def skipped_option(program: Program) -> None:
    program.option("--skipped", "lines of 'utterance reason': unusable, so scored 0 and unknown", metavar="FILE")


def read_skipped(args: Arguments) -> dict[str, str]:
    from irosis_bin.io.lists import read_map

    return read_map(args.skipped) if args.skipped else {}


def overlap_option(program: Program) -> None:
    program.option("--overlap", "speakers who are also in the background, from irosis-find-overlap", metavar="FILE")


def truth_arguments(program: Program) -> None:
    program.option("--utt2spk", "TRIALS is an utt2spk file, which labels every score", False)
    program.argument("trials", "lines of 'speaker utterance target|nontarget'")
