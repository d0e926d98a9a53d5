"""Trials among speakers that a system was not trained on, for calibration and adaptation."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.scoring.cohort import in_turn, sessions_by_speaker, shuffled

MIN_SPEAKERS, MIN_HELD_OUT, MOST_HELD_OUT = 8, 4, 60
# These bound the time that calibration takes.
MOST_SESSIONS, SESSIONS_A_SPEAKER, ENROLLED_A_SESSION, TESTED_A_SESSION = 200, 8, 5, 10
# Target scores across sessions lie this share as far above non-target scores as those within a session do.
# tests/benchmarks/one_session.py measured it with version 0.1's ready model, on held-out speakers of LibriSpeech.
ACROSS_SESSIONS = 0.75


def hold_out(utt2spk: Mapping[str, str], utt2sess: Mapping[str, str]) -> set[str]:
    """Choose speakers to calibrate on: a third of those with several sessions, and a fifth of the rest as strangers."""
    speakers = sessions_by_speaker(utt2spk, utt2sess)
    repeated = [name for name, sessions in speakers.items() if len(sessions) > 1]
    if len(repeated) < MIN_HELD_OUT:
        repeated += [name for name, sessions in speakers.items() if len(sessions) == 1 and len(sessions[0]) > 1]
    if len(speakers) < MIN_SPEAKERS or len(repeated) < MIN_HELD_OUT:
        raise InputError(
            f"a calibrated system needs {MIN_SPEAKERS} background speakers, {MIN_HELD_OUT} of them with several "
            f"recordings, and there are {len(speakers)} and {len(repeated)}; add some, or use the ready model"
        )
    # Holding out those with the least speech costs the training least.
    others = sorted(shuffled(speakers.keys() - set(repeated)), key=lambda name: len(speakers[name][0]))
    targets = repeated[: min(max(MIN_HELD_OUT, len(repeated) // 3), MOST_HELD_OUT)]
    return {*targets, *others[: min(len(others) // 5, MOST_HELD_OUT)]}


def _lacks_sessions(labels: Iterable[tuple[str, str]]) -> bool:
    """Whether too few speakers have two sessions to calibrate on, given pairs of a speaker and a session."""
    return sum(count > 1 for count in Counter(speaker for speaker, _ in set(labels)).values()) < MIN_HELD_OUT


@dataclass(frozen=True)
class TrialPlan:
    """Which recordings take part, by their `sessions`; how many `rounds` of tests each gives; which are `enrolled`."""

    utt2spk: Mapping[str, str]
    sessions: dict[str, str]
    rounds: dict[str, int]
    enrolled: set[str]

    @classmethod
    def of(cls, utt2spk: Mapping[str, str], utt2sess: Mapping[str, str]) -> "TrialPlan":
        speakers = sessions_by_speaker(utt2spk, utt2sess)
        if _lacks_sessions((speaker, utt2sess.get(key, key)) for key, speaker in utt2spk.items()):
            speakers = sessions_by_speaker(utt2spk, {})
        in_order = in_turn(each[:SESSIONS_A_SPEAKER] for each in speakers.values())
        chosen = [session[:TESTED_A_SESSION] for session in in_order[:MOST_SESSIONS]]
        sessions = {key: utt2sess.get(key, key) for session in chosen for key in session}
        rounds = {key: max(1, 3 // len(session)) for session in chosen for key in session}
        return cls(utt2spk, sessions, rounds, {key for session in chosen for key in session[:ENROLLED_A_SESSION]})


@dataclass(frozen=True)
class EmbeddedRecording:
    """One recording's arrays: as an enrolment, if it is used as one, and as one or more tests."""

    speaker: str
    session: str
    enrolment: np.ndarray | None
    tests: Sequence[np.ndarray]


class Trials:
    """Each session is enrolled twice, whole and by its first recording, and tried on the tests of all other sessions.

    `enrolments` and `model_speakers` describe the rows, of which the first `whole` are whole sessions. `tests` and
    `speakers` describe the columns. `same` marks target trials, and `valid` the trials across sessions.

    If too few speakers have two sessions, each recording stands for one. `within_session` then marks the valid target
    trials whose two sides really come from one session.
    """

    def __init__(self, embedded: Iterable[EmbeddedRecording]) -> None:
        recordings = list(embedded)
        real_sessions = {(each.speaker, each.session): each.session for each in recordings}
        if _lacks_sessions(real_sessions):
            real_sessions = {(each.speaker, str(number)): each.session for number, each in enumerate(recordings)}
            recordings = [replace(each, session=str(number)) for number, each in enumerate(recordings)]
        sessions: dict[tuple[str, str], list[np.ndarray]] = {}
        for each in recordings:
            if each.enrolment is not None:
                sessions.setdefault((each.speaker, each.session), []).append(each.enrolment)
        if not sessions:
            raise InputError(f"calibration needs {MIN_HELD_OUT} speakers with two usable recordings or more; add some")
        short = [(label, arrays[:1]) for label, arrays in sessions.items() if len(arrays) > 1]
        labels, self.enrolments = zip(*sessions.items(), *short, strict=True)
        self.tests = [test for each in recordings for test in each.tests]
        models, tests = np.array(labels), np.array([(x.speaker, x.session) for x in recordings for _ in x.tests])
        self.model_speakers, self.speakers, self.whole = models[:, 0].tolist(), tests[:, 0], len(sessions)
        self.same = models[:, :1] == self.speakers
        self.valid = ~self.same | (models[:, 1:] != tests[:, 1])  # Two speakers may use one name for a session.
        enrolled_in, tested_in = (np.array([real_sessions[tuple(x)] for x in side]) for side in (models, tests))
        self.within_session = self.same & self.valid & (enrolled_in[:, None] == tested_in)
        self.target_speakers = len(set(self.speakers[(self.same & self.valid).any(axis=0)]))
        if self.target_speakers < MIN_HELD_OUT:
            raise InputError(
                f"calibration needs {MIN_HELD_OUT} speakers with two usable recordings or more, and there are "
                f"{self.target_speakers}; add some"
            )
        # Every speaker's target trials weigh the same in all, however many sessions they have.
        targets = Counter(self.speakers[np.nonzero(self.same & self.valid)[1]])
        self.weights = np.where(self.same, [1 / max(1, targets[name]) for name in self.speakers], 1)[self.valid]

    def across_sessions(self, scores: np.ndarray) -> np.ndarray:
        """Return the scores, with those of target trials within a session lowered to what another session would give.

        A calibration on the scores as they are would be too confident, and would count against true speakers.
        """
        if not self.within_session.any():
            return scores
        separation = scores[self.within_session].mean() - scores[~self.same].mean()
        return scores - (1 - ACROSS_SESSIONS) * separation * self.within_session

    def nontarget_table(self, scores: np.ndarray) -> np.ndarray:
        """Return the (tests, models) table that thresholds are drawn from, with NaN where the two are one person.

        The quarter of tests whose scores spread least is left out: they seldom pass, and would set the threshold too
        low.
        """
        table = np.where(self.same, np.nan, scores)[: self.whole].T
        spreads = np.nanstd(table, axis=1)
        return table[spreads >= np.quantile(spreads, 0.25)].clip(-1e4, 1e4).astype(np.float16)
