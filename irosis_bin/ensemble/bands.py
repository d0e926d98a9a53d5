"""The default system's features: log mel energies up to 8 kHz, whose upper bands are empty in narrowband speech."""

import numpy as np

from irosis_bin.features.fbank import FLOOR

BANDS = 80  # The front end is WIDEBANK80.
LOW_BANDS = 58  # Those under 3.8 kHz.
PROBED_BANDS = slice(66, 76)  # From 5 to 7 kHz, clear of any resampler's edge.


def lacks_upper_bands(frames: np.ndarray) -> bool:
    return bool(frames[:, PROBED_BANDS].mean() < np.log(2 * FLOOR))
