"""Gaussian selection: working on the few components that matter to each frame."""

from collections.abc import Iterator

import numba
import numpy as np

from irosis_bin.models.gmm import DiagonalGmm


def select_gaussians(gmm: DiagonalGmm, frames: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's `top` best components (T, top), best first, and their log weighted densities."""
    top = min(top, len(gmm.weights))
    parts = [_largest(gmm.expand(block) @ gmm.coefficients.T, top) for block in gmm.blocks(frames)]
    return np.concatenate([indices for indices, _ in parts]), np.concatenate([values for _, values in parts])


def by_component(selected: np.ndarray, keep: np.ndarray | None = None) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each component in use: its number, the frames that selected it, and those places in the flat selection."""
    flat = selected.ravel()
    places = np.arange(len(flat)) if keep is None else np.flatnonzero(keep)
    components = flat[places]
    places = places[np.argsort(components, kind="stable")]
    rows, start = places // selected.shape[1], 0
    for component, end in enumerate(np.cumsum(np.bincount(components)).tolist()):
        if end > start:
            yield component, rows[start:end], places[start:end]
        start = end


@numba.njit(cache=True, nogil=True, fastmath=True)
def _largest(values: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """Fold each row into a few groups: the top-th largest group maximum is a bound that few values reach."""
    count, size = values.shape
    indices, largest = np.zeros((count, top), np.int16), np.zeros((count, top), values.dtype)
    groups = min(size, max(32, 2 * top))
    maxima, found, places = (
        np.empty(groups, values.dtype),
        np.empty(size + 1, values.dtype),
        np.empty(size + 1, np.int16),
    )
    for frame in range(count):
        row = values[frame]
        for group in range(groups):
            maxima[group] = row[group]
        for start in range(groups, size, groups):
            part = row[start : start + groups]
            for group in range(len(part)):
                maxima[group] = max(maxima[group], part[group])
        bound = maxima.min()
        for group in range(groups):
            reached = np.int32(0)
            for other in range(groups):
                reached = np.int32(reached + (maxima[other] >= maxima[group]))
            bound = max(bound, maxima[group] if reached >= top else bound)
        kept = np.uint64(0)
        for component in range(size):
            places[kept] = component
            kept += np.uint64(row[component] >= bound)
        for index in range(kept):
            found[index] = row[places[index]]
        for index in range(kept):
            rank = np.int32(0)
            for other in range(kept):
                ahead = (found[other] > found[index]) | ((found[other] == found[index]) & (other < index))
                rank = np.int32(rank + ahead)
            if rank < top:
                indices[frame, rank], largest[frame, rank] = places[index], found[index]
    return indices, largest


@numba.njit(cache=True, nogil=True, fastmath=True)
def add_weighted_frames(sums: np.ndarray, frames: np.ndarray, selected: np.ndarray, posteriors: np.ndarray) -> None:
    """Add each row of `frames` to the rows of `sums` that it selected, weighted by the posteriors."""
    for frame in range(len(frames)):
        source = frames[frame]
        for slot in range(selected.shape[1]):
            weight = posteriors[frame, slot]
            if weight > 0:
                target = sums[selected[frame, slot]]
                for index in range(len(source)):
                    target[index] += weight * source[index]
