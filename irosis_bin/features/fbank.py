"""Log mel energies over the whole band, relative to the recording's level."""

from functools import cache

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.framing import frame_length
from irosis_bin.features.waveform import PRE_EMPHASIS

FLOOR = 1e-6  # 60 dB under the mean band: what lies deeper tells of the codec, not of the speaker.


def log_mel(analysis: Analysis, dim: int) -> np.ndarray:
    bank = _emphasised_bank(analysis.rate, dim).astype(analysis.samples.dtype)
    window, size = spectra.povey(frame_length(analysis.rate)), spectra.fft_size(analysis.rate)
    power = analysis.map_frames(lambda frames: spectra.power_spectra(frames, window, size) @ bank)
    return np.log(power / max(power[analysis.speech].mean(), spectra.POWER_FLOOR) + FLOOR)


@cache
def _emphasised_bank(rate: int, bands: int) -> np.ndarray:
    """Pre-emphasis is folded in, which saves filtering the waveform."""
    response = np.abs(1 - PRE_EMPHASIS * np.exp(-2j * np.pi * spectra.bin_frequencies(rate) / rate)) ** 2
    return spectra.mel_bank(rate, bands, low=20, top=1) * response[:, None]
