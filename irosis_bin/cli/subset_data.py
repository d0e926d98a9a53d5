"""Copy part of a data directory. The options narrow it down in the order shown.

Example:
  irosis-subset-data --gender=f --speakers=50 --per-speaker=4 data/train data/train_small
"""

import logging
from collections.abc import Collection

from irosis_bin.cli._program import Arguments, Program, count
from irosis_bin.errors import InputError, NothingProcessed

program = Program(__doc__)
program.option("--utt-list", "keep the utterances in this file's first column", metavar="FILE")
program.option("--spk-list", "keep the speakers in this file's first column", metavar="FILE")
program.option("--gender", "keep this gender, by spk2gender", choices=["m", "f"])
program.option("--speakers", "keep at most N speakers, drawn at random", type=count, metavar="N")
program.option("--per-speaker", "keep at most N utterances of each speaker, drawn at random", type=count, metavar="N")
program.option("--utterances", "keep at most N utterances, drawn at random", type=count, metavar="N")
program.option("--seed", "of the random draws", 0)
program.argument("dir", "data directory")
program.argument("out", "data directory to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.datadir import write_data_dir
    from irosis_bin.io.datadir_checks import read_data_dir
    from irosis_bin.io.datadir_tools import sample
    from irosis_bin.io.destinations import refuse_overwriting
    from irosis_bin.io.lists import group_by_value

    refuse_overwriting(args.out, args.dir)
    data = read_data_dir(args.dir)
    kept = _listed(args.utt_list, data.utterances, args.dir) if args.utt_list else data.utterances
    if any(option is not None for option in (args.spk_list, args.gender, args.speakers, args.per_speaker)):
        if (needed := "spk2gender" if args.gender else "utt2spk") not in data.lists:
            raise InputError(f"{args.dir} has no {needed}; add it to choose by speaker")
        groups = group_by_value({utterance: data.speakers[utterance] for utterance in kept})
        speakers = _listed(args.spk_list, data.speakers.values(), args.dir) if args.spk_list else list(groups)
        speakers = [key for key in speakers if key in groups]
        if args.gender:
            speakers = [key for key in speakers if data.lists["spk2gender"][key] == args.gender]
        speakers = sample(speakers, args.speakers, args.seed)
        kept = [utterance for key in speakers for utterance in sample(groups[key], args.per_speaker, args.seed)]
    kept = sample(kept, args.utterances, args.seed)
    if not kept:
        raise NothingProcessed(f"no utterance of {args.dir} is left; ask for more")
    subset = data.restricted_to(kept)
    write_data_dir(args.out, subset)
    logging.getLogger(__name__).info("kept %s, out of %s", subset.summary(), data.summary())


def _listed(path: str, known: Collection[str], directory: str) -> list[str]:
    from irosis_bin.io.lists import read_lines

    numbers = {line.split()[0]: number for number, line in read_lines(path)}
    if absent := sorted(numbers.keys() - known, key=numbers.__getitem__):
        first = absent[0]
        raise InputError(f"{path}:{numbers[first]}: id {first} is not in {directory} ({len(absent)} such); remove it")
    return list(numbers)
