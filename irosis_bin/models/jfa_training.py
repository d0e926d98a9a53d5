"""What each JFA matrix is trained on, and the EM steps of the diagonal one.

Each *_items function takes the statistics of whole speakers and returns counts and residuals for the E step.
Matrices not yet trained count as zero, so the same functions serve the orders V-U-D and V-D-U.
"""

from dataclasses import dataclass

import numpy as np

from irosis_bin.models.jfa import Jfa, SpeakerStatistics
from irosis_bin.models.subspace import Items


def voice_items(jfa: Jfa, statistics: SpeakerStatistics) -> Items:
    return statistics.pooled


def channel_items(jfa: Jfa, statistics: SpeakerStatistics) -> Items:
    counts, firsts = statistics.pooled
    voice = jfa.voice_offsets(counts, firsts)
    diagonal = jfa.diagonal_offsets(counts, firsts - counts[:, :, None] * voice)
    return statistics.counts, statistics.without(voice + diagonal)


def diagonal_items(jfa: Jfa, statistics: SpeakerStatistics) -> Items:
    residuals = statistics.without(jfa.voice_offsets(*statistics.pooled))
    residuals -= jfa.channel_statistics(statistics.counts, residuals)
    return statistics.pooled[0], statistics.pool(residuals)


def isv_items(jfa: Jfa, statistics: SpeakerStatistics, sweeps: int = 1) -> Items:
    """Unlike JFA, ISV estimates the speakers again under each new U."""
    return statistics.counts, statistics.without(jfa.gauss_seidel(statistics, sweeps))


@dataclass(frozen=True)
class DiagonalAccumulator:
    """As SubspaceAccumulator, element by element: each array is (C, d)."""

    weighted_moments: np.ndarray
    correlations: np.ndarray
    moments: np.ndarray
    items: float
    objective: float
    frames: float

    @classmethod
    def empty(cls, like: np.ndarray) -> "DiagonalAccumulator":
        return cls(np.zeros_like(like), np.zeros_like(like), np.zeros_like(like), 0, 0, 0)


def random_diagonal(like: np.ndarray, mean_count: float) -> np.ndarray:
    return (np.abs(np.random.default_rng(0).standard_normal(like.shape)) / np.sqrt(mean_count)).astype(like.dtype)


def accumulate_diagonal(diagonal: np.ndarray, counts: np.ndarray, residuals: np.ndarray) -> DiagonalAccumulator:
    variances = 1 / (1 + diagonal**2 * counts[:, :, None])
    means = variances * diagonal * residuals
    moments = variances + means**2
    objective = 0.5 * (means * diagonal * residuals + np.log(variances)).sum(dtype=np.float64)
    sums = (counts[:, :, None] * moments).sum(axis=0), (residuals * means).sum(axis=0), moments.sum(axis=0)
    return DiagonalAccumulator(*sums, len(counts), objective, counts.sum(dtype=np.float64))


def update_diagonal(
    diagonal: np.ndarray, sums: DiagonalAccumulator, likelihood: bool = True, divergence: bool = True
) -> np.ndarray:
    fitted = diagonal.astype(np.float64)
    if likelihood:
        np.divide(sums.correlations, sums.weighted_moments, out=fitted, where=sums.weighted_moments > 1e-6)
    return (fitted * np.sqrt(sums.moments / sums.items) if divergence else fitted).astype(diagonal.dtype)
