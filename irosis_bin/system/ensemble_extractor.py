"""The default system's extractor, which also enrols each recording through simulated handsets and rooms."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from irosis_bin.ensemble import bands, first_extractors
from irosis_bin.ensemble.augmentation import Channels
from irosis_bin.ensemble.embedder import Embedder
from irosis_bin.ensemble.embedding import Embeddings
from irosis_bin.ensemble.examples import random_piece, seeded
from irosis_bin.ensemble.resnet_extractor import ResNetExtractor
from irosis_bin.errors import UnusableAudio
from irosis_bin.features.augment import Augmenter
from irosis_bin.io.modelfile import load_model
from irosis_bin.system.extractors import FeatureExtractor, check_fit

# These were chosen on speakers held out from the background.
ENROLMENT_COPIES: tuple[str, ...] = ("handset",) * 2 + ("room",) * 3
FIRST_COPIES = ("handset",) * 4 + ("room",) * 5  # Of version 0.1's models.
COPY_SECONDS = 30
ORIGINAL_WEIGHT = 3  # The recording itself counts as this many copies.
LEAST_WEIGHT = 0.12  # Every copy counts this much towards every condition, which lowers the noise.


class EnsembleExtractor(FeatureExtractor):
    """Gives one packed embedding for a test recording, and one for each condition for an enrolment recording."""

    def __init__(self, frontend: Path, embedder: Path) -> None:
        super().__init__(frontend)
        stored = load_model(embedder, Embedder, origin=self.label)
        if isinstance(stored.model.streams[0].extractor, ResNetExtractor):
            dim, self.copies = bands.BANDS, ENROLMENT_COPIES
            self.augment: Augmenter = Channels(self.sample_rate)
        else:  # A stored model goes on enrolling as it was calibrated.
            dim, self.copies = first_extractors.BANDS + first_extractors.PITCHES, FIRST_COPIES
            self.augment = Augmenter(self.sample_rate)
        check_fit(embedder, self.frontend.dim, dim)
        self.embedder, self.label = stored.model, stored.label
        self.output_shape = None, Embeddings.width(self.embedder.dim)

    def extract(self, samples: np.ndarray) -> np.ndarray:
        return self.embedder.pool(super().extract(samples))

    def finish(self, extracted: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        return list(self.embedder.compensate(extracted).packed()[:, None])

    def embed_enrolment(self, samples: np.ndarray) -> np.ndarray:
        """Return the recording as it would sound in each condition: a weighted mean of it and its augmented copies.

        The copies are seeded by the samples, so a recording gives the same rows under any name.
        """
        speech, original = self.frontend.speech_and_features(samples, check_noise=False)
        rng, copies = seeded(samples), [original]
        for condition in self.copies:
            with suppress(UnusableAudio):  # The noise drowned this copy.
                piece = random_piece(samples, speech, self.sample_rate, COPY_SECONDS, rng)
                copies.append(self.frontend.speech_features(self.augment(piece, condition, rng)))
        embeddings = self.embedder.compensate([self.embedder.pool(frames) for frames in copies])
        weights = embeddings.conditions.T + LEAST_WEIGHT
        weights[:, 0] *= ORIGINAL_WEIGHT
        means = Embeddings.unpack(weights / weights.sum(axis=1, keepdims=True) @ embeddings.packed())
        return replace(means, seconds=np.full_like(means.seconds, embeddings.seconds[0])).packed()
