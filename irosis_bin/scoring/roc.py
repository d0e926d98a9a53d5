"""Error trade-offs from histograms of scores. Higher scores favour the target; a score at the threshold is accepted.

Between two target scores only the false-alarm rate moves, so a bin at each target score and one for each gap lose
nothing. Histograms add and can be weighted: a leading axis holds versions of one test, such as its resamplings.
"""

import numpy as np


def bin_edges(targets: np.ndarray, most: int | None = None) -> np.ndarray:
    """Edges at and just above each distinct target score, or `most` of those scores, evenly spread by rank."""
    values = np.unique(targets)
    if most is not None and len(values) > most:
        values = values[np.linspace(0, len(values) - 1, most).round().astype(int)]
    return np.stack([values, np.nextafter(values, np.inf)], axis=1).ravel()


def histogram(scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Counts (edges + 1,), each bin including its lower edge."""
    below = np.concatenate([[0], np.sort(scores).searchsorted(edges), [len(scores)]])
    return below[1:] - below[:-1]


def accepted(counts: np.ndarray) -> np.ndarray:
    """(..., bins) to (..., bins + 1): how many pass as the threshold rises from minus to plus infinity."""
    passed = np.zeros((*counts.shape[:-1], counts.shape[-1] + 1))
    np.cumsum(counts[..., ::-1], axis=-1, out=passed[..., -2::-1])
    return passed


def accepted_share(counts: np.ndarray) -> np.ndarray:
    passed = accepted(counts)
    return passed / passed[..., :1]


def equal_error(miss: np.ndarray, false_alarm: np.ndarray) -> np.ndarray:
    """Where the rates (versions, points) cross, on the line between the two points around the crossing."""
    around = (miss > false_alarm).argmax(axis=1)[:, None] + np.array([-1, 0])
    miss, false_alarm = (np.take_along_axis(rate, around, axis=1).T for rate in (miss, false_alarm))
    gap = miss - false_alarm
    return miss[0] + (miss[1] - miss[0]) * gap[0] / (gap[0] - gap[1])


def error_rates(targets: np.ndarray, nontargets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares of misses and of false alarms (..., bins + 1), from the counts of the two classes."""
    return 1 - accepted_share(targets), accepted_share(nontargets)


def equal_error_rate(targets: np.ndarray, nontargets: np.ndarray) -> float:
    """The interpolated EER, as a share, of two flat arrays of scores."""
    edges = bin_edges(targets)
    return float(equal_error(*error_rates(histogram(targets, edges)[None], histogram(nontargets, edges)[None]))[0])


def hull_metrics(targets: np.ndarray, nontargets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The EER on the ROC's convex hull, and the Cllr after the best monotonic map, of counts (versions, bins)."""
    version, target, nontarget = _pool_adjacent_violators(targets, nontargets)
    target, nontarget = target / targets.sum(axis=1)[version], nontarget / nontargets.sum(axis=1)[version]
    both = target + nontarget
    # Each block is a side of the hull, and the line of the side that the diagonal crosses meets it farthest out.
    miss, false_alarm = target.cumsum() - version, 1 - (nontarget.cumsum() - version)
    crossings = (miss * nontarget + false_alarm * target) / both
    bits = sum(share * np.log2(both / np.where(share > 0, share, both)) for share in (target, nontarget))
    starts = version.searchsorted(np.arange(len(targets)))
    return np.maximum.reduceat(crossings, starts).clip(0), np.add.reduceat(bits, starts) / 2


def _pool_adjacent_violators(targets: np.ndarray, nontargets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge bins until the share of targets rises within each version. Gives every block's version and two counts."""
    used = (targets + nontargets) > 0
    version, target, nontarget = used.nonzero()[0], targets[used], nontargets[used]
    while True:
        stands = (target[1:] * nontarget[:-1] > target[:-1] * nontarget[1:]) | (version[1:] != version[:-1])
        if stands.all():
            return version, target, nontarget
        starts = np.flatnonzero(np.concatenate([[True], stands]))
        version, target, nontarget = version[starts], *(np.add.reduceat(n, starts) for n in (target, nontarget))
