"""Log mel energies over the whole band, relative to the recording's level."""

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis

FLOOR = 1e-6  # 60 dB under the mean band: what lies deeper tells of the codec, not of the speaker.


def log_mel(analysis: Analysis, dim: int) -> np.ndarray:
    """The bank has pre-emphasis folded in, which saves filtering the waveform."""
    angles = 2 * np.pi * spectra.bin_frequencies(analysis.rate) / analysis.rate
    emphasis = np.abs(1 - 0.97 * np.exp(-1j * angles)) ** 2
    bank = (spectra.mel_bank(analysis.rate, dim, low=20, top=1) * emphasis[:, None]).astype(analysis.samples.dtype)
    size = spectra.fft_size(analysis.rate)
    power = analysis.map_frames(lambda frames: spectra.power_spectra(frames, _window(frames.shape[1]), size) @ bank)
    return np.log(power / max(power[analysis.speech].mean(), spectra.POWER_FLOOR) + FLOOR)


def _window(length: int) -> np.ndarray:
    return np.hanning(length) ** 0.85
