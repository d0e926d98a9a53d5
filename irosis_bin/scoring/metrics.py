"""Every metric of a test, with confidence intervals. Rates are percentages; costs and Cllr are plain numbers.

A test is first reduced to a tally: counts and sums that add over speakers. The metrics are functions of a tally, so
resampling the speakers is one matrix product of weights with the speakers' tallies.
"""

import math
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from irosis_bin.parallel import slices
from irosis_bin.scoring.decisions import Decision, best_speakers
from irosis_bin.scoring.labels import Labelled, require_all
from irosis_bin.scoring.roc import (
    accepted,
    accepted_share,
    bin_edges,
    equal_error,
    error_rates,
    histogram,
    hull_metrics,
)

# What a false alarm costs beside a miss, priors included: Cf (1 - Pt) / (Cm Pt) of NIST's two evaluations.
FALSE_ALARM_COSTS = {"dcf08": 9.9, "dcf10": 999.0}
COSTS = ("min_dcf08", "min_dcf10", "act_dcf08", "act_dcf10", "cllr", "min_cllr")
RATES = (
    *("eer", "rocch_eer", "closed_set_accuracy", "closed_set_error", "open_set_accuracy", "one_minus_eer", "f_half"),
    *("open_set_eer", "dir_at_far_1", "dir_at_far_10", "decision_miss", "decision_false_alarm"),
)
METRICS = RATES + COSTS
RESAMPLES = 500
RESAMPLED_THRESHOLDS = 128
MOST_GROUPS = 1000
MOST_RANKS = 100
BLOCK = 1 << 16

Tally = dict[str, np.ndarray]


def compute_metrics(
    test: Labelled, decisions: Sequence[Decision] | None = None, resamples: int = RESAMPLES
) -> dict[str, Any]:
    """The content of metrics.json. What this test cannot measure is None."""
    found = _figures(Outcomes(test, decisions).tallies())
    values = {name: float(value[0]) for name, value in found.items()}
    moves = resampled_deviations(test, decisions, resamples) if resamples else {}
    targets = int(np.count_nonzero(test.is_target))
    return {
        **{name: values.get(name) for name in METRICS},
        "speakers": len(test.scores.speakers),
        "utterances": len(test.in_set),
        "in_set_utterances": int(test.in_set.sum()),
        "stranger_utterances": int((~test.in_set).sum()),
        "target_trials": targets,
        "nontarget_trials": test.is_target.size - targets,
        "cmc": cumulative_match(test)[:MOST_RANKS].tolist() if "closed_set_accuracy" in values else None,
        "intervals": {name: interval(name, values[name], moves[name]) if name in moves else None for name in METRICS},
    }


def detection_metrics(targets: np.ndarray, nontargets: np.ndarray) -> dict[str, float]:
    """EERs, detection costs and Cllrs of two flat arrays of scores, neither of them empty."""
    tally = {name: counts[None] for name, counts in _detection_tally(targets, nontargets, bin_edges(targets)).items()}
    return {name: float(value[0]) for name, value in _figures(tally).items()}


def cumulative_match(test: Labelled) -> np.ndarray:
    """(speakers,): the percentage of in-set utterances whose speaker is among the best k. Equals rank in list order."""
    rows, columns = test.targets()
    true_row, true_score = np.zeros(len(test.in_set), int), np.zeros(len(test.in_set), test.scores.values.dtype)
    true_row[columns], true_score[columns] = rows, test.scores.values[rows, columns]
    ahead = np.zeros(len(test.in_set), int)
    for row, scores in enumerate(test.scores.values):
        ahead += (scores > true_score) | ((scores == true_score) & (row < true_row))
    return 100 * np.bincount(ahead[columns], minlength=len(test.scores.speakers)).cumsum() / len(columns)


def resampled_deviations(
    test: Labelled, decisions: Sequence[Decision] | None = None, resamples: int = RESAMPLES
) -> dict[str, np.ndarray]:
    """How far each metric moves (resamples,) when the tested people are reweighted and the gallery stays.

    This is the Bayesian bootstrap, whose weights are never zero, so no class vanishes. A person's weights are seeded
    by the name: sets that share people move together, as the interval of their mean requires.
    """
    seeds = np.array([zlib.crc32(talker.encode()) for talker in test.talkers])
    if len(set(test.talkers)) > MOST_GROUPS:  # Bundles of independent people are as good, and bound the work.
        seeds %= MOST_GROUPS
    seeds, group = np.unique(seeds, return_inverse=True)
    tallies = Outcomes(test, decisions).tallies(group, RESAMPLED_THRESHOLDS)
    draws = np.stack([np.random.default_rng(seed).exponential(size=resamples) for seed in seeds], axis=1)
    weights = np.vstack([np.ones(len(seeds)), draws])
    figures = _figures({name: weights @ counts for name, counts in tallies.items()})
    return {name: values[1:] - values[0] for name, values in figures.items()}


def interval(name: str, value: float, deviations: np.ndarray) -> list[float] | None:
    """The 95% interval; None if resampling cannot move the metric, as with one speaker or no error at all."""
    low, high = np.clip(value + np.quantile(deviations, [0.025, 0.975]), 0, 100 if name in RATES else None)
    return [float(low), float(high)] if high - low > 1e-9 else None


