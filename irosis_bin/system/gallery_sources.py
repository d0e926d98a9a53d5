"""Where a gallery's recordings come from: one person's audio or a labelled folder, and the source that each keeps."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.audio import Audio, Excerpt, load_audio
from irosis_bin.io.folders import is_data_dir, read_speech_dir
from irosis_bin.io.ids import display_names
from irosis_bin.io.recordings import Recordings, Samples
from irosis_bin.system.answers import Recording


class LabelledAudio(NamedTuple):
    """Recordings to enrol, by key: the speakers' names, the sources of those that have one, and the samples.

    The `utterances` are decoded as they are taken.
    """

    names: Mapping[str, str]
    sources: Mapping[str, str]
    utterances: Iterable[tuple[str, Samples]]


def person_audio(name: str, recordings: Sequence[Audio], rate: int, channel: str | None) -> LabelledAudio:
    """Return one person's recordings. The key of a file is its path, and the others are numbered."""
    audio = {_path(each) or f"recording {number}": each for number, each in enumerate(recordings, 1)}
    paths = {key: _path(each.audio if isinstance(each, Excerpt) else each) for key, each in audio.items()}

    def read(key: str) -> tuple[str, Samples]:
        try:
            return key, load_audio(audio[key], rate, channel)
        except UnusableAudio as error:
            return key, error

    sources = {key: _source(path) for key, path in paths.items() if path}
    return LabelledAudio(dict.fromkeys(audio, name), sources, map(read, audio))


def folder_audio(speech: str | Path, rate: int, channel: str | None) -> LabelledAudio:
    """Return the recordings of a folder tree or a Kaldi data directory, by utterance id."""
    data = read_speech_dir(speech, labelled=True)
    shown = display_names(data.speakers.values())
    names = {key: shown[speaker] for key, speaker in data.speakers.items()}
    is_listed = is_data_dir(speech)
    sources = {key: key if is_listed else _source(data.lists["wav.scp"][key]) for key in names}
    return LabelledAudio(names, sources, Recordings.of(data, speech).read(rate, channel))


def named_by(text: str, recordings: Sequence[Recording]) -> Recording:
    """Return the one of a speaker's recordings that has this id or source."""
    source = _source(text)
    found = [each for each in recordings if text and (text in (each.id, each.source) or source == each.source)]
    if len(found) != 1:
        raise InputError(
            f"{recordings[0].name!r} has {len(found) or 'no'} recordings from {text!r}; "
            "give an id that irosis list-recordings shows"
        )
    return found[0]


def _path(audio: object) -> str:
    return os.fspath(audio) if isinstance(audio, str | os.PathLike) else ""


def _source(path: str) -> str:
    """Return a file's full path, as text that SQLite takes even if the name is not UTF-8.

    A shorter form would not tell Ada/monday/1.wav from Ada/friday/1.wav, or would depend on the working directory.
    """
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name).encode(errors="backslashreplace").decode()
