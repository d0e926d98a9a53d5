"""Who speaks when, with names from a gallery or without."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from irosis_bin.diarization.clustering import EVEN
from irosis_bin.diarization.error_rate import Turn
from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.audio import Audio, load_audio
from irosis_bin.limits import MAX_SPEAKERS
from irosis_bin.scoring.decisions import check_operating_point
from irosis_bin.scoring.names import FALSE_ALARM
from irosis_bin.system.answers import Speaker
from irosis_bin.system.gallery import Gallery
from irosis_bin.system.model import Model
from irosis_bin.system.naming import Question, judge, speakers_of
from irosis_bin.system.speech import speech_segments
from irosis_bin.system.voices import check_separates, find_voices, finished, hear


@dataclass(frozen=True)
class Diarization:
    """A recording's `speakers`, from the one who speaks longest. Without usable speech there is a `reason` instead."""

    speakers: tuple[Speaker, ...]
    reason: str = ""

    @property
    def turns(self) -> list[Turn]:
        """Everybody's turns in order of time, each with its speaker's label."""
        return sorted(Turn(start, end, each.label) for each in self.speakers for start, end in each.turns)


class Diarizer:
    """Says who speaks when. With a `gallery` it gives names; without one it uses `model`, by default the ready one.

    `false_alarm` is the share of recordings in which any stranger may be named. A `threshold` takes its place.
    """

    def __init__(
        self,
        gallery: Gallery | None = None,
        *,
        model: Model | str | Path | None = None,
        false_alarm: float = FALSE_ALARM,
        threshold: float | None = None,
    ) -> None:
        if gallery and model:
            raise InputError("a gallery has its own model; give a gallery or a model, not both")
        check_operating_point(false_alarm, threshold)
        self.gallery, self.false_alarm, self.threshold = gallery, false_alarm, threshold
        self._source = gallery or (model if isinstance(model, Model) else Model(model))
        check_separates(self.model)

    @property
    def model(self) -> Model:
        """The model that was given, or the one that the gallery has now."""
        return self._source if isinstance(self._source, Model) else self._source.snapshot().model

    def diarize(self, audio: Audio, *, speakers: int | None = None, channel: str | None = None) -> Diarization:
        """Find the turns of so many `speakers`, or of as many as there are. The sides of a call are mixed."""
        try:
            return self.diarize_samples(load_audio(audio, self.model.sample_rate, channel, mix_sides=True), speakers)
        except UnusableAudio as error:
            return Diarization((), str(error))

    def diarize_samples(self, samples: np.ndarray, speakers: int | None) -> Diarization:
        """Do the same for samples as load_audio gives them, but raise UnusableAudio if they hold no speech."""
        if speakers is not None and not 1 <= speakers <= MAX_SPEAKERS:
            raise InputError(f"cannot look for {speakers} speakers; give 1 to {MAX_SPEAKERS}, or no number")
        if not self.gallery:
            segments = speech_segments(self.model.extractor.detector, samples, self.model.sample_rate)
            voices = find_voices(self.model, samples, segments, EVEN, speakers)
            found = speakers_of(voices, [None] * len(voices), (), self.model.sample_rate).values()
            return Diarization(tuple(sorted(found, key=lambda each: -each.seconds)))
        now = self.gallery.snapshot()
        question = Question(false_alarm=self.false_alarm, threshold=self.threshold, distinct=speakers is not None)
        (answer,) = judge(now, finished(now.model, [hear(now.model, samples, EVEN, speakers)]), question)
        return Diarization(answer.speakers)
