"""The machine-made labels of the detector's training scenes: pause, speech or another sound, for every frame.

Speech is found by its energy in the clean recording, before anything is added to it.
"""

import numpy as np
from scipy import ndimage

from irosis_bin.detector.features import FRAMES_PER_SECOND
from irosis_bin.detector.network import PAUSE, SOUND, SPEECH
from irosis_bin.detector.sounds import RATE

SHIFT = RATE // FRAMES_PER_SECOND  # Samples in a frame.
SHORTEST_PAUSE, SHORTEST_SPEECH = 11, 3  # In frames. A shorter gap, as before a stop consonant, belongs to the speech.
DROWNED = 2  # Speech no longer counts where another sound has this many times its power.
# Speech has a power of about 1. A sound 23 dB under it is still part of a pause; in the background, one 13 dB under it.
FAINT, FAINT_IN_BACKGROUND = 0.005, 0.05


def frame_powers(samples: np.ndarray) -> np.ndarray:
    """Return the mean square of each whole frame."""
    frames = samples[: len(samples) // SHIFT * SHIFT].reshape(-1, SHIFT)
    return np.vecdot(frames, frames) / SHIFT + 1e-12


def speech_by_energy(samples: np.ndarray) -> np.ndarray:
    """Mark the frames of clean speech that are within 28 dB of the loud ones and well above the quiet ones."""
    powers = frame_powers(emphasised(samples))  # Rumble would otherwise pass for speech.
    quiet, loud = np.quantile(powers, [0.08, 0.95])
    marks = powers > max(loud / 630, min(8 * quiet, loud / 16))  # Power ratios of 28, 9 and 12 dB.
    return _without_gaps(ndimage.binary_opening(marks, np.ones(SHORTEST_SPEECH)))


def frame_classes(spoken: np.ndarray, speech: np.ndarray, sounds: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return each frame's class, given the frames of speech and the frames' powers in each of the three tracks."""
    stands_out = sounds > np.maximum(2 * background, FAINT)
    stands_out |= background > max(4 * np.quantile(background, 0.6), FAINT_IN_BACKGROUND)
    labels = np.where(_without_gaps(stands_out), SOUND, PAUSE)
    labels[spoken & (sounds < DROWNED * ndimage.uniform_filter1d(speech, SHORTEST_PAUSE))] = SPEECH
    return labels


def emphasised(samples: np.ndarray) -> np.ndarray:
    """Return the samples with their low frequencies weakened (pre-emphasis)."""
    return samples[1:] - 0.7 * samples[:-1]


def _without_gaps(marks: np.ndarray) -> np.ndarray:
    """Return the marks with every gap under SHORTEST_PAUSE filled."""
    closed = ndimage.binary_closing(np.pad(marks, SHORTEST_PAUSE), np.ones(SHORTEST_PAUSE))
    return closed[SHORTEST_PAUSE:-SHORTEST_PAUSE]
