"""Short windows of speech with their embeddings, and how alike groups of them are.

Times are in the speech detector's steps of 40 ms.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irosis_bin.models.projection import unit_length

LENGTH, HOP = 38, 13  # About 1.5 s every 0.5 s.
SHORTEST = 8  # A segment under a third of a second says nothing of its speaker, and gets no window.
REACH = 2 * LENGTH // HOP  # Windows further apart than this in their order never overlap.


def lay_out(segments: np.ndarray) -> np.ndarray:
    """Return the spans (n, 2) of windows that cover the segments evenly. A short segment is one short window."""
    spans = [np.zeros((0, 2), int)]
    for start, end in segments:
        if (length := min(LENGTH, end - start)) >= SHORTEST:
            starts = np.linspace(start, end - length, 1 + math.ceil((end - length - start) / HOP))
            spans.append(starts.round().astype(int)[:, None] + [0, length])
    return np.concatenate(spans)


def spot_checks(segments: np.ndarray, most: int) -> np.ndarray:
    """Return about `most` windows at most that do not overlap. They come in pairs, which `usual_cosine` needs."""
    spans = np.array([(at, min(at + LENGTH, end)) for start, end in segments for at in range(start, end, LENGTH)])
    spans = spans[np.diff(spans)[:, 0] >= LENGTH // 2]
    stride = max(math.ceil(len(spans) / most), 1)
    return spans[np.arange(len(spans)) // 2 % stride == 0]


def folded(vectors: np.ndarray, width: int) -> np.ndarray:
    """Return unit vectors of at most this width with about the same cosines, by a count sketch with fixed signs."""
    if vectors.shape[1] <= width:
        return vectors
    signed = vectors * np.random.default_rng(0).choice(np.array([-1, 1], np.float32), vectors.shape[1])
    return unit_length(np.pad(signed, [(0, 0), (0, -signed.shape[1] % width)]).reshape(len(signed), -1, width).sum(1))


@dataclass(frozen=True)
class Windows:
    """`spans` (n, 2) in order of time, and their unit `vectors` (n, dim).

    Windows that overlap are alike because they share audio, so such pairs count in no mean cosine here.
    """

    spans: np.ndarray
    vectors: np.ndarray

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, chosen: slice | np.ndarray) -> "Windows":
        return Windows(self.spans[chosen], self.vectors[chosen])

    @cached_property
    def weights(self) -> np.ndarray:
        """Each window's length as a share of a full one. Its cosines shrink by about the square root of this."""
        return (np.diff(self.spans)[:, 0] / LENGTH).astype(np.float32)

    @cached_property
    def usual_cosine(self) -> float:
        """The cosine of two full windows of one speaker: the median for neighbours, who are mostly the same person."""
        later = self.spans[:, 0].searchsorted(self.spans[:, 1]).tolist()
        pairs = [(one, other) for one, other in enumerate(later) if other < len(self)]
        pairs = [(a, b) for a, b in pairs if self.spans[b, 0] - self.spans[a, 1] <= HOP] or pairs
        cosines = [self.vectors[a] @ self.vectors[b] / np.sqrt(self.weights[a] * self.weights[b]) for a, b in pairs]
        return max(float(np.median(cosines or [1])), 1e-3)

    def cosine_sums(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the weighted sum of each window's cosines with each cluster (n, clusters), and the sum of weights.

        `members` (n, clusters) marks the clusters. The quotient of the two is the mean cosine as for full windows.
        """
        weighted = members * self.weights[:, None]
        rooted = np.sqrt(weighted)
        sums, totals = self.vectors @ (self.vectors.T @ rooted) - rooted, weighted.sum(axis=0) - weighted
        for lag, (overlap, cosines) in enumerate(self._overlaps, 1):
            for here, there in (slice(lag, None), slice(-lag)), (slice(-lag), slice(lag, None)):
                sums[here] -= cosines * rooted[there]
                totals[here] -= overlap * weighted[there]
        return sums * np.sqrt(self.weights[:, None]), np.maximum(totals, 0) * self.weights[:, None]

    @cached_property
    def _overlaps(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each lag, a column that marks the pairs which overlap, and one with those pairs' cosines."""
        lags = range(1, REACH + 1)
        marks = [self.spans[lag:, :1] < self.spans[:-lag, 1:] for lag in lags]
        cosines = [np.vecdot(self.vectors[lag:], self.vectors[:-lag])[:, None] for lag in lags]
        return [(mark, mark * cosine) for mark, cosine in zip(marks, cosines, strict=True)]
