"""Print an experiment's main figures, and where its results lie.

Example:
  irosis-show-results exp test_clean test_far
"""

import json
from pathlib import Path

from irosis_bin.cli._program import Arguments, Program

program = Program(__doc__)
program.argument("exp", "experiment folder")
program.argument("tests", "names of test sets", nargs="+")

COLUMNS = {
    "eer": "EER %",
    "closed_set_error": "closed-set error %",
    "open_set_eer": "open-set EER %",
    "decision_miss": "missed %",
    "decision_false_alarm": "strangers named %",
}


@program.main
def main(args: Arguments) -> None:
    width = max(map(len, args.tests))
    print(" " * width, *COLUMNS.values(), sep="  ")
    for name in args.tests:
        path = Path(args.exp, "results", name, "metrics.json")
        figures = json.loads(path.read_bytes()) if path.exists() else {}
        cells = ("-" if figures.get(key) is None else f"{figures[key]:.2f}" for key in COLUMNS)
        print(name.ljust(width), *map(str.rjust, cells, map(len, COLUMNS.values())), sep="  ")
    print(f"Decisions: {Path(args.exp, 'results', args.tests[0] if len(args.tests) == 1 else '*', 'decisions')}")
    print(f"Report: {Path(args.exp, 'report.html').absolute()}")
