"""The people who are known, and the answers to "who is this?" and "is this them?"."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from irosis_bin.diarization.clustering import EVEN
from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.audio import Audio
from irosis_bin.io.destinations import refuse_inside
from irosis_bin.io.ids import composed, display_name
from irosis_bin.scoring.decisions import check_operating_point
from irosis_bin.scoring.names import FALSE_ALARM
from irosis_bin.system.answers import RUNNERS_UP, Answer, Doubt, Enrolment, Recording
from irosis_bin.system.batches import Progress, heard_batches, no_progress
from irosis_bin.system.gallery_cache import Cache
from irosis_bin.system.gallery_enrolment import add_recordings, checked_name, remodel
from irosis_bin.system.gallery_sources import LabelledAudio, folder_audio, named_by, person_audio
from irosis_bin.system.gallery_store import Store
from irosis_bin.system.gallery_tables import Tables
from irosis_bin.system.label_check import doubts
from irosis_bin.system.model import Model
from irosis_bin.system.naming import Question, Snapshot, judge
from irosis_bin.system.voices import check_separates

log = logging.getLogger(__name__)


class Gallery:
    """Opens the gallery in `folder`, or makes it at the first enrolment. Without a folder it lives in memory.

    A new gallery takes `model`, by default the ready one. An existing one has its own, and refuses another.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, model: Model | str | Path | None = None) -> None:
        given = model if model is None or isinstance(model, Model) else Model(model)
        self._store = Store(None if folder is None else Path(folder))
        self._cache = Cache(self._store, given)
        with self._store.reading() as tables:
            if tables and given:
                self._store.check_model(tables, given)

    @property
    def model(self) -> Model:
        with self._store.reading() as tables:
            return self._cache.model(tables)

    @property
    def exists(self) -> bool:
        with self._store.reading() as tables:
            return tables is not None

    def speakers(self) -> dict[str, int]:
        """Return each name, with its number of recordings."""
        with self._store.reading() as tables:
            return tables.counts() if tables else {}

    def recordings(self, *names: str) -> list[Recording]:
        """Return the recordings of these speakers, or of everybody."""
        names = tuple(map(composed, names))
        with self._store.reading() as tables:
            recordings = tables.listing(names or tables.counts()) if tables else []
        self._check_enrolled(names, (each.name for each in recordings))
        return recordings

    def enroll(
        self, name: str, *recordings: Audio, channel: str | None = None, progress: Progress = no_progress
    ) -> Enrolment:
        """Add a speaker, or more recordings of one."""
        if not recordings:
            raise InputError(f"no recordings were given for {name!r}; give at least one")
        model = self.model
        return self._enroll(model, person_audio(name, recordings, model.sample_rate, channel), progress)

    def enroll_folder(
        self, speech: str | Path, channel: str | None = None, progress: Progress = no_progress
    ) -> Enrolment:
        """Add everybody in a folder tree <speaker>/[<session>/]<audio file> or a Kaldi data directory.

        If somebody has no usable recording, nobody is added.
        """
        if self._store.folder:
            refuse_inside(self._store.folder, speech)
        model = self.model
        done = self._enroll(model, folder_audio(speech, model.sample_rate, channel), progress)
        skipped = {display_name(key): why for key, why in done.skipped.items()}
        return replace(done, skipped=skipped, left_out={display_name(key): x for key, x in done.left_out.items()})

    def remove(self, *names: str) -> None:
        """Erase these speakers and all that came from their recordings. If one is not enrolled, nobody is erased."""
        if not names:
            return
        names = tuple(map(composed, names))
        with self._changing(names) as tables:
            tables.remove(names)

    def remove_recordings(self, name: str, *recordings: str | os.PathLike[str]) -> int:
        """Erase some of a speaker's recordings, each given by its id or source, and return how many are left.

        A speaker who has none left is erased too.
        """
        name = composed(name)
        with self._changing([name], model := self.model) as tables:
            own = tables.listing([name])
            tables.remove_recordings([named_by(os.fspath(text), own) for text in recordings])
            if left := tables.count(name):
                remodel(tables, model, [name])
            else:
                tables.remove([name])
        return left

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give a speaker another name. With `merge` it may be an enrolled speaker's, and the two become one."""
        old, new = composed(old), checked_name(new)
        with self._changing([old], model := self.model) as tables:
            if old == new:
                return
            if tables.count(new) and not merge:
                raise InputError(f"{self._store.name} has {new!r} already; if the two are one person, use --merge")
            tables.rename(old, new)
            remodel(tables, model, [new])

    def identify(
        self,
        audio: Audio,
        *,
        false_alarm: float = FALSE_ALARM,
        threshold: float | None = None,
        top: int = RUNNERS_UP,
        channel: str | None = None,
    ) -> Answer:
        """Say who speaks longest. `false_alarm` is the share of strangers' recordings that may be given any name.

        A `threshold` takes its place: it is the score that a name needs. `top` is the number of runners-up.
        """
        return _only(self.answers([audio], false_alarm=false_alarm, threshold=threshold, top=top, channel=channel))

    def verify(
        self,
        name: str,
        audio: Audio,
        *,
        anywhere: bool = False,
        false_alarm: float = FALSE_ALARM,
        threshold: float | None = None,
        top: int = RUNNERS_UP,
        channel: str | None = None,
    ) -> Answer:
        """Say whether `name` is the main speaker or, with `anywhere`, speaks at all.

        `false_alarm` is the share of strangers' recordings that may pass for them.
        """
        return _only(
            self.answers(
                [audio],
                claim=name,
                anywhere=anywhere,
                false_alarm=false_alarm,
                threshold=threshold,
                top=top,
                channel=channel,
            )
        )

    def answers(
        self,
        recordings: Iterable[Audio],
        *,
        claim: str | None = None,
        anywhere: bool = False,
        false_alarm: float = FALSE_ALARM,
        threshold: float | None = None,
        top: int = RUNNERS_UP,
        channel: str | None = None,
    ) -> Iterator[Answer | InputError]:
        """Identify many recordings, or verify a claim on each, on all threads.

        Answers come in order, each as soon as it is ready, from the gallery as it is at that moment. A file that cannot
        be read gives its error in its place. Another thread takes the items from `recordings`.
        """
        check_operating_point(false_alarm, threshold)
        if top < 0:
            raise InputError(f"there cannot be {top} runners-up; give a top of 0 or more")
        claims, first = [] if claim is None else [composed(claim)], self.snapshot()
        self._check_enrolled(claims, first.names)
        model = first.model
        if anywhere:
            check_separates(model)
        question = Question(claims[0] if claims else None, false_alarm, threshold, top, anywhere)
        for batch in heard_batches(model, recordings, channel, EVEN if anywhere else None):
            heard, places, judged = [each for each in batch if isinstance(each, list)], count(), None
            for each in batch:
                if (now := self.snapshot()) is not judged:
                    if now.model.identity != model.identity:
                        raise InputError(f"{self._store.name} was enrolled anew with another model; ask again")
                    self._check_enrolled(claims, now.names)
                    answers, judged = judge(now, heard, question), now
                if isinstance(each, list):
                    yield answers[next(places)]
                elif isinstance(each, UnusableAudio):
                    yield Answer(None, 0.0, question.needed(now), reason=str(each))
                else:
                    yield each

    def snapshot(self) -> Snapshot:
        """Return the speakers as they are now. Only those who have changed since the last call are read."""
        with self._store.reading() as tables:
            if not tables or tables.is_empty():
                raise InputError(f"nobody is enrolled in {self._store.name}; enrol somebody first")
            return self._cache.snapshot(tables)

    def _enroll(self, model: Model, audio: LabelledAudio, progress: Progress) -> Enrolment:
        audio = audio._replace(utterances=progress(audio.utterances, len(audio.names)))
        done, new = add_recordings(self._store, model, audio)
        try:
            done = replace(done, doubts=self._doubts(model, new))
        except InputError as error:
            log.warning("enrolled, but could not check the labels: %s", error)
        for doubt in done.doubts:
            log.warning("%s; if it is mislabelled, use irosis remove-recordings", doubt)
        return done

    def _doubts(self, model: Model, new: list[Recording]) -> tuple[Doubt, ...]:
        with self._store.reading() as tables:
            # Another process may have removed them.
            if not tables or not (present := sorted(set(new) & set(tables.listing(each.name for each in new)))):
                return ()
            self._store.check_model(tables, model)
            speakers, cross = self._cache.snapshot(tables).speakers, partial(self._cache.cross_recordings, tables)
            arrays_of = partial(tables.recordings, shape=model.extractor.output_shape)
            return tuple(doubts(model.scorer, speakers, cross, arrays_of, present))

    @contextmanager
    def _changing(self, names: Sequence[str], model: Model | None = None) -> Iterator[Tables]:
        """Yield the tables for a change to these speakers, who must be enrolled. `model` makes their new models."""
        if not self.exists:
            self._check_enrolled(names, ())  # Writing would make a gallery.
        with self._store.writing(model) as tables:
            self._check_enrolled(names, filter(tables.count, names))
            yield tables

    def _check_enrolled(self, names: Iterable[str], enrolled: Iterable[str]) -> None:
        if missing := sorted(set(names) - set(enrolled)):
            raise InputError(f"{self._store.name} has no {', '.join(map(repr, missing))}; list its speakers")


def _only(answers: Iterable[Answer | InputError]) -> Answer:
    (only,) = answers
    if isinstance(only, InputError):
        raise only
    return only
