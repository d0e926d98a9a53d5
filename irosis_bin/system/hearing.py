"""Audio as people give it, a file, an array or a folder of speech, as samples at a model's rate."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.audio import conform, decode
from irosis_bin.io.audio_sources import open_audio
from irosis_bin.io.converters import command_for_file
from irosis_bin.io.datadir import DataDir, write_data_dir
from irosis_bin.io.recordings import read_utterances

Audio = str | os.PathLike[str] | tuple[np.ndarray, int]  # A path, or floats in [-1, 1] with their sample rate.
Samples = np.ndarray | UnusableAudio


def samples_of(audio: Audio, rate: int, channel: str | None) -> np.ndarray:
    """A path is never taken for a command. M4A and compressed SPHERE go through their converter if it is installed."""
    if isinstance(audio, tuple) and len(audio) == 2:
        return conform(audio[0], int(audio[1]), rate, channel)
    if not isinstance(audio, str | os.PathLike):
        raise InputError(f"got a {type(audio).__name__} as audio; give a path, or the pair (samples, sample rate)")
    if os.path.isdir(audio):
        raise InputError(f"{audio} is a folder; name its files, as in {os.path.join(audio, '*')}")
    command = command_for_file(os.path.abspath(audio)) if os.path.isfile(audio) else None
    source = command if command and shutil.which(command.partition(" ")[0]) else Path(audio)
    with open_audio(source) as stream:
        return decode(stream, rate, channel, name=os.fspath(audio))


def utterances_of(data: DataDir, rate: int, channel: str | None) -> Iterator[tuple[str, Samples]]:
    with tempfile.TemporaryDirectory() as folder:
        write_data_dir(folder, data)
        segments = f"{folder}/segments" if "segments" in data.lists else None
        try:
            yield from read_utterances(f"scp:{folder}/wav.scp", rate, segments, channel)
        except InputError as error:
            raise InputError(str(error).removeprefix(f"{folder}/wav.scp: ")) from None
