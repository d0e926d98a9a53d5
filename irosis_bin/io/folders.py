"""Speech as users bring it: a Kaldi data directory, or a folder tree <speaker>/[<session>/]<audio file>."""

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.io.datadir import DataDir
from irosis_bin.io.datadir_checks import LABEL_LISTS, read_data_dir
from irosis_bin.io.ids import composed, escape_id
from irosis_bin.scoring.names import UNKNOWN

log = logging.getLogger(__name__)
_AUDIO_EXTENSION = re.compile(
    r"\.(wave?|bwf|w64|rf64|flac|sph|nist|aif[fc]?|au|snd|caf|ape|wv|tta"  # Lossless, as a rule.
    r"|mp[23]|mpga|og[ag]|opus|spx|m4[abr]|aac|wma|amr|awb|3ga|weba|mka|e?ac3|dss|qcp"  # Music and voice notes.
    r"|mp4|m4v|mov|3g(pp?|2)|mkv|webm|ogv|avi|wmv|asf|flv|mpe?g|m?ts|m2ts|mxf)$",  # Video.
    re.IGNORECASE,
)
_HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def is_data_dir(source: str | Path) -> bool:
    return Path(source, "wav.scp").exists() or Path(source, "utt2spk").exists()


def read_speech_dir(
    source: str | Path, labelled: bool = False, check_audio: bool = True, enrolled: Collection[str] | None = None
) -> DataDir:
    """Return the lists of a data directory or a folder tree: wav.scp, any segments, and any labels with utt2sess.

    With `labelled`, speech without speaker labels is an error. With `check_audio`, so is a missing file.
    A tree of tests may be sorted by date or place instead of by speaker. So if the `enrolled` speakers' ids are given,
    its folders are labels only if one of them names such a speaker.
    """
    if not os.path.isdir(source):
        raise InputError(f"{source} is no directory; give a Kaldi data directory or a folder of audio")
    root = Path(source)
    if is_data_dir(root):
        labels = LABEL_LISTS if (root / "utt2spk").exists() else ()
        data = read_data_dir(root, ["wav.scp", "segments", *labels], check_audio)
    else:
        data = _read_tree(root.resolve(), labelled, check_audio, enrolled)
    if labelled and not data.speakers:
        raise InputError(f"{source} does not say who speaks; put each speaker's audio in a folder, or add utt2spk")
    return DataDir(data.lists | {"utt2sess": data.sessions()}) if data.speakers else data


def audio_below(root: Path) -> list[Path]:
    """Return the audio and video files at any depth below `root`, sorted."""
    return sorted(root / name for name in _walk(str(root), "", {root.resolve()}) if _AUDIO_EXTENSION.search(name))


def audio_files(paths: Iterable[str]) -> list[str]:
    """Return the paths, with each folder replaced by the audio below it."""
    files = []
    for path in paths:
        found = [*map(str, audio_below(Path(path)))] if os.path.isdir(path) else [path]
        if not found:
            raise InputError(f"{path} holds no audio files; check the path")
        files += found
    return files


def _read_tree(root: Path, labelled: bool, check_audio: bool, enrolled: Collection[str] | None) -> DataDir:
    """Make the lists of a folder tree.

    An utterance's id is its path below the root. The extension is dropped, unless two files differ in nothing else.
    """
    files = list(_walk(str(root), "", {root}))
    audio = sorted(name for name in files if _AUDIO_EXTENSION.search(name))
    if not audio:
        raise InputError(f"{root} holds neither a wav.scp nor audio files; check the path")
    if passed := sorted(set(files) - set(audio)):
        log.warning("passed over %d files that are not audio, such as %r", len(passed), passed[0])
    stems = {name: composed(name).rpartition(".")[0] for name in audio}
    uses = Counter([*stems.values(), *map(composed, audio)])
    names = {escape_id(stem if uses[stem] == 1 else composed(name)): name for name, stem in stems.items()}
    if twins := sorted(set(audio) - set(names.values())):
        raise InputError(f"{root / twins[0]} differs from another file only in how its accents are stored; rename it")
    lists = {"wav.scp": {key: _source(f"{root}/{name}", check_audio) for key, name in names.items()}}
    loose = [name for name in audio if "/" not in name]
    if len(loose) == len(audio):
        return DataDir(lists)
    if enrolled is not None and not any(key.partition("/")[0] in enrolled for key in names if "/" in key):
        log.warning("no folder in %s has an enrolled speaker's name, so its recordings count as unlabelled", root)
        return DataDir(lists)
    if loose:
        raise InputError(f"{root / loose[0]} lies beside the speakers' folders; move it into one, or away")
    _check_speakers(root, {name.partition("/")[0] for name in audio}, labelled)
    lists["utt2spk"] = {key: key.partition("/")[0] for key in names}
    lists["utt2sess"] = {key: "/".join(key.split("/")[:2]) for key in names}
    return DataDir(lists)


def _walk(folder: str, prefix: str, ancestors: set[Path]) -> Iterator[str]:
    """Yield the relative path of every file that is not hidden. Links are followed, unless they lead back up."""
    for entry in list(os.scandir(folder)):
        if entry.name.startswith(_HIDDEN):
            continue
        if not entry.is_dir():
            yield prefix + entry.name
        elif (real := Path(entry.path).resolve()) not in ancestors:
            yield from _walk(entry.path, f"{prefix}{entry.name}/", ancestors | {real})


def _check_speakers(root: Path, speakers: set[str], labelled: bool) -> None:
    """Refuse a speaker named "unknown". A folder without audio is an error if `labelled`, and otherwise a warning."""
    if UNKNOWN in speakers:
        raise InputError(f"{root / UNKNOWN}: this speaker name is kept for strangers in decisions; rename the folder")
    folders = {entry.name for entry in root.iterdir() if entry.is_dir() and not entry.name.startswith(_HIDDEN)}
    if silent := ", ".join(sorted(folders - speakers)):
        if labelled:
            raise InputError(f"{root} has no audio for: {silent}; add some, or move each such folder away")
        log.warning("%s has no audio for: %s", root, silent)


def _source(path: str, check_audio: bool) -> str:
    """Return the path as a value for wav.scp. Raises InputError if it cannot be written there, or is no file."""
    if re.search("[\n\r\ud800-\udfff]", path):
        raise InputError(f"{path!r} has a line break or bytes that are not UTF-8 in its name; rename it")
    if check_audio and not os.path.isfile(path):
        raise InputError(f"{path} is a broken link or no regular file; mend or remove it")
    return path
