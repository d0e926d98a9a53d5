"""Audio of any format, rate and number of channels, as mono float32 on the int16 scale at the model's rate."""

import io
import logging
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from irosis_bin.errors import ChannelsDiffer, InputError, UnusableAudio
from irosis_bin.io.audio_headers import AudioFile
from irosis_bin.io.audio_sources import audio_parts, open_audio
from irosis_bin.io.decoders import Track, block_length, find_tracks
from irosis_bin.io.mono import mono
from irosis_bin.parallel import slices

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AudioChannel:
    """One channel of some audio, counted from 0."""

    audio: "Audio"
    number: int


@dataclass(frozen=True)
class Excerpt:
    """Stretches of some audio, joined. Each is a start and an end in seconds, like the turns of a Speaker."""

    audio: "Audio"
    stretches: Sequence[tuple[float, float]]


# A path, a file's content as bytes or as an open binary file, an array with its sample rate, or a part of these.
Audio = (
    str | os.PathLike[str] | bytes | BinaryIO | tuple[np.ndarray, int] | tuple[int, np.ndarray] | AudioChannel | Excerpt
)
Result = TypeVar("Result")
TOO_LONG = "too long for the memory"


def load_audio(audio: Audio, rate: int, channel: str | None = None, *, mix_sides: bool = False) -> np.ndarray:
    """Return one channel of the audio at `rate`, as float32 samples on the int16 scale.

    `channel` is "0", "1", ... or "mix". With None, a channel is chosen unless they hold different speech, as the
    sides of a call do. That raises ChannelsDiffer or, with `mix_sides`, gives their mix.
    A path is never run as a command. Raises UnusableAudio for a damaged or empty recording, and InputError otherwise.
    """
    if isinstance(audio, AudioChannel):
        return load_audio(audio.audio, rate, str(audio.number))
    if isinstance(audio, Excerpt):
        return _cut(load_audio(audio.audio, rate, channel, mix_sides=mix_sides), rate, audio.stretches)
    check_channel(channel)
    name = os.fspath(audio) if isinstance(audio, str | os.PathLike) else "the audio"

    def chosen(read: Callable[[str | None], np.ndarray]) -> np.ndarray:
        try:
            return read(channel)
        except ChannelsDiffer:
            if not mix_sides:
                raise
        return read("mix")

    try:
        if isinstance(audio, tuple) and len(audio) == 2:
            track = _array_track(*_samples_and_rate(audio))
            return chosen(lambda choice: _join([mono([track], rate, choice, name)]))
        with open_audio(_source(audio)) as file:
            return chosen(lambda choice: decode(file, rate, choice, name))
    except MemoryError:
        pass  # Raising in here would keep the traceback, and with it the samples so far.
    raise InputError(f"{name} is {TOO_LONG}; cut it into several files")


def split_channels(audio: Audio) -> list[AudioChannel]:
    """Return each channel of the audio, without decoding it. Raises what load_audio does, if the header is unusable."""
    if isinstance(audio, AudioChannel):
        return [audio]
    if isinstance(audio, Excerpt):
        return [AudioChannel(Excerpt(each.audio, audio.stretches), each.number) for each in split_channels(audio.audio)]
    if isinstance(audio, tuple) and len(audio) == 2:
        count = _array_track(*_samples_and_rate(audio)).channels
    else:
        with open_audio(source := _source(audio)) as file:
            if not (isinstance(source, Path) and source.is_file()):  # A pipe or a stream can be read only once.
                audio = file.read(0, file.size)
            count = max(_map_parts(lambda tracks: sum(track.channels for track in tracks), file, "the audio"))
    return [AudioChannel(audio, number) for number in range(count)]


def decode(file: AudioFile, rate: int, channel: str | None, name: str) -> np.ndarray:
    """Do what load_audio does, for a file that open_audio has opened. Messages call the file `name`."""
    return _join(_map_parts(lambda tracks: mono(tracks, rate, channel, name), file, name))


