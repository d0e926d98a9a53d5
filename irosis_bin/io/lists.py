"""Text lists with one record a line."""

from collections.abc import Iterator
from pathlib import Path


def read_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    with open(path, encoding="utf-8-sig") as stream:
        yield from ((number, line.strip()) for number, line in enumerate(stream, 1) if line.strip())
