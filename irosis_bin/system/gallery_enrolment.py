"""Writing recordings into a gallery, and making its speakers' models from them."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import BinaryIO

import numpy as np

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.atomic import temporary_file
from irosis_bin.io.ids import composed, display_name, escape_id
from irosis_bin.io.recordings import map_usable
from irosis_bin.parallel import slices
from irosis_bin.scoring.names import UNKNOWN
from irosis_bin.system.answers import Enrolment, Recording
from irosis_bin.system.enrolment import Embedded, enrolled
from irosis_bin.system.gallery_sources import LabelledAudio
from irosis_bin.system.gallery_store import Store
from irosis_bin.system.gallery_tables import Tables, from_blob, recording_blobs, recording_id
from irosis_bin.system.model import Model
from irosis_bin.system.one_voice import Option, meant, options

log = logging.getLogger(__name__)
SPEAKERS_AT_ONCE = 32


def checked_name(name: str) -> str:
    """Return the name as a gallery stores it, or raise InputError if nobody can have it."""
    if name == UNKNOWN or not isinstance(name, str) or not name or re.search("[\0\ud800-\udfff]", name):
        raise InputError(f"{name!r} cannot name a speaker ({UNKNOWN} is the answer for strangers); rename them")
    return composed(name)


def digest_of(samples: np.ndarray) -> bytes:
    return hashlib.sha256(samples.data).digest()


def add_recordings(store: Store, model: Model, audio: LabelledAudio) -> tuple[Enrolment, list[Recording]]:
    """Enrol the audio, and return the outcome and the new recordings. Only its own speakers' rows are read."""
    with temporary_file() as file:
        intake = Intake(store, model, audio, Spool(file))
        several = intake.embed()
        # The plainest come first, so that they can stand as the reference for the others.
        for key in sorted(several, key=lambda key: -max(each.share for each in several[key])):
            intake.keep_one_voice(key, several[key])
        intake.check_nobody_is_lost(several)
        new = intake.commit()
    repeated = len(audio.names) - len(intake.skipped) - len(new)
    return Enrolment(len(new), repeated, intake.skipped, left_out=intake.left_out), new


class Spool:
    """Recordings' rows by key, in a temporary file, so that memory does not limit the size of an enrolment."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._places: dict[str, tuple[int, list[int]]] = {}

    def write(self, key: str, embedded: Embedded) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self._places[key] = start, [self._file.write(blob) for blob in recording_blobs(*embedded)]

    def read(self, key: str) -> list[bytes]:
        start, sizes = self._places[key]
        self._file.seek(start)
        return [*map(self._file.read, sizes)]


class Intake:
    """One enrolment under way. All is embedded before `commit`, so the gallery is locked only while models are made."""

    def __init__(self, store: Store, model: Model, audio: LabelledAudio, spool: Spool) -> None:
        self.store, self.model, self.audio, self.spool = store, model, audio, spool
        self.names = {key: checked_name(name) for key, name in audio.names.items()}
        self.digests: dict[str, bytes] = {}
        self.kept: dict[str, list[str]] = {}  # By speaker, the keys in the spool.
        self.repeated: set[tuple[str, bytes]] = set()  # The names and digests that the gallery had already.
        self.skipped: dict[str, str] = {}
        self.left_out: dict[str, tuple[tuple[float, float], ...]] = {}

    def embed(self) -> dict[str, list[Option]]:
        """Keep each new recording that has one voice, and return the voices of those that have several."""
        with self.store.reading() as tables:
            known = tables.digests(set(self.names.values())) if tables else set()

        def voices(key: str, samples: np.ndarray) -> tuple[bytes, list[Option]]:
            digest = digest_of(samples)
            return digest, [] if (self.names[key], digest) in known else options(self.model, samples)

        several = {}
        for key, (digest, choice) in map_usable(voices, self.audio.utterances, self.skipped):
            self.digests[key] = digest
            if not choice:
                self.repeated.add((self.names[key], digest))
            elif choice[0].left_out:
                several[key] = choice
            else:
                self._keep(key, choice[0])
        return several

    def keep_one_voice(self, key: str, choice: Sequence[Option]) -> None:
        """Keep the voice of a recording that is its speaker's, or skip the recording if that is unclear."""
        try:
            option = meant(choice, self.model.scorer, self._references(self.names[key]))
        except UnusableAudio as error:
            self.skipped[key] = str(error)
            log.warning("skipping %r: %s", display_name(key), error)
            return
        self._keep(key, option)
        self.left_out[key] = option.left_out
        times = ", ".join(f"{start:.1f}-{end:.1f}" for start, end in option.left_out)
        log.warning("somebody else speaks in %r, so it is enrolled without %s s", display_name(key), times)

    def check_nobody_is_lost(self, several: Iterable[str]) -> None:
        """Refuse a speaker without usable audio. If `several` voices were the cause, that has its own remedy."""
        if lost := set(self.names.values()) - {name for key, name in self.names.items() if key not in self.skipped}:
            remedy = next((self.skipped[key] for key in several if self.names[key] in lost), "give other recordings")
            shown = ", ".join(map(repr, sorted(lost)))
            raise InputError(f"no usable audio for {shown}, so nobody was enrolled; {remedy}")

    def commit(self) -> list[Recording]:
        """Write what was kept in one transaction, and return the recordings that were new."""
        new = []
        with self.store.writing(self.model) as tables:
            if not self.repeated <= tables.digests({name for name, _ in self.repeated}):
                raise InputError(f"a speaker was removed from {self.store.name} meanwhile; enrol again")
            for key in chain.from_iterable(self.kept.values()):
                name, digest, source = self.names[key], self.digests[key], self.audio.sources.get(key, "")
                if tables.add_recording(name, digest, source, self.spool.read(key)):
                    new.append(Recording(name, recording_id(digest), source))
                if (owner := tables.first_owner(digest)) != name:
                    log.warning("%r and %r are enrolled with the same audio; check the labels", owner, name)
            remodel(tables, self.model, sorted(self.kept))
        return new

    def _keep(self, key: str, option: Option) -> None:
        self.spool.write(key, option.embedded)
        self.kept.setdefault(self.names[key], []).append(key)

    def _references(self, name: str) -> list[np.ndarray]:
        """Return the enrolment arrays that the gallery has of a speaker, and their first new one."""
        shape = self.model.extractor.output_shape
        with self.store.reading() as tables:
            stored = [own for own, _ in tables.recordings(name, shape).values()] if tables else []
        return stored + [from_blob(self.spool.read(key)[0], shape) for key in self.kept.get(name, [])[:1]]


def remodel(tables: Tables, model: Model, names: Sequence[str]) -> None:
    """Make these speakers' models from all their recordings, old and new."""
    shape = model.extractor.output_shape
    for block in slices(len(names), SPEAKERS_AT_ONCE):
        recordings = {escape_id(name): tables.recordings(name, shape).values() for name in names[block]}
        tables.put_speakers(enrolled(model.scorer, recordings))
