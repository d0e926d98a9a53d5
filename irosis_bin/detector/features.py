"""The speech detector's features. They ignore the level and any DC offset, and depend on the past 1.4 s alone.

Besides the shape of the spectrum, they say how its harmonics move: a voice glides all the time, whereas a note or a
tone stays where it is. Only the band below 4 kHz is used, so 8 and 16 kHz audio give the same features.
"""

from functools import cache

import numpy as np

from irosis_bin.features import spectra
from irosis_bin.features.framing import cut_frames
from irosis_bin.features.pitch import harmonic_combs
from irosis_bin.parallel import slices

FRAMES_PER_SECOND = 50
BIN_HZ = 15.625  # A window of 64 ms, which resolves the harmonics of a deep voice.
BINS, MEL_BANDS, PITCHES = 244, 32, 24  # The bins reach 3.8 kHz, above which resamplers differ.
FIRST_BIN, RIPPLE_BANDS, RIPPLE_BINS = 6, 6, 32  # Harmonics are followed in six bands of 500 Hz, from 94 Hz up.
RIPPLE_LAGS = (1, 2, 5, 12)
FLOOR_FRAMES = 64  # The noise floor is the lowest level among this many frames; a power of two.
HISTORY = FLOOR_FRAMES + 2  # No feature depends on a frame further back.
DIM = MEL_BANDS + MEL_BANDS // 2 + 3 + RIPPLE_BANDS * (len(RIPPLE_LAGS) + 2) + PITCHES
LEVEL_WEIGHTS = np.minimum(np.arange(1, MEL_BANDS + 1, dtype=np.float32)[:, None] / 6, 1) ** 2  # Rumble counts less.
FFT_FRAMES = 64  # Transformed at a time, so that the full spectra stay in the cache.
LIMIT = 4  # Every feature lies within this distance of zero.
SILENCE = 1e-3  # The power of a bin, on the int16 scale, that stands for digital silence: far below rounding noise.


def frame_features(samples: np.ndarray, rate: int, first: int, last: int) -> np.ndarray:
    """Return float32 (last - first, DIM) features. Frame n is centred on the nth 20 ms of the samples."""
    start, length, shift = max(first - HISTORY, 0), round(rate / BIN_HZ), rate // FRAMES_PER_SECOND
    # A window that would reach beyond the recording is moved inside it, so that a DC offset makes no step.
    starts = (np.arange(start, last) * shift + (shift - length) // 2).clip(0, max(len(samples) - length, 0))
    window = spectra.window("hanning", length) * (8000 / rate)
    power = np.empty((len(starts), BINS), np.float32)
    for run in slices(len(starts), FFT_FRAMES):
        frames = cut_frames(samples, starts[run], length)
        power[run] = spectra.power_spectra(frames, window, length)[:, :BINS] + np.float32(SILENCE)
    roots = np.sqrt(np.sqrt(power))  # Compressed, so that weak harmonics count too.
    features = np.hstack([*_levels(power), *_ripple_movements(roots), _pitch_saliences(roots)])
    return features[first - start :].clip(-LIMIT, LIMIT)


def _levels(power: np.ndarray) -> list[np.ndarray]:
    """Return the mel spectrum's shape, the levels above the noise floor, and the change in level."""
    mel = power @ _mel_bank()
    total = mel @ LEVEL_WEIGHTS
    bands = np.hstack([mel[:, ::2] + mel[:, 1::2], total])
    floor = bands + _delayed(bands, 1)
    for doubling in range(FLOOR_FRAMES.bit_length() - 1):  # A running minimum, whose reach doubles each time.
        floor = np.minimum(floor, _delayed(floor, 1 << doubling))
    changes = [np.log(total / _delayed(total, lag)) * scale for lag, scale in ((1, 1), (3, 0.5))]
    return [0.4 * np.log(mel / total + 1e-5) + 2, 0.35 * np.log(bands / floor) - 0.7, *changes]


def _ripple_movements(roots: np.ndarray) -> list[np.ndarray]:
    """Return, for each band, the depth of its harmonic ripple, how it glides, and its likeness to earlier frames'."""

    def banded(offset: int) -> np.ndarray:
        return roots[:, FIRST_BIN + offset :][:, : RIPPLE_BANDS * RIPPLE_BINS].reshape(len(roots), RIPPLE_BANDS, -1)

    ripple = 2 * banded(0) - banded(-3) - banded(3)
    # The constant keeps a flat spectrum, as of silence or a click, from having a ripple of rounding errors.
    strength = np.vecdot(banded(0), banded(0))
    norm = np.sqrt(np.vecdot(ripple, ripple) + 1e-3 * strength)

    def likeness(lag: int, now: slice = slice(None), then: slice = slice(None)) -> np.ndarray:
        products = np.zeros_like(norm)
        products[lag:] = np.vecdot(ripple[lag:, :, now], ripple[:-lag, :, then]) / (norm[lag:] * norm[:-lag])
        return products

    glide = likeness(1, slice(1, None), slice(-1)) - likeness(1, slice(-1), slice(1, None))
    return [3 * norm / np.sqrt(strength) - 2, 2 * glide, *(2 * likeness(lag) for lag in RIPPLE_LAGS)]


def _pitch_saliences(roots: np.ndarray) -> np.ndarray:
    """Return, for each range of pitch, how well its best comb of harmonics fits the spectrum."""
    combs = _combs()
    roots = roots[:, : combs.shape[1]]
    return 10 * (roots @ combs).max(axis=0) / np.sqrt(np.vecdot(roots, roots))[:, None]


def _delayed(rows: np.ndarray, lag: int) -> np.ndarray:
    """Return the rows `lag` places later. The first row stands in for those before it."""
    return np.concatenate([rows[:1].repeat(min(lag, len(rows)), axis=0), rows[:-lag]])


@cache
def _mel_bank() -> np.ndarray:
    return spectra.mel_bank(8000, 512, MEL_BANDS, 80, BINS * BIN_HZ)[:BINS].astype(np.float32)


@cache
def _combs() -> np.ndarray:
    return harmonic_combs(PITCHES, BIN_HZ).astype(np.float32)
