"""A trained model as one object: the whole chain that a model folder's manifest lists."""

import zlib
from functools import cached_property
from pathlib import Path

import numpy as np

from irosis_bin.io.audio import Audio, load_audio
from irosis_bin.io.modelfile import check_made_for
from irosis_bin.io.speech_detector import speech_detector
from irosis_bin.system.extractors import Extractor, check_fit, model_extractor
from irosis_bin.system.manifest import read_manifest
from irosis_bin.system.networks import model_folder
from irosis_bin.system.scorer import Scorer
from irosis_bin.system.speech import SpeechOnly
from irosis_bin.system.unit_vectors import unit_vectors


class Model:
    """A model folder, a speaker network's .onnx file or a published network's name; by default the ready model.

    `extractor` turns samples into arrays, and `scorer` enrols speakers from those arrays and scores them.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = model_folder(folder)
        self.manifest = read_manifest(self.folder)
        self.scorer = Scorer(self.folder, self.manifest.parts, self.manifest.norm)
        self.extractor = SpeechOnly(model_extractor(self.folder), speech_detector())
        self.sample_rate = self.extractor.sample_rate
        check_trained_together(self.extractor, self.scorer)
        self._location = self.folder.absolute()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """Another process opens the folder for itself."""
        return Model, (self._location,)

    def embed(self, audio: Audio, channel: str | None = None) -> np.ndarray:
        """Return the speech's embedding, a unit vector. The dot product of two says how alike the voices are."""
        return unit_vectors(self.scorer, [self.extractor.embed(load_audio(audio, self.sample_rate, channel))])[0]

    @cached_property
    def identity(self) -> str:
        """A name that is equal only for models that score alike. Galleries store it, so its form never changes."""
        scorer = self.scorer  # The back end's label covers the extractor before it.
        parts = scorer.backend.label.encode() + scorer.normaliser.fingerprint + scorer.calibrator.fingerprint
        return f"{self.manifest.system} model {zlib.crc32(parts):08x} with norm {self.manifest.norm}"


def check_trained_together(extractor: Extractor, scorer: Scorer) -> None:
    """Raise InputError unless the scorer's back end was trained on this extractor's arrays."""
    path = scorer.folder / next(iter(scorer.parts["backend"].files))
    check_made_for(path, scorer.backend.origin, extractor.label)
    check_fit(path, extractor.output_shape, scorer.backend.model.input_shape)
