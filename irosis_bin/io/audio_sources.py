"""Opening audio: a file or a command's output, with the length in its header checked or put right."""

import os
import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import soundfile

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.converters import SPHERE_HEADER_BYTES, converter_for, could_convert
from irosis_bin.io.streams import is_command, open_file, open_input

MAX_PIPED_BYTES = (1 << 32) - 1  # The most that a WAV header can describe.
_PLACEHOLDER_BYTES = 0x7F000000  # Programs that cannot seek back write 0, or a length of at least this.
_BIG_ENDIAN_LENGTHS = {b"FORM": slice(4, 8), b".snd": slice(8, 12)}  # AIFF and AU.
_SPHERE_SIZE_FIELDS = (b"sample_count", b"sample_n_bytes", b"channel_count")


class Decoder(soundfile.SoundFile):
    """Reads an open audio file from its start."""

    def __init__(self, stream: BinaryIO) -> None:
        os.lseek(stream.fileno(), 0, os.SEEK_SET)
        try:
            super().__init__(os.dup(stream.fileno()))  # libsndfile closes the descriptor, even when it fails.
        except soundfile.LibsndfileError:
            raise UnusableAudio("not audio in a known format") from None

    def seekable(self) -> bool:
        """Otherwise soundfile seeks after each block, which garbles MP3 and fails on FLAC of unknown length."""
        return False

    def unread_share(self) -> float:
        return 1 - os.lseek(self.name, 0, os.SEEK_CUR) / os.fstat(self.name).st_size


@contextmanager
def open_audio(source: str | Path) -> Iterator[BinaryIO]:
    """A real file that Decoder can read, more than once. Text that ends in "|" is a command; a Path never is."""
    if is_command(source) or source == "-":
        with _spooled(source) as spool:
            yield spool
        return
    with open_file(source) as stream:
        if stream.seekable() and _has_its_length(stream, str(source)):
            yield stream
        else:
            with _spooled(stream) as spool:
                yield spool


def _has_its_length(stream: BinaryIO, path: str) -> bool:
    """libsndfile would read a truncated file without a word."""
    head = os.pread(stream.fileno(), SPHERE_HEADER_BYTES, 0)
    size = os.fstat(stream.fileno()).st_size
    if not head:
        raise UnusableAudio("empty file")
    if converter := converter_for(os.path.abspath(path), head):
        raise InputError(f"{path} is {converter[0]} audio; convert it, or list it in wav.scp as: ID {converter[1]}")
    if data := _wav_data(stream):
        start, claimed = data
        if size - start < claimed < _PLACEHOLDER_BYTES:
            raise UnusableAudio("truncated file")
        return claimed > 0
    if field := _BIG_ENDIAN_LENGTHS.get(head[:4]):
        if size < int.from_bytes(head[field]) < _PLACEHOLDER_BYTES:
            raise UnusableAudio("truncated file")
    elif head.startswith(b"NIST_1A"):
        fields = dict(re.findall(rb"(\w+) -(?:i|s\d) (\d+)", head))
        count, width, channels = (int(fields.get(name, 1)) for name in _SPHERE_SIZE_FIELDS)
        held = size - SPHERE_HEADER_BYTES
        if held < count * width * channels and held != count * width:  # Some corpora count all channels together.
            raise UnusableAudio("truncated file")
    return True


@contextmanager
def _spooled(source: str | Path | BinaryIO) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as spool:
        if isinstance(source, str | Path):
            try:
                with open_input(source, stdin=subprocess.DEVNULL) as pipe:
                    _copy(pipe, spool)
            except InputError:
                if not spool.tell() and could_convert(str(source)):
                    raise UnusableAudio("damaged or truncated file") from None
                raise
        else:
            _copy(source, spool)
        _extend_wav_to_end(spool)
        yield spool


def _copy(source: BinaryIO, spool: BinaryIO) -> None:
    while chunk := source.read(1 << 16):
        spool.write(chunk)
        if spool.tell() > MAX_PIPED_BYTES:
            raise InputError("more than 4 GB of audio came through a pipe; lower its sample rate in the command")
    spool.flush()


def _extend_wav_to_end(spool: BinaryIO) -> None:
    """A program that writes to a pipe can only guess the length, so believe it only where another chunk follows."""
    if data := _wav_data(spool):
        start, claimed = data
        size, end = spool.tell(), start + claimed + claimed % 2
        name, length = _chunk_at(spool, end)
        if not (re.fullmatch(rb"[\w ]{4}", name) and end + 8 + length <= size):
            os.pwrite(spool.fileno(), struct.pack("<I", size - start), start - 4)
            os.pwrite(spool.fileno(), struct.pack("<I", size - 8), 4)


def _wav_data(stream: BinaryIO) -> tuple[int, int] | None:
    """Where the samples of a WAV file start, and how many bytes of them its header claims."""
    if _chunk_at(stream, 0)[0] != b"RIFF":
        return None
    offset = 12
    for _ in range(100):
        name, length = _chunk_at(stream, offset)
        if name == b"data":
            return offset + 8, length
        offset += 8 + length + length % 2
    return None


def _chunk_at(stream: BinaryIO, offset: int) -> tuple[bytes, int]:
    header = os.pread(stream.fileno(), 8, offset)
    return struct.unpack("<4sI", header) if len(header) == 8 else (b"", 0)
