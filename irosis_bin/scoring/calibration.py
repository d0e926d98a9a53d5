"""Linear calibration: a scale and an offset that turn scores into log-likelihood ratios."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Annotated

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.scoring.fusion import fit_logistic
from irosis_bin.scoring.held_out import Trials

PRIOR_SPEAKERS = 5  # The calibration that a fit starts from counts as much as this many speakers.
CEILING = 12  # Odds of 160,000 to 1, far more than a calibration on some thousands of trials can vouch for.
_UNLIKE = "recordings under one name are no more alike than others; check the labels"


@dataclass(frozen=True)
class Line:
    """The calibration of scores under one normalisation.

    `nontargets` (tests, models) holds calibrated scores to set thresholds by, with NaN where the two are one person.
    """

    norm: str
    scale: float
    offset: float
    nontargets: Annotated[np.ndarray, "with NaN"]

    def is_valid(self) -> bool:
        return self.scale > 0 and self.nontargets.ndim == 2 and self.nontargets.size > 0


@dataclass(frozen=True)
class Calibration:
    lines: tuple[Line, ...]


def rough_line(scores: np.ndarray, trials: Trials) -> tuple[float, float]:
    """Return the scale and offset that would calibrate the scores if both classes were normal with one variance."""
    scores = trials.across_sessions(scores)
    targets, nontargets = scores[trials.same & trials.valid].astype(float), scores[~trials.same].astype(float)
    if targets.mean() <= nontargets.mean():
        raise InputError(_UNLIKE)
    scale = (targets.mean() - nontargets.mean()) / ((targets.var() + nontargets.var()) / 2 + 1e-12)
    return float(scale), float(-scale * (targets.mean() + nontargets.mean()) / 2)


def fit_line(norm: str, scores: np.ndarray, trials: Trials, scale: float, offset: float) -> Line:
    """Refine a scale and an offset by logistic regression. A few speakers move them a little, and many far."""
    scores = trials.across_sessions(scores)
    rough, same = scale * scores[trials.valid].astype(float) + offset, trials.same[trials.valid]
    weights = trials.target_speakers * trials.weights / np.where(same, trials.weights[same].sum(), (~same).sum())
    # The prior is a set of made-up trials that are calibrated already: normal, with a variance of twice their mean.
    prior = np.array([NormalDist(4, 8**0.5).inv_cdf((index + 0.5) / 200) for index in range(200)])
    fit = fit_logistic(
        np.concatenate([rough, prior, -prior])[:, None],
        np.concatenate([same, np.repeat([True, False], len(prior))]),
        weights=np.concatenate([weights, np.full(2 * len(prior), PRIOR_SPEAKERS / len(prior))]),
    )
    if (slope := float(fit.weights[0])) <= 0:
        raise InputError(_UNLIKE)
    scale, offset = slope * scale, slope * offset + fit.offset
    return Line(norm, scale, offset, trials.nontarget_table(scale * scores + offset))


def with_ceiling(ratios: np.ndarray) -> np.ndarray:
    """Return log-likelihood ratios that grow only logarithmically beyond CEILING, and so keep their order."""
    if ratios.max(initial=0) <= CEILING:
        return ratios
    return np.minimum(ratios, CEILING) + np.log1p(np.maximum(ratios - CEILING, 0))
