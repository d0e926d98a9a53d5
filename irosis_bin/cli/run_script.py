"""Run a Python script, such as a database's preparation, with the interpreter that holds IROSIS.

Example:
  irosis-run-script -- local/prepare_voxceleb.py --help
"""

from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
program.argument("script", "the script")
program.argument("words", "its options and arguments", nargs="*", default=[])


@program.main
def main(args: Arguments) -> None:
    import os
    import sys

    os.execv(sys.executable, [sys.executable, "--", args.script, *args.words])
