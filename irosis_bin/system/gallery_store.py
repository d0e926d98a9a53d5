"""A gallery's storage: an SQLite database beside a copy of the model. Every change is one transaction.

A database that is still empty marks a gallery whose making was cut short, and counts as no gallery yet.
"""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from irosis_bin.errors import InputError
from irosis_bin.locks import ForkSafeLock
from irosis_bin.system.gallery_tables import FORMAT_VERSION, Tables
from irosis_bin.system.model import Model
from irosis_bin.system.packing import copy_model

DATABASE, MODEL = "gallery.sqlite", "model"
PATIENCE_SECONDS = 120
# A row may waste half a page. With SQLite's usual 4,096 bytes, that is a seventh of one of the ready model's.
PAGE_BYTES = 2048


class Store:
    """The storage in `folder`, or without a folder in memory. Nothing is written until the first change.

    Each transaction opens the file afresh. So it sees whatever gallery is in the folder now, and no open connection
    is ever passed to another process.
    """

    def __init__(self, folder: Path | None, contents: bytes = b"") -> None:
        self.name, self.folder = folder or "this gallery", folder and folder.absolute()
        self._lock, self._memory = ForkSafeLock(), None if folder else self._connect(":memory:")
        if self._memory:
            weakref.finalize(self, self._memory.close)
            if contents:
                self._memory.deserialize(contents)

    def __reduce__(self) -> tuple[Any, ...]:
        with self.reading() as tables:
            return Store, (self.folder, tables.database.serialize() if tables and self._memory else b"")

    @contextmanager
    def reading(self) -> Iterator[Tables | None]:
        """Yield a consistent view, or None if there is no gallery yet."""
        if not self._started():
            yield None
            return
        with self._transaction("BEGIN") as tables:
            yield tables if self._version(tables) else None

    @contextmanager
    def writing(self, model: Model | None = None) -> Iterator[Tables]:
        """Yield the tables to one writer at a time. `model` made what is to be written, and a new gallery takes it."""
        if not self._started() and self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)
        with self._transaction("BEGIN IMMEDIATE") as tables:
            new = not self._version(tables)
            tables.migrate()
            if model:
                if new:
                    self._take_model(tables, model)
                self.check_model(tables, model)
            tables.revision()  # A gallery that has lost this row is damaged.
            tables.revise()
            yield tables

    def check_model(self, tables: Tables, model: Model) -> None:
        if (own := tables.model_identity()) != model.identity:
            raise InputError(
                f"{self.name} was enrolled with {own}, but {model.folder} is {model.identity}; "
                "keep to the gallery's own model, or enrol into a new gallery"
            )

    def _started(self) -> bool:
        if not self.folder or not self.folder.exists():
            return not self.folder
        names = [entry.name for entry in self.folder.iterdir()] if self.folder.is_dir() else [MODEL]
        if DATABASE not in names and set(names) - {".DS_Store"}:
            raise InputError(f"{self.name} is neither a gallery nor an empty folder; name another")
        return DATABASE in names

    def _version(self, tables: Tables) -> int:
        if (version := tables.version()) > FORMAT_VERSION:
            raise InputError(f"{self.name} has format version {version}; upgrade IROSIS to open it")
        return version

    def _take_model(self, tables: Tables, model: Model) -> None:
        tables.set_model(model.identity)
        if self.folder:
            copy_model(model.folder, self.folder / MODEL)
            if Model(self.folder / MODEL).identity != model.identity:
                raise InputError(f"{model.folder} changed during the enrolment; enrol again")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Tables]:
        with self._lock:
            try:
                opened = closing(self._connect(self.folder / DATABASE)) if self.folder else nullcontext(self._memory)
                with opened as database:
                    assert database
                    with database:
                        database.execute(begin)
                        yield Tables(database)
            except sqlite3.OperationalError as error:
                raise InputError(
                    f"cannot use {self.name} ({error}); check free space and permissions, and try again"
                ) from error
            except (sqlite3.DatabaseError, ValueError, TypeError) as error:
                raise InputError(f"{self.name} is damaged ({error}); restore it, or enrol anew") from error

    def _connect(self, path: str | Path) -> sqlite3.Connection:
        database = sqlite3.connect(path, PATIENCE_SECONDS, isolation_level=None, check_same_thread=False)
        database.row_factory = sqlite3.Row
        database.execute(f"PRAGMA page_size = {PAGE_BYTES}")  # It applies to a new database only.
        database.execute("PRAGMA trusted_schema = OFF")
        database.execute("PRAGMA secure_delete = ON")  # A removed speaker's data is overwritten, not just unlisted.
        return database
