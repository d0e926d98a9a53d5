"""Fitting the default system's fusion on speakers that it was not trained on."""

import logging
from dataclasses import replace

import numpy as np

from irosis_bin.ensemble.embedding import Embeddings
from irosis_bin.ensemble.scorer import EnsembleScorer
from irosis_bin.scoring.calibration import fit_line
from irosis_bin.scoring.fusion import Fusion, fit_logistic
from irosis_bin.scoring.held_out import Trials

log = logging.getLogger(__name__)


def train_fusion(scorer: EnsembleScorer, trials: Trials) -> EnsembleScorer:
    """Return the back end with its fusion weights, and with the non-target scores that thresholds are drawn from."""

    def span(seconds: np.ndarray, limits: tuple[float, float]) -> tuple[float, float]:
        return float(seconds.clip(*limits).min()), float(seconds.clip(*limits).max())

    models = scorer.enroll({str(number): recordings for number, recordings in enumerate(trials.enrolments)})
    scorer = replace(
        scorer,
        test_seconds=span(Embeddings.unpack(np.concatenate(trials.tests)).seconds, scorer.test_seconds),
        enrolment_seconds=span(scorer.unpack_models(models)[1], scorer.enrolment_seconds),
    )
    terms = scorer.calibration_features(models, trials.tests)
    features = np.column_stack([np.broadcast_to(term, trials.valid.shape)[trials.valid] for term in terms])
    fusion = fit_logistic(features.astype(np.float64), trials.same[trials.valid], weights=trials.weights)
    scorer = replace(scorer, fusion=fusion)
    if trials.within_session.any():
        line = fit_line("none", scorer.score(models, trials.tests), trials, 1, 0)
        scorer = replace(scorer, fusion=Fusion(line.scale * fusion.weights, line.scale * fusion.offset + line.offset))
    log.info("fitted on %d target trials of %d speakers", (trials.same & trials.valid).sum(), trials.target_speakers)
    return replace(scorer, nontargets=trials.nontarget_table(scorer.score(models, trials.tests)))
