"""Reading a WAV stream as it arrives, from a recorder that cannot know how long it will be."""

import io
import struct
from collections.abc import Iterator

import numpy as np
import soundfile

from irosis_bin.errors import InputError

# libsndfile's name for each format tag and sample size of a WAV header. The extensible tag defers to a second one.
SUBTYPES = {(1, 8): "PCM_U8", (1, 16): "PCM_16", (1, 24): "PCM_24", (1, 32): "PCM_32"}
SUBTYPES |= {(3, 32): "FLOAT", (3, 64): "DOUBLE", (6, 8): "ALAW", (7, 8): "ULAW"}
EXTENSIBLE = 0xFFFE
LONGEST_CHUNK, BLOCK_BYTES = 1 << 24, 1 << 16


def read_wav_stream(stream: io.BufferedIOBase, name: str) -> tuple[int, Iterator[np.ndarray]]:
    """Read the header, and return the sample rate and the blocks (samples, channels), each as soon as it has come.

    The header's lengths are ignored, so the audio lasts until the stream ends.
    """
    try:
        riff, _, wave = struct.unpack("<4sI4s", stream.read(12))
        if riff not in (b"RIFF", b"RF64") or wave != b"WAVE":
            raise ValueError(riff)
        form = _format_chunk(stream)
        tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", form)
        subtype = SUBTYPES[struct.unpack_from("<H", form, 24)[0] if tag == EXTENSIBLE else tag, bits]
        raw = {"samplerate": rate, "channels": channels, "format": "RAW", "subtype": subtype, "endian": "LITTLE"}
        soundfile.read(io.BytesIO(), **raw)  # libsndfile refuses an absurd rate or number of channels.
    except (struct.error, ValueError, KeyError, OverflowError, soundfile.SoundFileError):
        raise InputError(f"{name} is not uncompressed WAV; pipe it through ffmpeg -i - -f wav -") from None

    def blocks() -> Iterator[np.ndarray]:
        pending, size = b"", channels * bits // 8
        while arrived := stream.read1(BLOCK_BYTES):
            pending += arrived
            whole = len(pending) // size * size
            yield soundfile.read(io.BytesIO(pending[:whole]), dtype="float32", always_2d=True, **raw)[0]
            pending = pending[whole:]

    return rate, blocks()


def _format_chunk(stream: io.BufferedIOBase) -> bytes:
    """Read the header's chunks up to the first sample, and return the content of the one that gives the format."""
    form = b""
    while True:
        name, size = struct.unpack("<4sI", stream.read(8))
        if name == b"data":
            return form
        if size > LONGEST_CHUNK:
            raise ValueError(name)
        content = stream.read(size + size % 2)
        form = content if name == b"fmt " else form
