"""Gather trained parts in one model folder, after checking that they belong together.

Example:
  irosis-pack-model --system=jfa --norm=as frontend.npz ubm.npz backend.npz cohort model
"""

import logging
from pathlib import Path

from irosis_bin.cli._norm import NORMS
from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
program.option("--system", "a name for the system", "custom")
program.option("--norm", "the score normalisation that the model uses", "as", choices=NORMS)
program.option("--extractor", "the i-vector extractor, if the back end takes vectors", metavar="FILE")
program.argument("frontend", "from irosis-train-frontend")
program.argument("ubm", "the UBM")
program.argument("backend", "any back end")
program.argument("cohort", "folder from irosis-make-cohort")
program.argument("model", "folder to write")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.system.packing import pack_model

    model, frontend, ubm, backend, cohort = map(Path, (args.model, args.frontend, args.ubm, args.backend, args.cohort))
    extractor = Path(args.extractor) if args.extractor else None
    pack_model(model, args.system, args.norm, frontend, ubm, extractor, backend, cohort)
    logging.getLogger(__name__).info("wrote %s", args.model)
