"""Correcting for a channel that enrolment and test share, which raises and spreads the scores of strangers on it.

Scores here are standardised: non-target trials across unlike channels have a mean of 0, and a tail like that of a
standard normal distribution.
tests/benchmarks/fit_calibrator.py fits the constants of each Correction and Prior.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from irosis_bin.scoring.names import FALSE_ALARM

SAME_PERSON = 5  # Two names that score this many deviations above the median of their gallery are one person's.
SAME_AUDIO = 0.97  # Another name scores this share of a recording's own score only if it was enrolled from it too.
USUAL_LEVEL = 1.755  # The mean of a standard normal distribution's highest tenth.
# These were chosen by hand.
SHARED_MEDIAN = 0.5  # Uncorrected cross-trials with this median show a shared channel.
BASELINE_SPEAKERS = 4  # With this many other speakers, a gallery is trusted to take off half of the baseline.
OWN_WEIGHT = 0.1  # Of a speaker's own exposure, beside the mean of the gallery.
PAIR_WEIGHT = 0.4  # Of the exposure in a score that may not depend on the rest of the gallery.


@dataclass(frozen=True)
class Correction:
    """Maps a score to the one that its trial would have had across unlike channels, by the speaker's pseudo-impostors.

    A channel matters if both hold: the pseudo-impostors score high against the speaker's model, so the channel is a
    large part of it; and the test scores high against their model, so it has that channel too. The `exposure` is a
    product of the two. Non-target scores are stretched in proportion to it, which moves their mean as well.
    """

    test_offset: float
    test_power: float
    enrolment_offset: float
    enrolment_power: float
    stretch: float
    baseline: float = 0  # The mean exposure of a gallery that shares no channel seldom exceeds this.

    def exposure(self, test_side: np.ndarray, enrolment_side: np.ndarray) -> np.ndarray:
        """Return each trial's exposure. It is NaN where `enrolment_side` is, for a speaker without pseudo-impostors."""
        of_test = _softplus(test_side + self.test_offset) ** self.test_power
        return of_test * _softplus(enrolment_side + self.enrolment_offset) ** self.enrolment_power

    def pooled(self, exposure: np.ndarray, tests: np.ndarray | None = None) -> np.ndarray:
        """Return exposures (speakers, tests) drawn towards each test's mean over the gallery, less the baseline.

        One speaker's exposure is noisy, and is raised by their own voice too. The mean is high only for a channel that
        the gallery shares. A speaker without pseudo-impostors gets the mean, so that all the scores stay comparable.
        For a list of trials, `tests` numbers each one's test, whose gallery is the speakers that it is tried on.
        """

        def total(values: np.ndarray) -> np.ndarray:
            return values.sum(axis=0) if tests is None else np.bincount(tests, values)[tests]

        count = np.maximum(total(~np.isnan(exposure)), 1).astype(exposure.dtype)
        mean, others = total(np.nan_to_num(exposure)).astype(exposure.dtype) / count, count - 1
        baseline = self.baseline * others / (others + BASELINE_SPEAKERS)
        shared, own = np.maximum(mean - baseline, 0), np.maximum(exposure - baseline, 0)
        return shared + OWN_WEIGHT * np.nan_to_num(own - shared)

    def __call__(self, scores: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        return scores / (1 + self.stretch * np.nan_to_num(exposure))


@dataclass(frozen=True)
class Prior:
    """How high strangers are expected to score on a gallery's channel, and how its own cross-trials revise that.

    The quantity is the `tail_level` of non-target scores. It starts at `level`, plus `when_degraded` for enrolments
    that sound degraded, and this counts as much as `pairs` pairs of enrolled speakers. Cross-trials are not quite like
    tests, so their level gets a `scale` and an `offset`, and a `margin` for the little that a few pairs show of a tail.
    The deviation grows by `stretch` for each unit above the usual level.
    """

    level: float
    when_degraded: float
    pairs: float
    scale: float
    offset: float
    margin: float
    stretch: float
    tail_pairs: float = 0  # Without a raised median, this many pairs make their tail count by half. Chosen by hand.

    def posterior(self, cross_trials: np.ndarray, speakers: int, size: int, degraded: float = 0) -> tuple[float, float]:
        """Return the mean and deviation of non-target scores, given those of `speakers` people against each other.

        They never lower the usual threshold of a gallery of `size`, since tests may come through other channels too.
        """
        level = self.level + self.when_degraded * degraded
        if len(cross_trials):
            pairs = speakers * (speakers - 1) / 2
            low, median = np.sort(cross_trials)[[len(cross_trials) // 6, len(cross_trials) // 2]]
            others = cross_trials[cross_trials <= median + SAME_PERSON * max(1, median - low)]
            rise = self.scale * tail_level(others) + self.offset + self.margin / pairs**0.5 - USUAL_LEVEL
            # An uncorrected channel raises every pair, so a high tail alone may be just two similar voices.
            trust = np.clip(np.median(others) / SHARED_MEDIAN, pairs / (pairs + self.tail_pairs), 1)
            level += (USUAL_LEVEL + float(trust) * rise - level) * pairs / (pairs + self.pairs)
        deviation = 1 + self.stretch * max(level - USUAL_LEVEL, 0)
        usual = NormalDist().inv_cdf(1 - FALSE_ALARM / size)
        return max(level - USUAL_LEVEL * deviation, usual * (1 - deviation)), deviation


# Calibrated models have the correction in their scores. Others keep their scores, and have it in their decisions.
IN_SCORES = Correction(-0.85, 0.77, -2.29, 0.26, 0.48, 0.32)
IN_DECISIONS = Correction(-0.21, 1.08, -0.94, 0.41, 0.45, 1.19)
AFTER_IN_SCORES = Prior(1.98, 0.27, 0.93, 0.68, 0.73, 1.04, 0)
AFTER_IN_DECISIONS = Prior(1.75, 0, 0.05, 1, -0.15, 1, 0.16)
WITHOUT_CORRECTION = Prior(USUAL_LEVEL, 2, 0.05, 1.1, -0.36, 2.41, 0.26, tail_pairs=30)


def tail_level(scores: np.ndarray) -> float:
    """Return the mean of the highest tenth of the scores. Normalised scores are skewed, and only that tail matters."""
    return float(np.sort(scores)[-1 - len(scores) // 10 :].mean())


def cross_trials(scores: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Return the scores (speakers, recordings) that are not marked `own`, without audio enrolled under two names."""
    return scores[~own & (scores < SAME_AUDIO * scores.sum(axis=0, where=own))]


def _softplus(values: np.ndarray) -> np.ndarray:
    """Return a smooth max(values, 0), whose bend is about half a deviation wide."""
    return np.maximum(values, 0) + np.log1p(np.exp(-2 * np.minimum(np.abs(values), 20))) / 2
