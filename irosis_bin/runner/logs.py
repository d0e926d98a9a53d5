"""What job logs have to tell the person at the terminal."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

TAIL_BYTES = 16384
TAIL_LINES = 12
MOST_WARNINGS = 20
LAUNCHER_LINE = re.compile(r"#( |$)")


def tail(log: Path) -> list[str]:
    """The job's own last lines, without the launcher's."""
    if not log.exists():
        return []
    with open(log, "rb") as stream:
        stream.seek(max(0, log.stat().st_size - TAIL_BYTES))
        lines = stream.read().decode(errors="replace").splitlines()
    return [line for line in lines if line.strip() and not LAUNCHER_LINE.match(line)][-TAIL_LINES:]


def failure_reason(log: Path) -> list[str]:
    return [line for line in tail(log) if "error:" in line] or tail(log)


def warnings_in(logs: Iterable[Path]) -> Iterator[str]:
    found: dict[str, Path] = {}
    for log in filter(Path.exists, logs):
        with open(log, encoding="utf-8", errors="replace") as stream:
            found |= {line.strip(): log for line in stream if "warning:" in line and not LAUNCHER_LINE.match(line)}
    yield from list(found)[:MOST_WARNINGS]
    if len(found) > MOST_WARNINGS:
        yield f"and {len(found) - MOST_WARNINGS} more warnings in {next(iter(found.values())).parent}"


class Progress:
    """One line that rewrites itself, on a terminal only."""

    def __init__(self, name: str, logs: Sequence[Path]) -> None:
        self.name, self.logs, self.start = name, logs, time.monotonic()

    def show(self, done: int) -> None:
        if sys.stderr.isatty():
            newest = max(filter(Path.exists, self.logs), key=os.path.getmtime, default=None)
            latest = "".join(filter(str.isprintable, "".join(tail(newest)[-1:]))) if newest else ""
            line = f"{self.name}: {done}/{len(self.logs)} jobs, {time.monotonic() - self.start:.0f} s  {latest}"
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            print(f"\r{line[: width - 1]}\033[K", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)
