"""Grouping windows by speaker: agglomerative clustering, then merging and HMM resegmentation in turn.

Extractors and channels differ in how high their cosines run, so two clusters are judged by measures without a scale:

likeness    their mean cosine over the geometric mean of the cosines within them, which is Spearman's correction for
            attenuation. It is near 1 for one speaker, but a poor channel that two speakers share raises theirs too.
separation  d', the gap between them in standard deviations of their windows. A shared channel adds nothing to it, and
            one speaker who is cut in two stays near the 2.6 of a halved Gaussian.
"""

from typing import NamedTuple

import numpy as np

from irosis_bin.diarization.hmm import viterbi
from irosis_bin.diarization.windows import HOP, LENGTH, Windows
from irosis_bin.models.labelled import numbered

BLOCK = 800  # Windows that are clustered together at first, so that time and memory grow linearly.
FEW_PAIRS = 0.01  # Stands in for none in a denominator.
# These were chosen on conversations of speakers held out from the background.
FIRST_LIKENESS, FIRST_CLUSTERS = 0.95, 30  # The first clusters are purer than speakers, but no more than so many.
# Small clusters are less sure, so they merge more easily. A pair's doubt is 1 / size + 1 / size. The likeness that a
# Rule asks for falls by LIKENESS_DOUBT * sqrt(doubt), and the separation it allows rises by SEPARATION_DOUBT * doubt.
LIKENESS_DOUBT, SEPARATION_DOUBT = 0.3, 11
PRIOR_PAIRS = 20  # A cluster's own cosine is drawn towards the usual one, as by so many pairs of windows.
# The windows of one short turn all overlap, so a window's likeness to its own cluster starts from this, with the weight
# of so many windows. Without it, nobody who speaks only once and briefly would survive resegmentation.
OWN_LIKENESS, OWN_WEIGHT = 0.7, 1.0
CHANGE_COST = 0.3  # Of a change of speaker, as a share of how much a window's best cluster beats its worst.
# A cluster is a mixture of speakers if over this share of its runs last at most so many windows, between two others.
CHANGE_WINDOWS, MIXTURE_SHARE = 4, 0.4
# Two alike clusters stay apart if they are well separated, since a shared channel may have made them alike. But it can
# explain only this much of the way from the mean likeness of the recording's clusters to 1. A pair that is more alike
# is one person in two moods or seats, and is merged whatever its separation.
BEYOND_CHANNEL = 0.6
ROUNDS = 3


class Rule(NamedTuple):
    """Two large clusters are one speaker if they have this likeness, and no more than this separation."""

    likeness: float
    separation: float


EVEN = Rule(0.6, 3.4)  # Makes the fewest errors in conversations.
EAGER = Rule(0.75, 2.6)  # For a first look at a few windows, where a needless split costs only time.
WARY = Rule(0.5, 4.3)  # Seldom cuts one speaker in two, for recordings that are expected to hold one.


