"""Keeping one voice of an enrolment recording, in which a greeting or an interviewer may be heard too."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from irosis_bin.errors import UnusableAudio
from irosis_bin.system.enrolment import Embedded, embed_speech
from irosis_bin.system.model import Model
from irosis_bin.system.scorer import Scorer
from irosis_bin.system.speech import joined, speech_segments
from irosis_bin.system.voices import evident_voices, in_seconds

SCREENED_SECONDS = 5  # Less speech is too little for two voices to be told apart.
MAIN_SHARE = 2 / 3  # Whoever has this much of the speech is taken as meant, if nothing else is known.
CLEAR_LEAD = 3  # In deviations of non-target scores. A voice that leads the others by so much is the enrolled one.


class Option(NamedTuple):
    """One voice of a recording: its share of the speech, the others' stretches, and its enrolment and test arrays."""

    share: float
    left_out: tuple[tuple[float, float], ...]
    embedded: Embedded
    test: np.ndarray | None = None


def options(model: Model, samples: np.ndarray) -> list[Option]:
    """Return an option for each usable voice, or raise UnusableAudio. Most recordings give one, with a share of 1."""
    extractor, rate, found = model.extractor.extractor, model.sample_rate, []
    segments = speech_segments(model.extractor.detector, samples, rate)
    voices = evident_voices(model, samples, segments, SCREENED_SECONDS)
    for spans in voices if len(voices) > 1 else ():
        speech, others = joined(samples, spans, rate), np.concatenate([each for each in voices if each is not spans])
        share = float(np.diff(spans).sum() / (np.diff(spans).sum() + np.diff(others).sum()))
        with suppress(UnusableAudio):  # A scrap of a voice.
            found.append(
                Option(share, in_seconds(others, rate), embed_speech(extractor, speech), extractor.embed(speech))
            )
    return found or [Option(1, (), embed_speech(extractor, joined(samples, segments, rate)))]


def meant(choice: Sequence[Option], scorer: Scorer, references: Sequence[np.ndarray]) -> Option:
    """Return the voice to enrol, given the speaker's other enrolment arrays, or raise UnusableAudio if it is unclear.

    It is the one that is clearly most like those. Among several that are, or without references, it is the main voice.
    """
    likely = list(choice)
    if references:
        speaker, tests = scorer.enroll({"": references}), [each.test for each in choice if each.test is not None]
        (scores,) = scorer.standard_scores(speaker, tests)
        likely = [each for each, score in zip(choice, scores, strict=True) if score > scores.max() - CLEAR_LEAD]
    best = max(likely, key=lambda each: each.share)
    if best.share >= MAIN_SHARE or len(likely) == 1 < len(choice):
        return best
    shares = ", ".join(f"{each.share:.0%}" for each in choice)
    raise UnusableAudio(
        f"several people speak ({shares}), and it is unclear who is meant; "
        "see irosis diarize, and enrol one of them with --between or --rttm"
    )
