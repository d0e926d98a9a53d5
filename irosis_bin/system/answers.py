"""What a gallery tells its caller."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

RUNNERS_UP = 4


class Candidate(NamedTuple):
    name: str
    score: float


@dataclass(frozen=True)
class Answer:
    """`name` is the best (or the claimed) speaker if their `score` reaches `threshold`, and otherwise None.

    `runners_up` are the best of those not named. A recording with no usable speech has a `reason`, and scores 0.
    """

    name: str | None
    score: float
    threshold: float
    runners_up: tuple[Candidate, ...] = ()
    reason: str = ""

    @property
    def accepted(self) -> bool:
        return self.name is not None


@dataclass(frozen=True)
class Enrolment:
    """How many recordings were new and how many the speaker had already, and why each of the rest was skipped."""

    added: int
    repeated: int
    skipped: dict[str, str]


def answer(names: list[str], scores: np.ndarray, threshold: float, row: int | None) -> Answer:
    """From one recording's scores. With a `row`, only that speaker can be named."""
    order = np.argsort(-scores, kind="stable")[: RUNNERS_UP + 1].tolist()
    chosen = order[0] if row is None else row
    name = names[chosen] if float(scores[chosen]) >= threshold else None
    others = [Candidate(names[each], float(scores[each])) for each in order if names[each] != name]
    return Answer(name, float(scores[chosen]), threshold, tuple(others[:RUNNERS_UP]))
