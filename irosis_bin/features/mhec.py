"""Mean Hilbert envelope coefficients (MHEC): cepstra of the envelopes of a gammatone filterbank.

The envelopes agree with Sadjadi and Hansen's abstract (2015). The channels and the smoothing are unconfirmed.
"""

import numpy as np

from irosis_bin.compiled import jit
from irosis_bin.features import spectra
from irosis_bin.features.analysis import Analysis
from irosis_bin.features.options import Options

SMOOTHING_HZ = 20  # The cut-off of the low-pass filter on each envelope.


def mhec(analysis: Analysis, dim: int) -> np.ndarray:
    """Return the cepstra (T, dim) of the envelope powers, each channel divided by its mean over speech."""
    power = envelope_power(analysis.samples, analysis.options, spectra.band_count(dim, 32))[analysis.frames]
    return spectra.dct(spectra.floored_log(power) - spectra.floored_log(power[analysis.speech].mean(axis=0)), dim)


def centre_frequencies(rate: int, channels: int) -> np.ndarray:
    """Return the channels' centres in Hz, even on the ERB scale from 200 Hz to 85% of the Nyquist frequency."""
    return np.expm1(np.linspace(np.log1p(0.00437 * 200), np.log1p(0.00437 * 0.425 * rate), channels)) / 0.00437


def envelope_power(samples: np.ndarray, options: Options, channels: int) -> np.ndarray:
    """Return the windowed mean of each gammatone channel's smoothed, squared envelope, as (frames, channels).

    A gammatone with a complex carrier passes positive frequencies only, so its output is already the analytic signal
    and no Hilbert transform is needed.
    """
    rate, window = options.rate, options.window
    centres = centre_frequencies(rate, channels)
    radius = np.exp(-2 * np.pi * 1.019 * (24.7 + 0.108 * centres) / rate)
    poles = radius * np.exp(2j * np.pi * centres / rate)
    taps = np.array([poles, 4 * poles**2, poles**3])  # Divided by (1 - pole/z)^4, they give the response n^3 pole^n.
    taps *= 2 * (1 - radius) ** 4 / (radius + 4 * radius**2 + radius**3)
    filters = np.vstack([taps.real, poles.real, taps.imag, poles.imag])
    # The faint offset keeps the filters out of slow subnormal numbers during digital silence.
    offset, decay = float(samples.mean()) + 1e-15, np.exp(-2 * np.pi * SMOOTHING_HZ / rate)
    return _filter(samples, offset, filters, decay, window / window.sum(), options.shift)


@jit
def _filter(
    samples: np.ndarray, offset: float, filters: np.ndarray, decay: float, window: np.ndarray, shift: int
) -> np.ndarray:
    """Run the gammatone filters, smooth their squared envelopes and average them over each frame, in one pass.

    `filters` (8, channels) holds three taps and the pole: first their real parts, then their imaginary parts.
    """
    channels, length = filters.shape[1], len(window)
    means = np.zeros(((len(samples) - length) // shift + 1, channels), samples.dtype)
    real, imag, smooth = np.zeros((5, channels)), np.zeros((5, channels)), np.zeros(channels)
    x1 = x2 = x3 = 0.0
    for n in range(len(samples)):
        for c in range(channels):
            real[0, c] = filters[0, c] * x1 + filters[1, c] * x2 + filters[2, c] * x3
            imag[0, c] = filters[4, c] * x1 + filters[5, c] * x2 + filters[6, c] * x3
        for stage in range(1, 5):
            for c in range(channels):
                re, im = real[stage, c], imag[stage, c]
                real[stage, c] = real[stage - 1, c] + filters[3, c] * re - filters[7, c] * im
                imag[stage, c] = imag[stage - 1, c] + filters[3, c] * im + filters[7, c] * re
        for c in range(channels):
            smooth[c] = (1 - decay) * (real[4, c] ** 2 + imag[4, c] ** 2) + decay * smooth[c]
        for frame in range(max((n - length) // shift + 1, 0), min(n // shift + 1, len(means))):
            weight, row = window[n - frame * shift], means[frame]
            for c in range(channels):
                row[c] += weight * smooth[c]
        x1, x2, x3 = samples[n] - offset, x1, x2
    return means
