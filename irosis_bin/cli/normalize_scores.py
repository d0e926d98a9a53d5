"""Normalise scores against a cohort: Z, T, ZT, TZ, S or adaptive S-norm.

Example:
  irosis-normalize-scores --norm=zt cohort z_scores.npz t_scores.npz raw_scores.npz scores
"""

import logging

from irosis_bin.cli._labels import read_skipped, skipped_option
from irosis_bin.cli._norm import cohort_arguments
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
skipped_option(program)
cohort_arguments(program)
program.argument("t_scores", "scores of the cohort's models.ark on the test recordings")
program.argument("input", "scores of the speakers on the test recordings")
program.argument("output", "score file to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.scores import read_scores, write_scores
    from irosis_bin.scoring.pairs import zero_utterances
    from irosis_bin.system.enrolled_folder import read_speakers
    from irosis_bin.system.results import read_t_scores
    from irosis_bin.system.scorer import Scorer

    scorer, raw = Scorer.open(args.cohort, args.norm, args.top), read_scores(args.input)
    speakers = read_speakers(scorer, raw.speakers, args.z_scores, args.overlap)
    scores = scorer.finish(speakers, raw, read_t_scores(scorer, raw, args.t_scores))
    zero_utterances(scores, read_skipped(args))
    write_scores(args.output, scores)
    logging.getLogger(__name__).info("normalised %d scores", scores.values.size)
