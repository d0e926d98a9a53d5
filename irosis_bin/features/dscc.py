"""Delta-spectral cepstral coefficients: differences of mel power, Gaussianized where MFCC takes the log."""

import numpy as np

from irosis_bin.features.analysis import Analysis
from irosis_bin.features.postprocess import Step, shifted_difference
from irosis_bin.features.spectra import band_count

REACH = 3


def delta_spectra(analysis: Analysis, dim: int) -> np.ndarray:
    return shifted_difference(analysis.mel_power(band_count(dim)), REACH)


def arrange(dim: int, steps: list[Step]) -> list[Step]:
    """A GAUSS straight after the type is the inner one, which comes before the DCT."""
    inner, *rest = steps if steps and steps[0].name == "GAUSS" else [Step("GAUSS", 300), *steps]
    return [inner, Step("DCT", dim), *rest]
