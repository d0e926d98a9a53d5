"""Cepstra of the warped minimum variance distortionless response (WMVDR) spectral envelope."""

from functools import cache

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.waveform import levinson

# By sample rate. The formula and order 60 agree with McDonough and Wölfel's MVDRFeature; the rest is unconfirmed.
ORDER_AND_WARP = {8000: (30, 0.31), 16000: (60, 0.42)}
POINTS = 128  # The number of frequencies at which the envelope is sampled.


def wmvdr(analysis: Analysis, dim: int) -> np.ndarray:
    """Return the cepstra (T, dim) of each frame's warped MVDR envelope."""

    def cepstra(frames: np.ndarray) -> np.ndarray:
        lags = warped_autocorrelation(frames, analysis.options.window, *ORDER_AND_WARP[analysis.rate])
        return spectra.dct(spectra.floored_log(envelope(lags)), dim).astype(frames.dtype)

    return analysis.map_frames(cepstra)


def warped_autocorrelation(frames: np.ndarray, window: np.ndarray, order: int, warp: float) -> np.ndarray:
    """Return the frequency-warped autocorrelation (order + 1, B) of frames (B, length).

    The result is in float64, which the Levinson recursion needs.
    """
    length = frames.shape[1]
    power = spectra.power_spectra(frames.astype(np.float64), window, 2 * length)
    return _lag_transform(length, order, warp) @ power.T


@cache
def _lag_transform(length: int, order: int, warp: float) -> np.ndarray:
    """Return the matrix (order + 1, bins) that takes a power spectrum to warped autocorrelation lags.

    Warped lag k is the ordinary autocorrelation weighted by the impulse response of k all-pass sections.
    """
    all_pass = np.concatenate([[-warp], (1 - warp**2) * warp ** np.arange(length - 1)])
    responses = [np.eye(1, length)[0]]
    for _ in range(order):
        responses.append(np.convolve(responses[-1], all_pass)[:length])
    transform = np.fft.rfft(responses, 2 * length).real / length
    transform[:, [0, -1]] /= 2
    return transform


def envelope(lags: np.ndarray) -> np.ndarray:
    """Return the MVDR spectrum (B, POINTS) on (0, pi) from lags (order + 1, B), by Musicus's formula."""
    filters, error = levinson(lags)
    size = len(filters)
    terms = [(size - k - 2 * np.arange(size - k)) @ (filters[: size - k] * filters[k:]) for k in range(size)]
    cosines = 2 * np.cos(np.pi * np.outer(np.arange(size), np.arange(POINTS) + 0.5) / POINTS)
    cosines[0] = 1
    return error[:, None] / (np.transpose(terms) @ cosines)
