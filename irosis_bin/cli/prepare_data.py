"""Make a clean, sorted data directory from a Kaldi one or from a folder tree <speaker>/[<session>/]<audio file>.

A flat folder of audio, or a Kaldi directory without utt2spk, has no labels. SOURCE is never written to.

Example:
  irosis-prepare-data --labelled recordings/people data/enroll
"""

import logging
from pathlib import Path

from irosis_bin.cli._program import Arguments, Program, quiet_option

program = Program(__doc__)
program.option("--labelled", "refuse speech that does not say who speaks", False)
program.option(
    "--for-kaldi",
    "where Kaldi's validator needs it, rename a tree's utterances and write out the ends of segments",
    True,
)
program.option(
    "--permissive", "accept missing files, and mark OUT so that steps skip the recordings that they cannot read", False
)
program.option(
    "--enrolled",
    "the enrolment's utt2spk; a tree in which no folder names one of its speakers then has no labels",
    metavar="FILE",
)
quiet_option(program)
program.argument("source", "Kaldi data directory or folder of audio")
program.argument("out", "data directory to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.datadir import write_data_dir
    from irosis_bin.io.destinations import refuse_inside
    from irosis_bin.io.folders import is_data_dir, read_speech_dir
    from irosis_bin.io.kaldi_rules import warn_of_kaldi_faults, with_explicit_ends, with_speakers_in_order
    from irosis_bin.io.lists import read_labels

    refuse_inside(args.out, args.source)
    enrolled = set(read_labels(args.enrolled).values()) if args.enrolled else None
    data = read_speech_dir(args.source, args.labelled, check_audio=not args.permissive, enrolled=enrolled)
    if args.for_kaldi:
        data = with_explicit_ends(data, args.source) if is_data_dir(args.source) else with_speakers_in_order(data)
    write_data_dir(args.out, data)
    if args.permissive:
        Path(args.out, "permissive").touch()
    else:
        Path(args.out, "permissive").unlink(missing_ok=True)
    if args.for_kaldi:
        warn_of_kaldi_faults(args.out)
    logging.getLogger(__name__).info("%s: %s", args.out, data.summary())
