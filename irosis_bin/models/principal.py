"""A start for the i-vector matrix from the principal directions of the statistics.

Divided by the root of its count, a first-order statistic has unit noise, and about the same loadings in every item.
Subspace iteration finds those at a third of an EM iteration's cost, and gets further in three passes than EM in five.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from irosis_bin.models.accumulators import total
from irosis_bin.models.subspace import Block, Items, Subspace, random_subspace
from irosis_bin.parallel import ordered_map

COUNT_FLOOR = 0.5
ENOUGH_ITEMS, MOST_ITEMS = 10, 100  # For each dimension: in a rough pass, and in the last.


@dataclass(frozen=True)
class _Sums:
    """Over items: coordinates times scaled statistics, the coordinates' second moments, and squared scales (C,)."""

    correlations: np.ndarray
    moments: np.ndarray
    weights: np.ndarray


def principal_subspace(
    rank: int, like: np.ndarray, items: Callable[[Block], Items], blocks: Sequence[Block], count: int
) -> Subspace:
    """For means `like` (C, d), from `count` items in blocks that `items` loads."""
    sample = blocks[:: -(-count // (MOST_ITEMS * rank))]
    # A direction that one pass misses is lost for good, so each half must hold a full block.
    halves = (sample[::2], sample[1::2]) if len(sample) > 2 and count >= 2 * ENOUGH_ITEMS * rank else (sample, sample)
    rows = random_subspace(rank, like, 1).rows
    for part in (*halves, sample):
        sums = total(ordered_map(partial(_moments, _inverse_root(rows @ rows.T, like) @ rows, items), part))
        rows = _inverse_root(sums.moments, like) @ sums.correlations.astype(like.dtype)
    return Subspace(rows.reshape(rank, *like.shape) / np.sqrt(sums.weights + 1e-10).astype(like.dtype)[:, None])


def _moments(directions: np.ndarray, items: Callable[[Block], Items], block: Block) -> _Sums:
    counts, residuals = items(block)
    scales = 1 / np.sqrt(counts + COUNT_FLOOR)
    scaled = (residuals * scales[:, :, None]).reshape(len(counts), -1)
    coordinates = scaled @ directions.T
    return _Sums(coordinates.T @ scaled, coordinates.T @ coordinates, np.square(counts * scales).sum(axis=0))


def _inverse_root(gram: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Directions that the data does not span come out as zero."""
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    spanned = values > 10 * np.finfo(like.dtype).eps * values[-1]
    return (vectors * np.where(spanned, values, np.inf) ** -0.5).T.astype(like.dtype)
