"""A gallery's data: an SQLite database beside a copy of the model. Every change is one transaction.

A database that is still empty marks a gallery whose making was cut short, and counts as no gallery yet.
"""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.system.gallery_tables import FORMAT_VERSION, Tables
from irosis_bin.system.model import Model
from irosis_bin.system.packing import copy_model

DATABASE, MODEL = "gallery.sqlite", "model"
PATIENCE_SECONDS = 120


class Store:
    """Without a folder it lives in memory. Nothing is written until the first change."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[Tables | None]:
        """A consistent view, or None if there is no gallery yet."""
        if not self._started():
            yield None
            return
        with self._transaction("BEGIN") as tables:
            yield tables if self._version(tables) else None

    @contextmanager
    def writing(self, model: Model | None = None) -> Iterator[Tables]:
        """Writers take turns. `model` made what is to be written, so a new gallery is made for it."""
        if not self._started() and self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
        with self._transaction("BEGIN IMMEDIATE") as tables:
            version = self._version(tables)
            if model:
                if not version:
                    self._create(tables, model)
                self.check_model(tables, model)
            tables.revise()
            yield tables

    def check_model(self, tables: Tables, model: Model) -> None:
        if (own := tables.model_identity()) != model.identity:
            raise InputError(
                f"{self.folder} was enrolled with {own}, but {model.folder} is {model.identity}; "
                "keep to the gallery's own model, or enrol into a new gallery"
            )

    def _started(self) -> bool:
        if not self.folder or not self.folder.exists():
            return not self.folder
        names = [entry.name for entry in self.folder.iterdir()] if self.folder.is_dir() else [MODEL]
        if DATABASE not in names and set(names) - {".DS_Store"}:
            raise InputError(f"{self.folder} is neither a gallery nor an empty folder; name another")
        return DATABASE in names

    def _version(self, tables: Tables) -> int:
        if (version := tables.version()) > FORMAT_VERSION:
            raise InputError(f"{self.folder} has format version {version}; upgrade IROSIS to open it")
        return version

    def _create(self, tables: Tables, model: Model) -> None:
        tables.create(model.identity)
        if self.folder:
            copy_model(model.folder, self.folder / MODEL)
            if Model(self.folder / MODEL).identity != model.identity:
                raise InputError(f"{model.folder} changed during the enrolment; enrol again")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Tables]:
        with self._lock:
            try:
                self._database = self._database or self._connect()
                with self._database as database:
                    database.execute(begin)
                    yield Tables(database)
            except sqlite3.OperationalError as error:
                raise InputError(
                    f"cannot use {self.folder} ({error}); check free space and permissions, and try again"
                ) from error
            except (sqlite3.DatabaseError, ValueError, TypeError) as error:
                raise InputError(f"{self.folder} is damaged ({error}); restore it, or enrol anew") from error

    def _connect(self) -> sqlite3.Connection:
        path = self.folder.absolute() / DATABASE if self.folder else ":memory:"
        database = sqlite3.connect(path, PATIENCE_SECONDS, isolation_level=None, check_same_thread=False)
        weakref.finalize(self, database.close)
        database.execute("PRAGMA trusted_schema = OFF")
        database.execute("PRAGMA secure_delete = ON")  # A removed speaker's data is overwritten, not just unlisted.
        return database
