"""Telling narrowband speech from wideband speech, whatever its sample rate."""

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.framing import cut_frames
from irosis_bin.features.options import Options

# Narrowband speech has next to no power in this band, in Hz. It is empty even if such speech is played 40% faster.
UPPER_BAND, EMPTY_SHARE, PROBES = (5700, 7000), 10 ** (-55 / 10), 64


def is_narrowband(samples: np.ndarray, rate: int) -> bool:
    """Say whether a recording lacks the upper band, as telephone speech does at any sample rate."""
    options = Options(rate, window_type="blackman")
    starts = np.linspace(0, max(len(samples) - options.length, 0), PROBES).astype(int)
    frames = cut_frames(np.ascontiguousarray(samples, np.float32), starts, options.length)
    power = spectra.power_spectra(frames, options.window, options.fft_size).sum(axis=0)
    return bool(power[slice(*options.frequencies.searchsorted(UPPER_BAND))].sum() <= EMPTY_SHARE * power.sum())
