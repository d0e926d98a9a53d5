"""A short-time Fourier transform that can be inverted, and the spectral envelope, for changing a voice."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WINDOW_SECONDS = 0.048
ENVELOPE_HZ = 110  # The deviation of the Gaussian that smooths a spectrum's harmonics away.


def analyse(samples: np.ndarray, rate: int) -> np.ndarray:
    """Return the complex spectra (frames, bins) of windows that overlap by half."""
    size = round(WINDOW_SECONDS * rate)
    padded = np.pad(samples, (size // 2, size), "reflect")
    return np.fft.rfft(sliding_window_view(padded, size)[:: size // 2] * _window(size))


def synthesise(spectra: np.ndarray) -> np.ndarray:
    """Invert `analyse`. The result is up to a window longer than its input was."""
    half = spectra.shape[1] - 1
    frames = np.fft.irfft(spectra) * _window(2 * half)
    return (frames[1:, :half] + frames[:-1, half:]).ravel()


def log_envelopes(spectra: np.ndarray) -> np.ndarray:
    """Return each frame's log magnitudes without their harmonics."""
    power = np.abs(spectra) ** 2
    return np.log(power @ _smoothing(spectra.shape[1]) + (1e-6 * power.mean() + 1e-9)) / 2


def stretched(envelopes: np.ndarray, factors: float | np.ndarray) -> np.ndarray:
    """Return the envelopes with their frequencies multiplied by a factor, or by one for each bin."""
    last = envelopes.shape[1] - 1
    sources = (np.arange(last + 1, dtype=np.float32) / factors).clip(0, last).astype(np.float32)
    below = np.minimum(sources.astype(int), last - 1)
    share = sources - below.astype(np.float32)
    return envelopes[:, below] * (1 - share) + envelopes[:, below + 1] * share


@cache
def _smoothing(count: int) -> np.ndarray:
    bins = np.arange(count, dtype=np.float32)
    weights = np.exp(-0.5 * np.minimum(((bins[:, None] - bins) / (ENVELOPE_HZ * WINDOW_SECONDS)) ** 2, 80))
    weights[weights < 1e-12] = 0  # Their products would be denormal numbers, which are slow.
    return weights / weights.sum(axis=0)


def _window(size: int) -> np.ndarray:
    """Return the sine window, whose squares add up to one at half overlap."""
    return np.sin(np.pi * (np.arange(size, dtype=np.float32) + 0.5) / size)
