"""Voice activity: two-means clustering of frame energies, once the recording has shown that it holds speech."""

import numpy as np
from numba import njit

from irosis_bin.errors import UnusableAudio
from irosis_bin.features import spectra
from irosis_bin.features.framing import check_rate, cut_frames, frame_count, frame_length, frame_shift

# Frames are made of 5 ms slices: five to a frame, two to a shift.
FRAME_SLICES, SHIFT_SLICES = 5, 2
LEVEL_FRAMES = 10  # A recording's level is that of its tenth loudest frame, which a click does not move.
PADDING_DEPTH = 10 ** (-45 / 10)
PADDING_SLICES = 200
LEAST_FRAMES = 20
LEAST_RMS, GREATEST_SAMPLE = 2.0, 1e10
# A recording that swings like syllables needs less spectral change to count as speech.
LEAST_SWING, SYLLABIC_SWING = 0.15, 0.75
CHANGE_WITH_SYLLABLES, CHANGE_WITHOUT = 0.5, 0.65
PROBE_FRAMES = 40


def detect_speech(samples: np.ndarray, rate: int, margin: int = 0) -> np.ndarray:
    """One boolean for each frame of samples on the int16 scale. Raises UnusableAudio if there is no speech.

    Frames within `margin` frames of loud speech count too, which brings in weak consonants and short pauses.
    """
    power, sounding = frame_powers(samples, rate)
    if len(power) < LEAST_FRAMES:
        raise UnusableAudio("too short")
    if sounding.sum() < LEAST_FRAMES or _level(power) < LEAST_RMS**2:
        raise UnusableAudio("no speech")
    energy = np.log(power[sounding])
    speech = np.zeros(len(power), bool)
    speech[sounding] = energy >= two_means_threshold(energy)
    swing = _level_swing(energy)
    needed = CHANGE_WITH_SYLLABLES if swing > SYLLABIC_SWING else CHANGE_WITHOUT
    if swing < LEAST_SWING or _spectral_change(samples, rate, speech) < needed:
        raise UnusableAudio("no speech")
    loud_before, places = np.concatenate([[0], np.cumsum(speech)]), np.arange(len(speech))
    return sounding & (
        loud_before.take(places + margin + 1, mode="clip") > loud_before.take(places - margin, mode="clip")
    )


def _level_swing(energy: np.ndarray) -> float:
    """How far the log energy, averaged over 60 ms, moves in 100 ms (RMS). Syllables move it; hum and hiss do not."""
    steps = np.convolve(energy[10:] - energy[:-10], np.full(6, 1 / 6), "valid")
    return float(np.sqrt(steps @ steps / len(steps)))


def _spectral_change(samples: np.ndarray, rate: int, speech: np.ndarray) -> float:
    """How much the shape of the log spectrum varies among loud frames (RMS). Noise of one colour gives about 0.4."""
    loud = 2 + np.flatnonzero(speech[:-4] & speech[2:-2] & speech[4:])  # A click or a beep's edge is no evidence.
    if not len(loud):
        return 0.0
    length, bank = frame_length(rate), spectra.mel_bank(8000, 8)
    starts = loud[np.arange(PROBE_FRAMES) * (len(loud) - 1) // (PROBE_FRAMES - 1)] * frame_shift(rate)
    power = spectra.power_spectra(cut_frames(samples, starts, length), np.hanning(length), spectra.fft_size(rate))
    shapes = np.log(power[:, : len(bank)] @ bank + 1e-5 * power.sum(axis=1, keepdims=True) + spectra.POWER_FLOOR)
    shapes -= shapes.mean(axis=1, keepdims=True)
    return float(np.sqrt(shapes.var(axis=0).mean()))


def two_means_threshold(values: np.ndarray) -> float:
    """The midpoint of the centroids of the best split in two. If all values are equal, that value."""
    ordered = np.sort(values)
    if ordered[0] == ordered[-1]:
        return float(ordered[0])
    mean, lower = ordered.mean(), np.arange(1.0, len(ordered))
    upper, sums = len(ordered) - lower, np.cumsum(ordered[:-1] - mean)
    best = np.argmax(sums**2 / (lower * upper))  # The least error within is the most scatter between.
    return float(mean + sums[best] * (1 / lower[best] - 1 / upper[best]) / 2)


def frame_powers(samples: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's variance, and whether it is *sounding*: neither digital silence nor touched by padding.

    Padding is a stretch far below the recording's level that lies at either end or lasts a second.
    """
    check_rate(rate)
    if frame_count(len(samples), rate) == 0:
        raise UnusableAudio("too short")
    if not -GREATEST_SAMPLE < samples.min() <= samples.max() < GREATEST_SAMPLE:
        raise UnusableAudio("samples are not finite, or far beyond full scale")
    slices, power = _variances(samples, frame_length(rate) // FRAME_SLICES)
    return power, (power > 0) & _clear_of_padding(slices <= PADDING_DEPTH * _level(power), len(power))


def _level(power: np.ndarray) -> float:
    rank = max(len(power) - LEVEL_FRAMES, 0)
    return float(np.partition(power, rank)[rank])


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _variances(samples: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The variance of every slice of `size` samples, and of every frame."""
    means, slices = np.empty(len(samples) // size), np.empty(len(samples) // size)
    for index in range(len(slices)):
        piece, total, squares = samples[index * size : (index + 1) * size], 0.0, 0.0
        for n in range(size):
            value = np.float64(piece[n]) - piece[0]
            total += value
            squares += value * value
        means[index], slices[index] = piece[0] + total / size, (squares - total * total / size) / size
    frames = np.empty((len(slices) - FRAME_SLICES) // SHIFT_SLICES + 1)
    for frame in range(len(frames)):
        first, total, squares = frame * SHIFT_SLICES, 0.0, 0.0
        for index in range(first, first + FRAME_SLICES):
            total += means[index] - means[first]
            squares += slices[index] + (means[index] - means[first]) ** 2
        frames[frame] = squares / FRAME_SLICES - (total / FRAME_SLICES) ** 2
    return slices, frames


@njit(cache=True, nogil=True)
def _clear_of_padding(faint: np.ndarray, frames: int) -> np.ndarray:
    clear, start = np.ones(frames, np.bool_), 0
    for end in range(len(faint) + 1):
        if end == len(faint) or not faint[end]:
            if end > start and (start == 0 or end == len(faint) or end - start >= PADDING_SLICES):
                # The slice before the run may be part padding, so its frames go too.
                clear[max(start - FRAME_SLICES + 1, 0) // SHIFT_SLICES : (end - 1) // SHIFT_SLICES + 1] = False
            start = end + 1
    return clear
