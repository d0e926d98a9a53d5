"""The speech detector: from samples to the segments that hold speech."""

import numpy as np

from irosis_bin.compiled import jit
from irosis_bin.detector.features import HISTORY, frame_features
from irosis_bin.detector.network import STEP_FRAMES, STEPS_AHEAD, STEPS_BACK, STEPS_PER_SECOND, DetectorNetwork
from irosis_bin.detector.segments import runs, speech_steps

BLOCK_STEPS = 750  # A recording is judged 30 seconds at a time, so that memory does not grow with its length.
# A step's logits depend on the audio of so many steps before and after it, which is all that a stream must keep and
# wait for. The extra step is for the analysis window, which is wider than its frame.
LOOK_BACK, LOOK_AHEAD = STEPS_BACK + HISTORY // STEP_FRAMES + 1, STEPS_AHEAD + 1
# The features start at 80 Hz, and see only leakage of a bare mains hum, which the network takes for a creaky voice.
HUM_HZ, HUM_LOGITS = 68, (-9, 0)


class NetworkDetector:
    """Tells speech from music, tones and noise. Samples are mono, on the int16 scale, at 8 or 16 kHz."""

    def __init__(self, network: DetectorNetwork) -> None:
        self.network = network.astype(np.float32)

    def segments(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """Return (n, 2) sample positions, the start and end of each stretch of speech in order. n may be 0."""
        marks = speech_steps(self.logits(samples, rate))
        edges = runs(marks)
        return np.where(edges == len(marks), len(samples), edges * (rate // STEPS_PER_SECOND))

    def logits(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """Return the network's two logits for every whole step of 40 ms."""
        samples, steps = np.ascontiguousarray(samples, np.float32), len(samples) * STEPS_PER_SECOND // rate
        logits = np.empty((steps, 2), np.float32)
        for start in range(0, steps, BLOCK_STEPS):
            first, last = max(start - STEPS_BACK, 0), min(start + BLOCK_STEPS + STEPS_AHEAD, steps)
            features = frame_features(samples, rate, first * STEP_FRAMES, last * STEP_FRAMES)
            block, _ = self.network.forward(features[None])
            logits[start : start + BLOCK_STEPS] = block[0, start - first :][:BLOCK_STEPS]
        logits[_is_hum(samples[: steps * rate // STEPS_PER_SECOND], rate)] = HUM_LOGITS
        return logits


@jit
def _is_hum(samples: np.ndarray, rate: int) -> np.ndarray:
    """Mark the steps whose RMS frequency is under HUM_HZ. Speech 20 dB under a hum still lifts it above that."""
    size = rate // STEPS_PER_SECOND
    marks = np.empty(len(samples) // size, np.bool_)
    for step in range(len(marks)):
        piece, total, squares, slopes = samples[step * size : (step + 1) * size], 0.0, 0.0, 0.0
        for n in range(size - 1):
            value, slope = np.float64(piece[n + 1] - piece[0]), np.float64(piece[n + 1] - piece[n])
            total, squares, slopes = total + value, squares + value * value, slopes + slope * slope
        marks[step] = slopes < (2 * np.pi * HUM_HZ / rate) ** 2 * (squares - total * total / size)
    return marks
