"""Splitting, sampling and combining data directories."""

import hashlib
import logging
import os
from collections.abc import Iterable, Mapping

from irosis_bin.errors import InputError
from irosis_bin.io.datadir import LISTS, DataDir

log = logging.getLogger(__name__)


def split(data: DataDir, count: int) -> list[DataDir]:
    """At most `count` runs of whole recordings, none empty, with about equal bytes of audio."""
    groups, sources = data.by_recording(), data.lists.get("wav.scp", {})
    sizes = {key: os.path.getsize(path) + 1 for key, path in sources.items() if os.path.isfile(path)}
    typical = sum(sizes.values()) / len(sizes) if sizes else 1  # Stands in for a command's output.
    left = sum(sizes.get(key, typical) for key in groups)
    pending = list(reversed(groups))
    shards = []
    for later in reversed(range(min(count, len(groups)))):
        utterances: list[str] = []
        goal = left * later / (later + 1)
        while len(pending) > later and (not utterances or left - sizes.get(pending[-1], typical) / 2 > goal):
            left -= sizes.get(pending[-1], typical)
            utterances += groups[pending.pop()]
        shards.append(data.restricted_to(utterances))
    return shards


def sample(ids: Iterable[str], count: int | None, seed: int) -> list[str]:
    """At most `count` ids, or all. A larger draw with the same seed holds every smaller one."""
    return sorted(ids, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest())[:count]


def combine(parts: Mapping[str, DataDir]) -> DataDir:
    """The union of directories, given by name. An id may recur only with the same value."""
    present = {name for data in parts.values() for name in data.lists}
    if "utt2spk" in present and (bare := [folder for folder, data in parts.items() if not data.speakers]):
        raise InputError(f"{bare[0]} has no utt2spk but another directory has; add one, or keep them apart")
    completed = {folder: _completed(data, present) for folder, data in parts.items()}
    lists: dict[str, dict[str, str]] = {}
    for name in filter(present.__contains__, LISTS):
        if lacking := [folder for folder in parts if name not in completed[folder]]:
            log.warning("leaving out %s, which %s lacks", name, lacking[0])
            continue
        merged = lists[name] = {}
        for folder in parts:
            for key, value in completed[folder][name].items():
                if merged.setdefault(key, value) != value:
                    first = next(other for other in parts if key in completed[other][name])
                    raise InputError(f"id {key} differs between {first}/{name} and {folder}/{name}; rename one")
    if not {"wav.scp", "feats.scp"} & lists.keys():
        raise InputError("these directories have neither wav.scp nor feats.scp in common; give each the same one")
    return DataDir(lists)


def _completed(data: DataDir, wanted: set[str]) -> dict[str, dict[str, str]]:
    """Spell out what the absence of a list means, where another directory has that list."""
    implied = {"segments": {key: f"{key} 0 -1" for key in data.utterances}, "utt2sess": data.sessions()}
    return {name: table for name, table in implied.items() if name in wanted} | data.lists
