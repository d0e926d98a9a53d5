"""The utterances that a wav.scp lists, whole or cut by a segments file."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.io.audio import check_channel, decode
from irosis_bin.io.audio_sources import open_audio
from irosis_bin.io.lists import read_entries, read_map
from irosis_bin.io.segments import Segment, parse_segment
from irosis_bin.io.specifiers import parse_rspecifier

log = logging.getLogger(__name__)
MAX_OVERSHOOT_SECONDS = 0.5


def read_utterances(
    rspecifier: str, rate: int, segments: str | Path | None = None, channel: str | None = None
) -> Iterator[tuple[str, np.ndarray | UnusableAudio]]:
    """Every utterance, with its samples as read_audio gives them or the reason why it has none.

    Segments come grouped by recording and channel, so that each is decoded once. A missing file or a failing command
    is fatal, unless the specifier has the option `p`.
    """
    kind, script, permissive = parse_rspecifier(rspecifier)
    if kind != "scp":
        raise InputError(f"{rspecifier!r}: audio is read through a list; write scp:wav.scp")
    check_channel(channel)
    sources = read_map(script)
    plan = _read_segments(segments, sources, script) if segments else {key: {key: Segment(key)} for key in sources}
    for recording, cuts in plan.items():
        with ExitStack() as stack:
            stream = None
            for side in dict.fromkeys(cut.channel for cut in cuts.values()):
                audio: np.ndarray | UnusableAudio
                try:
                    stream = stream or stack.enter_context(open_audio(sources[recording]))
                    audio = decode(stream, rate, side or channel, name=sources[recording])
                except InputError as error:
                    if not permissive and not isinstance(error, UnusableAudio):
                        raise InputError(f"{script}: recording {recording}: {error}") from None
                    audio = UnusableAudio(str(error))
                yield from ((key, _cut(audio, cut, rate)) for key, cut in cuts.items() if cut.channel == side)
                del audio  # Or two long recordings would be in memory at once.


def _read_segments(path: str | Path, sources: Mapping[str, str], script: str) -> dict[str, dict[str, Segment]]:
    plan: dict[str, dict[str, Segment]] = {}
    for number, utterance, text in read_entries(path):
        try:
            segment = parse_segment(text)
            if segment.recording not in sources:
                raise InputError(f"recording {segment.recording} is not in {script}; add it there")
        except InputError as error:
            raise InputError(f"{path}:{number}: segment {utterance}: {error}") from None
        plan.setdefault(segment.recording, {})[utterance] = segment
    if len(plan) < len(sources):
        log.info("%d of the %d recordings in %s have no segment", len(sources) - len(plan), len(sources), script)
    return plan


def _cut(audio: np.ndarray | UnusableAudio, segment: Segment, rate: int) -> np.ndarray | UnusableAudio:
    if isinstance(audio, UnusableAudio) or (segment.start, segment.end) == (0, -1):
        return audio
    duration = len(audio) / rate
    if segment.start >= duration or segment.end > duration + MAX_OVERSHOOT_SECONDS:
        return UnusableAudio(f"segment runs past the recording's end at {duration:.2f} s")
    samples = audio[round(segment.start * rate) : None if segment.end == -1 else round(segment.end * rate)]
    return samples.copy() if len(samples) else UnusableAudio("no samples")
