"""The recordings behind a test set's figures: those decided wrongly, and those in which somebody was found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irosis_bin.scoring.decisions import Decision
from irosis_bin.scoring.labels import Labelled
from irosis_bin.scoring.metrics import Outcomes
from irosis_bin.scoring.operating_points import OperatingPoint, operating_points

CLEAREST = 3


class Mistake(NamedTuple):
    """`best` scored highest, with `score`. `own_score` is the talker's if enrolled. `reason` is why none was scored."""

    utterance: str
    talker: str
    best: str
    score: float
    own_score: float | None
    reason: str


class Found(NamedTuple):
    """Somebody who was named, how often, and the decisions with their highest scores."""

    speaker: str
    recordings: int
    clearest: list[Decision]


class Review(NamedTuple):
    """The mistakes of each kind, the worst first; and the errors of the decisions, then those of fixed thresholds."""

    mistakes: dict[str, list[Mistake]]
    points: list[OperatingPoint]


def review(test: Labelled, outcomes: Outcomes, decisions: Sequence[Decision]) -> Review:
    """Compare a labelled test set's decisions with the truth."""
    scores, said = test.scores, {decision.utterance: decision for decision in decisions}
    ordered = [said[utterance] for utterance in scores.utterances]
    named, right = np.array([each.speaker is not None for each in ordered]), outcomes.top_kinds["right"]
    top = np.where([bool(each.reason) for each in ordered], -np.inf, outcomes.top)
    rows, columns = test.targets()
    own = dict(zip(columns.tolist(), scores.values[rows, columns].tolist(), strict=True))

    def listed(chosen: np.ndarray, badness: np.ndarray) -> list[Mistake]:
        places = np.flatnonzero(chosen)
        return [
            Mistake(
                scores.utterances[place],
                test.talkers[place],
                scores.speakers[outcomes.best[place]],
                ordered[place].score,
                own.get(place),
                ordered[place].reason,
            )
            for place in places[np.argsort(-badness[places], kind="stable")].tolist()
        ]

    mistakes = {
        "wrong": listed(test.in_set & named & ~right, top),
        "stranger": listed(~test.in_set & named, top),
        "missed": listed(test.in_set & ~named, -top),
    }
    points = [OperatingPoint.of(None, named, right, test.in_set), *operating_points(top, right, test.in_set)]
    return Review(mistakes, points)


def found(decisions: Sequence[Decision]) -> list[Found]:
    """Return everybody who was named, the most frequent first."""
    named: dict[str, list[Decision]] = {}
    for decision in sorted(decisions, key=lambda each: -each.score):
        if decision.speaker is not None:
            named.setdefault(decision.speaker, []).append(decision)
    people = (Found(speaker, len(own), own[:CLEAREST]) for speaker, own in named.items())
    return sorted(people, key=lambda each: (-each.recordings, each.speaker))
