"""Write docs/programs.md from the executables' own help."""

import importlib
import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/programs.md"
INTRODUCTION = """# Programs

Generated from `--help` by `tests/write_programs_page.py`. Options are `--name=value`; `_` and `-` are alike, and
`--config=FILE` holds one a line. Data goes to standard output and messages to standard error. The exit status is 0 for
success, 1 for bad usage or nothing processed, and 255 for an error.
"""


def programs():
    for path in sorted((ROOT / "irosis_bin/cli").glob("[!_]*.py")):
        name = "irosis" if path.stem == "irosis" else "irosis-" + path.stem.replace("_", "-")
        yield name, importlib.import_module(f"irosis_bin.cli.{path.stem}").program


if __name__ == "__main__":
    os.environ["COLUMNS"] = "120"
    sections = [INTRODUCTION]
    for name, program in programs():
        program.prog = name
        sections.append(f"## {name}\n\n```text\n{program.format_help()}```\n")
    PAGE.write_text("\n".join(sections))
