"""Harmonic structure cepstral coefficients (HSCC): how well a comb at each candidate pitch fits the spectrum.

We had no source for the constants.
"""

from functools import cache

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.postprocess import Step

CANDIDATES = np.arange(50, 450)  # Fundamental frequencies, in Hz.
FREQUENCIES = np.fft.rfftfreq(1024, 1 / 8000)  # The same bins, up to 4 kHz, serve both sample rates.


def harmonic_structure(analysis: Analysis, dim: int) -> np.ndarray:
    """Return, for each candidate pitch, the log ratio of the power on its harmonics to that between them: (T, 400)."""
    length = analysis.rate * 32 // 1000
    window = spectra.window("hanning", length)

    def ratios(frames: np.ndarray) -> np.ndarray:
        power = spectra.power_spectra(frames, window, 4 * length)[:, : len(FREQUENCIES)]
        on, between = np.hsplit(spectra.floored_log(power @ _combs(frames.dtype)), 2)
        return on - between

    return analysis.map_frames(ratios, length)


@cache
def _combs(dtype: np.dtype) -> np.ndarray:
    """Return the filters (bins, 800): first each candidate's comb above 300 Hz, then each comb's complement."""
    multiple = FREQUENCIES[:, None] / CANDIDATES
    teeth = np.maximum(0, 1 - 4 * np.abs(multiple - np.maximum(np.rint(multiple), 1)))
    return (np.hstack([teeth, 1 - teeth]) * (FREQUENCIES[:, None] >= 300)).astype(dtype)


def arrange(dim: int, steps: list[Step]) -> list[Step]:
    """Return the steps with one that reduces the 400 ratios to `dim` first: a leading PCA, or else the DCT."""
    return [Step("PCA", dim), *steps[1:]] if steps[:1] == [Step("PCA")] else [Step("DCT", dim), *steps]
