"""Fit the constants of irosis_bin/scoring/channel.py on random channels, and print them.

Each SPEECH is a Kaldi data directory at 16 kHz, of people whom the calibrated models were not trained on; the first
has several sessions for each. Never give test data. CACHE keeps the audio and the scores.

Example:
  python tests/benchmarks/fit_calibrator.py --uncalibrated jfa --uncalibrated svm cache held_out held_out words
"""

import argparse
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from scenes import Embedded, People, cached
from scipy.optimize import minimize
from scipy.special import expit
from shared_channels import random_channel

from irosis_bin.api import Model
from irosis_bin.parallel import ordered_map
from irosis_bin.scoring import channel
from irosis_bin.scoring.gallery import gallery_threshold

SHARED, CROSSED, OWN = 48, 12, 8  # Scenes with one channel for all, with tests from others, and with clean enrolments.
SIZES = 1, 3, 7, 13
AIM = 0.04  # The rate to aim at when 5% is asked.


@dataclass
class Cell:
    """One scene's standardised scores. `tests` and `cross_trials` stack the speakers' and their pseudo-impostors'."""

    kind: str
    tests: np.ndarray
    same: np.ndarray
    cross_trials: np.ndarray
    own: np.ndarray
    pseudo_scores: np.ndarray
    degraded: np.ndarray

    @classmethod
    def of(cls, kind, scorer, embedded):
        speakers = scorer.enroll(embedded.enrolments, pseudo=embedded.pseudo)
        owners, arrays = zip(*((name, each) for name, own in embedded.enrolments.items() for each in own), strict=True)
        names = np.array(speakers.names)[:, None]

        def scored(recordings):
            sides, t_scores = (speakers, speakers.pseudo), scorer.normaliser.t_scores(recordings)
            return np.stack([scorer.calibrated(each, scorer.raw(each, recordings), t_scores) for each in sides])

        tests, cross, own = map(scorer.standardised, (scored(embedded.tests), scored(arrays), speakers.pseudo_scores))
        degraded = np.array([scorer.calibrator.degradation(each) for each in embedded.enrolments.values()])
        return cls(kind, tests, names == embedded.owners, cross, names == np.array(owners), own[:, None], degraded)

    def in_gallery(self, correction, scores, rows):
        """Return the scores that a gallery of these speakers decides by."""
        own, pseudo = scores[:, rows]
        return (
            correction(own, correction.pooled(correction.exposure(pseudo, self.pseudo_scores[rows])))
            if correction
            else own
        )


