"""The wav.scp commands for the formats that need another program."""

import os
import re
import shlex
import shutil

from irosis_bin.errors import InputError

SPHERE_HEADER_BYTES = 1024
THROUGH_FFMPEG = re.compile(r"\.(m4[ab]|mp4|aac|wma|webm|mk[av]|mov|amr|3gpp?)$", re.IGNORECASE)


def ffmpeg_command(path: str) -> str:
    return f"ffmpeg -nostdin -loglevel error -i {shlex.quote(path)} -vn -f wav - |"


def sph2pipe_command(path: str) -> str:
    return f"sph2pipe -f wav -p {shlex.quote(path)} |"


def could_convert(command: str) -> bool:
    """Whether this is one of the commands above, with its program and its file in place: then the file is at fault."""
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    paths = [word for word in words if command in (ffmpeg_command(word), sph2pipe_command(word))]
    return bool(paths and os.path.isfile(paths[0]) and shutil.which(words[0]))


def converter_for(path: str, head: bytes) -> tuple[str, str] | None:
    """The format's name and the command, judged by the file's first bytes. None if libsndfile may manage."""
    if head.startswith(b"NIST_1A") and b"shorten" in head[:SPHERE_HEADER_BYTES]:
        return "shorten-compressed SPHERE", sph2pipe_command(path)
    if head[4:8] == b"ftyp":
        return "M4A/MP4", ffmpeg_command(path)
    if head.startswith((b"\x1a\x45\xdf\xa3", b"\x30\x26\xb2\x75", b"#!AMR", b"\xff\xf1", b"\xff\xf9")):
        return "WebM, WMA, AMR or AAC", ffmpeg_command(path)
    return None


def source_for(path: str) -> str:
    """A file's value in wav.scp. Content counts first: SPHERE may be compressed, and phones name any format .wav."""
    with open(path, "rb") as stream:
        converter = converter_for(path, stream.read(SPHERE_HEADER_BYTES))
    if not converter and not THROUGH_FFMPEG.search(path):
        return path
    commands = [converter[1]] if converter else []
    tools = {command.partition(" ")[0]: command for command in (*commands, ffmpeg_command(path))}
    if tool := next(filter(shutil.which, tools), None):
        return tools[tool]
    raise InputError(f"{path} needs a converter; put {' or '.join(tools)} on PATH, or convert the file to WAV")
