"""Grouping recordings by speaker, from the scores of all pairs and without knowing the number of speakers.

A score is first made a likeness: its height above the non-target level, over the geometric mean of the heights that its
two recordings reach with their nearest neighbours. Poor recordings then weigh as much as good ones, and channels that
raise or lower all scores matter little. Average linkage makes a tree, which is cut where its groups stand out best.
"""

from typing import NamedTuple

import numpy as np

from irosis_bin.parallel import slices

# These were chosen on speakers held out from the background. Scores are in non-target deviations.
HIGHEST_LEVEL = 1  # The median score is the non-target level, unless it is higher: one person may have most recordings.
NEIGHBOURS, HEIGHTS = 4, (2.5, 8)  # The lower bound keeps apart recordings that have no true neighbour.
CUTS = np.linspace(0.3, 0.7, 9)  # The mean likeness at which two large groups are joined.
DOUBT = 0.2  # Two single recordings need so much more, and larger groups less, by the root of their number of pairs.
USUAL_CUT, PRIOR_RECORDINGS = 0.52, 20  # A few recordings cannot move the cut far from the usual one.
LONE_MARGIN = 0.3  # What a recording that is alone adds to a grouping's clarity.
MOST_OWN, LEAST_RIVAL = 1.2, 0.25  # Tighter groups, such as repeats of one word, and farther rivals make it no clearer.
BLOCK = 512


class Merge(NamedTuple):
    """A step of agglomeration: the group of recording `gone` joins that of `kept`, over so many pairs."""

    kept: int
    gone: int
    likeness: float
    pairs: int


def group_by_scores(scores: np.ndarray) -> np.ndarray:
    """Return each recording's group, numbered from 0 as they first appear.

    `scores` is a symmetric matrix of standardised scores, and is overwritten.
    """
    if len(scores) < 2:
        return np.zeros(len(scores), int)
    likeness = _to_likeness(scores)
    merges = average_linkage(likeness.copy())
    groupings = [_reassigned(likeness, _cut(merges, cut)) for cut in CUTS]
    # Each cut's clarity is marked down by its distance from the usual cut, and more so when recordings are few.
    costs = (PRIOR_RECORDINGS / len(scores) + 0.02) * (CUTS - USUAL_CUT) ** 2
    labels = groupings[np.argmax([_clarity(likeness, each) for each in groupings] - costs)]
    _, first, labels = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[labels]


def average_linkage(similarities: np.ndarray) -> list[Merge]:
    """Return the merges, each after those that made its two groups. The matrix is overwritten.

    This is the nearest-neighbour chain, as in SciPy, which would need two more copies of the matrix in float64.
    """
    np.fill_diagonal(similarities, -np.inf)
    sizes, chain, merges = np.ones(len(similarities), int), [0], list[Merge]()
    while len(merges) < len(sizes) - 1:
        row = similarities[chain[-1]]
        if len(chain) < 2 or row.max() > row[chain[-2]]:
            chain.append(int(row.argmax()))
            continue
        kept, gone = sorted([chain.pop(), chain.pop()])
        merges.append(Merge(kept, gone, float(similarities[kept, gone]), int(sizes[kept] * sizes[gone])))
        joined = np.average(similarities[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        similarities[kept], similarities[:, kept], similarities[:, gone] = joined, joined, -np.inf
        sizes[kept] += sizes[gone]
        chain = chain or [kept]
    return merges


def _to_likeness(scores: np.ndarray) -> np.ndarray:
    """Convert the scores in place. The diagonal becomes 0."""
    count = len(scores)
    np.fill_diagonal(scores, -np.inf)
    sample = scores[:: -(-count // BLOCK)]
    scores -= min(np.median(sample[np.isfinite(sample)]), HIGHEST_LEVEL)
    nearest = min(NEIGHBOURS, count - 1)
    heights = [np.partition(scores[block], -nearest)[:, -nearest:].mean(axis=1) for block in slices(count, BLOCK)]
    roots = np.sqrt(np.concatenate(heights).clip(*HEIGHTS))
    for block in slices(count, BLOCK):
        scores[block] /= np.outer(roots[block], roots)  # One division keeps the matrix exactly symmetric.
    np.fill_diagonal(scores, 0)
    return scores


def _cut(merges: list[Merge], least: float) -> np.ndarray:
    """Return the labels of the largest subtrees whose last merge is alike enough."""
    labels, whole = np.arange(len(merges) + 1), set()
    for kept, gone, likeness, pairs in reversed(merges):
        if kept in whole or likeness >= least + DOUBT / pairs**0.5:
            whole |= {kept, gone}
            labels[gone] = labels[kept]
    return labels


class _Fit(NamedTuple):
    """How each recording sits in a grouping.

    alone    whether its group has no other recording
    own      its mean likeness to the rest of its group
    rival    its mean likeness to the nearest other group
    nearest  the label of the nearest group of several recordings, which may be its own
    """

    alone: np.ndarray
    own: np.ndarray
    rival: np.ndarray
    nearest: np.ndarray

    @classmethod
    def of(cls, likeness: np.ndarray, labels: np.ndarray) -> "_Fit":
        _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        order, parts = labels.argsort(), []
        for block in slices(len(labels), BLOCK):
            is_own = labels[block, None] == np.arange(len(sizes))
            sums = np.add.reduceat(likeness[block].take(order, axis=1), sizes.cumsum() - sizes, axis=1)
            means = sums / np.maximum(sizes - is_own, 1)
            rival, nearest = np.where(is_own, -np.inf, means).max(axis=1), np.where(sizes > 1, means, -np.inf).argmax(1)
            parts.append((sizes[labels[block]] == 1, means[is_own], rival, nearest))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def _reassigned(likeness: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Move each recording that is not alone to its nearest group, since an early merge may have been wrong."""
    fit = _Fit.of(likeness, labels)
    return np.where(fit.alone, -1 - labels, fit.nearest)  # Negative labels keep the lone ones out of every group.


def _clarity(likeness: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean margin by which a recording is nearer to its own group than to any other, as in a silhouette."""
    fit = _Fit.of(likeness, labels)
    margins = np.minimum(fit.own, MOST_OWN) - np.maximum(fit.rival, LEAST_RIVAL)
    return float(np.where(fit.alone, LONE_MARGIN, margins).mean())
