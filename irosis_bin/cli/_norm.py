"""What normalisation and threshold setting share."""

from irosis_bin.cli._program import Program, size
from irosis_bin.scoring.names import NORMS, TOP


def norm_options(program: Program) -> None:
    program.option("--norm", "the normalisation; as is adaptive S-norm", "as", choices=NORMS, type=str.lower)
    program.option("--top", "highest cohort scores that adaptive S-norm keeps on each side", TOP, type=size)


def cohort_arguments(program: Program) -> None:
    norm_options(program)
    program.option("--overlap", "speakers who are also in the background, from irosis-find-overlap", metavar="FILE")
    program.argument("cohort", "folder from irosis-make-cohort")
    program.argument("z_scores", "scores of the speakers on the cohort's impostors.ark")
