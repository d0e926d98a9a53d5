"""A gallery's data: an SQLite database beside a copy of the model. Every change is one transaction.

A database that is still empty marks a gallery whose making was cut short, and counts as no gallery yet.
"""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.system.model import Model
from irosis_bin.system.packing import copy_model

DATABASE, MODEL = "gallery.sqlite", "model"
FORMAT_VERSION = 1
PATIENCE_SECONDS = 120
TABLES = (
    "about (model TEXT NOT NULL, revision INTEGER NOT NULL)",
    "speakers (name TEXT PRIMARY KEY, model BLOB NOT NULL, z_scores BLOB NOT NULL)",
    "recordings (digest BLOB NOT NULL, name TEXT NOT NULL, array BLOB NOT NULL, PRIMARY KEY (name, digest))",
)


def to_blob(array: np.ndarray) -> bytes:
    return array.astype("<f4").tobytes()


def from_blob(blob: bytes) -> np.ndarray:
    return np.asarray_chkfinite(np.frombuffer(blob, "<f4")).copy()


class Store:
    """Without a folder it lives in memory. Nothing is written until the first change."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection | None]:
        """A consistent view, or None if there is no gallery yet."""
        if not self._started():
            yield None
            return
        with self._transaction("BEGIN") as database:
            yield database if self._version(database) else None

    @contextmanager
    def writing(self, model: Model | None = None) -> Iterator[sqlite3.Connection]:
        """Writers take turns. `model` made what is to be written, so a new gallery is made for it."""
        if not self._started() and self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
        with self._transaction("BEGIN IMMEDIATE") as database:
            version = self._version(database)
            if model:
                if not version:
                    self._create(database, model)
                self.check_model(database, model)
            database.execute("UPDATE about SET revision = revision + 1")
            yield database

    def check_model(self, database: sqlite3.Connection, model: Model) -> None:
        if (own := database.execute("SELECT model FROM about").fetchone()) != (model.identity,):
            raise InputError(
                f"{self.folder} was enrolled with {own and own[0]}, but {model.folder} is {model.identity}; "
                "keep to the gallery's own model, or enrol into a new gallery"
            )

    def _started(self) -> bool:
        if not self.folder or not self.folder.exists():
            return not self.folder
        names = [entry.name for entry in self.folder.iterdir()] if self.folder.is_dir() else [MODEL]
        if DATABASE not in names and set(names) - {".DS_Store"}:
            raise InputError(f"{self.folder} is neither a gallery nor an empty folder; name another")
        return DATABASE in names

    def _version(self, database: sqlite3.Connection) -> int:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise InputError(f"{self.folder} has format version {version}; upgrade IROSIS to open it")
        # A gallery may come from anybody, and views and triggers are programs.
        schema = {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")}
        if schema != {f"CREATE TABLE {table}" for table in TABLES if version}:
            raise ValueError("its tables are not a gallery's")
        return int(version)

    def _create(self, database: sqlite3.Connection, model: Model) -> None:
        for table in TABLES:
            database.execute(f"CREATE TABLE {table}")
        database.execute("INSERT INTO about VALUES (?, 0)", [model.identity])
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        if self.folder:
            copy_model(model.folder, self.folder / MODEL)
            if Model(self.folder / MODEL).identity != model.identity:
                raise InputError(f"{model.folder} changed during the enrolment; enrol again")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._database = self._database or self._connect()
                with self._database as database:
                    database.execute(begin)
                    yield database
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
