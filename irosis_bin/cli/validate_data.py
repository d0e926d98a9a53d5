"""List every fault of a Kaldi data directory, and fail if there is one. Nothing is changed.

Example:
  irosis-validate-data data/train
"""

import logging

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError

program = Program(__doc__)
program.argument("dir", "data directory")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.io.datadir_checks import find_faults

    log = logging.getLogger(__name__)
    faults = find_faults(args.dir)
    for fault in faults:
        log.error("%s", fault)
    if faults:
        raise InputError(f"{args.dir} has {len(faults)} faults, listed above; mend them, or run irosis-fix-data")
    log.info("%s has 0 faults", args.dir)
