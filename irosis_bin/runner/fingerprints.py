"""Short texts that change when a file, a folder or the data behind a list does."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

LARGEST_HASHED = 32 * 2**20
ARCHIVE_POSITION = re.compile(r"(:\d+)?(\[[\d:,]*\])?$")


def digest(texts: Iterable[str]) -> str:
    hashed = hashlib.sha256()
    for text in texts:
        hashed.update(os.fsencode(text) + b"\0")
    return hashed.hexdigest()[:20]


def size_and_time(path: str | Path) -> str:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return "absent"
    return f"{status.st_size} bytes at {status.st_mtime_ns}"


def content(path: Path) -> str:
    if path.is_dir():
        return digest(f"{file.relative_to(path)} {fingerprint(file)}" for file in files_under(path))
    if path.is_fifo():  # Reading would use it up, so it never counts as unchanged.
        return os.urandom(10).hex()
    if not path.is_file():
        return "absent"
    if path.suffix == ".ark" or path.stat().st_size > LARGEST_HASHED:
        return size_and_time(path)
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


def fingerprint(path: Path) -> dict[str, str]:
    """The state of a file or folder, keyed by how to name each part of it in a message."""
    state = {str(path): content(path)}
    if path.suffix == ".scp" and path.is_file():
        state[f"a file listed in {path}"] = digest(map(size_and_time, listed_files(path)))
    return state


def audio_fingerprint(folder: Path) -> dict[str, str]:
    """Of a data directory, or of a folder tree of recordings. No audio is read."""
    if (folder / "wav.scp").exists():
        return fingerprint(folder / "wav.scp") | fingerprint(folder / "segments")
    return {f"a file under {folder}": digest(f"{file} {size_and_time(file)}" for file in files_under(folder))}


def files_under(folder: Path) -> Iterator[Path]:
    """In a fixed order, through links, without hidden files."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        visible = (name for name in folders if not name.startswith("."))
        folders[:] = sorted(name for name in visible if os.path.realpath(os.path.join(parent, name)) not in seen)
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


def listed_files(scp: Path) -> list[str]:
    """The archives and recordings that a list points to. Judging its lines is left to the programs that read it."""
    files, command_words = set[str](), set[str]()
    with open(scp, "rb") as stream:
        for line in stream:
            value = os.fsdecode(line.split(None, 1)[-1].strip()) if line.strip() else ""
            if value.endswith("|"):
                command_words.update(words_of(value))
            else:
                files.add(ARCHIVE_POSITION.sub("", value, count=1) if value[-1:] in "0123456789]" else value)
    return sorted(files | {word for word in command_words if os.path.isfile(word) and not word.startswith("/dev/")})


def words_of(command: str) -> Iterator[str]:
    """Whatever in a shell command could be a path, also after "--option=" or "ark:"."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        words = command.split()
    for word in words:
        yield os.path.expanduser(os.path.expandvars(word))
        yield from (word, word.partition("=")[2], word.partition(":")[2])
