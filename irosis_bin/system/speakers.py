"""Enrolled speakers, as the links after the extractor see them."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

RecordingsOf = Callable[[str], Iterable[np.ndarray]]  # From a speaker's id, the arrays of their enrolment recordings.
CROSS_RECORDINGS = 3  # This bounds the time that a gallery's cross-trials take.


def cross_recordings(arrays: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Return those of a speaker's enrolment arrays that are tried on the other speakers, to set thresholds.

    Choosing by content makes the result independent of the recordings' names and order.
    """
    return heapq.nlargest(CROSS_RECORDINGS, arrays, key=lambda array: np.abs(array).sum())


@dataclass(frozen=True)
class Speakers:
    """Row by row: each speaker's id, their model, and its scores on the cohort's impostor recordings.

    `cohort_names` are the ids under which the cohort may hold the same people, who are then not compared with
    themselves.

    `pseudo` has, in the same rows, a model of each speaker's pseudo-impostors, and `pseudo_scores` their mean score
    against the speaker's own model. Whoever was enrolled without audio has NaN there, and any model as a placeholder.
    """

    names: tuple[str, ...]
    models: np.ndarray
    z_scores: np.ndarray
    cohort_names: tuple[str, ...]
    pseudo: "Speakers | None" = None
    pseudo_scores: np.ndarray | None = None

    def only(self, rows: Sequence[int]) -> "Speakers":
        rows = list(rows)
        pseudo = None if self.pseudo_scores is None or np.isnan(self.pseudo_scores[rows]).all() else self.pseudo
        return Speakers(
            tuple(self.names[row] for row in rows),
            self.models[rows],
            self.z_scores[rows],
            tuple(self.cohort_names[row] for row in rows),
            pseudo and pseudo.only(rows),
            None if self.pseudo_scores is None else self.pseudo_scores[rows],
        )
