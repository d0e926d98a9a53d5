"""Mel-frequency cepstra: the IROSIS report's, and the HTK style with log energy that Kaldi and Cumani et al. use."""

from functools import cache

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.framing import frame_length
from irosis_bin.features.waveform import PRE_EMPHASIS

KALDI_FLOOR = float(np.finfo(np.float32).eps)


def mfcc(analysis: Analysis, dim: int) -> np.ndarray:
    return spectra.dct(spectra.floored_log(analysis.mel_power(spectra.band_count(dim))), dim)


def mfcc_with_energy(analysis: Analysis, dim: int) -> np.ndarray:
    """Log energy, then c1 onwards from 24 bands."""
    window, bank = spectra.hamming(frame_length(analysis.rate)), spectra.mel_bank(analysis.rate, max(24, dim))
    return _energy_and_cepstra(
        analysis, window, bank, spectra.dct_matrix(bank.shape[1], range(dim)), spectra.POWER_FLOOR
    )


def kaldi_mfcc(analysis: Analysis, dim: int) -> np.ndarray:
    """What `compute-mfcc-feats --dither=0 --num-ceps=dim` gives; above 23, with `--num-mel-bins=dim`."""
    window, bank = spectra.povey(frame_length(analysis.rate)), spectra.mel_bank(analysis.rate, max(23, dim), 20, 1)
    return _energy_and_cepstra(analysis, window, bank, _liftered_dct(bank.shape[1], dim), KALDI_FLOOR)


@cache
def _liftered_dct(bands: int, dim: int) -> np.ndarray:
    return spectra.dct_matrix(bands, range(dim)) * (1 + 11 * np.sin(np.pi * np.arange(dim) / 22))


def _energy_and_cepstra(
    analysis: Analysis, window: np.ndarray, bank: np.ndarray, transform: np.ndarray, floor: float
) -> np.ndarray:
    """Each frame is pre-emphasised by itself, after its energy has been taken."""
    bank, transform = bank.astype(analysis.samples.dtype), transform.astype(analysis.samples.dtype)

    def cepstra(frames: np.ndarray) -> np.ndarray:
        power = spectra.power_spectra(frames, window, spectra.fft_size(analysis.rate), PRE_EMPHASIS)
        result = np.log(np.maximum(power @ bank, floor)) @ transform
        result[:, 0] = np.log(np.maximum(np.vecdot(frames, frames), floor))
        return result

    return analysis.map_frames(cepstra)
