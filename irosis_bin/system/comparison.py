"""Whether two recordings are of one speaker, without a gallery."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from irosis_bin.errors import UnusableAudio
from irosis_bin.io.audio import Audio, load_audio
from irosis_bin.parallel import ordered_map
from irosis_bin.scoring.decisions import check_operating_point
from irosis_bin.scoring.names import FALSE_ALARM
from irosis_bin.system.enrolment import Embedded, embed_speech, enrolled
from irosis_bin.system.model import Model
from irosis_bin.system.scorer import Scorer
from irosis_bin.system.speech import speech_alone

Side = tuple[Embedded, np.ndarray]  # A recording's arrays as an enrolment, and as a test.


@dataclass(frozen=True)
class Comparison:
    """The speakers are the `same` if `score` reaches `threshold`. Without usable speech there is a `reason` instead."""

    same: bool
    score: float
    threshold: float | None
    reason: str = ""


def compare(
    first: Audio,
    second: Audio,
    model: Model | None = None,
    *,
    false_alarm: float = FALSE_ALARM,
    threshold: float | None = None,
    channel: str | None = None,
) -> Comparison:
    """Say whether one person speaks in both recordings. Their order does not matter.

    `false_alarm` is the share of different speakers' pairs that may be called the same. A `threshold` takes its place.
    """
    check_operating_point(false_alarm, threshold)
    chosen = model or Model()

    def side(named: tuple[str, Audio]) -> Side | str:
        """Return the recording's arrays, or the reason why it has none."""
        name, audio = named
        try:
            return embed_side(chosen, load_audio(audio, chosen.sample_rate, channel))
        except UnusableAudio as error:
            return f"{os.fspath(audio) if isinstance(audio, str | os.PathLike) else name}: {error}"

    found = list(ordered_map(side, [("the first recording", first), ("the second recording", second)]))
    if reasons := [each for each in found if isinstance(each, str)]:
        return Comparison(False, 0.0, threshold, "; ".join(reasons))
    # A fixed order keeps even the rounding the same.
    sides = sorted((each for each in found if not isinstance(each, str)), key=lambda each: each[1].tobytes())
    score, needed = pair_trials(chosen.scorer, sides, false_alarm)[:, 0, 1].tolist()
    needed = needed if threshold is None else threshold
    return Comparison(score >= needed, score, needed)


def embed_side(model: Model, samples: np.ndarray) -> Side:
    """Return a recording's arrays for both of its roles, from one pass of the speech detector."""
    speech, extractor = speech_alone(model.extractor.detector, samples, model.sample_rate), model.extractor.extractor
    return embed_speech(extractor, speech), extractor.embed(speech)


def pair_trials(scorer: Scorer, sides: Sequence[Side], false_alarm: float) -> np.ndarray:
    """Return (2, n, n): each pair's score, and its threshold.

    Each recording is made a gallery of one, with its channel correction, and the two ways round are averaged.
    """
    tests, found = {str(place): test for place, (_, test) in enumerate(sides)}, np.empty((2, len(sides), len(sides)))
    for row, (enrolment, _) in enumerate(sides):
        speakers = enrolled(scorer, {" ": [enrolment]})  # A space is nobody's id in the model's training data.
        scores = scorer.score(speakers, tests)
        thresholds = scorer.thresholds(speakers, {" ": enrolment[:1]}.__getitem__)
        found[0, row] = scores.values[0]
        found[1, row] = thresholds(false_alarm, None) + (0 if scores.penalties is None else scores.penalties[0])
    return (found + found.mT) / 2
