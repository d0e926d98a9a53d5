"""A trained model as one object: from samples to final scores, through the code that the recipes' steps use."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from irosis_bin.ensemble.scorer import EnsembleScorer
from irosis_bin.errors import InputError
from irosis_bin.io.collection import Collection
from irosis_bin.scoring.gallery import against_gallery, gallery_threshold
from irosis_bin.scoring.names import TOP
from irosis_bin.scoring.norm import Normaliser, threshold_for
from irosis_bin.scoring.pairs import positions
from irosis_bin.system import backends, cohort
from irosis_bin.system.manifest import BACKEND, COHORT, EXTRACTOR, FRONTEND, READY_MODEL, UBM, read_manifest
from irosis_bin.system.pipeline import Pipeline

Score = TypeVar("Score", float, np.ndarray)


@dataclass(frozen=True)
class Speakers:
    """Enrolled speakers' models (S, K) and their scores on the cohort's impostors (S, impostors), row by row."""

    names: tuple[str, ...]
    models: np.ndarray
    z_scores: np.ndarray


@dataclass(frozen=True)
class _Cohort:
    normaliser: Normaliser
    models: np.ndarray
    impostors: Collection
    impostor_keys: tuple[str, ...]


class Model:
    """`front.test(samples)` and `front.enrolment(samples)` make the recordings that `score` and `enroll` take."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder or READY_MODEL)
        self.manifest = read_manifest(self.folder)
        ubm, extractor = (path if path.exists() else None for path in (self.folder / UBM, self.folder / EXTRACTOR))
        pipeline = Pipeline.load(self.folder / FRONTEND, ubm, extractor, self.folder / BACKEND)
        if pipeline.takes != self.manifest.takes:
            raise InputError(f"{self.folder} does not hold the parts that its manifest names; copy the model again")
        self._stored = pipeline.backend
        self.front, self.backend, self.label = pipeline.front, pipeline.backend.model, pipeline.backend.label
        self.sample_rate, self.origin = self.front.frontend.sample_rate, pipeline.backend.origin
        self.shape = [size or -1 for size in backends.input_shape(self.backend)]  # Of a recording, for reshape.

    @cached_property
    def identity(self) -> str:
        """Equal only for models that score alike. The back end's label covers the parts before it."""
        crossed = b"" if isinstance(self.backend, EnsembleScorer) else self._cohort.normaliser.cross.tobytes()
        checksum = zlib.crc32(self.label.encode() + crossed)
        return f"{self.manifest.system} model {checksum:08x} with norm {self.manifest.norm}"

    @cached_property
    def _cohort(self) -> _Cohort:
        folder = self.folder / COHORT
        normaliser, cross = cohort.read_cohort(folder, self.manifest.norm, TOP)
        names, models = backends.read_models(f"ark:{folder / cohort.MODELS}", self._stored)
        impostors = backends.open_recordings(f"ark:{folder / cohort.IMPOSTORS}", self._stored)
        if not set(cross.speakers) <= set(names) or not set(cross.utterances) <= set(impostors):
            raise InputError(f"{folder} lacks some of the models or impostors that it lists; copy the model again")
        return _Cohort(normaliser, models[positions(cross.speakers, names)], impostors, cross.utterances)

    def enroll(self, speakers: Mapping[str, Sequence[np.ndarray]]) -> Speakers:
        models = backends.enroll(self.backend, list(speakers.items()))
        if isinstance(self.backend, EnsembleScorer):
            return Speakers(tuple(speakers), models, models[:, :0])
        cohort.report_overlap(self._cohort.normaliser, speakers)
        impostors = [self._cohort.impostors[key] for key in self._cohort.impostor_keys]
        return Speakers(tuple(speakers), models, self.backend.score(models, impostors).astype(np.float32))

    def check(self, speakers: Speakers) -> None:
        """Raises ValueError for rows that this model cannot have made."""
        self.backend.score(speakers.models[:1], [backends.probe(self.backend)])
        impostors = () if isinstance(self.backend, EnsembleScorer) else self._cohort.impostor_keys
        if speakers.z_scores.shape[1] != len(impostors):
            raise ValueError("the speakers were scored on another cohort")

    def score(self, speakers: Speakers, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """(speakers, recordings), normalised."""
        raw = self.backend.score(speakers.models, recordings)
        if isinstance(self.backend, EnsembleScorer):
            return self._finite(against_gallery(raw) if self.manifest.norm == "gallery" else raw)
        rows, columns = np.ogrid[: len(raw), : len(recordings)]
        t_scores = self.backend.score(self._cohort.models, recordings)
        return self._finite(self._cohort.normaliser(raw, rows, columns, speakers.names, speakers.z_scores, t_scores))

    def threshold(self, speakers: Speakers, false_alarm: float, claim: int | None = None) -> float:
        """The score that gives any of these names, or the one in row `claim`, to that share of strangers."""
        if isinstance(self.backend, EnsembleScorer):
            weighed = self.manifest.norm == "gallery"
            table, size = self.backend.strangers, len(speakers.names)
            return self._finite(gallery_threshold(table, size, false_alarm, weighed, claim is not None))
        # Whoever passes for one speaker gets some name, so a claim never needs more than the whole gallery does.
        choices = [slice(None)] if claim is None else [slice(None), slice(claim, claim + 1)]
        strangers = (self._cohort.normaliser.stranger_scores(speakers.names[x], speakers.z_scores[x]) for x in choices)
        return self._finite(min(threshold_for(each, false_alarm) for each in strangers))

    def _finite(self, scores: Score) -> Score:
        if not np.isfinite(scores).all():
            raise InputError(f"{self.folder} or its gallery is damaged, as it gives no finite score; copy it again")
        return scores
