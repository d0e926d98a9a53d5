"""Telling apart the voices in a recording, with any model that has embeddings. A voice has no name yet.

Spans are (n, 2) sample positions: the start and end of each stretch, in order.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from irosis_bin.detector.network import STEPS_PER_SECOND
from irosis_bin.detector.segments import runs
from irosis_bin.diarization.clustering import EAGER, WARY, Rule, cluster
from irosis_bin.diarization.turns import NOBODY, step_speakers
from irosis_bin.diarization.windows import lay_out, spot_checks
from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.speech_detector import speech_detector
from irosis_bin.system.model import Model
from irosis_bin.system.speech import joined, speech_segments
from irosis_bin.system.unit_vectors import has_unit_vectors
from irosis_bin.system.window_embeddings import embedded_windows

# A recording that is expected to hold one voice is searched only if it has this much speech, and if a sample of its
# windows, which costs about as much as embedding their audio once, falls into several clusters.
SCREENED_SECONDS, SAMPLE_WINDOWS = 15, 60
SCORED_SECONDS, PIECE_SECONDS = 120, 4  # More of a voice adds nothing to its score, so pieces of it are taken evenly.


class Voice(NamedTuple):
    """When one voice speaks, and the extractor's array of its speech."""

    spans: np.ndarray
    array: np.ndarray


def check_separates(model: Model) -> None:
    """Raise InputError unless the model can tell apart the voices in a recording."""
    if not has_unit_vectors(model.scorer):
        raise InputError(
            f"a {model.manifest.system} model has no embeddings to tell a recording's speakers apart; "
            "use the ready model, a network or an i-vector system"
        )


def find_voices(
    model: Model, samples: np.ndarray, segments: np.ndarray, rule: Rule, speakers: int | None = None
) -> list[np.ndarray]:
    """Return the spans of each voice in the speech `segments`, in the order in which they first speak."""
    step = model.sample_rate // STEPS_PER_SECOND
    spans = lay_out(segments // step)
    if speakers == 1 or len(windows := embedded_windows(model, samples, spans)) < 2:
        return [segments]
    if not (labels := cluster(windows, rule, speakers)).any():
        return [segments]
    steps = step_speakers(windows, labels, speech_detector().logits(samples, model.sample_rate))
    return [runs(steps == label) * step for label in dict.fromkeys(steps[steps != NOBODY].tolist())]


def evident_voices(
    model: Model, samples: np.ndarray, segments: np.ndarray, least: float = SCREENED_SECONDS
) -> list[np.ndarray]:
    """Like find_voices, but quick and wary, for a recording that most likely holds one voice.

    One with under `least` seconds of speech is not searched.
    """
    if np.diff(segments).sum() < least * model.sample_rate or not has_unit_vectors(model.scorer):
        return [segments]
    step = model.sample_rate // STEPS_PER_SECOND
    sample = embedded_windows(model, samples, spot_checks(segments // step, SAMPLE_WINDOWS))
    several = len(sample) > 1 and cluster(sample, EAGER).any()
    return find_voices(model, samples, segments, WARY) if several else [segments]


def hear(model: Model, samples: np.ndarray, rule: Rule | None = None, speakers: int | None = None) -> list[Voice]:
    """Return a recording's voices, or raise UnusableAudio if it has no speech. Their arrays are not yet `finished`.

    They are told apart by the `rule`. Without one, only `evident_voices` are, and a lone voice is taken whole.
    """
    rate, segments = model.sample_rate, speech_segments(model.extractor.detector, samples, model.sample_rate)
    found = find_voices(model, samples, segments, rule, speakers) if rule else evident_voices(model, samples, segments)
    extract, voices = model.extractor.extractor.extract, []
    if rule or len(found) > 1:
        for spans in found:
            with suppress(UnusableAudio):  # A scrap of a voice.
                voices.append(Voice(spans, extract(joined(samples, _thinned(spans, rate), rate))))
    return voices or [Voice(segments, extract(joined(samples, segments, rate)))]


def finished(model: Model, recordings: Sequence[list[Voice]]) -> list[list[Voice]]:
    """Return the voices of these recordings with their arrays finished, all in one batch."""
    arrays = iter(model.extractor.finish([voice.array for each in recordings for voice in each]) if recordings else ())
    return [[voice._replace(array=next(arrays)) for voice in each] for each in recordings]


def in_seconds(spans: np.ndarray, rate: int) -> tuple[tuple[float, float], ...]:
    """Return spans in any order as stretches in order of time. Two that meet become one."""
    edges, uses = np.unique(spans, return_counts=True)
    return tuple((start, end) for start, end in (edges[uses == 1].reshape(-1, 2) / rate).round(3).tolist())


def _thinned(spans: np.ndarray, rate: int) -> np.ndarray:
    """Return the spans or, if they last over SCORED_SECONDS, even pieces of them that last about so long at most."""
    if (stride := -(-int(np.diff(spans).sum()) // (SCORED_SECONDS * rate))) == 1:
        return spans
    size = PIECE_SECONDS * rate
    return np.array([(at, min(at + size, end)) for start, end in spans for at in range(start, end, size)])[::stride]
