"""Finding enrolment recordings that seem to be under the wrong name."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from irosis_bin.io.ids import display_name, escape_id
from irosis_bin.parallel import slices
from irosis_bin.system.answers import Doubt, Recording
from irosis_bin.system.enrolment import Embedded, enrolled
from irosis_bin.system.scorer import Scorer
from irosis_bin.system.speakers import RecordingsOf, Speakers

# Chosen on held-out speakers. A recording sounds like somebody else if it would get their name at this false-alarm
# rate, or if they beat its own speaker by so many deviations of the non-target scores.
LIKE_ANOTHER, BEATEN_BY = 0.005, 0.75
UNLIKE_OWN = 1  # Deviations above the non-target mean. A gallery's thresholds are cautious, and would cry wolf here.
FOLDS, BATCH = 4, 64
REFERENCES = 24  # At most so many of a speaker's other recordings are compared with. Ids make it a random sample.
ArraysOf = Callable[[str], Mapping[str, Embedded]]  # From a speaker's name, each of their recordings' arrays by id.


def doubts(
    scorer: Scorer, speakers: Speakers, cross: RecordingsOf, arrays_of: ArraysOf, recordings: Sequence[Recording]
) -> Iterator[Doubt]:
    """Try each of these enrolled recordings on the other speakers, and on a model of its own speaker without it.

    `cross` gives the arrays that thresholds are set from. `arrays_of` is asked only about the recordings' speakers.
    """
    scorer = copy.copy(scorer)
    scorer.norm = scorer.cohort_norm  # Under gallery norm, the model that holds a recording would hide every rival.
    like_another, (mean, deviation) = scorer.thresholds(speakers, cross)(LIKE_ANOTHER, None), scorer.moments
    rows = {key: row for row, key in enumerate(speakers.names)}
    for arrays, batch in _by_speakers(arrays_of, recordings):
        own_scores = _left_out_scores(scorer, arrays, batch)
        rivals = _scores(scorer, speakers, [arrays[each.name][each.id][0] for each in batch])
        for recording, column in zip(batch, rivals.T, strict=True):
            column[rows[escape_id(recording.name)]], own = -np.inf, own_scores.get(recording)
            needed = like_another if own is None else float(np.clip(like_another, own, own + BEATEN_BY * deviation))
            if column.max() > needed:
                yield Doubt(recording, display_name(speakers.names[column.argmax()]))
            elif own is not None and own < mean + UNLIKE_OWN * deviation:
                yield Doubt(recording, None)


def _by_speakers(
    arrays_of: ArraysOf, recordings: Sequence[Recording]
) -> Iterator[tuple[dict[str, Mapping[str, Embedded]], Sequence[Recording]]]:
    """Yield the recordings in batches, each with all the arrays of its speakers, which are read only once."""
    arrays: dict[str, Mapping[str, Embedded]] = {}
    for block in slices(len(recordings := sorted(recordings)), BATCH):
        names = dict.fromkeys(each.name for each in recordings[block])
        arrays = {name: arrays.get(name) or arrays_of(name) for name in names}
        yield arrays, recordings[block]


def _left_out_scores(
    scorer: Scorer, arrays: Mapping[str, Mapping[str, Embedded]], recordings: Sequence[Recording]
) -> dict[Recording, float]:
    """Score each recording on its speaker's recordings in the other folds. A speaker's only recording has no score."""
    scores: dict[Recording, float] = {}
    for fold in range(FOLDS):
        left_out = {name: set(list(own)[fold::FOLDS]) for name, own in arrays.items() if len(own) > 1}
        if not (tests := [each for each in recordings if each.id in left_out.get(each.name, ())]):
            continue
        names = list(dict.fromkeys(each.name for each in tests))
        rest = {
            escape_id(name): [each for key, each in arrays[name].items() if key not in left_out[name]][:REFERENCES]
            for name in names
        }
        values = _scores(scorer, enrolled(scorer, rest), [arrays[each.name][each.id][0] for each in tests])
        scores |= {each: float(values[names.index(each.name), column]) for column, each in enumerate(tests)}
    return scores


def _scores(scorer: Scorer, speakers: Speakers, arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Return the (speakers, arrays) final scores, less any penalties, so that one threshold serves for all."""
    scores = scorer.score(speakers, {str(place): array for place, array in enumerate(arrays)})
    return scores.values - (0 if scores.penalties is None else scores.penalties)
