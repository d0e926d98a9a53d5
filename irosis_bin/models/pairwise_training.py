"""Train a Pairwise back end: start from PLDA, and leave it only as far as held-out speakers reward."""

import logging
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from irosis_bin.models.labelled import LabelledVectors
from irosis_bin.models.pair_solver import Loss, PairProblem, logistic
from irosis_bin.models.pairwise import Pairwise
from irosis_bin.models.plda import Plda, PldaSettings, train_plda
from irosis_bin.models.quadratic import Quadratic
from irosis_bin.parallel import ordered_map

log = logging.getLogger(__name__)

REGULARISERS = 10 ** np.arange(2.5, -3.1, -0.5)
FOLDS = 3
SPEAKERS_FOR_ONE_FOLD = 900
MAX_HELD_OUT_VECTORS = 3000
MAX_TRIALS = 50_000  # Of each class, in a fold.
LEAST_GAIN = 0.01  # A smaller share of the held-out cost is taken for chance.
SELECTION_TOLERANCE = 1e-2
FINAL_TOLERANCE = 1e-3


def calibrate(targets: np.ndarray, nontargets: np.ndarray, loss: Loss) -> tuple[float, float, float]:
    """The scale and offset of the scores that make the balanced loss least, and that loss."""
    scores = np.concatenate([targets, nontargets], dtype=np.float64)
    weights = np.repeat([0.5 / len(targets), -0.5 / len(nontargets)], [len(targets), len(nontargets)])
    centre, spread = (targets.mean() + nontargets.mean()) / 2, scores.std() or 1.0
    standard = (scores - centre) / spread

    def cost(line: np.ndarray) -> tuple[float, np.ndarray]:
        values, slopes = loss((line[0] * standard + line[1]) * np.sign(weights))
        return values @ np.abs(weights), np.array([slopes * weights @ standard, slopes @ weights])

    # The bounds keep the scale positive, and finite when the classes do not overlap.
    best = minimize(cost, [2.0, 0.0], jac=True, method="L-BFGS-B", bounds=[(0.01, 30), (None, None)])
    return float(best.x[0] / spread), float(best.x[1] - best.x[0] * centre / spread), float(best.fun)


def rescaled(form: Quadratic, scale: float, offset: float) -> Quadratic:
    return replace(Quadratic.unpacked(scale * form.packed()), constant=scale * form.constant + offset)


def pair_problem(data: LabelledVectors, plda: Plda, loss: Loss, start: Quadratic) -> PairProblem:
    return PairProblem(data.with_vectors(plda.coordinates(data.vectors)), loss, start)


def held_out_speakers(data: LabelledVectors) -> list[np.ndarray]:
    """The speakers of each fold. Only those with several sessions can give target trials."""
    speakers = np.random.default_rng(0).permutation(np.flatnonzero(data.session_counts > 1))
    if len(speakers) >= SPEAKERS_FOR_ONE_FOLD:
        return [speakers[: len(speakers) // 5]]
    return np.array_split(speakers, FOLDS) if len(speakers) >= 2 * FOLDS else []


class Fold:
    """The pairwise problem without some speakers, from a PLDA fitted without them, and their trials across sessions."""

    def __init__(self, data: LabelledVectors, held_out: np.ndarray, settings: PldaSettings, loss: Loss) -> None:
        rng = np.random.default_rng(0)
        held = np.isin(data.speakers, held_out)
        training = data.subset(~held)
        plda = train_plda(training, settings)
        chosen = rng.permutation(np.flatnonzero(held))[:MAX_HELD_OUT_VECTORS]
        self.vectors = plda.coordinates(data.vectors[chosen])
        same_speaker, same_session = (
            labels[chosen, None] == labels[chosen] for labels in (data.speakers, data.sessions)
        )
        classes = (np.flatnonzero(np.triu(pairs)) for pairs in (same_speaker & ~same_session, ~same_speaker))
        self.trials = [rng.choice(pairs, min(len(pairs), MAX_TRIALS), replace=False) for pairs in classes]
        self.scale, self.offset, _ = self._calibrate(plda.space.quadratic(), loss)
        self.start = rescaled(plda.space.quadratic(), self.scale, self.offset)
        self.problem = pair_problem(training, plda, loss, self.start)

    def cost(self, form: Quadratic) -> float:
        """Cllr of the held-out trials after the best linear calibration, so only discrimination counts."""
        return self._calibrate(form, logistic)[2] / np.log(2)

    def _calibrate(self, form: Quadratic, loss: Loss) -> tuple[float, float, float]:
        scores = form.scores(self.vectors, self.vectors)
        return calibrate(scores.take(self.trials[0]), scores.take(self.trials[1]), loss)


def choose_regulariser(folds: list[Fold]) -> float:
    """Weaken it, each solution starting the next, until the held-out cost turns up. Infinity means PLDA."""
    costs = {np.inf: np.mean([fold.cost(fold.start) for fold in folds])}
    log.info("held-out Cllr of PLDA: %.4f", costs[np.inf])
    for regulariser in REGULARISERS:
        cost = np.mean([fold.cost(fold.problem.solve(regulariser, SELECTION_TOLERANCE)) for fold in folds])
        log.info("held-out Cllr with regulariser %.3g: %.4f", regulariser, cost)
        if cost > (1 + LEAST_GAIN) * min(costs.values()):
            break
        costs[regulariser] = cost
    best = min(costs, key=costs.__getitem__)
    return best if costs[best] < (1 - LEAST_GAIN) * costs[np.inf] else np.inf


def train_pairwise(
    data: LabelledVectors, settings: PldaSettings, loss: Loss, regulariser: float | None = None
) -> Pairwise:
    """Without a `regulariser`, it is chosen on held-out speakers. They also set the scale of the start."""
    folds = list(ordered_map(lambda speakers: Fold(data, speakers, settings, loss), held_out_speakers(data)))
    if not folds:
        log.warning("fewer than %d speakers have several sessions, so none can be held out", 2 * FOLDS)
    scale, offset = map(float, np.mean([(fold.scale, fold.offset) for fold in folds] or [(1, 0)], axis=0))
    if regulariser is None:
        regulariser = choose_regulariser(folds) if folds else np.inf
    del folds
    plda = train_plda(data, settings)
    form = rescaled(plda.space.quadratic(), scale, offset)
    if regulariser == np.inf:
        log.info("no gain was shown on held-out speakers: staying at PLDA")
    else:
        log.info("training on all speakers with regulariser %.3g", regulariser)
        form = pair_problem(data, plda, loss, form).solve(regulariser, FINAL_TOLERANCE)
    return Pairwise(plda, scale, Quadratic.unpacked(form.packed() - scale * plda.space.quadratic().packed()))
