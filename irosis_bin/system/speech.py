"""The first link of the chain: finding the speech in a recording, so that the extractor gets nothing else."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from irosis_bin.errors import UnusableAudio
from irosis_bin.features.vad import detect_speech
from irosis_bin.system.extractors import Extractor

# A sneeze or a cry that passes for speech makes a short segment of its own. Leaving such segments out costs held-out
# speakers 0.3% of their speech, so it is done wherever the longer ones are enough.
SHORT_SECONDS, ENOUGH_SECONDS = 0.7, 2


class SpeechDetector(Protocol):
    def segments(self, samples: np.ndarray, rate: int) -> np.ndarray:
        """Return (n, 2) sample positions, the start and end of each stretch of speech in order. n may be 0."""


class WholeRecording:
    """Takes all of a recording that passes the energy VAD's checks, and leaves the choice of frames to that VAD."""

    def segments(self, samples: np.ndarray, rate: int) -> np.ndarray:
        detect_speech(samples, rate)
        return np.array([[0, len(samples)]])


def speech_alone(detector: SpeechDetector, samples: np.ndarray, rate: int) -> np.ndarray:
    """Return the samples of the speech segments, joined, or raise UnusableAudio if there are none."""
    return joined(samples, speech_segments(detector, samples, rate), rate)


def joined(samples: np.ndarray, segments: np.ndarray, rate: int) -> np.ndarray:
    """Return the samples of these segments, less the short ones if the others are enough."""
    pieces = [samples[start:end] for start, end in _longer(segments, rate)]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def speech_in_silence(detector: SpeechDetector, samples: np.ndarray, rate: int) -> np.ndarray:
    """Return the recording with all but its speech made digital silence, for programs whose frames keep their times."""
    segments = _longer(speech_segments(detector, samples, rate), rate)
    result = np.full_like(samples, samples[slice(*segments[0])].mean())  # A DC offset would otherwise make clicks.
    for start, end in segments:
        result[start:end] = samples[start:end]
    return result


def speech_segments(detector: SpeechDetector, samples: np.ndarray, rate: int) -> np.ndarray:
    """Return the detector's segments, or raise UnusableAudio if there are none."""
    segments = detector.segments(samples, rate)
    if not len(segments):
        detect_speech(samples, rate)  # It raises the more exact reason, if there is one, such as "too short".
        raise UnusableAudio("no speech")
    return segments


def _longer(segments: np.ndarray, rate: int) -> np.ndarray:
    """Return the segments that are not short if they are enough, and otherwise all."""
    longer = segments[segments[:, 1] - segments[:, 0] >= SHORT_SECONDS * rate]
    return longer if np.diff(longer).sum() >= ENOUGH_SECONDS * rate else segments


class SpeechOnly(Extractor):
    """An extractor behind a speech detector."""

    def __init__(self, extractor: Extractor, detector: SpeechDetector) -> None:
        self.extractor, self.detector = extractor, detector
        self.sample_rate, self.features = extractor.sample_rate, extractor.features
        self.label, self.output_shape = extractor.label, extractor.output_shape

    def extract(self, samples: np.ndarray) -> np.ndarray:
        return self.extractor.extract(speech_alone(self.detector, samples, self.sample_rate))

    def finish(self, extracted: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        return self.extractor.finish(extracted)

    def embed_enrolment(self, samples: np.ndarray) -> np.ndarray:
        return self.extractor.embed_enrolment(speech_alone(self.detector, samples, self.sample_rate))
