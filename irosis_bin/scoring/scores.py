"""Scores of speakers against utterances: all pairs, or a list of trials."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scores:
    """The scores of all pairs, or of a list of trials.

    `values` is a matrix (speakers, utterances), or a vector (trials,) whose `pairs` (2, trials) index the two lists.
    `rows` and `columns` broadcast against `values` in both forms, so `values - mean[rows]` serves both. A trial list is
    stored the same way, with the values 1 for target, 0 for non-target and -1 for unlabelled.
    """

    speakers: tuple[str, ...]
    utterances: tuple[str, ...]
    values: np.ndarray
    pairs: np.ndarray | None = None
    # Shaped like `values`: how far above the threshold each must lie to get a name.
    penalties: np.ndarray | None = None

    @property
    def rows(self) -> np.ndarray:
        return np.arange(len(self.speakers))[:, None] if self.pairs is None else self.pairs[0]

    @property
    def columns(self) -> np.ndarray:
        return np.arange(len(self.utterances))[None, :] if self.pairs is None else self.pairs[1]
