"""The rows of a gallery's database, as names and arrays."""

import math
import secrets
import sqlite3
import zlib
from collections.abc import Container, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np

from irosis_bin.io.ids import display_name, escape_id
from irosis_bin.models.backend import Shape
from irosis_bin.system.answers import Recording
from irosis_bin.system.enrolment import Embedded
from irosis_bin.system.speakers import Speakers

# The statements that lead to each format version from the one before. A gallery is read in whatever version it has,
# and brought up to date when it is next changed.
MIGRATIONS = (
    (
        "CREATE TABLE about (model TEXT NOT NULL, revision INTEGER NOT NULL)",
        "CREATE TABLE speakers (name TEXT PRIMARY KEY, model BLOB NOT NULL, z_scores BLOB NOT NULL)",
        "CREATE TABLE recordings (digest BLOB NOT NULL, name TEXT NOT NULL, array BLOB NOT NULL, "
        "PRIMARY KEY (name, digest))",
    ),
    (
        "ALTER TABLE speakers ADD COLUMN checksum INTEGER",
        "ALTER TABLE speakers ADD COLUMN pseudo_model BLOB",
        "ALTER TABLE speakers ADD COLUMN pseudo_z_scores BLOB",
        "ALTER TABLE speakers ADD COLUMN pseudo_score BLOB",
        "ALTER TABLE recordings ADD COLUMN checksum INTEGER",
        "ALTER TABLE recordings ADD COLUMN lower_voice BLOB",
        "ALTER TABLE recordings ADD COLUMN higher_voice BLOB",
        "ALTER TABLE recordings ADD COLUMN source TEXT",
    ),
    (
        # A checksum lies behind its row's arrays, so without this, finding who has changed would read them all.
        "CREATE INDEX checksums ON speakers (name, checksum)",
        "CREATE INDEX digests ON recordings (digest)",
    ),
)
FORMAT_VERSION = len(MIGRATIONS)
RECORDING = "array", "lower_voice", "higher_voice"
SPEAKER = "model", "z_scores", "pseudo_model", "pseudo_z_scores", "pseudo_score"
LARGEST_VALUE = 1e10  # Rows from version 1 have no checksum, but a flipped exponent bit lands far beyond this.
Checksums = dict[str, int | None]  # Of the speakers' rows, by name.


def to_blob(array: np.ndarray) -> bytes:
    return array.astype("<f4").tobytes()


def from_blob(blob: bytes, shape: Shape = (None,)) -> np.ndarray:
    return np.frombuffer(blob, "<f4").reshape([size or -1 for size in shape]).copy()


def recording_id(digest: bytes) -> str:
    """Return as much of a digest as tells a speaker's recordings apart, for people to type."""
    return bytes.hex(digest)[:12]


def recording_blobs(array: np.ndarray, pseudo_impostors: Sequence[np.ndarray]) -> list[bytes]:
    """Return the RECORDING columns. Unusable pseudo-impostors are empty, whereas version 1's recordings have NULL."""
    return [to_blob(array), *([*map(to_blob, pseudo_impostors)] or [b"", b""])]


def _checksum(name: str, *blobs: bytes) -> int:
    value = zlib.crc32(str.encode(name))
    for blob in blobs:
        value = zlib.crc32(blob, value)
    return value


def _blobs(row: sqlite3.Row, columns: Sequence[str]) -> list[bytes]:
    """Return these columns of a row, empty for NULL, or raise ValueError if the row is damaged."""
    fields = dict(row)
    blobs, expected = [fields.get(column) or b"" for column in columns], fields.get("checksum")
    if expected is None:
        intact = all((np.abs(from_blob(blob)) < LARGEST_VALUE).all() for blob in blobs)
    else:
        intact = expected == _checksum(fields["name"], *blobs)
    if not intact:
        raise ValueError(f"the stored numbers of {fields['name']!r} have changed")
    return blobs


def _row_of(speakers: Speakers, row: int) -> list[np.ndarray]:
    """Return one speaker's SPEAKER columns. Without pseudo-impostors, the last three are empty."""
    own, pseudo, scores = [speakers.models[row], speakers.z_scores[row]], speakers.pseudo, speakers.pseudo_scores
    if not pseudo or scores is None or math.isnan(scores[row]):
        return [*own, *np.zeros((3, 0))]
    return [*own, pseudo.models[row], pseudo.z_scores[row], scores[row]]


