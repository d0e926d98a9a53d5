"""NIST's RTTM files, which say who speaks when: SPEAKER file channel start duration <NA> <NA> speaker <NA> <NA>."""

import math
from collections.abc import Iterable
from pathlib import Path

from irosis_bin.diarization.error_rate import Turn
from irosis_bin.errors import InputError
from irosis_bin.io.ids import composed, display_name, escape_id
from irosis_bin.io.lists import read_lines


def file_id(path: str | Path) -> str:
    """Return the id of an audio file: its base name without the extension, escaped."""
    return escape_id(composed(Path(path).stem))


def format_rttm(recording: str, turns: Iterable[Turn]) -> str:
    """Return a line for each turn. `recording` is an id already, and the speakers' names are escaped here."""
    return "".join(
        f"SPEAKER {recording} 1 {start:.3f} {end - start:.3f} <NA> <NA> {escape_id(speaker)} <NA> <NA>\n"
        for start, end, speaker in turns
    )


def read_rttm(path: str | Path) -> dict[str, list[Turn]]:
    """Return each recording's turns in order of time. Comments and records of other types are passed over."""
    turns: dict[str, list[Turn]] = {}
    for number, line in read_lines(path):
        fields = line.split()
        if line.startswith((";", "#")) or (len(fields) > 8 and fields[0] != "SPEAKER" and fields[0].isupper()):
            continue
        try:
            kind, recording, _, start, length, _, _, speaker, *rest = fields
            if kind != "SPEAKER" or len(rest) > 2 or not all(0 <= float(time) < math.inf for time in (start, length)):
                raise ValueError(line)
        except ValueError:
            form = "SPEAKER recording 1 start duration <NA> <NA> speaker <NA> <NA>"
            raise InputError(f"{path}:{number}: this is no line of RTTM; write {form}, in seconds") from None
        turn = Turn(float(start), float(start) + float(length), composed(display_name(speaker)))
        turns.setdefault(recording, []).append(turn)
    return {recording: sorted(each) for recording, each in turns.items()}
