"""A table that compares many result folders, with published figures beside them."""

import csv
import io
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np

from irosis_bin.errors import InputError, NothingProcessed
from irosis_bin.io.lists import read_lines
from irosis_bin.report.render import format_metric, render
from irosis_bin.report.results import Results
from irosis_bin.scoring.metrics import METRICS, interval, resampled_deviations

MEAN = "mean"
Column = tuple[str, str]  # Metric and set.
Labels = tuple[str, ...]


@dataclass
class Row:
    """One system, named by its labels, with its figures by metric and test set."""

    labels: Labels
    values: dict[Column, float] = field(default_factory=dict)
    intervals: dict[Column, list[float] | None] = field(default_factory=dict)
    published: dict[Column, float] = field(default_factory=dict)


@dataclass
class Comparison:
    """The table: a row for each system, and a column for each metric on each test set and on their mean."""

    label_names: Labels
    sets: list[str]
    metrics: Sequence[str]
    rows: list[Row]
    notes: Sequence[str] = ()  # Lines shown under the table, except in CSV.

    def add_published(self, path: str) -> None:
        """Add the figures of a CSV file to every row with the same labels. Those that match no row get their own.

        Only the label columns that the file has are compared.
        """
        names, published = _read_published(path, self.label_names)
        keys = [tuple(row.labels[self.label_names.index(name)] for name in names) for row in self.rows]
        # Means are over the user's sets, unless the figures come from another corpus altogether.
        theirs = sorted({name for figures in published.values() for _, name in figures} - {MEAN})
        sets = theirs if set(theirs).isdisjoint(self.sets) else self.sets
        for row, key in zip(self.rows, keys, strict=True):
            row.published = _with_means(published.get(key, {}), sets)
        for key, figures in published.items():
            if key not in keys and any(metric in self.metrics for metric, _ in figures):
                labels = tuple(key[names.index(name)] if name in names else "" for name in self.label_names)
                self.rows.append(Row(labels, published=_with_means(figures, sets)))

    def cells(self, per_set: bool, for_spreadsheet: bool = False) -> list[list[str]]:
        """Return the header and the rows as text. For a spreadsheet, each number has its own cell and six digits."""
        published = dict.fromkeys(column for row in self.rows for column in row.published)
        sets = [name for name in dict.fromkeys([*self.sets, *(name for _, name in published)]) if name != MEAN]
        shown = sets if per_set and len(sets) == 1 else [*sets, MEAN] if per_set else [MEAN]
        table = [list(self.label_names), *(list(row.labels) for row in self.rows)]
        for column in ((metric, name) for metric in self.metrics for name in shown):
            metric, title = column[0], " ".join(column)
            table[0] += [title, f"{title} low", f"{title} high"] if for_spreadsheet else [title]
            table[0] += [f"{title} published" if for_spreadsheet else "published"] * (column in published)
            for line, row in zip(table[1:], self.rows, strict=True):
                value, bounds = row.values.get(column), row.intervals.get(column)
                if for_spreadsheet:
                    line += ["" if number is None else f"{number:.6g}" for number in (value, *(bounds or (None, None)))]
                else:
                    brackets = f" [{', '.join(format_metric(bound, metric) for bound in bounds)}]" if bounds else ""
                    line.append(format_metric(value, metric) + brackets)
                if column in published:
                    line.append(f"{row.published[column]:g}" if column in row.published else "")
        return table

    def as_text(self, per_set: bool) -> str:
        table = self.cells(per_set)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in table]
        return "".join(f"{line}\n" for line in [*lines, *self.notes])

    def as_html(self, per_set: bool) -> str:
        rows, labels = self.cells(per_set), len(self.label_names)
        return render("comparison.html", title="Comparison", rows=rows, labels=labels, notes=self.notes)

    def as_csv(self, per_set: bool) -> str:
        """Return the table as CSV. A cell that a spreadsheet would run as a formula gets a leading apostrophe."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            ["'" + cell if cell.startswith(tuple("=+-@")) else cell for cell in line]
            for line in self.cells(per_set, for_spreadsheet=True)
        )
        return text.getvalue()


def compare(list_path: str, metrics: Sequence[str], check: Callable[[Path], None]) -> Comparison:
    """Return the table of the result folders in a tab-separated list; irosis-compare-results gives its format.

    `check` is called with each folder, and may refuse it.
    """
    records = list(_read_records(list_path, "\t", ("set", "results")))
    names = tuple(name for name in records[0][1] if name not in ("set", "results"))
    folders: dict[Labels, dict[str, Path]] = {}
    for place, record in records:
        by_set = folders.setdefault(tuple(record[name] for name in names), {})
        if record["set"] == MEAN:
            raise InputError(f"{place}: {MEAN!r} is the name of the average over sets; rename this set")
        if record["set"] in by_set:
            raise InputError(f"{place}: these labels already have set {record['set']!r}; add a label that differs")
        by_set[record["set"]] = Path(record["results"])
        check(Path(record["results"]))
    sets = list(dict.fromkeys(record["set"] for _, record in records))
    return Comparison(names, sets, metrics, [_measure(*item, sets, metrics) for item in folders.items()])


def _measure(labels: Labels, folders: dict[str, Path], sets: Sequence[str], metrics: Sequence[str]) -> Row:
    """Return one system's row, from its result folder for each test set."""
    values: dict[Column, float] = {}
    deviations: dict[Column, np.ndarray] = {}
    for name, folder in folders.items():
        results = Results(folder)
        if results.metrics is None:
            raise InputError(f"{folder} has no metrics.json; only labelled test sets can be compared")
        values |= {(metric, name): value for metric in metrics if (value := results.metrics.get(metric)) is not None}
        if results.labelled:
            decisions = results.decisions if any(metric.startswith("decision") for metric in metrics) else None
            deviations |= {(metric, name): x for metric, x in resampled_deviations(results.labelled, decisions).items()}
    for metric in metrics:
        if all((metric, name) in deviations for name in sets):
            deviations[metric, MEAN] = np.mean([deviations[metric, name] for name in sets], axis=0)
    values = _with_means(values, sets)
    return Row(
        labels, values, {key: interval(key[0], x, deviations[key]) for key, x in values.items() if key in deviations}
    )


