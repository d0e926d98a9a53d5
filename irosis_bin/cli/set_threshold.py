"""Set a gallery's open-set threshold, by trying the cohort's impostor recordings on it as strangers.

Example:
  irosis-set-threshold --false-alarm=0.05 --norm=as cohort z_scores.npz threshold
"""

import logging
from pathlib import Path

from irosis_bin.cli._norm import cohort_arguments, false_alarm_option
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
false_alarm_option(program)
cohort_arguments(program)
program.argument("output", "file to write the number to")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.atomic import write_text
    from irosis_bin.scoring.decisions import threshold_for
    from irosis_bin.system.cohort import background_names, read_cohort, read_matrix, report_overlap

    normalise, cross = read_cohort(Path(args.cohort), args.norm, args.top)
    z_scores = read_matrix(args.z_scores, None, cross.utterances)
    speakers = background_names(z_scores.speakers, args.overlap)
    report_overlap(normalise, speakers)
    strangers = normalise.stranger_scores(speakers, z_scores.values)
    threshold = threshold_for(strangers, args.false_alarm)
    write_text(args.output, f"{threshold}\n")
    logging.getLogger(__name__).info("threshold %.3f, from %d strangers' recordings", threshold, len(strangers))
