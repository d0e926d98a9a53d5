"""Sorting unlabelled recordings by speaker."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.io.atomic import temporary_file
from irosis_bin.io.audio import Audio, check_channel
from irosis_bin.parallel import ordered_map, slices
from irosis_bin.scoring.grouping import group_by_scores
from irosis_bin.system import backends
from irosis_bin.system.batches import Progress, embedded_batches, no_progress
from irosis_bin.system.model import Model
from irosis_bin.system.scorer import Scorer
from irosis_bin.system.speakers import Speakers

MODELS_AT_ONCE, TESTS_AT_ONCE = 2048, 256  # The first is a multiple of the second.


def group(
    recordings: Iterable[Audio],
    model: Model | None = None,
    *,
    channel: str | None = None,
    progress: Progress = no_progress,
) -> list[int | InputError]:
    """Return a number for each recording, equal for those of one speaker and counted from 1 as they first appear.

    A recording that cannot be read, or has no usable speech, gives its error in its place.
    """
    if isinstance(recordings, str | bytes):
        raise InputError("got one path or file to group; give a list of recordings")
    check_channel(channel)
    model, recordings, errors = model or Model(), list(recordings), dict[int, InputError]()

    def usable() -> Iterator[np.ndarray]:
        results = chain.from_iterable(embedded_batches(model, recordings, channel))
        for place, each in enumerate(progress(results, len(recordings))):
            if isinstance(each, InputError):
                errors[place] = each.with_traceback(None)  # A traceback would keep the samples.
            else:
                yield each

    labels = iter(group_by_scores(pair_scores(model.scorer, usable())).tolist())
    return [errors[place] if place in errors else 1 + next(labels) for place in range(len(recordings))]


def pair_scores(scorer: Scorer, arrays: Iterable[np.ndarray]) -> np.ndarray:
    """Return the symmetric matrix of standardised scores between test arrays, each enrolled as a speaker in turn.

    The arrays wait in a temporary file, since they may take more room than the matrix. Recordings that are enrolled
    together are scored both ways round, and the others one way only, which halves the time.
    """
    with temporary_file() as spool:
        starts = []
        for array in arrays:
            starts.append(spool.tell())
            np.save(spool, array)
        scores = np.empty((len(starts), len(starts)), np.float32)
        for rows in slices(len(starts), MODELS_AT_ONCE):
            score = partial(scorer.standard_scores, _as_speakers(scorer, _read(spool, starts[rows])))
            blocks = slices(min(rows.stop, len(starts)), TESTS_AT_ONCE)
            tests = (list(_read(spool, starts[columns])) for columns in blocks)
            for columns, values in zip(blocks, ordered_map(score, tests, warm_up=True), strict=True):
                scores[rows, columns] = values
            scores[: rows.start, rows] = scores[rows, : rows.start].T
            scores[rows, rows] = (scores[rows, rows] + scores[rows, rows].T) / 2
    return scores


def _read(spool: BinaryIO, starts: Sequence[int]) -> Iterator[np.ndarray]:
    """Yield the consecutive arrays that begin at these offsets."""
    spool.seek(starts[0])
    return (np.load(spool) for _ in starts)


def _as_speakers(scorer: Scorer, arrays: Iterator[np.ndarray]) -> Speakers:
    """Enrol each array alone. The names hold a space, so that they are nobody's id in the model's training data."""
    parts = []
    while some := [(f" {place}", [array]) for place, array in enumerate(islice(arrays, TESTS_AT_ONCE))]:
        parts.append(backends.enroll(scorer.backend.model, some, from_tests=True))
    models = np.concatenate(parts)
    names = tuple(f" {row}" for row in range(len(models)))
    return Speakers(names, models, scorer.normaliser.z_scores((), models), names)
