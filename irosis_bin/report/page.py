"""report.html: what an experiment found, on one page."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.io.lists import read_lines
from irosis_bin.report import plots
from irosis_bin.report.mistakes import Found, Review, found, review
from irosis_bin.report.render import COLOURS, render
from irosis_bin.report.results import Results, read_json_object, read_skipped
from irosis_bin.scoring.metrics import RATES, Outcomes, open_set_rates
from irosis_bin.scoring.roc import error_rates

KINDS = {
    "right": ("#059669", "Enrolled, right speaker on top"),
    "wrong": ("#dc2626", "Enrolled, somebody else on top"),
    "stranger": ("#64748b", "Strangers"),
}
CURVE_THRESHOLDS, CURVE_RANKS, CONFUSIONS = 400, 20, 10


@dataclass
class Section:
    """All that the page shows of one test set. It keeps no score matrix, so many large sets fit in memory."""

    name: str
    colour: str
    metrics: dict[str, Any] | None
    threshold: float | None
    skipped: dict[str, str]
    recordings: int
    found: list[Found]
    curves: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    distribution: str = ""
    legend: list[tuple[str, str]] = field(default_factory=list)
    confusions: list[tuple[tuple[str, str], int]] = field(default_factory=list)
    review: Review | None = None


def make_report(exp: Path, names: Sequence[str]) -> str:
    colours = itertools.cycle(COLOURS)
    sections = [_section(name, next(colours), Results(exp / "results" / name)) for name in names]
    manifest = exp / "model" / "manifest.json"  # An experiment on outside vectors has none.
    charts = {}
    for kind, draw in (("det", plots.det_chart), ("open_set", plots.open_set_chart), ("cmc", plots.cmc_chart)):
        if curves := [(section.colour, *section.curves[kind]) for section in sections if kind in section.curves]:
            charts[kind] = draw(curves)
    return render(
        "report.html",
        title=exp.resolve().name,
        sections=sections,
        charts=charts,
        rates=RATES,
        manifest={k: v for k, v in read_json_object(manifest).items() if k != "parts"} if manifest.exists() else {},
        settings=[[*line.split(None, 1), ""][:2] for _, line in _optional_lines(exp / "settings")],
        stages=_read_stage_times(exp / "stage_times"),
        skipped=read_skipped(exp),
        notes=[line for _, line in _optional_lines(exp / "notes")],
    )


def _section(name: str, colour: str, results: Results) -> Section:
    decisions = results.decisions or []
    skipped = read_skipped(results.folder)
    section = Section(name, colour, results.metrics, results.threshold, skipped, len(decisions), found(decisions))
    if results.metrics and (cmc := results.metrics.get("cmc")):
        section.curves["cmc"] = np.arange(1, len(cmc) + 1)[:CURVE_RANKS], np.array(cmc[:CURVE_RANKS])
    best_scores = {(colour, "All recordings"): np.array([each.score for each in decisions if not each.reason])}
    if test := results.labelled:
        outcomes = Outcomes(test)
        section.curves |= _curves(outcomes)
        if test.identifies:
            usable = np.array([utterance not in section.skipped for utterance in test.scores.utterances])
            kinds = {kind: mask & usable for kind, mask in outcomes.top_kinds.items()}
            best_scores = {KINDS[kind]: outcomes.top[mask] for kind, mask in kinds.items()}
            rivals = ((test.talkers[x], test.scores.speakers[outcomes.best[x]]) for x in np.flatnonzero(kinds["wrong"]))
            section.confusions = Counter(rivals).most_common(CONFUSIONS)
            section.review = review(test, outcomes, decisions) if decisions else None
    section.legend = [key for key, scores in best_scores.items() if len(scores)]
    if section.legend:
        by_colour = {key[0]: best_scores[key] for key in section.legend}
        section.distribution = plots.distribution_chart(by_colour, results.threshold)
    return section


def _curves(outcomes: Outcomes) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    tally, curves = outcomes.counts(max_thresholds=CURVE_THRESHOLDS), {}
    if tally["target"].any() and tally["nontarget"].any():
        curves["det"] = error_rates(tally["target"], tally["nontarget"])
    if "stranger" in tally and tally["stranger"].any() and tally["target"].any():
        curves["open_set"] = open_set_rates(tally)
    return {kind: (100 * false_alarm[0], 100 * rate[0]) for kind, (rate, false_alarm) in curves.items()}


def _optional_lines(path: Path) -> list[tuple[int, str]]:
    return list(read_lines(path)) if path.exists() else []


def _read_stage_times(path: Path) -> list[tuple[str, str, float]]:
    stages = []
    for number, line in _optional_lines(path):
        try:
            stage, title, seconds = line.split("\t")
            stages.append((stage, title, float(seconds)))
        except ValueError:
            raise InputError(f"{path}:{number}: write a stage's number, title and seconds with tabs between") from None
    return stages
