"""Log mel filterbank energies: ours, which are relative to the recording's level, and Kaldi's."""

from dataclasses import replace
from functools import cache

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.mfcc import KALDI_FLOOR
from irosis_bin.features.options import Options
from irosis_bin.features.waveform import PRE_EMPHASIS
from irosis_bin.limits import WIDE_BAND

FLOOR = 1e-6  # 60 dB under the mean band power. Anything weaker reflects the codec rather than the speaker.


def log_mel(analysis: Analysis, dim: int) -> np.ndarray:
    """Return log mel energies (T, dim), relative to their mean power over speech, so that gain does not matter."""
    return _relative_log_energies(analysis, _emphasised_bank(analysis.options, dim))


def wideband_log_mel(analysis: Analysis, dim: int) -> np.ndarray:
    """Return what `log_mel` would at 16 kHz, whatever the sample rate. At 8 kHz, the upper bands are empty."""
    wide = replace(analysis.options, rate=WIDE_BAND, low_freq=20, preemphasis_coefficient=PRE_EMPHASIS)
    # A frame lasts as long at either rate, so the bins of their spectra lie equally far apart.
    return _relative_log_energies(analysis, _emphasised_bank(wide, dim)[: len(analysis.options.frequencies)])


def _relative_log_energies(analysis: Analysis, bank: np.ndarray) -> np.ndarray:
    options, bank = analysis.options, bank.astype(analysis.samples.dtype)
    power = analysis.map_frames(lambda frames: spectra.power_spectra(frames, options.window, options.fft_size) @ bank)
    return np.log(power / max(power[analysis.speech].mean(), spectra.POWER_FLOOR) + FLOOR)


def kaldi_log_mel(analysis: Analysis, dim: int) -> np.ndarray:
    """Return the log mel energies (T, dim) of Kaldi's `compute-fbank-feats --dither=0`."""
    options = analysis.options
    bank = options.mel_bank(dim).astype(analysis.samples.dtype)

    def energies(frames: np.ndarray) -> np.ndarray:
        power = spectra.power_spectra(frames, options.window, options.fft_size, options.preemphasis_coefficient)
        return np.log(np.maximum(power @ bank, KALDI_FLOOR))

    return analysis.map_frames(energies)


@cache
def _emphasised_bank(options: Options, bands: int) -> np.ndarray:
    """Return the filterbank times the power response of pre-emphasis, which saves filtering the waveform."""
    delay = np.exp(-2j * np.pi * options.frequencies / options.rate)
    return options.mel_bank(bands) * np.abs(1 - options.preemphasis_coefficient * delay)[:, None] ** 2
