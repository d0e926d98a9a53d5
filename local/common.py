"""What the preparation scripts share."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from irosis_bin.errors import InputError
from irosis_bin.io.datadir import DataDir, write_data_dir

log = logging.getLogger("irosis_bin.local")


class Recording(NamedTuple):
    source: str  # Its value in wav.scp.
    speaker: str
    session: str


def files_below(corpus: str, suffixes: tuple[str, ...]) -> list[Path]:
    """Absolute paths, through links, without hidden files."""
    from irosis_bin.runner.fingerprints import files_under

    files = [path for path in files_under(Path(corpus).absolute()) if path.suffix.lower() in suffixes]
    if not files:
        raise InputError(f"{corpus} holds no {' or '.join(suffixes)} file; check the path")
    return files


def labelled(recordings: Mapping[str, Recording], keys: Iterable[str]) -> DataDir:
    chosen = {key: recordings[key] for key in keys}
    names = "wav.scp", "utt2spk", "utt2sess"
    return DataDir({name: {key: each[field] for key, each in chosen.items()} for field, name in enumerate(names)})


def write_sets(out: str, **sets: DataDir) -> None:
    for name, data in sets.items():
        write_data_dir(Path(out, name), data)
        log.info("%s: %s", name, data.summary())
