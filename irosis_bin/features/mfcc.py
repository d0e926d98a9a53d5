"""Mel-frequency cepstra: the IROSIS report's, and the HTK style with log energy that Kaldi and Cumani et al. use."""

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.framing import frame_length
from irosis_bin.features.waveform import pre_emphasise


def mfcc(analysis: Analysis, dim: int) -> np.ndarray:
    return spectra.dct(spectra.floored_log(analysis.mel_power(spectra.band_count(dim))), dim)


def mfcc_with_energy(analysis: Analysis, dim: int) -> np.ndarray:
    """Log energy, then c1 onwards from 24 bands."""
    bank = spectra.mel_bank(analysis.rate, max(24, dim))
    return _energy_and_cepstra(analysis, dim, np.hamming(frame_length(analysis.rate)), bank, spectra.POWER_FLOOR)


def kaldi_mfcc(analysis: Analysis, dim: int) -> np.ndarray:
    """What `compute-mfcc-feats --dither=0 --num-ceps=dim` gives; above 23, with `--num-mel-bins=dim`."""
    bank = spectra.mel_bank(analysis.rate, max(23, dim), low=20, top=1)
    povey = np.hanning(frame_length(analysis.rate)) ** 0.85
    cepstra = _energy_and_cepstra(analysis, dim, povey, bank, float(np.finfo(np.float32).eps))
    return cepstra * (1 + 11 * np.sin(np.pi * np.arange(dim) / 22)).astype(cepstra.dtype)


def _energy_and_cepstra(analysis: Analysis, dim: int, window: np.ndarray, bank: np.ndarray, floor: float) -> np.ndarray:
    """Each frame is pre-emphasised by itself, after its energy has been taken."""
    dtype = analysis.samples.dtype
    bank, transform = bank.astype(dtype), spectra.dct_matrix(bank.shape[1], range(dim)).astype(dtype)

    def cepstra(frames: np.ndarray) -> np.ndarray:
        power = spectra.power_spectra(pre_emphasise(frames), window, spectra.fft_size(analysis.rate))
        result = np.log(np.maximum(power @ bank, floor)) @ transform
        result[:, 0] = np.log(np.maximum(np.vecdot(frames, frames), floor))
        return result

    return analysis.map_frames(cepstra)
