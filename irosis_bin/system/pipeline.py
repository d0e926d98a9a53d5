"""The trained parts in a row: from samples to what the back end works on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from irosis_bin.features.frontend import FrontEnd
from irosis_bin.io.modelfile import Stored, check_made_for, load_model
from irosis_bin.models.full_gmm import FullGmm
from irosis_bin.models.gmm import DiagonalGmm
from irosis_bin.models.jfa_scoring import FrameScorer
from irosis_bin.models.subspace import Subspace
from irosis_bin.system.backends import AnyBackend, load_backend
from irosis_bin.system.parts import load_ubm


@dataclass(frozen=True)
class Pipeline:
    frontend: FrontEnd
    ubm: DiagonalGmm | FullGmm
    extractor: Subspace | None
    backend: Stored[AnyBackend]

    @classmethod
    def load(cls, frontend: Path, ubm: Path, extractor: Path | None, backend: Path) -> "Pipeline":
        """Each part must have been trained on what the one before it makes."""
        front = load_model(frontend, FrontEnd).model
        aligner = load_ubm(ubm, front.label)
        subspace = load_model(extractor, Subspace, origin=aligner.label) if extractor else None
        scorer = load_backend(backend)
        made = front.label if isinstance(scorer.model, FrameScorer) else (subspace or aligner).label
        check_made_for(backend, scorer.origin, made)
        return cls(front, aligner.model, subspace.model if subspace else None, scorer)

    @property
    def takes(self) -> str:
        return "feats" if isinstance(self.backend.model, FrameScorer) else "ivectors" if self.extractor else "stats"

    def observe(self, samples: np.ndarray) -> np.ndarray:
        frames = self.frontend.extract(samples, self.frontend.find_speech(samples))
        if self.takes == "feats":
            return frames
        statistics = self.ubm.statistics([frames])
        return (self.extractor.extract(list(statistics)) if self.extractor else statistics)[0]
