"""From the voices of a recording to its speakers: their names or labels, and the answer for the whole."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from irosis_bin.scoring.names import FALSE_ALARM, UNKNOWN
from irosis_bin.scoring.scores import Scores
from irosis_bin.system.answers import RUNNERS_UP, Answer, Speaker, answer
from irosis_bin.system.calibrators import Thresholds
from irosis_bin.system.model import Model
from irosis_bin.system.speakers import Speakers
from irosis_bin.system.voices import Voice, in_seconds


@dataclass(frozen=True)
class Snapshot:
    """The gallery at one revision. `names` are the speakers' names as people wrote them."""

    revision: int
    model: Model
    names: tuple[str, ...]
    speakers: Speakers
    thresholds: Thresholds


@dataclass(frozen=True)
class Question:
    """What is asked of a gallery.

    claim      the one speaker to verify; None identifies among all
    threshold  the score to require, in place of the one that `false_alarm` gives
    top        how many runners-up to list
    anywhere   answer about the voice that scores best, and not about the one that speaks longest
    distinct   the voices are known to be different people, so no name is given twice
    """

    claim: str | None = None
    false_alarm: float = FALSE_ALARM
    threshold: float | None = None
    top: int = RUNNERS_UP
    anywhere: bool = False
    distinct: bool = False

    def row(self, gallery: Snapshot) -> int | None:
        """Return the claimed speaker's row in the gallery, if there is a claim."""
        return None if self.claim is None else gallery.names.index(self.claim)

    def needed(self, gallery: Snapshot, voices: int = 1) -> float:
        """Return the threshold. Each voice is a chance of a false alarm, so they share the rate (Bonferroni)."""
        if self.threshold is not None:
            return self.threshold
        return gallery.thresholds(self.false_alarm / voices, self.row(gallery))


def judge(gallery: Snapshot, recordings: Sequence[list[Voice]], question: Question) -> list[Answer]:
    """Return the answer for each recording, given its voices with their finished arrays."""
    if not recordings:
        return []
    arrays = [voice.array for voices in recordings for voice in voices]
    scores = gallery.model.scorer.score(gallery.speakers, {str(column): each for column, each in enumerate(arrays)})
    if question.threshold is not None:  # A given threshold is the same for every speaker and channel.
        scores = replace(scores, penalties=None)
    columns = count()
    return [_answer(gallery, scores, {next(columns): x.spans for x in voices}, question) for voices in recordings]


def speakers_of(
    voices: Sequence[np.ndarray], verdicts: Sequence[Answer | None], enrolled: Collection[str], rate: int
) -> dict[int, Speaker]:
    """Return a Speaker for each name or stranger, given each voice's spans and its verdict (None without a gallery).

    Voices of one name are joined, and the key is the index of the one that scores best. Strangers are numbered as they
    come, past any label that is an enrolled name.
    """
    labels = (label for number in count(1) if (label := f"{UNKNOWN}{number}") not in enrolled)
    groups: dict[str, list[int]] = {}
    for place, verdict in enumerate(verdicts):
        groups.setdefault((verdict and verdict.name) or next(labels), []).append(place)
    speakers = {}
    for label, places in groups.items():
        judged = {place: verdict for place in places if (verdict := verdicts[place])}
        best = max(judged, key=lambda place: judged[place].score, default=places[0])
        spans = np.concatenate([voices[place] for place in places])
        seconds, turns = round(int(np.diff(spans).sum()) / rate, 3), in_seconds(spans, rate)
        if found := judged.get(best):
            speakers[best] = Speaker(label, found.name, found.score, found.threshold, seconds, turns)
        else:
            speakers[best] = Speaker(label, None, None, None, seconds, turns)
    return speakers


def _answer(gallery: Snapshot, scores: Scores, voices: dict[int, np.ndarray], question: Question) -> Answer:
    """Decide on one recording. `voices` has the spans of each by its column of `scores`."""

    def decided(asked: Question) -> list[Answer]:
        needed, row = asked.needed(gallery, len(voices)), asked.row(gallery)
        return [answer(gallery.names, scores, column, needed, row, asked.top) for column in voices]

    # The answer is one of the `verdicts`. Its list of speakers has the names that are `shown`, which may differ.
    shown = verdicts = decided(question)
    if question.claim is not None and len(voices) > 1:  # The others are worth naming too.
        shown = [
            verified if verified.accepted or identified.name in (None, question.claim) else identified
            for verified, identified in zip(verdicts, decided(replace(question, claim=None)), strict=True)
        ]
    if question.distinct:
        best = {each.name: each for each in sorted(shown, key=lambda each: each.score)}
        shown = [each if best[each.name] is each else replace(each, name=None) for each in shown]
    speakers = speakers_of([*voices.values()], shown, gallery.names, gallery.model.sample_rate)
    order = sorted(speakers, key=lambda place: -speakers[place].seconds)
    if question.anywhere:
        first = max(order, key=lambda place: (verdicts[place].accepted, verdicts[place].score))
        order.sort(key=lambda place: place != first)
    return replace(verdicts[order[0]], speakers=tuple(speakers[place] for place in order))
