"""A table's entries as lazy sequences, checked as they are read, so that training streams from disk."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from irosis_bin.errors import InputError, NothingProcessed
from irosis_bin.io.lists import group_by_value
from irosis_bin.io.tables import RandomTable

Shape = tuple[int | None, ...]
Value = TypeVar("Value")
BATCH_VALUES, BATCH_ENTRIES = 1 << 22, 256  # A batch ends at 16 MiB of float32, or at this many entries.


def checked(array: np.ndarray, shape: Shape, key: str, source: str) -> np.ndarray:
    """Return the array as float32. Raises InputError unless it is finite and has this shape.

    None in `shape` stands for any size above zero. `key` and `source` name the entry in the message.
    """
    if array.ndim != len(shape) or not array.size or any(b not in (a, None) for a, b in zip(array.shape, shape)):  # noqa: B905
        wanted = " x ".join("N" if size is None else str(size) for size in shape)
        found = " x ".join(map(str, array.shape))
        raise InputError(f"{source}: {key} has size {found}, not {wanted}; give the table that this model was made for")
    array = array.astype(np.float32, copy=False)
    if not np.isfinite(array).all():
        raise InputError(f"{source}: {key} holds NaN or infinity; compute it again or leave it out")
    return array


def batches(entries: Iterable[tuple[str, np.ndarray]], shape: Shape, source: str) -> Iterator[dict[str, np.ndarray]]:
    """Yield the entries, checked, in batches large enough for fast matrix products and small enough for memory."""
    batch: dict[str, np.ndarray] = {}
    values = 0
    for key, array in entries:
        batch[key] = checked(array, shape, key, source)
        values += array.size
        if values >= BATCH_VALUES or len(batch) == BATCH_ENTRIES:
            yield batch
            batch, values = {}, 0
    if batch:
        yield batch


class Collection(Mapping[str, np.ndarray]):
    """A table whose entries are read from disk, and checked against `shape`, at each access.

    Without a `shape`, every entry must be a matrix with as many columns as the first.
    """

    def __init__(self, rspecifier: str, origin: str | None = None, shape: Shape | None = None) -> None:
        self.source, self._table = rspecifier, RandomTable(rspecifier, origin)
        self.shape = shape or (None, *next((array.shape[-1:] for array in self._table.values()), (None,)))

    def __getitem__(self, key: str) -> np.ndarray:
        return checked(self._table[key], self.shape, key, self.source)

    def __contains__(self, key: object) -> bool:
        return key in self._table

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)

    def present(self, utt2spk: Mapping[str, str]) -> dict[str, str]:
        """Return utt2spk without the utterances that have no entry here, such as unusable recordings."""
        found = {utterance: speaker for utterance, speaker in sorted(utt2spk.items()) if utterance in self}
        if not found:
            raise NothingProcessed(f"{self.source} holds none of the {len(utt2spk)} listed utterances; check the list")
        if len(found) < len(utt2spk):
            logging.getLogger(__name__).info("%d listed utterances have no entry", len(utt2spk) - len(found))
        return found

    def batches(self, keys: Iterable[str]) -> Iterator[dict[str, np.ndarray]]:
        """Yield the entries of these keys in batches, passing over the keys that have none."""
        return batches(((key, self._table[key]) for key in keys if key in self), self.shape, self.source)

    def select(self, keys: Iterable[str]) -> "Selection":
        """Return the entries of these keys as a lazy sequence."""
        return Selection(self, list(keys))

    def by_speaker(self, utt2spk: Mapping[str, str]) -> dict[str, "Selection"]:
        """Return each speaker's entries as a lazy sequence. Utterances without an entry are left out."""
        return {speaker: self.select(keys) for speaker, keys in group_by_value(self.present(utt2spk)).items()}


@dataclass(frozen=True)
class Selection(Sequence[np.ndarray]):
    """Some entries of a Collection as a sequence, which reads each one only when it is asked for."""

    collection: Collection
    keys: list[str]

    def __getitem__(self, index: Any) -> Any:
        keys = self.keys[index]
        return Selection(self.collection, keys) if isinstance(index, slice) else self.collection[keys]

    def __len__(self) -> int:
        return len(self.keys)

    def only(self, rows: Iterable[int]) -> "Selection":
        return Selection(self.collection, [self.keys[row] for row in rows])


def speaker_blocks(speakers: Mapping[str, Sequence[Value]], size: int = 128) -> list[dict[str, Sequence[Value]]]:
    """Divide the speakers into blocks of about `size` recordings, keeping each speaker in one block."""
    blocks: list[dict[str, Sequence[Value]]] = []
    filled = size
    for speaker, recordings in speakers.items():
        if filled + len(recordings) > size:
            blocks.append({})
            filled = 0
        blocks[-1][speaker] = recordings
        filled += len(recordings)
    return blocks