class Outcomes:
    """What became of each utterance of a test: the kinds that it belongs to, as masks, and its top score."""

    def __init__(self, test: Labelled, decisions: Sequence[Decision] | None = None) -> None:
        self.test = test
        self.top_kinds: dict[str, np.ndarray] = {}
        self.flags: dict[str, np.ndarray] = {}
        self.best, self.top = best_speakers(test.scores)
        if test.identifies:
            right = test.is_target[self.best, np.arange(len(self.best))]
            self.top_kinds = {"right": right, "wrong": test.in_set & ~right, "stranger": ~test.in_set}
        if decisions is not None:
            said = {decision.utterance: decision.speaker for decision in decisions}
            require_all(test.scores.utterances, said, "decision")
            names = np.array([said[utterance] for utterance in test.scores.utterances], object)
            rows, columns = test.targets()
            found = np.zeros(len(names), bool)
            found[columns[names[columns] == np.array(test.scores.speakers, object)[rows]]] = True
            named = np.array([name is not None for name in names])
            self.flags = {
                "decision_miss": np.stack([test.in_set & ~found, test.in_set]),
                "decision_false_alarm": np.stack([~test.in_set & named, ~test.in_set]),
            }

    def tallies(self, group: np.ndarray | None = None, most_thresholds: int | None = None) -> Tally:
        """One row for each group that `group` (utterances,) numbers, or a single row for the whole test."""
        scores, is_target = self.test.scores, self.test.is_target
        edges = bin_edges(scores.values[is_target], most_thresholds)
        top_edges = bin_edges(self.top[self.test.in_set], most_thresholds)
        parts: Iterable[tuple[Any, Any]] = [(slice(None), slice(None))]
        if group is not None:
            count = group.max() + 1
            parts = zip(_members(group, count), _members(group[scores.columns.ravel()], count), strict=True)
        rows = []
        for members, trials in parts:
            values, mask, top = scores.values[..., trials], is_target[..., trials], self.top[members]
            tally = _detection_tally(values[mask], values[~mask], edges)
            tally |= {name: histogram(top[kind[members]], top_edges) for name, kind in self.top_kinds.items()}
            tally |= {name: flags[:, members].sum(axis=1) for name, flags in self.flags.items()}
            rows.append(tally)
        return {name: np.stack([tally[name] for tally in rows]) for name in rows[0]}


def open_set_rates(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Rank-1 DIR and FAR as shares (versions, points), for a rising threshold."""
    in_set = (tally["right"] + tally["wrong"]).sum(axis=1, keepdims=True)
    return accepted(tally["right"]) / in_set, accepted_share(tally["stranger"])


def _members(group: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(np.argsort(group, kind="stable"), np.bincount(group, minlength=count).cumsum()[:-1])


def _detection_tally(targets: np.ndarray, nontargets: np.ndarray, edges: np.ndarray) -> Tally:
    bayes = [math.log(cost) for cost in FALSE_ALARM_COSTS.values()]
    return {
        "target": histogram(targets, edges),
        "nontarget": histogram(nontargets, edges),
        "target_losses": np.array([_bits(-targets), *(np.count_nonzero(targets < limit) for limit in bayes)]),
        "nontarget_losses": np.array([_bits(nontargets), *(np.count_nonzero(nontargets >= limit) for limit in bayes)]),
    }


def _bits(llrs: np.ndarray) -> float:
    """The sum of log2(1 + exp(llr)), in blocks that stay in the cache; np.logaddexp takes several times as long."""
    blocks = (llrs[block] for block in slices(len(llrs), BLOCK))
    return sum(float((np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))).sum()) for x in blocks) / math.log(2)


def _figures(tally: Tally) -> dict[str, np.ndarray]:
    """The metrics (versions,) that a tally of arrays (versions, ...) can give."""
    figures: dict[str, np.ndarray] = {}
    if tally["target"].any() and tally["nontarget"].any():
        figures |= _detection_figures(tally)
    if "right" in tally and (tally["right"].any() or tally["wrong"].any()):
        figures |= _identification_figures(tally)
    for name in ("decision_miss", "decision_false_alarm"):
        if name in tally and tally[name].any():
            figures[name] = tally[name][:, 0] / tally[name][:, 1]
    return {name: 100 * values if name in RATES else values for name, values in figures.items()}


def _detection_figures(tally: Tally) -> dict[str, np.ndarray]:
    miss, false_alarm = error_rates(tally["target"], tally["nontarget"])
    target_loss, nontarget_loss = (tally[f"{k}_losses"].T / tally[k].sum(axis=1) for k in ("target", "nontarget"))
    figures = {"eer": equal_error(miss, false_alarm), "cllr": (target_loss[0] + nontarget_loss[0]) / 2}
    figures["rocch_eer"], figures["min_cllr"] = hull_metrics(tally["target"], tally["nontarget"])
    for index, (name, cost) in enumerate(FALSE_ALARM_COSTS.items(), 1):
        figures[f"min_{name}"] = (miss + cost * false_alarm).min(axis=1)
        figures[f"act_{name}"] = target_loss[index] + cost * nontarget_loss[index]
    return figures


def _identification_figures(tally: Tally) -> dict[str, np.ndarray]:
    passed = accepted(tally["right"] + tally["wrong"])
    in_set = passed[:, :1]
    accuracy = tally["right"].sum(axis=1) / in_set[:, 0]
    figures = {"closed_set_accuracy": accuracy, "closed_set_error": 1 - accuracy}
    if not tally["stranger"].any():
        return figures
    identified, false_alarm = open_set_rates(tally)
    rejected = 1 - false_alarm
    return figures | {
        "open_set_accuracy": (2 * identified * rejected / np.maximum(identified + rejected, 1e-300)).max(axis=1),
        "one_minus_eer": 1 - equal_error(1 - passed / in_set, false_alarm),
        "f_half": (1.25 * passed / (0.25 * in_set + passed + accepted(tally["stranger"]))).max(axis=1),
        "open_set_eer": equal_error(1 - identified, false_alarm),
        **{f"dir_at_far_{far}": np.where(false_alarm <= far / 100, identified, 0).max(axis=1) for far in (1, 10)},
    }
