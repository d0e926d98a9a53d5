"""What an open gallery keeps in memory, and how that follows the database."""

from functools import partial

import numpy as np

from irosis_bin.io.ids import display_name
from irosis_bin.system.gallery_store import MODEL, Store
from irosis_bin.system.gallery_tables import Checksums, Tables
from irosis_bin.system.model import Model
from irosis_bin.system.naming import Snapshot
from irosis_bin.system.speakers import cross_recordings


class Cache:
    """A gallery's model and speakers. After a change by any process, only the speakers who changed are read again.

    The methods take the tables of a transaction of `store`, whose lock keeps threads apart.
    """

    def __init__(self, store: Store, given: Model | None, first: Model | None = None) -> None:
        self._store, self._given = store, given
        self._first = first or given  # What a new gallery takes.
        self._model: Model | None = None
        self._snapshot: Snapshot | None = None
        self._checksums: Checksums = {}  # Of the snapshot's speakers.
        self._cross: dict[str, list[np.ndarray]] = {}  # By name, for the few speakers in the cross-trials.

    def __reduce__(self) -> tuple[type, tuple[Store, Model | None, Model | None]]:
        """Another process reads the speakers for itself."""
        return Cache, (self._store, self._given, self._first)

    def model(self, tables: Tables | None) -> Model:
        """Return the gallery's own model, which is loaded again if the folder now holds a gallery with another."""
        if not tables or not self._store.folder:
            self._first = self._first or Model()
            return self._first
        if not self._model or self._model.identity != tables.model_identity():
            model = Model(self._store.folder / MODEL)
            for each in filter(None, [self._given, model]):
                self._store.check_model(tables, each)
            self._model, self._snapshot, self._checksums = model, None, {}
        return self._model

    def snapshot(self, tables: Tables) -> Snapshot:
        """Return the speakers of these tables, which must have some. An earlier snapshot is never altered."""
        model, revision, last = self.model(tables), tables.revision(), self._snapshot
        if last and last.revision == revision:
            return last
        checksums = tables.checksums()
        unchanged = {name for name, value in self._checksums.items() if value and checksums.get(name) == value}
        speakers = tables.speakers([*checksums], last.speakers if last else None, unchanged)
        model.scorer.check(speakers)
        self._checksums, self._cross = {}, {name: each for name, each in self._cross.items() if name in unchanged}
        thresholds = model.scorer.thresholds(speakers, partial(self.cross_recordings, tables))
        self._snapshot, self._checksums = Snapshot(revision, model, (*checksums,), speakers, thresholds), checksums
        return self._snapshot

    def cross_recordings(self, tables: Tables, key: str) -> list[np.ndarray]:
        """Return the arrays that thresholds need of the speaker with this id in the latest snapshot."""
        if (name := display_name(key)) not in self._cross:
            recordings = tables.recordings(name, self.model(tables).extractor.output_shape)
            self._cross[name] = cross_recordings(own for own, _ in recordings.values())
        return self._cross[name]
