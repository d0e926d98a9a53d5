"""Check or write a step's done-stamp. Steps call this through begin_step and end_step.

"begin" prints "fresh" if the folder is up to date, and otherwise says why not and removes the stamp. "end" writes it.

Example:
  irosis-stamp --input=exp/ubm/ubm.npz --option=top=20 --output=stats.scp begin compute_stats exp/stats
"""

import logging
import os
from pathlib import Path

from irosis_bin.cli._program import Arguments, Program
from irosis_bin.errors import InputError

program = Program(__doc__)
program.option("--input", "file or folder that the step reads; may be repeated", action="append", metavar="PATH")
program.option("--audio", "data directory or folder tree whose recordings it reads", action="append", metavar="DIR")
program.option("--option", "setting that changes its result", action="append", metavar="NAME=VALUE")
program.option("--output", "file that it writes, relative to FOLDER", action="append", metavar="NAME")
program.argument("action", "begin or end", choices=["begin", "end"])
program.argument("step", "the step's name")
program.argument("folder", "the step's output folder")


@program.main
def main(args: Arguments) -> None:
    from irosis_bin.runner.stamps import Stamp, describe_sources, record_stage_time

    stamp = Stamp(args.folder, args.step)
    if args.action == "end":
        stamp.end()
        if os.environ.get("IROSIS_STAGE") and os.environ.get("IROSIS_STAGE_TIMES"):
            record_stage_time(Path(os.environ["IROSIS_STAGE_TIMES"]), os.environ["IROSIS_STAGE"])
        return
    logging.basicConfig(format=f"  {args.step.replace('%', '%%')}: %(message)s", force=True)
    sources, outputs = describe_sources(args.input or [], args.audio or [], args.option or []), args.output or []
    reason = stamp.staleness(sources, outputs)
    if reason is None:
        logging.getLogger(__name__).info("%s is up to date", args.folder)
        print("fresh")
    elif stage := os.environ.get("IROSIS_CHECKED_STAGE"):
        raise InputError(f"{args.folder} is missing or stale: {reason}; start from --stage {stage}")
    else:
        first_time = not stamp.done.exists() and not stamp.begun.exists()
        logging.getLogger(__name__).info("making %s%s", args.folder, "" if first_time else f" again: {reason}")
        stamp.begin(sources, outputs)
