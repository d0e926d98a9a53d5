"""A count of utterances as they pass, on a terminal only."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def with_progress(utterances: Iterable[Item]) -> Iterable[Item]:
    if not sys.stderr.isatty():  # Jobs are spared the import.
        return utterances
    from tqdm import tqdm

    return iter(tqdm(utterances, unit=" utterances", leave=False))
