"""From a recording's decoded tracks to one channel of float32 samples, on the int16 scale and at the wanted rate."""

import functools
import logging
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.channels import choose_channel, loudness
from irosis_bin.io.decoders import LEVELS_A_SECOND, Block, Track
from irosis_bin.limits import NARROW_BAND, SAMPLE_RATES

log = logging.getLogger(__name__)
FULL_SCALE = 32768
MAX_HOURS = 12


def mono(tracks: Sequence[Track], rate: int, channel: str | None, name: str) -> np.ndarray:
    """Return one channel of the tracks, or their mix.

    Channels are numbered so that channel N is track N: first comes each track's first channel, then each second one.
    """
    channels = sorted((column, number) for number, track in enumerate(tracks) for column in range(track.channels))

    def read(choice: int, rate: int = rate) -> np.ndarray:
        column, number = channels[choice]
        return _read_track(tracks[number], column, rate, name)

    if len(channels) == 1:
        return read(0)
    if channel == "mix":
        mixes = [_read_track(track, None, rate, name) for track in tracks]
        return mixes[0] if len(mixes) == 1 else _stack(mixes).mean(axis=1)
    if channel is not None:
        if int(channel) >= len(channels):
            raise InputError(f"{name} has no channel {channel}; choose one from 0 to {len(channels) - 1}")
        return read(int(channel))

    # Channel 0 is nearly always the one, so it is kept from the pass that measures them all.
    levels: list[list[np.ndarray]] = [[np.empty((0, track.channels), np.float32)] for track in tracks]
    first = _read_track(tracks[0], 0, rate, name, levels[0])
    for track, measured in zip(tracks[1:], levels[1:], strict=True):
        _read_track(track, 0, rate, name, measured)
    table = _stack([np.concatenate(levels[number])[:, column] for column, number in channels])
    probe_rate = rate if rate in SAMPLE_RATES else NARROW_BAND
    if best := choose_channel(table, lambda choice: _has_speech(read(choice, probe_rate), probe_rate), name):
        del first
        return read(best)
    return first


def _read_track(
    track: Track, column: int | None, rate: int, name: str, levels: list[np.ndarray] | None = None
) -> np.ndarray:
    """Return one channel of a track at `rate`, or with None the mean of all. Their loudness is added to `levels`."""

    def mono_blocks() -> Iterator[Block]:
        seconds = 0.0
        for source_rate, raw in track.blocks():
            if (seconds := seconds + len(raw) / source_rate) > MAX_HOURS * 3600:
                raise InputError(f"{name} is longer than {MAX_HOURS} hours; cut it into several files")
            block = _as_scaled_floats(raw)
            if block.shape[1] != track.channels:  # The stream has changed between mono and stereo.
                block = block[:, np.arange(track.channels) % block.shape[1]]
            if levels is not None:
                levels.append(loudness(block, source_rate // LEVELS_A_SECOND))
            yield source_rate, np.ascontiguousarray(block.mean(axis=1) if column is None else block[:, column])

    collected = bytearray()  # It grows in place, where joining a list of blocks would need twice the memory.
    for source_rate, run in groupby(mono_blocks(), lambda block: block[0]):
        blocks = (block for _, block in run)
        if source_rate != rate:
            _report_resampling(min(source_rate, track.rate), rate)
        for block in blocks if source_rate == rate else _resample(blocks, source_rate, rate):
            collected += block.data
    return np.frombuffer(collected, np.float32)


def _stack(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Return the vectors as the columns of a matrix, the shorter ones padded with zeros."""
    length = max(map(len, columns))
    return np.stack([np.pad(column, (0, length - len(column))) for column in columns], axis=1)


def _has_speech(samples: np.ndarray, rate: int) -> bool:
    from irosis_bin.io.speech_detector import speech_detector

    return bool(len(speech_detector().segments(samples, rate)))


def _as_scaled_floats(block: np.ndarray) -> np.ndarray:
    """Convert integer samples of any width, or floats in [-1, 1], to float32 on the int16 scale."""
    if block.dtype == np.int16:
        return block.astype(np.float32)
    if block.dtype.kind in "iu":
        half = 2 ** (8 * block.itemsize - 1)
        return (block.astype(np.float32) - (half if block.dtype.kind == "u" else 0)) * np.float32(FULL_SCALE / half)
    if not -FULL_SCALE <= block.min() <= block.max() <= FULL_SCALE:
        raise UnusableAudio("samples that are NaN, infinite or far out of range")
    return block.astype(np.float32, copy=False) * np.float32(FULL_SCALE)


def _resample(blocks: Iterator[np.ndarray], source_rate: int, rate: int) -> Iterator[np.ndarray]:
    import soxr

    resampler = soxr.ResampleStream(source_rate, rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


@functools.cache
def _report_resampling(source_rate: int, rate: int) -> None:
    """Log it once for each pair of rates."""
    if source_rate != rate:
        log.info("resampling audio from %d to %d Hz", source_rate, rate)