def recorded_rate(file: AudioFile, name: str) -> int:
    """Return the lowest sample rate among the tracks of an open file, without decoding them."""
    return min(_map_parts(lambda tracks: min(track.rate for track in tracks), file, name))


def duration(file: AudioFile, name: str) -> float:
    """Return the length of an open file in seconds. It is decoded, since only some formats state their length."""

    def seconds(track: Track) -> float:
        return sum(len(block) / rate for rate, block in track.blocks())

    return sum(_map_parts(lambda tracks: max(map(seconds, tracks)), file, name))


def check_channel(channel: str | None) -> None:
    if channel not in (None, "mix") and not str(channel).isdecimal():
        raise InputError(f"there is no channel {channel!r}; give --channel=0, 1, ... or mix")


def _source(audio: Any) -> Path | BinaryIO:
    """Return the audio as open_audio takes it. A path becomes a Path, which is never run as a command."""
    if isinstance(audio, str | os.PathLike):
        if os.path.isdir(audio):
            raise InputError(f"{audio} is a folder; name its files, as in {os.path.join(audio, '*')}")
        return Path(audio)
    if isinstance(audio, bytes | bytearray | memoryview):
        return io.BytesIO(audio)
    if hasattr(audio, "read") and not isinstance(audio, io.TextIOBase):
        return audio
    raise InputError(
        f"got a {type(audio).__name__} as audio; give a path, bytes, a binary file, or the pair (samples, sample rate)"
    )


def _samples_and_rate(pair: tuple[Any, Any]) -> tuple[np.ndarray, int]:
    """Return the pair as (samples, rate). soundfile and librosa give that order, and SciPy the other."""
    rate, samples = pair if isinstance(pair[0], Real) else pair[::-1]
    if not isinstance(rate, Real) or not math.isfinite(rate):
        raise InputError("the pair holds no sample rate; give (samples, sample rate)")
    try:
        array = np.asarray(samples)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"the samples are no array ({error}); give a NumPy array") from None
    if array.ndim not in (1, 2) or not (array.dtype.kind == "f" or array.dtype.name in ("uint8", "int16", "int32")):
        raise InputError(
            f"got {array.dtype} samples of shape {array.shape}; give floats in [-1, 1], int16, int32 or uint8, "
            "with one or two axes"
        )
    return array.T if array.ndim == 2 and len(array) < array.shape[1] else array, int(float(rate))


def _array_track(array: np.ndarray, rate: int) -> Track:
    if not array.size:
        raise UnusableAudio("no samples")
    array = array.reshape(len(array), -1)
    step = block_length(rate, array.shape[1])
    return Track(rate, array.shape[1], lambda: ((rate, array[block]) for block in slices(len(array), step)))


def _map_parts(function: Callable[[list[Track]], Result], file: AudioFile, name: str) -> list[Result]:
    """Return function(tracks) for each of the files that were joined to make this one. Most files are one part.

    An unusable part is left out, unless all of them are.
    """
    results, reasons = [], []
    for part in audio_parts(file, name):
        try:
            results.append(function(find_tracks(part)))
        except UnusableAudio as error:
            reasons.append(str(error))
    if not results:
        raise UnusableAudio(reasons[0])
    if reasons:
        log.warning("left out %d of the files that were joined to make %s: %s", len(reasons), name, reasons[0])
    return results


def _cut(samples: np.ndarray, rate: int, stretches: Sequence[tuple[float, float]]) -> np.ndarray:
    seconds = len(samples) / rate
    for start, end in stretches:
        if not 0 <= start < min(end, seconds):
            raise InputError(
                f"audio of {seconds:.2f} s has no stretch from {start:g} to {end:g} s; give times within it"
            )
    return _join([samples[:0], *(samples[round(a * rate) : round(min(b, seconds) * rate)] for a, b in stretches)])


def _join(pieces: Sequence[np.ndarray]) -> np.ndarray:
    samples = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    if not len(samples):
        raise UnusableAudio("no samples")
    return samples