def _with_means(figures: dict[Column, float], sets: Sequence[str]) -> dict[Column, float]:
    """Add each metric's mean over the sets, unless it is given already.

    A metric that lacks a set gets no mean, since that could not be compared with other rows' means.
    """
    whole = [metric for metric in METRICS if sets and all((metric, name) in figures for name in sets)]
    return {(metric, MEAN): fmean(figures[metric, name] for name in sets) for metric in whole} | figures


def _read_published(path: str, label_names: Labels) -> tuple[Labels, dict[Labels, dict[Column, float]]]:
    """Return the label columns that a CSV file of published figures has, and its figures by those labels."""
    records = list(_read_records(path, ",", ("set", "metric", "value")))
    names = tuple(name for name in label_names if name in records[0][1])
    published: dict[Labels, dict[Column, float]] = {}
    for place, record in records:
        figures = published.setdefault(tuple(record[name] for name in names), {})
        column = record["metric"], record["set"]
        if record["metric"] not in METRICS:
            raise InputError(f"{place}: unknown metric {record['metric']!r}; use one of {', '.join(METRICS)}")
        if column in figures:
            raise InputError(f"{place}: a second {' of '.join(column)} for the same {list(names)}; keep one of them")
        try:
            figures[column] = float(record["value"])
        except ValueError:
            figures[column] = math.nan
        if not math.isfinite(figures[column]):
            raise InputError(f"{place}: {record['value']!r} is not a number; write it like 12.5")
    return names, published


def _read_records(path: str, delimiter: str, required: Labels) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row of a table as its "file:line", for messages, and its cells by column name."""
    try:
        lines = [
            (n, [cell.strip() for cell in next(csv.reader([x], delimiter=delimiter))]) for n, x in read_lines(path)
        ]
    except csv.Error as error:
        raise InputError(f"{path}: {error}; give a plain table") from error
    lines = [(number, cells) for number, cells in lines if any(cells)]
    if len(lines) < 2:
        raise NothingProcessed(f"{path} has no rows; write a header and at least one")
    number, header = lines[0][0], [name.lower() for name in lines[0][1]]
    if not set(required) <= set(header) or len(set(header)) < len(header):
        raise InputError(f"{path}:{number}: write distinct column names, {required} among them, split by {delimiter!r}")
    for number, cells in lines[1:]:
        if len(cells) != len(header):
            raise InputError(f"{path}:{number}: found {len(cells)} cells; write {len(header)}, as in the header")
        yield f"{path}:{number}", dict(zip(header, cells, strict=True))
