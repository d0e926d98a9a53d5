"""Measure the diarization error rate and its parts, and with --gallery the naming error, as JSON in percent.

Overlapping speech counts. Only the reference's recordings are scored.

Example:
  irosis-compute-der reference.rttm exp/rttm
"""

import json

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.cli._turns import enrolled_names, reference_turns, turn_options

program = Program(__doc__)
turn_options(program)
program.argument("reference", "the true RTTM")
program.argument("rttm", "the RTTM to judge")
program.argument("output", "JSON file to write; by default standard output", nargs="?", default="-")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.diarization.error_rate import summary
    from irosis_bin.io.atomic import write_text
    from irosis_bin.io.rttm import read_rttm

    text = json.dumps(summary(reference_turns(args), read_rttm(args.rttm), enrolled_names(args), args.collar), indent=1)
    write_text(args.output, text + "\n")
