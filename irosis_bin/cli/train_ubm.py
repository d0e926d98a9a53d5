"""Train a diagonal-covariance universal background model by k-means and EM.

Example:
  irosis-train-ubm --gaussians=256 scp:feats.scp ubm.npz
"""

import logging

from irosis_bin.cli._em import em_options
from irosis_bin.cli._program import Arguments, Program, up_to
from irosis_bin.cli._ubm import Frames, ubm_arguments
from irosis_bin.limits import MAX_GAUSSIANS

program = Program(__doc__)
program.option("--gaussians", "number of components; 0 chooses from the amount of speech", 0, type=up_to(MAX_GAUSSIANS))
em_options(program, 20)
ubm_arguments(program)


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.collection import Collection
    from irosis_bin.io.tables import table_origin
    from irosis_bin.models.gmm import DiagonalGmm
    from irosis_bin.models.ubm import kmeans_start, suitable_gaussians

    frames = Frames(args, Collection(args.features))

    def start() -> DiagonalGmm:
        available = sum(frames.lengths().values())
        gaussians = args.gaussians or suitable_gaussians(available)
        logging.getLogger(__name__).info("%d Gaussians for %d frames of speech", gaussians, available)
        return kmeans_start(frames.sample(gaussians), gaussians)

    frames.train(DiagonalGmm, table_origin(args.features), start)
