"""Set a gallery's open-set threshold, by trying the cohort's impostor recordings on it as strangers.

Example:
  irosis-set-threshold --false-alarm=0.05 --norm=as cohort z_scores.npz threshold
"""

import logging

from irosis_bin.cli._norm import cohort_arguments, false_alarm_option
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
false_alarm_option(program)
cohort_arguments(program)
program.argument("output", "file to write the number to")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.atomic import write_text
    from irosis_bin.io.scores import read_scores
    from irosis_bin.system.enrolled_folder import read_speakers
    from irosis_bin.system.scorer import Scorer

    scorer = Scorer.open(args.cohort, args.norm, args.top)
    speakers = read_speakers(scorer, read_scores(args.z_scores).speakers, args.z_scores, args.overlap)
    threshold = scorer.thresholds(speakers, lambda _: ())(args.false_alarm, None)
    write_text(args.output, f"{threshold}\n")
    logging.getLogger(__name__).info("threshold %.3f for %d speakers", threshold, len(speakers.names))
