"""Power spectra of blocks of frames, the mel filterbank, and the cosine transform that makes cepstra."""

from functools import cache

import numpy as np
from numba import njit

from irosis_bin.features.framing import frame_length
from irosis_bin.features.tapers import TAPERS

POWER_FLOOR = 1e-20
# The autocorrelation kernel takes this many frames, and samples of each, at a time. TILE divides the frame length.
LANES, TILE = 64, 20


def fft_size(rate: int) -> int:
    return 1 << (frame_length(rate) - 1).bit_length()


def power_spectra(frames: np.ndarray, window: np.ndarray, size: int) -> np.ndarray:
    """(B, size / 2 + 1) from frames (B, length)."""
    # NumPy's FFT is several times faster on rows that are already padded, and keeps to float32 only if it must scale.
    padded = _windowed(frames, (size * window).astype(frames.dtype), size)
    return _squared_magnitudes(np.fft.rfft(padded, norm="forward"))


@njit(cache=True, nogil=True)
def _windowed(frames: np.ndarray, window: np.ndarray, size: int) -> np.ndarray:
    padded = np.zeros((len(frames), size), frames.dtype)
    for row in range(len(frames)):
        for n in range(len(window)):
            padded[row, n] = frames[row, n] * window[n]
    return padded


@njit(cache=True, nogil=True)
def _squared_magnitudes(spectra: np.ndarray) -> np.ndarray:
    power = np.empty(spectra.size, spectra.real.dtype)
    for index, value in enumerate(spectra.ravel()):
        power[index] = value.real * value.real + value.imag * value.imag
    return power.reshape(spectra.shape)


class Multitaper:
    """A weighted sum of periodograms, found as the cosine transform of one weighted autocorrelation."""

    def __init__(self, family: str, count: int, rate: int) -> None:
        length, size = frame_length(rate), fft_size(rate)
        tapers, weights = TAPERS[family](length, count)
        products = tapers.T * weights @ tapers
        self.lag_weights = np.array([np.pad(products.diagonal(lag), (0, lag)) for lag in range(length)])
        self.cosines = 2 * np.cos(2 * np.pi * np.outer(np.arange(length), np.arange(size // 2 + 1)) / size)
        self.cosines[0] = 1

    def power(self, frames: np.ndarray, transform: np.ndarray) -> np.ndarray:
        """Spectra (B, bins) if `transform` is self.cosines; band powers if it is self.cosines @ filterbank."""
        lags = _weighted_autocorrelation(frames, self.lag_weights.astype(frames.dtype))
        transform = transform.astype(frames.dtype)
        # Cancellation leaves only rounding noise, perhaps negative, this far below the frame's mean power.
        return np.maximum(lags.T @ transform, np.outer(lags[0] * np.finfo(frames.dtype).eps, transform[0]))


multitaper = cache(Multitaper)


@njit(cache=True, nogil=True, fastmath=True)
def _weighted_autocorrelation(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(length, B): the sum over n of weights[lag, n] x[n] x[n + lag], with one frame in each vector lane."""
    count, length = frames.shape
    lags = np.empty((length, count), frames.dtype)
    x, total = np.zeros((length + TILE) * LANES, frames.dtype), np.empty(LANES, frames.dtype)
    for first in range(0, count, LANES):
        used = min(LANES, count - first)
        for lane in range(used):
            for n in range(length):
                x[n * LANES + lane] = frames[first + lane, n]
        for lag in range(length):
            total[:] = 0
            for n in range(0, length - lag, TILE):
                early, late, weight = x[n * LANES :], x[(n + lag) * LANES :], weights[lag, n:]
                for lane in range(LANES):
                    value = total[lane]
                    for step in range(TILE):
                        value += weight[step] * early[step * LANES + lane] * late[step * LANES + lane]
                    total[lane] = value
            for lane in range(used):
                lags[lag, first + lane] = total[lane]
    return lags


def bin_frequencies(rate: int) -> np.ndarray:
    return np.fft.rfftfreq(fft_size(rate), 1 / rate)


@cache
def mel_bank(rate: int, bands: int, low: float = 100, top: float = 0.95) -> np.ndarray:
    """(bins, bands) unit-peak triangles, even on the mel scale from `low` Hz to the share `top` of half the rate."""
    edges, spacing = np.linspace(np.log1p(low / 700), np.log1p(top * rate / 2 / 700), bands + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(np.log1p(bin_frequencies(rate) / 700)[:, None] - edges[1:-1]) / spacing)


def cepstral_orders(dim: int) -> range:
    """An odd number of cepstra starts at c0, an even number at c1: 21 is c0..c20 and 20 is c1..c20."""
    return range(dim) if dim % 2 else range(1, dim + 1)


def band_count(dim: int, usual: int = 30) -> int:
    return max(usual, cepstral_orders(dim).stop)


@cache
def dct_matrix(bands: int, orders: range) -> np.ndarray:
    """(bands, len(orders)) columns of the orthonormal DCT-II."""
    order = np.array(orders)
    return np.sqrt((2 - (order == 0)) / bands) * np.cos(np.pi * np.outer(np.arange(bands) + 0.5, order) / bands)


def dct(values: np.ndarray, dim: int) -> np.ndarray:
    return values @ dct_matrix(values.shape[1], cepstral_orders(dim)).astype(values.dtype)


def floored_log(power: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(power, POWER_FLOOR))


def subtract_noise(power: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Spectral subtraction: take away twice the noise spectrum, and leave at least a hundredth of it."""
    return np.maximum(power - 2 * noise, 0.01 * noise)
