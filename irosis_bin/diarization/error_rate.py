"""The diarization error rate, as NIST defines it, and the naming error. Overlapping speech counts in both."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

COLLAR = 0.25  # Seconds on either side of a reference boundary that are not scored, as in NIST's evaluations.


class Turn(NamedTuple):
    """A stretch in which one speaker talks, in seconds."""

    start: float
    end: float
    speaker: str


class Errors(NamedTuple):
    """Seconds of the reference's speech, and of each kind of error."""

    speech: float
    missed: float
    false_alarm: float
    confusion: float

    def percent(self, seconds: float) -> float | None:
        """Return these seconds in percent of the speech, or None if there is no speech."""
        return round(100 * seconds / self.speech, 2) if self.speech else None

    @property
    def rate(self) -> float | None:
        return self.percent(self.missed + self.false_alarm + self.confusion)


def diarization_errors(reference: Sequence[Turn], guess: Sequence[Turn], collar: float = COLLAR) -> Errors:
    """Return the errors when each guessed label stands for the reference speaker that suits it best, one for one."""
    from scipy.optimize import linear_sum_assignment

    seconds, truth, said = _activity(reference, guess, collar)
    shared = np.array(
        [[seconds @ np.minimum(one, other) for other in said.values()] for one in truth.values()], ndmin=2
    )
    return _errors(seconds, truth, said, shared[linear_sum_assignment(shared, maximize=True)].sum())


def naming_errors(
    reference: Sequence[Turn], guess: Sequence[Turn], enrolled: Collection[str], collar: float = COLLAR
) -> Errors:
    """Return the errors when the enrolled need their own names, and everybody else any label that is not enrolled."""

    def strangers_as_one(turns: Sequence[Turn]) -> list[Turn]:
        return [turn if turn.speaker in enrolled else turn._replace(speaker="") for turn in turns]

    seconds, truth, said = _activity(strangers_as_one(reference), strangers_as_one(guess), collar)
    return _errors(seconds, truth, said, sum(seconds @ np.minimum(truth[x], said[x]) for x in truth if x in said))


def summary(
    reference: Mapping[str, Sequence[Turn]],
    guess: Mapping[str, Sequence[Turn]],
    enrolled: Collection[str],
    collar: float,
) -> dict[str, Any]:
    """Return the error rates in percent over the reference's recordings, and under "recordings" for each of them."""
    pairs = {recording: (truth, guess.get(recording, ())) for recording, truth in reference.items()}
    errors = {recording: diarization_errors(*pair, collar) for recording, pair in pairs.items()}
    naming = {recording: naming_errors(*pair, enrolled, collar) for recording, pair in pairs.items()}

    def rates(keys: Collection[str]) -> dict[str, float | None]:
        total, named = (Errors(*np.sum([table[key] for key in keys], axis=0).tolist()) for table in (errors, naming))
        parts = {part: total.percent(getattr(total, part)) for part in Errors._fields[1:]}
        counts = [[len({turn.speaker for turn in side}) for side in pairs[key]] for key in keys]
        counted = 100 * sum(true == found for true, found in counts) / len(keys)
        return {
            "der": total.rate,
            **parts,
            **({"naming_error": named.rate} if enrolled else {}),
            "counted_right": counted,
        }

    return rates(pairs) | {"collar": collar, "recordings": {key: rates([key]) for key in pairs}}


def _activity(
    reference: Sequence[Turn], guess: Sequence[Turn], collar: float
) -> tuple[np.ndarray, dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Cut time at every boundary. Return each piece's scored seconds, and who speaks in it on either side.

    A side has, for each speaker, the number of their turns that cover each piece.
    """
    edges = [time for turn in reference if turn.end > turn.start for time in turn[:2]]
    collars = [Turn(time - collar, time + collar, "") for time in edges]
    times = np.unique([time for turn in (*reference, *guess, *collars) for time in turn[:2]])

    def counts(turns: Sequence[Turn]) -> dict[str, np.ndarray]:
        changes = {speaker: np.zeros(len(times), int) for speaker in sorted({turn.speaker for turn in turns})}
        for start, end, speaker in turns:
            changes[speaker][times.searchsorted(start)] += 1
            changes[speaker][times.searchsorted(end)] -= 1
        return {speaker: each.cumsum()[:-1] for speaker, each in changes.items()}

    return np.diff(times) * (counts(collars).get("", 0) == 0), counts(reference), counts(guess)


def _errors(seconds: np.ndarray, truth: dict[str, np.ndarray], said: dict[str, np.ndarray], right: float) -> Errors:
    """Return the errors, given what `_activity` returns and the seconds that have the `right` speaker."""
    due, given = (sum(side.values(), np.zeros(len(seconds))) for side in (truth, said))
    speech, both = float(seconds @ due), float(seconds @ np.minimum(due, given))
    return Errors(speech, speech - both, float(seconds @ given) - both, max(both - float(right), 0))
