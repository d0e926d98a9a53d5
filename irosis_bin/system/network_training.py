"""Training a network's own back end and its calibration on a user's background."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from irosis_bin.ensemble.examples import VAD_MARGIN, random_piece, seeded
from irosis_bin.errors import InputError, UnusableAudio
from irosis_bin.features.vad import detect_speech
from irosis_bin.io.modelfile import load_model, save_model
from irosis_bin.io.speech_detector import speech_detector
from irosis_bin.pretrained.scorer import NetworkScorer
from irosis_bin.scoring.cohort import in_turn, sessions_by_speaker
from irosis_bin.scoring.held_out import EmbeddedRecording, TrialPlan, Trials, hold_out
from irosis_bin.system.backends import load_backend
from irosis_bin.system.calibration import TEST_CONDITIONS, embed_for_trials, train_calibration
from irosis_bin.system.extractors import model_extractor
from irosis_bin.system.manifest import BACKEND, CALIBRATOR, read_manifest
from irosis_bin.system.network_extractor import AccompaniedExtractor
from irosis_bin.system.packing import copy_model, seal
from irosis_bin.system.speech import speech_alone

# A covariance gains from more speakers, and little from more of each.
MOST_RECORDINGS, RECORDINGS_A_SPEAKER, PIECE_SECONDS = 6000, 9, 5


class NetworkTraining:
    """Plans which recordings to embed, embeds each, and then writes the trained model."""

    def __init__(self, base: Path, utt2spk: Mapping[str, str], utt2sess: Mapping[str, str]) -> None:
        extractor = model_extractor(base)
        if not isinstance(extractor, AccompaniedExtractor):
            raise InputError(f"{base} is no pretrained network's model; give an .onnx file or a network's name")
        self.base, self.extractor, self.utt2spk, self.held = base, extractor, utt2spk, hold_out(utt2spk, utt2sess)
        self.plan = TrialPlan.of({key: name for key, name in utt2spk.items() if name in self.held}, utt2sess)
        own = [in_turn(sessions)[:RECORDINGS_A_SPEAKER] for sessions in sessions_by_speaker(utt2spk, utt2sess).values()]
        self.training = set(in_turn(own)[:MOST_RECORDINGS])
        self.keys = self.training | self.plan.sessions.keys()

    def embed(self, key: str, samples: np.ndarray) -> tuple[list[np.ndarray], EmbeddedRecording | None]:
        """Return a piece in each condition to train on, and the recording as held-out trials, where each is wanted."""
        extractor, rate, rng, pieces = self.extractor, self.extractor.sample_rate, seeded(key, 1), []
        if key in self.training:
            spoken = speech_alone(speech_detector(), samples, rate)
            speech = detect_speech(spoken, rate, VAD_MARGIN, check_noise=False)
            for condition in TEST_CONDITIONS:
                piece = extractor.augment(random_piece(spoken, speech, rate, PIECE_SECONDS, rng), condition, rng)
                with suppress(UnusableAudio):
                    pieces.append(extractor.unaccompanied(piece).packed())
        if key not in self.plan.sessions:
            return pieces, None
        return pieces, embed_for_trials(self.plan, extractor, extractor.augment, key, samples)

    def write(self, embedded: Mapping[str, tuple[list[np.ndarray], EmbeddedRecording | None]], folder: Path) -> None:
        """Calibrate a back end that has not met the held-out speakers, and then let it learn from them too."""
        untrained = load_model(self.base / BACKEND, NetworkScorer)

        def trained(without: set[str]) -> NetworkScorer:
            keys = [key for key in sorted(embedded) if self.utt2spk[key] not in without]
            speakers = np.array([self.utt2spk[key] for key in keys for _ in embedded[key][0]])
            return untrained.model.adapted([piece for key in keys for piece in embedded[key][0]], speakers)

        trials = Trials(trial for key in sorted(embedded) if (trial := embedded[key][1]))
        calibration = train_calibration(replace(untrained, model=trained(self.held)), None, trials, calibrated=True)
        copy_model(self.base, folder)
        save_model(folder / BACKEND, trained(set()), untrained.origin)
        save_model(folder / CALIBRATOR, calibration, load_backend(folder / BACKEND).label)
        seal(folder, read_manifest(folder))