def cells_of(model, folders, cache):
    others = [random_channel(500 + number) for number in range(60)]
    plans = [("shared", seed, folder, 14, None) for seed, folder in zip(range(SHARED), cycle(folders))]
    plans += [("crossed", *plan[1:4], others) for plan in plans[len(folders) :][:CROSSED]]
    plans += [("own", 100 + number // 2, folders[0], 20, others if number % 2 else None) for number in range(OWN)]

    def cell(number):
        kind, seed, folder, people, tests = plans[number]
        stages = [] if kind == "own" or seed < len(folders) else random_channel(seed)

        def compute():
            scene = partial(People(folder).scene, stages, people, 16 * people, seed, tests)
            return vars(Cell.of(kind, model.scorer, Embedded.of(model, cached(cache / "audio" / str(number), scene))))

        return Cell(**cached(cache / model.identity.split()[2] / str(number), compute))

    return ordered_map(cell, range(len(plans)))


def rate_loss(kind, nontargets, rate):
    """Return the squared log ratio of the share of scores above zero to `rate`. Too many is far worse than too few."""
    error = np.log((expit(10 * nontargets).mean() + 0.002) / (rate + 0.002))
    return error**2 * (5 if error > 0 else 1) if kind == "shared" else 5 * max(error - 0.4, 0) ** 2


def correction_loss(values, models):
    """Weigh steady false alarms in a gallery of one against misses and, where the scores change, against Cllr."""
    correction, margin, total = channel.Correction(*map(float, values[:-1])), float(values[-1]), 0
    for scorer, cells in models:
        for cell in cells:
            scores = correction(cell.tests[0], correction.exposure(cell.tests[1], cell.pseudo_scores))
            targets, nontargets = scores[cell.same], scores[~cell.same]
            total += rate_loss(cell.kind, nontargets - margin - 1.64, AIM)
            total += 0.3 * rate_loss(cell.kind, nontargets - margin - 2.7, AIM / 10)
            total += (20 if cell.kind == "own" else 2) * expit(3 * (1.64 + margin - targets)).mean()
            if "calibrator" in scorer.parts:
                (mean, deviation), sides = scorer.moments, ((-1, targets), (1, nontargets))
                nats = sum(np.logaddexp(0, sign * (mean + deviation * x)).mean() for sign, x in sides)
                total += (50 if cell.kind == "own" else 10) * nats / np.log(4)
    return total / sum(len(cells) for _, cells in models)


def galleries_of(scorer, cells, correction):
    """Yield, for each cell and size: its kind, each gallery's evidence, and the trials of three questions.

    Those are naming anybody at 5% and at 1%, and a claim at 5%. Each has a usual threshold, scores and their galleries.
    """
    rng, table = np.random.default_rng(0), scorer.calibrator.nontargets
    for size in SIZES:
        questions = (size, 0.05), (size, 0.01), (1, 0.05)
        usual = [scorer.standardised(gallery_threshold(table, count, rate, False)) for count, rate in questions]
        for cell in cells:
            order = np.resize(rng.permutation(len(cell.same)), size * min(len(cell.same), 2 + 14 // size))
            evidence, best, claims = [], [], []
            for rows in map(np.unique, order.reshape(-1, size)):
                tests, cross = (cell.in_gallery(correction, each, rows) for each in (cell.tests, cell.cross_trials))
                among = cross[~cell.own[rows] & cell.own[rows].any(axis=0)]
                evidence.append((among, len(rows), size, cell.degraded[rows].mean()))
                strangers = tests[:, ~cell.same[rows].any(axis=0)]
                best.append(strangers.max(axis=0))
                claims.append(strangers.ravel())
            trials = [(np.concatenate(x), np.repeat(range(len(x)), [*map(len, x)])) for x in (best, best, claims)]
            yield cell.kind, evidence, [(threshold, *each) for threshold, each in zip(usual, trials, strict=True)]


def margins(prior, evidence, questions):
    """Return, for each question, how far the strangers' scores lie above the threshold."""
    means, deviations = np.array([prior.posterior(*each) for each in evidence]).T
    return [scores - (means + deviations * usual)[gallery] for usual, scores, gallery in questions]


def minimised(loss, start, bounds):
    options = {"eps": 3e-3, "maxfun": 25 * len(start)}
    return minimize(loss, start, method="L-BFGS-B", bounds=bounds, options=options).x.round(3).tolist()


def fit_correction(name, models):
    bounds = [(-2, 2), (0.3, 1.2), (-3, 1), (0, 1), (0, 1.5), (0, 1)]
    *values, _ = minimised(lambda x: correction_loss(x, models), [*astuple(getattr(channel, name))[:-1], 0.5], bounds)
    print(name, "=", correction := with_baseline(channel.Correction(*values), models), flush=True)
    return correction


def with_baseline(correction, models):
    unshared = (cell for _, cells in models for cell in cells if cell.kind == "own")
    means = np.concatenate([correction.exposure(cell.tests[1], cell.pseudo_scores).mean(axis=0) for cell in unshared])
    return replace(correction, baseline=round(float(np.quantile(means, 0.9)), 3))


def fit_prior(name, galleries):
    def loss(values):
        prior = channel.Prior(*values)
        cells = ((kind, margins(prior, *rest)) for kind, *rest in galleries)
        aims = (1, AIM), (0.5, AIM / 5), (1, AIM)
        return np.mean(
            [w * rate_loss(kind, x, aim) for kind, xs in cells for x, (w, aim) in zip(xs, aims, strict=True)]
        )

    bounds = [(0.5, 4), (0, 2), (0.05, 9), (0.4, 1.6), (-1, 1.5), (0, 3), (0, 0.5)]
    bounds.append((getattr(channel, name).tail_pairs,) * 2)
    if name == "WITHOUT_CORRECTION":  # Without any evidence, the threshold is the usual one.
        bounds[0] = channel.USUAL_LEVEL, channel.USUAL_LEVEL
    if name == "AFTER_IN_DECISIONS":
        # These models were trained on the first people, whose cross-trials mislead. The offset was chosen by hand, on
        # the benchmark of docs/accuracy.md.
        bounds[3:6] = (1, 1), (-0.15, -0.15), (0, 1)
    prior = channel.Prior(*minimised(loss, astuple(getattr(channel, name)), bounds))
    print(name, "=", prior)
    rates = [100 * np.mean(margins(prior, *rest)[0] >= 0) for kind, *rest in galleries if kind == "shared"]
    for size, each in zip(cycle(SIZES), np.reshape(rates, (-1, SHARED))):
        print(f"  galleries of {size}: {each.mean():.1f}% named, from {each.min():.1f} to {each.max():.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="a calibrated model; by default the ready one")
    parser.add_argument(
        "--uncalibrated", action="append", default=[], metavar="MODEL", help="fit IN_DECISIONS on these"
    )
    parser.add_argument("cache", type=Path)
    parser.add_argument("speech", type=Path, nargs="+")
    args = parser.parse_args()
    first, *others = [
        (model.scorer, list(cells_of(model, args.speech, args.cache)))
        for model in map(Model, [args.model, *args.uncalibrated])
    ]
    fit_prior("AFTER_IN_SCORES", list(galleries_of(*first, fit_correction("IN_SCORES", [first]))))
    fit_prior("WITHOUT_CORRECTION", [each for model in (first, *others[:1]) for each in galleries_of(*model, None)])
    if others:
        correction = fit_correction("IN_DECISIONS", others)
        fit_prior("AFTER_IN_DECISIONS", [each for other in others for each in galleries_of(*other, correction)])


if __name__ == "__main__":
    main()
