"""Training vectors with their speakers and sessions, and the weighted statistics that vector back ends start from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irosis_bin.errors import InputError

log = logging.getLogger(__name__)


def group_sums(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Rows summed by group; the groups are 0, 1, ... with none missing."""
    sizes = np.bincount(groups)
    return np.add.reduceat(values[np.argsort(groups, kind="stable")], sizes.cumsum() - sizes)


def numbered(labels: Sequence[object] | np.ndarray) -> np.ndarray:
    return np.unique(np.asarray(labels), return_inverse=True)[1]


@dataclass(frozen=True)
class LabelledVectors:
    """vectors (n, dim); speakers and sessions (n,), each numbered from 0. No session is shared by two speakers."""

    vectors: np.ndarray
    speakers: np.ndarray
    sessions: np.ndarray

    @staticmethod
    def of(
        vectors: np.ndarray,
        speakers: Sequence[object] | np.ndarray,
        sessions: Sequence[object] | np.ndarray | None = None,
    ) -> "LabelledVectors":
        """From labels of any kind. Each recording is its own session unless some speaker has several."""
        speakers = numbered(speakers)
        count = len(np.unique(speakers))
        if count < 2:
            raise InputError(f"training needs at least 2 speakers, not {count}; add speakers")
        if count == len(speakers):
            raise InputError(
                f"each of the {count} speakers has one recording, so variation within a speaker cannot be estimated; "
                "give several recordings or segments of some speakers"
            )
        if not np.ptp(vectors, axis=0).any():
            raise InputError("all training vectors are equal; check the program that made them")
        if sessions is not None:
            sessions = numbered(speakers * len(speakers) + numbered(sessions))
            if sessions.max() >= count:
                return LabelledVectors(vectors, speakers, sessions)
            log.info("no speaker has two sessions, so each recording counts as one")
        return LabelledVectors(vectors, speakers, np.arange(len(speakers)))

    def subset(self, chosen: np.ndarray) -> "LabelledVectors":
        return LabelledVectors.of(self.vectors[chosen], self.speakers[chosen], self.sessions[chosen])

    def with_vectors(self, vectors: np.ndarray) -> "LabelledVectors":
        return replace(self, vectors=vectors)

    @cached_property
    def weights(self) -> np.ndarray:
        """(n,) Each session weighs 1, because cutting it into more pieces shows no new channel."""
        return 1 / np.bincount(self.sessions)[self.sessions]

    @cached_property
    def session_counts(self) -> np.ndarray:
        """(speakers,)"""
        return np.bincount(self.speakers, self.weights).round()

    @cached_property
    def mean(self) -> np.ndarray:
        return self.weights @ self.vectors / self.weights.sum()

    @cached_property
    def speaker_means(self) -> np.ndarray:
        """(speakers, dim), measured from the overall mean."""
        return (
            group_sums(self.vectors * self.weights[:, None], self.speakers) / self.session_counts[:, None] - self.mean
        )

    @cached_property
    def total(self) -> np.ndarray:
        scaled = (self.vectors - self.mean) * np.sqrt(self.weights)[:, None]
        return scaled.T @ scaled / self.weights.sum()

    @cached_property
    def between(self) -> np.ndarray:
        return (self.speaker_means.T * self.session_counts) @ self.speaker_means / self.weights.sum()

    @cached_property
    def within(self) -> np.ndarray:
        """The covariance inside sessions plus that of a speaker's sessions, each over its own degrees of freedom.

        Pooling them would let speakers with a single session hide the variation between sessions, which matters most.
        """
        sizes = np.bincount(self.sessions)
        owners = self.speakers[np.unique(self.sessions, return_index=True)[1]]
        session_means = group_sums(self.vectors, self.sessions) / sizes[:, None]
        inside = self.vectors - session_means[self.sessions]
        across = session_means - self.mean - self.speaker_means[owners]
        inside_freedom, across_freedom = len(inside) - len(across), len(across) - len(self.session_counts)
        return inside.T @ inside / max(inside_freedom, 1) + across.T @ across / across_freedom
