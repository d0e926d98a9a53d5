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
    window = spectra.hamming(frame_length(analysis.rate))
    return _energy_and_cepstra(analysis, window, *_htk_matrices(analysis.rate, dim), spectra.POWER_FLOOR)


def kaldi_mfcc(analysis: Analysis, dim: int) -> np.ndarray:
    """What `compute-mfcc-feats --dither=0 --num-ceps=dim` gives; above 23, with `--num-mel-bins=dim`."""
    window = spectra.povey(frame_length(analysis.rate))
    return _energy_and_cepstra(analysis, window, *_kaldi_matrices(analysis.rate, dim), KALDI_FLOOR)


@cache
def _htk_matrices(rate: int, dim: int) -> tuple[np.ndarray, np.ndarray]:
    return _with_energy(spectra.mel_bank(rate, max(24, dim)), np.ones(dim))


@cache
def _kaldi_matrices(rate: int, dim: int) -> tuple[np.ndarray, np.ndarray]:
    lifter = 1 + 11 * np.sin(np.pi * np.arange(dim) / 22)
    return _with_energy(spectra.mel_bank(rate, max(23, dim), low=20, top=1), lifter)


def _with_energy(bank: np.ndarray, lifter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bank with an empty first band for the energy, and the transform that takes that band in place of c0."""
    transform = np.pad(spectra.dct_matrix(bank.shape[1], range(len(lifter)))[:, 1:] * lifter[1:], [(1, 0), (1, 0)])
    transform[0, 0] = 1
    return np.pad(bank, [(0, 0), (1, 0)]), transform


def _energy_and_cepstra(
    analysis: Analysis, window: np.ndarray, bank: np.ndarray, transform: np.ndarray, floor: float
) -> np.ndarray:
    """Each frame is pre-emphasised by itself, after its energy has been taken."""
    bank, transform = bank.astype(analysis.samples.dtype), transform.astype(analysis.samples.dtype)

    def cepstra(frames: np.ndarray) -> np.ndarray:
        bands = spectra.power_spectra(frames, window, spectra.fft_size(analysis.rate), PRE_EMPHASIS) @ bank
        bands[:, 0] = np.vecdot(frames, frames)
        return np.log(np.maximum(bands, floor, out=bands), out=bands) @ transform

    return analysis.map_frames(cepstra)
