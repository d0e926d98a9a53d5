"""Scores of speakers against utterances: all pairs, or a list of trials."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scores:
    """`values` is (speakers, utterances) for all pairs, or flat with `pairs` (2, trials) indexing the two lists.

    `rows` and `columns` broadcast against `values` in both forms, so `values - mean[rows]` serves both.
    A trial list is the same thing with other values: 1 for target, 0 for non-target, -1 for unlabelled.
    """

    speakers: tuple[str, ...]
    utterances: tuple[str, ...]
    values: np.ndarray
    pairs: np.ndarray | None = None

    @property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.speakers))[:, None] if self.pairs is None else self.pairs[0]

    @property
    def columns(self) -> np.ndarray:
        return np.arange(len(self.utterances))[None, :] if self.pairs is None else self.pairs[1]
