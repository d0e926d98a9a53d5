"""Print an experiment's main figures, any text in its file `notes`, and the paths of its decisions and its report.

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
    from irosis_bin.io.scores import read_decisions
    from irosis_bin.runner.outdated import refuse_outdated

    for name in args.tests:
        refuse_outdated(Path(args.exp, "results", name))
    paths = {name: Path(args.exp, "results", name, "metrics.json") for name in args.tests}
    measured = {name: json.loads(path.read_bytes()) for name, path in paths.items() if path.exists()}
    width = max(map(len, args.tests))
    if measured:
        print(" " * width, *COLUMNS.values(), sep="  ")
    for name in args.tests:
        if name in measured:
            cells = ("-" if (figure := measured[name].get(key)) is None else f"{figure:.2f}" for key in COLUMNS)
            print(name.ljust(width), *map(str.rjust, cells, map(len, COLUMNS.values())), sep="  ")
        else:
            named = [each.speaker is not None for each in read_decisions(paths[name].with_name("decisions"))]
            print(name.ljust(width), f"has no labels, so no metrics; {sum(named)} of {len(named)} got a name", sep="  ")
    if (notes := Path(args.exp, "notes")).exists():
        print(f"\n{notes.read_text(errors='replace')}")
    print(f"Decisions: {Path(args.exp, 'results', args.tests[0] if len(args.tests) == 1 else '*', 'decisions')}")
    print(f"Report: {Path(args.exp, 'report.html').absolute()}")
