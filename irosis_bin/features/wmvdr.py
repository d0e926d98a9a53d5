"""Cepstra of the warped minimum variance distortionless response envelope."""

from functools import cache

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.waveform import levinson

ORDER_AND_WARP = {8000: (30, 0.31), 16000: (60, 0.42)}
POINTS = 128


def wmvdr(analysis: Analysis, dim: int) -> np.ndarray:
    def cepstra(frames: np.ndarray) -> np.ndarray:
        lags = warped_autocorrelation(frames, *ORDER_AND_WARP[analysis.rate])
        return spectra.dct(spectra.floored_log(envelope(lags)), dim).astype(frames.dtype)

    return analysis.map_frames(cepstra)


def warped_autocorrelation(frames: np.ndarray, order: int, warp: float) -> np.ndarray:
    """(order + 1, B) from frames (B, length), in float64, which the recursion that follows needs."""
    length = frames.shape[1]
    power = spectra.power_spectra(frames.astype(np.float64), spectra.hamming(length), 2 * length)
    return _lag_transform(length, order, warp) @ power.T


@cache
def _lag_transform(length: int, order: int, warp: float) -> np.ndarray:
    """Warped lag k is the ordinary autocorrelation weighted by the impulse response of k all-pass sections."""
    all_pass = np.concatenate([[-warp], (1 - warp**2) * warp ** np.arange(length - 1)])
    responses = [np.eye(1, length)[0]]
    for _ in range(order):
        responses.append(np.convolve(responses[-1], all_pass)[:length])
    transform = np.fft.rfft(responses, 2 * length).real / length
    transform[:, [0, -1]] /= 2
    return transform


def envelope(lags: np.ndarray) -> np.ndarray:
    """(B, POINTS) MVDR spectrum at midpoints of (0, pi), by Musicus's formula, from lags (order + 1, B)."""
    filters, error = levinson(lags)
    size = len(filters)
    terms = [(size - k - 2 * np.arange(size - k)) @ (filters[: size - k] * filters[k:]) for k in range(size)]
    cosines = 2 * np.cos(np.pi * np.outer(np.arange(size), np.arange(POINTS) + 0.5) / POINTS)
    cosines[0] = 1
    return error[:, None] / (np.transpose(terms) @ cosines)