def cluster(windows: Windows, rule: Rule = EVEN, speakers: int | None = None) -> np.ndarray:
    """Return each window's speaker, numbered from 0. There are `speakers` of them, if given and the windows suffice."""
    labels, count, fewest = np.zeros(0, int), -(-len(windows) // BLOCK), speakers or 1
    for block in range(count):  # Each block gets clusters of its own, which are then merged across blocks.
        some = windows[block * len(windows) // count : (block + 1) * len(windows) // count]
        labels = np.append(labels, _refined(some, _agglomerated(some, fewest), rule, fewest) + len(np.unique(labels)))
    if count > 1:
        labels = _refined(windows, _merged(windows, labels, rule, fewest), rule, fewest)
    return _resegmented(windows, _merged(windows, labels, rule, fewest, speakers), fewest)


def likenesses(windows: Windows, labels: np.ndarray) -> np.ndarray:
    """Return the likeness (windows, clusters) of each window to each cluster, less the windows that it overlaps."""
    members = _members(labels)
    sums, totals = windows.cosine_sums(members)
    own = _own_cosines((sums * members).sum(axis=0), (totals * members).sum(axis=0), windows.usual_cosine)
    # A small cluster's mean is largely noise. Without that in its length, a few stray windows could outbid a speaker.
    own += np.maximum(1 - own, 0) * (HOP / LENGTH) / (windows.weights @ members)
    prior = members * windows.weights[:, None] * OWN_WEIGHT
    return (sums / np.sqrt(own * windows.usual_cosine) + OWN_LIKENESS * prior) / np.maximum(totals + prior, FEW_PAIRS)


def _agglomerated(windows: Windows, fewest: int) -> np.ndarray:
    """Return the first clusters, by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(windows) <= fewest:
        return np.arange(len(windows))
    distances = np.maximum(1 - (windows.vectors @ windows.vectors.T)[np.triu_indices(len(windows), 1)], 0)
    tree = linkage(distances, "average")
    count = 1 + np.count_nonzero(tree[:, 2] > 1 - FIRST_LIKENESS * windows.usual_cosine)
    # A given number of speakers starts from about three clusters each, since some will be merged or emptied.
    return fcluster(tree, max(min(count, FIRST_CLUSTERS), 3 * fewest - 2), "maxclust") - 1


def _refined(windows: Windows, labels: np.ndarray, rule: Rule, fewest: int) -> np.ndarray:
    """Resegment and merge in turn, leaving at least `fewest` clusters."""
    for _ in range(ROUNDS):
        labels = _merged(windows, _resegmented(windows, labels, fewest), rule, fewest)
    return labels


def _resegmented(windows: Windows, labels: np.ndarray, fewest: int) -> np.ndarray:
    """Give each window to the cluster that suits it and its neighbours, unless too few clusters would be left."""
    scores = likenesses(windows, labels)
    touching = np.append(False, windows.spans[1:, 0] <= windows.spans[:-1, 1])  # A change is free at a gap.
    costs = CHANGE_COST * float(np.ptp(scores, axis=1).mean()) * touching
    scores *= windows.weights[:, None]
    path = viterbi(scores, costs)
    if (mixtures := _mixtures(path, touching, scores.shape[1])).any() and not mixtures.all():
        path = viterbi(np.where(mixtures, -np.inf, scores), costs)
    kept, path = np.unique(path, return_inverse=True)
    return path if len(kept) >= fewest else labels


def _mixtures(labels: np.ndarray, touching: np.ndarray, clusters: int) -> np.ndarray:
    """Mark the clusters that are nobody: windows across a change hold both speakers, and so resemble each other."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1) | ~touching)
    lengths, own = np.diff(starts, append=len(labels)), labels[starts]
    across = np.zeros(len(starts), bool)
    across[1:-1] = (
        (lengths[1:-1] <= CHANGE_WINDOWS) & touching[starts[1:-1]] & touching[starts[2:]] & (own[:-2] != own[2:])
    )
    return np.bincount(own, across, clusters) > MIXTURE_SHARE * np.bincount(own, minlength=clusters) + 1


def _merged(windows: Windows, labels: np.ndarray, rule: Rule, fewest: int, most: int | None = None) -> np.ndarray:
    """Merge the most alike of the pairs that may be one speaker, and then any pairs while there are over `most`.

    It stops at `fewest` clusters. The sums of cosines and of their weights are kept for each window with each cluster,
    and for each pair of clusters, so a merge only adds one row and column of those tables to another.
    """
    members, labels = _members(labels), labels.copy()
    window_sums, window_totals = windows.cosine_sums(members)
    sums, totals, sizes = members.T @ window_sums, members.T @ window_totals, windows.weights @ members
    pairs = np.triu(np.ones(sums.shape, bool), 1)  # Of the clusters that are left, each pair once.
    apart = np.zeros_like(pairs)  # The pairs that are known to be too well separated.
    while (count := len(np.unique(labels))) > fewest:
        own = _own_cosines(sums.diagonal(), totals.diagonal(), windows.usual_cosine)
        doubt = 1 / sizes + 1 / sizes[:, None]
        # Two clusters whose windows all overlap are taken as alike.
        cosines = (sums + FEW_PAIRS * windows.usual_cosine) / (totals + FEW_PAIRS)
        likeness = cosines / np.sqrt(np.outer(own, own)) + LIKENESS_DOUBT * np.sqrt(doubt)
        candidates = pairs & ~apart & (likeness >= rule.likeness)
        if not candidates.any() and count <= (most or count):
            break
        kept, gone = divmod(np.where(candidates if candidates.any() else pairs, likeness, -np.inf).argmax(), len(pairs))
        channel = np.average(likeness[pairs], weights=np.outer(sizes, sizes)[pairs])
        if candidates.any() and likeness[kept, gone] <= channel + BEYOND_CHANNEL * abs(1 - channel):
            means = window_sums[:, [kept, gone]] / np.maximum(window_totals[:, [kept, gone]], FEW_PAIRS)
            margins = means[:, 0] - means[:, 1]  # How much nearer each window is to the one than to the other.
            bound = rule.separation + SEPARATION_DOUBT * doubt[kept, gone]
            if _separation(margins[labels == kept], margins[labels == gone]) > bound:
                apart[kept, gone] = True
                continue
        for table in window_sums.T, window_totals.T, sums, sums.T, totals, totals.T, sizes:
            table[kept] += table[gone]
        labels[labels == gone] = kept
        pairs[gone] = pairs[:, gone] = apart[kept] = apart[:, kept] = False
    return numbered(labels)


def _separation(one: np.ndarray, other: np.ndarray) -> float:
    """Return d' of two samples. It goes by medians, since the windows at a change of speaker hold both."""
    centres, freedom = (np.median(one), np.median(other)), len(one) + len(other) - 2
    deviations = np.abs(one - centres[0]).sum() + np.abs(other - centres[1]).sum()
    return float((centres[0] - centres[1]) * freedom / (np.sqrt(np.pi / 2) * deviations + 1e-9))


def _own_cosines(sums: np.ndarray, totals: np.ndarray, usual: float) -> np.ndarray:
    """Return the mean cosine within each cluster. The floor keeps a mixed cluster from being like everybody."""
    return np.maximum((sums + PRIOR_PAIRS * usual) / (totals + PRIOR_PAIRS), usual / 2)


def _members(labels: np.ndarray) -> np.ndarray:
    """Return (windows, clusters), with 1 where the window is in the cluster."""
    return np.eye(labels.max() + 1, dtype=np.float32)[labels]
