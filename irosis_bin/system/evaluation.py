"""Measuring a gallery on labelled recordings."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.audio import Audio
from irosis_bin.io.folders import read_speech_dir
from irosis_bin.io.ids import composed, display_names
from irosis_bin.io.mono import FULL_SCALE
from irosis_bin.io.recordings import Recordings
from irosis_bin.scoring.names import FALSE_ALARM
from irosis_bin.scoring.operating_points import OperatingPoint, operating_points
from irosis_bin.system.answers import Answer
from irosis_bin.system.batches import Progress, no_progress
from irosis_bin.system.gallery import Gallery
from irosis_bin.system.gallery_enrolment import digest_of
from irosis_bin.system.gallery_tables import recording_id

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """`default` has the errors of the gallery's own decisions, and `points` those of fixed thresholds.

    `known` and `strangers` count the recordings that were tried. The `unusable` among them get no name. Those that
    are `enrolled` in the gallery would flatter it, and are left out.
    """

    default: OperatingPoint
    points: list[OperatingPoint]
    known: int
    strangers: int
    unusable: int
    enrolled: int


def evaluate(
    gallery: Gallery,
    speech: str | Path,
    *,
    false_alarm: float = FALSE_ALARM,
    channel: str | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Identify the recordings of a folder tree or a Kaldi data directory. Whoever is not enrolled is a stranger."""
    data, snapshot = read_speech_dir(speech, labelled=True), gallery.snapshot()
    shown, rate = display_names(data.speakers.values()), snapshot.model.sample_rate
    enrolled, talkers = {each.id for each in gallery.recordings()}, list[str]()

    def recordings() -> Iterator[Audio]:
        """Yield the audio that is not enrolled, and add who speaks in it to `talkers`."""
        for key, samples in progress(Recordings.of(data, speech).read(rate, channel), len(data.speakers)):
            if isinstance(samples, UnusableAudio):
                samples = np.zeros(0, np.float32)  # The gallery then answers with a reason, as for any unusable file.
            if recording_id(digest_of(samples)) not in enrolled:
                talkers.append(composed(shown[data.speakers[key]]))
                yield samples / FULL_SCALE, rate

    answers: list[Answer] = []
    for answer in gallery.answers(recordings(), false_alarm=false_alarm, top=1):
        if isinstance(answer, InputError):
            raise InputError(f"{speech}: a recording of {talkers[len(answers)]!r}: {answer}")
        answers.append(answer)
    if not answers:
        raise InputError(f"every recording in {speech} is enrolled in the gallery; give others of the same people")
    in_set, named = np.isin(talkers, snapshot.names), np.array([each.accepted for each in answers])
    top = np.array([-np.inf if each.reason else each.score for each in answers])
    right = np.array([not x.reason and x.nearest[0].name == who for x, who in zip(answers, talkers, strict=True)])
    if not in_set.any():
        log.warning("nobody in %s is enrolled, so misses are not measured; name each folder as in the gallery", speech)
    if in_set.all():
        log.warning("everybody in %s is enrolled, so false alarms are not measured; add some other people", speech)
    return Evaluation(
        OperatingPoint.of(None, named, right, in_set),
        operating_points(top, right, in_set),
        known=int(in_set.sum()),
        strangers=int((~in_set).sum()),
        unusable=int(np.isinf(top).sum()),
        enrolled=len(data.speakers) - len(answers),
    )
