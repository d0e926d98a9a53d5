"""The mean and deviation of non-target scores, which put different models' scores on one scale."""

from typing import NamedTuple

import numpy as np

from irosis_bin.scoring.channel import USUAL_LEVEL, tail_level


class Moments(NamedTuple):
    mean: float
    deviation: float

    @classmethod
    def of(cls, nontargets: np.ndarray) -> "Moments":
        """Measure scores of any shape, less their NaNs. The deviation is that of a normal tail as high as theirs."""
        scores = nontargets[~np.isnan(nontargets)].astype(np.float64)
        return cls(float(scores.mean()), float(tail_level(scores) - scores.mean()) / USUAL_LEVEL + 1e-6)
