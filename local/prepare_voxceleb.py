"""Turn VoxCeleb1's folders and a verification list into OUT/train, OUT/enroll, OUT/test and OUT/trials.

The first recording of each trial is enrolled as a speaker of its own. No speaker of a trial goes to OUT/train.

Example:
  irosis-run-script -- local/prepare_voxceleb.py voxceleb1 veri_test2.txt lists
"""

from pathlib import Path, PurePosixPath

from common import Recording, files_below, labelled, log, write_sets

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError, NothingProcessed
from irosis_bin.io.atomic import write_text
from irosis_bin.io.datadir import DataDir
from irosis_bin.io.ids import escape_id
from irosis_bin.io.lists import read_lines

program = Program(__doc__)
program.option("--background", "write OUT/train", True)
program.argument("corpus", "folder that holds <speaker>/<video>/<number>.wav, at any depth")
program.argument("list", "lines of '1|0 speaker/video/number.wav speaker/video/number.wav'")
program.argument("out", "folder to write")

LABELS = {"1": "target", "0": "nontarget"}


def utterance_id(path: str | Path) -> str:
    return escape_id("/".join(PurePosixPath(path).parts[-3:]).rpartition(".")[0])


def find_recordings(corpus: str) -> dict[str, Recording]:
    recordings: dict[str, Recording] = {}
    for path in files_below(corpus, (".wav", ".flac")):
        key = utterance_id(path)
        if len(path.relative_to(Path(corpus).absolute()).parts) < 3:
            raise InputError(f"{path} does not lie in <speaker>/<video>/; move it away")
        if key in recordings:
            raise InputError(f"{path} and {recordings[key].source} are the same recording; keep one of them")
        recordings[key] = Recording(str(path), key.partition("/")[0], key.rpartition("/")[0])
    return recordings


@program.main
def main(args: Arguments) -> None:
    recordings = find_recordings(args.corpus)
    trials: dict[tuple[str, str], str] = {}
    lines = 0
    for number, line in read_lines(args.list):
        place, (flag, *paths) = f"{args.list}:{number}", line.split()
        if flag not in LABELS or len(paths) != 2:
            raise InputError(f"{place}: found {line[:100]!r}; write 1 or 0, then two paths")
        for path in paths:
            if utterance_id(path) not in recordings:
                raise InputError(f"{place}: {path} is not under {args.corpus}; give the folder that holds it too")
        model, test = map(utterance_id, paths)
        if trials.setdefault((model, test), LABELS[flag]) != LABELS[flag]:
            raise InputError(f"{place}: an earlier line gives this trial the other label; keep one of them")
        lines += 1
    if not trials:
        raise NothingProcessed(f"{args.list} lists no trial; give the verification list")
    log.info("%d trials; %d lines repeat one of them", len(trials), lines - len(trials))

    models, tests = ({key: recordings[key].source for key in side} for side in zip(*trials, strict=True))
    sets = {
        "enroll": DataDir({"wav.scp": models, "utt2spk": {key: key for key in models}}),
        "test": DataDir({"wav.scp": tests}),
    }
    if args.background:
        tested = {recordings[key].speaker for key in (*models, *tests)}
        if not (others := [key for key, each in recordings.items() if each.speaker not in tested]):
            raise InputError(f"every speaker of {args.corpus} is in a trial; add the dev part, or give --train")
        sets["train"] = labelled(recordings, others)
    write_text(Path(args.out, "trials"), "".join(f"{a} {b} {label}\n" for (a, b), label in trials.items()))
    write_sets(args.out, **sets)


if __name__ == "__main__":
    raise SystemExit(main())
