"""Gather trained parts in one model folder, after checking that they belong together.

Example:
  irosis-pack-model --system=jfa --norm=as --ubm=ubm.npz --cohort=cohort frontend.npz backend.npz model
"""

import logging
from pathlib import Path

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.scoring.names import NORMS

program = Program(__doc__)
program.option("--system", "a name for the system", "custom")
program.option("--norm", "the score normalisation that the model uses", "as", choices=(*NORMS, "gallery"))
program.option("--ubm", "the UBM; the default system has none", type=Path, metavar="FILE")
program.option("--extractor", "the i-vector extractor, or the default system's embedder", type=Path, metavar="FILE")
program.option("--cohort", "from irosis-make-cohort; the default system has none", type=Path, metavar="DIR")
program.argument("frontend", "from irosis-train-frontend", type=Path)
program.argument("backend", "any back end", type=Path)
program.argument("model", "folder to write", type=Path)


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.system.packing import pack_model

    pack_model(args.model, args.system, args.norm, args.frontend, args.ubm, args.extractor, args.backend, args.cohort)
    logging.getLogger(__name__).info("wrote %s", args.model)
