"""Calibrating any scorer on labelled recordings of people that it was not trained on."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from irosis_bin.ensemble.examples import VAD_MARGIN, random_piece, seeded
from irosis_bin.errors import UnusableAudio
from irosis_bin.features.augment import Augmenter
from irosis_bin.features.vad import detect_speech
from irosis_bin.io.modelfile import Stored
from irosis_bin.io.speech_detector import speech_detector
from irosis_bin.models.backend import Backend
from irosis_bin.scoring.calibration import Calibration, fit_line, rough_line
from irosis_bin.scoring.held_out import EmbeddedRecording, TrialPlan, Trials
from irosis_bin.scoring.names import NORMS, TOP
from irosis_bin.scoring.scores import Scores
from irosis_bin.system.backends import enroll, score_list
from irosis_bin.system.cohort import CROSS_SCORES
from irosis_bin.system.extractors import Extractor
from irosis_bin.system.normalisers import CohortNormaliser
from irosis_bin.system.speakers import Speakers
from irosis_bin.system.speech import speech_alone

TEST_CONDITIONS = ("clean", "handset", "room")
TEST_SECONDS = (2, 30)


def embed_for_trials(
    plan: TrialPlan, extractor: Extractor, augment: Augmenter | None, key: str, samples: np.ndarray
) -> EmbeddedRecording:
    """Embed one recording as an enrolment, if the plan says so, and as several tests.

    The tests are pieces of random length which, given an augmenter, also go through simulated channels.
    """
    samples = speech_alone(speech_detector(), samples, extractor.sample_rate)
    speech, rng, pieces = detect_speech(samples, extractor.sample_rate, VAD_MARGIN), seeded(key), []
    for condition in TEST_CONDITIONS * plan.rounds[key]:
        piece = random_piece(samples, speech, extractor.sample_rate, np.exp(rng.uniform(*np.log(TEST_SECONDS))), rng)
        with suppress(UnusableAudio):
            pieces.append(extractor.extract(augment(piece, condition, rng) if augment else piece))
    enrolment = extractor.embed_enrolment(samples) if key in plan.enrolled else None
    tests = extractor.finish(pieces or [extractor.extract(samples)])
    return EmbeddedRecording(plan.utt2spk[key], plan.sessions[key], enrolment, tests)


def train_calibration(
    backend: Stored[Backend], cohort: Path | None, trials: Trials, calibrated: bool = False
) -> Calibration:
    """Fit a line for each normalisation that the model can use, so that its norm can still be chosen afterwards.

    If the back end's scores are `calibrated` already, that calibration is the prior.
    """
    names = tuple(trials.model_speakers)
    models = enroll(backend.model, list(zip(names, trials.enrolments, strict=True)))
    raw = Scores(names, tuple(trials.speakers), score_list(backend.model, models, trials.tests))
    scores = _under_every_norm(raw, models, backend, cohort, trials) if cohort else {"none": raw.values}
    priors = {norm: (1.0, 0.0) if calibrated else rough_line(values, trials) for norm, values in scores.items()}
    return Calibration(tuple(fit_line(norm, values, trials, *priors[norm]) for norm, values in scores.items()))


def _under_every_norm(
    raw: Scores, models: np.ndarray, backend: Stored[Backend], cohort: Path, trials: Trials
) -> dict[str, np.ndarray]:
    normalisers = {norm: CohortNormaliser([cohort / CROSS_SCORES], norm, backend, TOP) for norm in NORMS}
    first = normalisers["none"]
    speakers = Speakers(raw.speakers, models, first.z_scores((), models), raw.speakers)
    # A real stranger is not in the cohort, so a test speaker's own cohort models are left out of their T-norm.
    own = np.array(first.norm.cohort_speakers)[:, None] == trials.speakers
    t_scores = np.where(own, np.nan, score_list(backend.model, first.models, trials.tests))
    return {norm: normalise(raw, speakers, t_scores) for norm, normalise in normalisers.items()}
