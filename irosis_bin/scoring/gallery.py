"""Log-likelihood ratios within a gallery, where "somebody else" may be another enrolled speaker or a stranger."""

import numpy as np

from irosis_bin.parallel import slices
from irosis_bin.scoring.decisions import threshold_for

STRANGERS = 20  # The prior: a stranger is as likely as this many enrolled speakers together.
SIMULATED_TESTS, LARGEST_SIMULATED = 6000, 1000


def gallery_norm(ratios: np.ndarray) -> np.ndarray:
    """Turn ratios (speakers, tests) against a stranger into those against a stranger or any other enrolled speaker.

    The order of a test's speakers stays as it is, and a gallery of one is left alone.
    """
    result = np.empty_like(ratios)
    for tests in slices(ratios.shape[1], max(1, (1 << 22) // len(ratios))):
        block = ratios[:, tests]
        others, best = block.astype(np.float64), (block.argmax(axis=0), np.arange(block.shape[1]))
        # The best is summed apart, since taking a huge term off the total would leave only rounding.
        top, others[best] = others[best], np.log(STRANGERS)
        second = others.max(axis=0)
        odds, peak = np.exp(others - second), np.maximum(top, second)
        rest, odds[best] = odds.sum(axis=0), 0
        rivals = peak + np.log((rest - odds) * np.exp(second - peak) + np.exp(top - peak))
        rivals[best] = second + np.log(rest)
        result[:, tests] = block - rivals + np.log(len(ratios) - 1 + STRANGERS)
    return result


def gallery_threshold(
    nontargets: np.ndarray, size: int, false_alarm: float, normalised: bool = True, claim: bool = False
) -> float:
    """Return the threshold for `size` speakers, from galleries drawn among non-target scores (recordings, models).

    NaN marks a pair to leave out. A gallery larger than the table's is made of several recordings' scores.
    `normalised` applies gallery norm. With `claim`, a stranger is tried on one speaker of the gallery only.
    """
    rng, simulated = np.random.default_rng(0), min(size, LARGEST_SIMULATED)
    available = max(1, int((~np.isnan(nontargets)).sum(axis=1).min()))
    parts = []
    for _ in range(-(-simulated // available)):
        rows = nontargets[rng.permutation(SIMULATED_TESTS) % len(nontargets)].astype(np.float32)
        order = np.argsort(rng.random(rows.shape, np.float32) + np.isnan(rows), axis=1)
        parts.append(np.take_along_axis(rows, order[:, :available], axis=1))
    ratios = np.hstack(parts)[:, :simulated]
    tried = np.arange(SIMULATED_TESTS), 0 if claim else ratios.argmax(axis=1)
    scores = ratios[tried]
    if normalised:  # Only one speaker's score is wanted, and gallery_norm would take ten times as long for them all.
        ratios[tried] = np.log(STRANGERS)
        peak = ratios.max(axis=1)
        scores -= peak + np.log(np.exp(ratios - peak[:, None]).sum(axis=1) / (simulated - 1 + STRANGERS))
    return threshold_for(scores, false_alarm) + (0 if claim else float(np.log(size / simulated)))
