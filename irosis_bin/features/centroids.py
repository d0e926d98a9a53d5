"""Spectral centroid frequency and magnitude in mel bands."""

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis


def scf(analysis: Analysis, dim: int) -> np.ndarray:
    """One frequency in Hz for each of `dim` bands."""
    return analysis.map_spectra(lambda power: centroid_frequencies(power, analysis.rate, dim))


def centroid_frequencies(power: np.ndarray, rate: int, bands: int) -> np.ndarray:
    """(B, bands) from spectra (B, bins). The floor makes an empty band flat, so it yields its centre."""
    bank, magnitude = spectra.mel_bank(rate, bands), np.sqrt(np.maximum(power, spectra.POWER_FLOOR))
    moments = spectra.bin_frequencies(rate)[:, None] * bank
    return magnitude @ moments.astype(power.dtype) / (magnitude @ bank.astype(power.dtype))


def scm(analysis: Analysis, dim: int) -> np.ndarray:
    """Cepstra of the frequency-weighted mean magnitudes."""
    bank, frequencies = spectra.mel_bank(analysis.rate, spectra.band_count(dim)), spectra.bin_frequencies(analysis.rate)
    weights = (frequencies[:, None] * bank / (frequencies @ (bank > 0))).astype(analysis.samples.dtype)
    return spectra.dct(spectra.floored_log(analysis.map_spectra(lambda power: np.sqrt(power) @ weights)), dim)
