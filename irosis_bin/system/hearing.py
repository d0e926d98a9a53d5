"""Audio as people give it, a file or an array, as samples at a model's rate."""

import os
from pathlib import Path

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.io.audio import conform, decode
from irosis_bin.io.audio_sources import open_audio
from irosis_bin.io.converters import source_for

Audio = str | os.PathLike[str] | tuple[np.ndarray, int]  # A path, or floats in [-1, 1] with their sample rate.


def samples_of(audio: Audio, rate: int, channel: str | None) -> np.ndarray:
    """A path is never taken for a command. M4A and compressed SPHERE go through their converter if it is installed."""
    if isinstance(audio, tuple) and len(audio) == 2:
        return conform(audio[0], int(audio[1]), rate, channel)
    if not isinstance(audio, str | os.PathLike):
        raise InputError(f"got a {type(audio).__name__} as audio; give a path, or the pair (samples, sample rate)")
    if os.path.isdir(audio):
        raise InputError(f"{audio} is a folder; name its files, as in {os.path.join(audio, '*')}")
    path = os.path.abspath(audio)
    source = source_for(path) if os.path.isfile(path) else path
    with open_audio(Path(audio) if source == path else source) as stream:
        return decode(stream, rate, channel, name=os.fspath(audio))
