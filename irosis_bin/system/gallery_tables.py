"""The rows of a gallery's database, as names and arrays."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from irosis_bin.io.ids import display_name, escape_id
from irosis_bin.system.references import Speakers

FORMAT_VERSION = 1
SCHEMA = (
    "CREATE TABLE about (model TEXT NOT NULL, revision INTEGER NOT NULL)",
    "CREATE TABLE speakers (name TEXT PRIMARY KEY, model BLOB NOT NULL, z_scores BLOB NOT NULL)",
    "CREATE TABLE recordings (digest BLOB NOT NULL, name TEXT NOT NULL, array BLOB NOT NULL, "
    "PRIMARY KEY (name, digest))",
)


def to_blob(array: np.ndarray) -> bytes:
    return array.astype("<f4").tobytes()


def _from_blob(blob: bytes) -> np.ndarray:
    return np.asarray_chkfinite(np.frombuffer(blob, "<f4")).copy()


@dataclass(frozen=True)
class Tables:
    """Within one transaction. Damaged rows raise ValueError or TypeError."""

    database: sqlite3.Connection

    def version(self) -> int:
        """0 while there are no tables."""
        (version,) = self.database.execute("PRAGMA user_version").fetchone()
        # A gallery may come from anybody, and views and triggers are programs.
        schema = {sql for (sql,) in self.database.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")}
        if version <= FORMAT_VERSION and schema != set(SCHEMA if version else ()):
            raise ValueError("its tables are not a gallery's")
        return int(version)

    def create(self, identity: str) -> None:
        for statement in SCHEMA:
            self.database.execute(statement)
        self.database.execute("INSERT INTO about VALUES (?, 0)", [identity])
        self.database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def model_identity(self) -> str:
        (identity,) = self.database.execute("SELECT model FROM about").fetchone()
        return str(identity)

    def revision(self) -> int:
        (revision,) = self.database.execute("SELECT revision FROM about").fetchone()
        return int(revision)

    def revise(self) -> None:
        self.database.execute("UPDATE about SET revision = revision + 1")

    def is_empty(self) -> bool:
        return not self.database.execute("SELECT 1 FROM speakers").fetchone()

    def counts(self) -> dict[str, int]:
        return dict(self.database.execute("SELECT name, COUNT(*) FROM recordings GROUP BY name ORDER BY name"))

    def digests(self) -> set[tuple[str, bytes]]:
        return set(self.database.execute("SELECT name, digest FROM recordings"))

    def recordings(self, name: str, shape: Sequence[int]) -> Iterator[np.ndarray]:
        query = "SELECT array FROM recordings WHERE name = ? ORDER BY digest"
        return (_from_blob(blob).reshape(shape) for (blob,) in self.database.execute(query, [name]))

    def add_recordings(self, rows: Iterable[tuple[bytes, str, bytes]]) -> int:
        """Rows are (digest, name, blob). Returns how many were new."""
        return self.database.executemany("INSERT OR IGNORE INTO recordings VALUES (?, ?, ?)", rows).rowcount

    def speakers(self) -> Speakers:
        names, *blobs = zip(*self.database.execute("SELECT * FROM speakers ORDER BY name"), strict=True)
        models, z_scores = (np.stack(list(map(_from_blob, column))) for column in blobs)
        return Speakers(tuple(map(escape_id, names)), models, z_scores)

    def put_speakers(self, speakers: Speakers) -> None:
        columns = map(display_name, speakers.names), map(to_blob, speakers.models), map(to_blob, speakers.z_scores)
        self.database.executemany("INSERT OR REPLACE INTO speakers VALUES (?, ?, ?)", zip(*columns, strict=True))

    def remove(self, names: Sequence[str]) -> None:
        for table in "speakers", "recordings":
            self.database.executemany(f"DELETE FROM {table} WHERE name = ?", [[name] for name in names])