def _gathered(ids: tuple[str, ...], rows: Iterable[Sequence[np.ndarray]]) -> Speakers:
    """Return the speakers that have these SPEAKER columns. Rows are copied as they come, so none is held twice."""

    def filled(arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [np.full((len(ids), len(array)), array, np.float32) for array in arrays]

    own: list[np.ndarray] = []
    pseudo: list[np.ndarray] = []  # Whoever has none keeps the first speaker's who has, as a placeholder.
    scores = np.full(len(ids), np.nan, np.float32)
    for row, (*arrays, score) in enumerate(rows):
        columns = own = own or filled(arrays[:2])
        if score.size:
            pseudo = pseudo or filled(arrays[2:])
            columns, scores[row] = own + pseudo, score.item()
        for column, array in zip(columns, arrays, strict=False):
            column[row] = array.reshape(column.shape[1])  # Or a damaged row of one value would be broadcast.
    speakers = Speakers(ids, own[0], own[1], ids)
    return (
        replace(speakers, pseudo=Speakers(ids, pseudo[0], pseudo[1], ids), pseudo_scores=scores) if pseudo else speakers
    )


def _schema(database: sqlite3.Connection) -> set[str]:
    return {sql for (sql,) in database.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")}


@cache
def _schema_of_version(version: int) -> set[str]:
    with closing(sqlite3.connect(":memory:")) as database:
        for statement in chain.from_iterable(MIGRATIONS[:version]):
            database.execute(statement)
        return _schema(database)


@dataclass(frozen=True)
class Tables:
    """The database within one transaction. Damaged rows raise ValueError or TypeError."""

    database: sqlite3.Connection

    def version(self) -> int:
        """Return the format version, which is 0 while there are no tables."""
        (version,) = self.database.execute("PRAGMA user_version").fetchone()
        # A gallery may come from anybody, and views and triggers are programs.
        if version < 0 or (version <= FORMAT_VERSION and _schema(self.database) != _schema_of_version(version)):
            raise ValueError("its tables are not a gallery's")
        return int(version)

    def migrate(self) -> None:
        for statement in chain.from_iterable(MIGRATIONS[self.version() :]):
            self.database.execute(statement)
        self.database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def set_model(self, identity: str) -> None:
        self.database.execute("INSERT INTO about VALUES (?, 0)", [identity])

    def model_identity(self) -> str:
        (identity,) = self.database.execute("SELECT model FROM about").fetchone()
        return str(identity)

    def revision(self) -> int:
        (revision,) = self.database.execute("SELECT revision FROM about").fetchone()
        return int(revision)

    def revise(self) -> None:
        """Mark a change with a random number, so that a gallery made anew in one folder never repeats an old mark."""
        self.database.execute("UPDATE about SET revision = ?", [secrets.randbits(63)])

    def is_empty(self) -> bool:
        return not self.database.execute("SELECT 1 FROM speakers").fetchone()

    def counts(self) -> dict[str, int]:
        return dict(self.database.execute("SELECT name, COUNT(*) FROM recordings GROUP BY name ORDER BY name"))

    def count(self, name: str) -> int:
        """Return a speaker's number of recordings, which is 0 if they are not enrolled."""
        (count,) = self.database.execute("SELECT COUNT(*) FROM recordings WHERE name = ?", [name]).fetchone()
        return int(count)

    def digests(self, names: Iterable[str]) -> set[tuple[str, bytes]]:
        """Return the name and digest of these speakers' recordings, less those that version 1 left incomplete."""
        query = f"SELECT digest FROM recordings WHERE name = ? AND {self._since_version_2('lower_voice')} NOT NULL"
        return {(name, digest) for name in names for (digest,) in self.database.execute(query, [name])}

    def first_owner(self, digest: bytes) -> str:
        """Return the speaker who was first enrolled with this audio."""
        query = "SELECT name FROM recordings WHERE digest = ? ORDER BY rowid LIMIT 1"
        (name,) = self.database.execute(query, [digest]).fetchone()
        return str(name)

    def listing(self, names: Iterable[str]) -> list[Recording]:
        """Return these speakers' recordings, in order of name and source."""
        query = f"SELECT digest, {self._since_version_2('source')} FROM recordings WHERE name = ? ORDER BY 2, 1"
        return [
            Recording(name, recording_id(digest), str(source or ""))
            for name in sorted(set(names))
            for digest, source in self.database.execute(query, [name])
        ]

    def recordings(self, name: str, shape: Shape) -> dict[str, Embedded]:
        """Return the arrays of each of a speaker's recordings, by its id."""
        found: dict[str, Embedded] = {}
        for row in self.database.execute("SELECT * FROM recordings WHERE name = ? ORDER BY digest", [name]):
            own, *others = _blobs(row, RECORDING)
            found[recording_id(row["digest"])] = from_blob(own, shape), [from_blob(x, shape) for x in others if x]
        return found

    def add_recording(self, name: str, digest: bytes, source: str, blobs: Sequence[bytes]) -> bool:
        """Add a recording with its RECORDING columns, and tell whether it was new or replaced one from version 1."""
        columns, values = f"source, {', '.join(RECORDING)}, checksum", "?3, ?4, ?5, ?6, ?7"
        written = self.database.execute(
            f"INSERT INTO recordings (digest, name, {columns}) VALUES (?1, ?2, {values}) "
            f"ON CONFLICT (name, digest) DO UPDATE SET ({columns}) = ({values}) WHERE lower_voice IS NULL",
            [digest, name, source, *blobs, _checksum(name, *blobs)],
        )
        return written.rowcount > 0

    def checksums(self) -> Checksums:
        """Return every speaker's checksum, in order of name. A row from version 1 has None."""
        query = f"SELECT name, {self._since_version_2('checksum')} FROM speakers ORDER BY name"
        return dict(self.database.execute(query))

    def speakers(self, names: Sequence[str], known: Speakers | None, unchanged: Container[str]) -> Speakers:
        """Return these speakers. Those who are `unchanged` are copied from the `known` ones, and not read."""
        ids, places = tuple(map(escape_id, names)), {key: row for row, key in enumerate(known.names)} if known else {}

        def columns(name: str, key: str) -> list[np.ndarray]:
            if known and name in unchanged:
                return _row_of(known, places[key])
            row = self.database.execute("SELECT * FROM speakers WHERE name = ?", [name]).fetchone()
            return [np.frombuffer(blob, "<f4") for blob in _blobs(row, SPEAKER)]

        return _gathered(ids, map(columns, names, ids))

    def put_speakers(self, speakers: Speakers) -> None:
        statement = f"INSERT OR REPLACE INTO speakers (name, {', '.join(SPEAKER)}, checksum) VALUES (?{', ?' * 6})"
        for row, name in enumerate(map(display_name, speakers.names)):
            blobs = [*map(to_blob, _row_of(speakers, row))]
            self.database.execute(statement, [name, *blobs, _checksum(name, *blobs)])

    def rename(self, old: str, new: str) -> None:
        """Move a speaker's recordings to another name, whose model must then be made again."""
        for row in self.database.execute("SELECT * FROM recordings WHERE name = ?", [old]).fetchall():
            checksum = _checksum(new, *_blobs(row, RECORDING))
            self.database.execute(
                "UPDATE OR IGNORE recordings SET name = ?, checksum = ? WHERE name = ? AND digest = ?",
                [new, checksum, old, row["digest"]],
            )
        self.remove([old])

    def remove_recordings(self, recordings: Iterable[Recording]) -> None:
        """Erase recordings, whose speakers' models must then be made again."""
        self.database.executemany(
            "DELETE FROM recordings WHERE name = ? AND hex(digest) LIKE ? || '%'",
            [(each.name, each.id) for each in recordings],
        )

    def remove(self, names: Sequence[str]) -> None:
        for table in "speakers", "recordings":
            self.database.executemany(f"DELETE FROM {table} WHERE name = ?", [[name] for name in names])

    def _since_version_2(self, column: str) -> str:
        """Return what a query can select for a column that version 1 lacks."""
        return column if self.version() > 1 else "NULL"
