"""An accumulator is a dataclass of sums, so accumulators of different data add up field by field."""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

Accumulator = TypeVar("Accumulator", bound=Any)


def total(accumulators: Iterable[Accumulator]) -> Accumulator:
    """The sum in float64, holding one part at a time."""
    parts = iter(accumulators)
    first = next(parts)
    sums = {field.name: np.array(getattr(first, field.name), np.float64) for field in dataclasses.fields(first)}
    for part in parts:
        for name, value in sums.items():
            value += getattr(part, name)
    return type(first)(**{name: value if value.ndim else float(value) for name, value in sums.items()})
