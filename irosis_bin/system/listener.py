"""Answers for live audio, one utterance at a time."""

from typing import NamedTuple

import numpy as np
import soxr

from irosis_bin.diarization.clustering import WARY
from irosis_bin.diarization.utterances import UtteranceCutter
from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.audio import check_channel, load_audio
from irosis_bin.io.decoders import MAX_RATE, MIN_RATE
from irosis_bin.io.speech_detector import speech_detector
from irosis_bin.scoring.decisions import check_operating_point
from irosis_bin.scoring.names import FALSE_ALARM
from irosis_bin.system.answers import Answer
from irosis_bin.system.gallery import Gallery
from irosis_bin.system.naming import Question, judge
from irosis_bin.system.unit_vectors import has_unit_vectors
from irosis_bin.system.voices import finished, hear

MOST_CHANNELS = 64  # As many as the larger microphone arrays have.


class Utterance(NamedTuple):
    """Speech between two pauses. Its times, and those in its answer, are seconds since the audio began."""

    start: float
    end: float
    answer: Answer


class Listener:
    """Takes audio at `sample_rate` as it arrives, and identifies each utterance as soon as it has ended.

    Each is judged by the gallery as it is at that moment. `false_alarm` is the share of strangers' utterances that may
    be given a name. Channels are mixed unless one is chosen.
    """

    def __init__(
        self,
        gallery: Gallery,
        sample_rate: int,
        *,
        false_alarm: float = FALSE_ALARM,
        threshold: float | None = None,
        channel: str | None = None,
    ) -> None:
        check_operating_point(false_alarm, threshold)
        check_channel(channel)
        if not MIN_RATE <= sample_rate <= MAX_RATE:
            raise InputError(f"no recording has a sample rate of {sample_rate} Hz; give one such as 16000")
        self.gallery, self.sample_rate, self.channel = gallery, sample_rate, channel or "mix"
        self._question, self._model = Question(false_alarm=false_alarm, threshold=threshold), gallery.snapshot().model
        self._resampler = soxr.ResampleStream(sample_rate, self._model.sample_rate, 1)
        self._cutter = UtteranceCutter(speech_detector(), self._model.sample_rate)

    def feed(self, samples: np.ndarray) -> list[Utterance]:
        """Take the next samples, of any length, and return the utterances that they complete.

        They are (n,) or (n, channels). A chunk of over MOST_CHANNELS samples may also be (channels, n).
        """
        if np.ndim(samples) == 2 and np.shape(samples)[1] > max(len(samples), MOST_CHANNELS):
            samples = np.transpose(samples)
        if not len(samples):
            return []
        # load_audio would take a chunk with fewer samples than channels as (channels, n), so such a one is padded.
        padded = np.resize(samples, (max(np.shape(samples)), *np.shape(samples)[1:]))
        mono = load_audio((padded, self.sample_rate), self.sample_rate, self.channel)[: len(samples)]
        return self._answers(mono, last=False)

    def finish(self) -> list[Utterance]:
        """End the audio, and return the utterance that was under way, if any."""
        return self._answers(np.zeros(0, np.float32), last=True)

    def _answers(self, samples: np.ndarray, last: bool) -> list[Utterance]:
        model, utterances = self._model, []
        for start, speech in self._cutter.feed(self._resampler.resample_chunk(samples, last), last):
            if (now := self.gallery.snapshot()).model.identity != model.identity:
                raise InputError("the gallery was enrolled anew with another model; listen again")
            try:
                voices = hear(model, speech, WARY if has_unit_vectors(model.scorer) else None)
            except UnusableAudio:
                continue  # With all of its context, the detector takes this for another sound.
            voices = [voice._replace(spans=voice.spans + start) for voice in voices]
            (answer,) = judge(now, finished(model, [voices]), self._question)
            utterances.append(Utterance(start / model.sample_rate, (start + len(speech)) / model.sample_rate, answer))
        return utterances
