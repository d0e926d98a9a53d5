"""Normalise scores against a cohort: Z, T, ZT, TZ, S or adaptive S-norm.

Example:
  irosis-normalize-scores --norm=zt cohort z_scores.npz t_scores.npz raw_scores.npz scores
"""

import logging
from dataclasses import replace
from pathlib import Path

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
    from irosis_bin.system.cohort import background_names, read_cohort, read_matrix

    normalise, cross = read_cohort(Path(args.cohort), args.norm, args.top)
    raw = read_scores(args.input)
    z_scores = read_matrix(args.z_scores, raw.speakers, cross.utterances).values
    t_scores = read_matrix(args.t_scores, cross.speakers, raw.utterances).values
    names = background_names(raw.speakers, args.overlap)
    scores = replace(raw, values=normalise(raw.values, raw.rows, raw.columns, names, z_scores, t_scores))
    zero_utterances(scores, read_skipped(args))
    write_scores(args.output, scores)
    logging.getLogger(__name__).info("normalised %d scores", scores.values.size)
