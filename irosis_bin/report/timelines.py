"""The page that shows who speaks when: a timeline for each recording, with a lane for each speaker."""

from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from irosis_bin.diarization.error_rate import Turn, summary
from irosis_bin.report.render import COLOURS, render

REFERENCE_COLOUR = "#94a3b8"
TICKS = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200)  # Seconds between the axis's labels.
MOST_TICKS = 8


class Lane(NamedTuple):
    speaker: str
    colour: str
    seconds: float
    turns: list[Turn]


class Timeline(NamedTuple):
    recording: str
    seconds: float
    ticks: range
    found: list[Lane]
    true: list[Lane]


def timelines_page(
    found: Mapping[str, Sequence[Turn]],
    reference: Mapping[str, Sequence[Turn]],
    skipped: Mapping[str, str],
    enrolled: Collection[str],
    collar: float,
) -> str:
    """Return the HTML. The reference may be empty, or cover only some of the recordings."""
    timelines = []
    for recording in sorted({*found, *reference}):
        said, truth = found.get(recording, ()), reference.get(recording, ())
        seconds = max(1, *(turn.end for turn in (*said, *truth)))
        tick = next((each for each in TICKS if seconds / each <= MOST_TICKS), int(seconds / MOST_TICKS))
        lanes = _lanes(said, COLOURS), _lanes(truth, [REFERENCE_COLOUR])
        timelines.append(Timeline(recording, seconds, range(0, int(0.96 * seconds) + 1, tick), *lanes))
    metrics = summary(reference, found, enrolled, collar) if reference else None
    return render(
        "timelines.html", title="Who speaks when", timelines=timelines, metrics=metrics, skipped=skipped, clock=_clock
    )


def _lanes(turns: Sequence[Turn], colours: Sequence[str]) -> list[Lane]:
    """Return the speakers' lanes in the order in which they first speak, so that true and found ones line up."""
    own: dict[str, list[Turn]] = {}
    for turn in turns:
        own.setdefault(turn.speaker, []).append(turn)
    return [
        Lane(speaker, colour, sum(turn.end - turn.start for turn in each), each)
        for (speaker, each), colour in zip(own.items(), cycle(colours))
    ]


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
