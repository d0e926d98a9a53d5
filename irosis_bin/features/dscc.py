"""Delta-spectral cepstral coefficients (DSCC): time differences of mel power, Gaussianized in place of the log."""

import numpy as np

from irosis_bin.features.analysis import Analysis
from irosis_bin.features.postprocess import Step, shifted_difference

REACH = 3  # The difference is taken this many frames ahead and behind; the public features_MFCC_DSCC.m agrees.


def delta_spectra(analysis: Analysis, dim: int) -> np.ndarray:
    """Return the time differences of mel power (T, bands). The steps from `arrange` make cepstra of them."""
    return shifted_difference(analysis.mel_power(analysis.options.num_mel_bins), REACH)


def arrange(dim: int, steps: list[Step]) -> list[Step]:
    """Return the steps with Gaussianization and the DCT put first. A leading GAUSS step sets the former's window."""
    inner, *rest = steps if steps and steps[0].name == "GAUSS" else [Step("GAUSS", 300), *steps]
    return [inner, Step("DCT", dim), *rest]
