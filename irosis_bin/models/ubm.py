"""Training the universal background model: a sample of frames, a k-means start, and the two halves of EM."""

import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar, cast

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.models.accumulators import total
from irosis_bin.models.full_gmm import BLOCK_FRAMES, FullGmm
from irosis_bin.models.gmm import DiagonalGmm, GmmAccumulator
from irosis_bin.parallel import ordered_map, run_all, slices

Ubm = TypeVar("Ubm", DiagonalGmm, FullGmm)

MIN_FRAMES_PER_GAUSSIAN = 10
KMEANS_ITERATIONS = 4
VARIANCE_FLOOR = 1e-3  # Of the global variance.


def suitable_gaussians(frames: int) -> int:
    """A power of two that grows as the root of the data: 32 for ten minutes of speech, 256 for ten hours."""
    return int(2 ** np.clip(np.round(np.log2(np.sqrt(max(frames, 1)) / 7)), 1, 11))


def sample_frames(
    recordings: Mapping[str, np.ndarray], lengths: Mapping[str, int], speakers: Mapping[str, str], size: int
) -> np.ndarray:
    """About `size` frames in random order, shared among speakers as evenly as their amounts of speech allow.

    The draws are seeded by key, so the order of the list does not matter.
    """
    amounts: Counter[str] = Counter()
    for key, length in lengths.items():
        amounts[speakers[key]] += length
    ascending = np.sort(list(amounts.values()))
    quota = ((size - np.cumsum(ascending) + ascending) / np.arange(len(ascending), 0, -1)).max()
    keys = sorted(lengths)
    rngs = (np.random.default_rng(zlib.crc32(key.encode())) for key in keys)
    chosen = [
        np.flatnonzero(rng.random(lengths[key]) < quota / amounts[speakers[key]])
        for key, rng in zip(keys, rngs, strict=True)
    ]
    ends, like = np.cumsum([len(rows) for rows in chosen]), recordings[keys[0]]
    frames = np.empty((ends[-1], like.shape[1]), like.dtype)
    places = np.split(np.argsort(np.random.default_rng(0).permutation(len(frames))), ends[:-1])

    def fill(block: slice) -> None:
        for key, rows, targets in zip(keys[block], chosen[block], places[block], strict=True):
            frames[targets] = recordings[key].take(rows, axis=0)

    run_all(fill, slices(len(keys), 64))
    return frames


def check_size(frames: np.ndarray, gaussians: int) -> None:
    if len(frames) < MIN_FRAMES_PER_GAUSSIAN * gaussians:
        raise InputError(
            f"{gaussians} Gaussians need at least {MIN_FRAMES_PER_GAUSSIAN * gaussians} frames of speech, and there "
            f"are {len(frames)}; add recordings or ask for fewer Gaussians"
        )


def kmeans_start(frames: np.ndarray, gaussians: int) -> DiagonalGmm:
    """`frames` come in random order. Every component starts with the variance within clusters."""
    frames = frames[: 64 * gaussians]
    spread = frames.var(axis=0) + 1e-10
    weights = np.full(gaussians, 1 / gaussians, frames.dtype)
    # EM with tiny shared variances assigns each frame to its nearest mean, which is k-means.
    sharp = DiagonalGmm(weights, frames[:gaussians], np.tile(spread / 100, (gaussians, 1)))
    for _ in range(KMEANS_ITERATIONS):
        fitted = update(sharp, accumulate(sharp, frames))
        sharp = replace(sharp, means=fitted.means)
    return replace(fitted, variances=np.tile(fitted.weights @ fitted.variances, (gaussians, 1)))


def with_full_covariances(gmm: DiagonalGmm, top: int, min_posterior: float) -> FullGmm:
    identity = np.eye(gmm.means.shape[1], dtype=gmm.means.dtype)
    return FullGmm(gmm.weights, gmm.means, gmm.variances[:, :, None] * identity, top, min_posterior)


def frames_for_iteration(frames: np.ndarray, gmm: DiagonalGmm | FullGmm, remaining: int) -> np.ndarray:
    """Early iterations only need the rough shape, so the sample doubles towards the last.

    A diagonal model has many iterations, and takes two at each size.
    """
    halvings, enough = (remaining, 10 * gmm.means.shape[1]) if isinstance(gmm, FullGmm) else (remaining // 2, 100)
    return frames[: max(len(frames) >> min(3, halvings), enough * len(gmm.weights))]


def accumulate(gmm: DiagonalGmm | FullGmm, frames: np.ndarray) -> GmmAccumulator:
    size = BLOCK_FRAMES if isinstance(gmm, FullGmm) else 4096
    return total(ordered_map(lambda block: gmm.accumulate(frames[block]), slices(len(frames) or 1, size)))


def update(gmm: Ubm, sums: GmmAccumulator) -> Ubm:
    counts = np.maximum(sums.counts, 1e-10)
    shifts = sums.firsts / counts[:, None]
    weights, means = counts / counts.sum(), gmm.means + shifts
    squares = sums.seconds if sums.seconds.ndim == 2 else np.einsum("cii->ci", sums.seconds)
    variances = squares / counts[:, None] - shifts**2
    floor = VARIANCE_FLOOR * (weights @ (variances + (means - weights @ means) ** 2)) + 1e-10
    spreads = variances = np.maximum(variances, floor)
    if isinstance(gmm, FullGmm):
        spreads = sums.seconds / counts[:, None, None] - shifts[:, :, None] * shifts[:, None, :]
        spreads = _conditioned(spreads, variances, floor, counts)
    # A component on a frame or two shrinks to the floor there, and never wins another.
    for empty in np.flatnonzero(sums.counts < MIN_FRAMES_PER_GAUSSIAN / 2):
        heaviest = weights.argmax()
        step = 0.2 * np.sqrt(variances[heaviest])
        weights[[empty, heaviest]] = (weights[heaviest] + weights[empty]) / 2
        means[[empty, heaviest]] = means[heaviest] + step, means[heaviest] - step
        spreads[empty], variances[empty] = spreads[heaviest], variances[heaviest]
    weights, means, spreads = (array.astype(gmm.means.dtype) for array in (weights, means, spreads))
    if isinstance(gmm, FullGmm):
        return cast(Ubm, FullGmm(weights, means, spreads, gmm.top, gmm.min_posterior))
    return DiagonalGmm(weights, means, spreads)


def _conditioned(covariances: np.ndarray, variances: np.ndarray, floor: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Fall back on the diagonal where frames are too few for a full matrix, and floor the eigenvalues."""
    from scipy.linalg.lapack import dpotrf

    scale = np.sqrt(np.outer(floor, floor))
    for component, covariance in enumerate(covariances):
        if counts[component] < 2 * len(floor):
            covariance[:] = np.diag(variances[component])
        elif dpotrf(covariance - np.diag(floor))[1]:  # Fails only when an eigenvalue is under the floor.
            values, vectors = np.linalg.eigh(covariance / scale)
            covariance[:] = (vectors * np.maximum(values, 1)) @ vectors.T * scale
    return covariances
