"""What a model's raw scores are judged against: a cohort for the published systems, the gallery for the default one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from irosis_bin.ensemble.scorer import EnsembleScorer
from irosis_bin.ensemble.shared_channel import RecordingsOf, strangers_for
from irosis_bin.errors import InputError
from irosis_bin.io.modelfile import Stored
from irosis_bin.scoring.decisions import threshold_for
from irosis_bin.scoring.gallery import against_gallery, gallery_threshold
from irosis_bin.scoring.names import TOP
from irosis_bin.scoring.pairs import positions
from irosis_bin.system import backends, cohort

# From a false-alarm rate, and the row of a claim or None for any name, the score that so many strangers reach.
Thresholds = Callable[[float, int | None], float]


@dataclass(frozen=True)
class Speakers:
    """Enrolled speakers' models (S, K) and their scores on the cohort's impostors (S, impostors), row by row."""

    names: tuple[str, ...]
    models: np.ndarray
    z_scores: np.ndarray


class CohortReference:
    def __init__(self, folder: Path, backend: Stored[backends.AnyBackend], norm: str) -> None:
        self._normaliser, cross = cohort.read_cohort(folder, norm, TOP)
        names, models = backends.read_models(f"ark:{folder / cohort.MODELS}", backend)
        impostors = backends.open_recordings(f"ark:{folder / cohort.IMPOSTORS}", backend)
        if not set(cross.speakers) <= set(names) or not set(cross.utterances) <= set(impostors):
            raise InputError(f"{folder} lacks some of the models or impostors that it lists; copy the model again")
        self._backend, self._models = backend.model, models[positions(cross.speakers, names)]
        self.impostors, self.fingerprint = impostors.select(cross.utterances), cross.values.tobytes()

    def z_scores(self, names: Sequence[str], models: np.ndarray) -> np.ndarray:
        cohort.report_overlap(self._normaliser, names)
        return self._backend.score(models, list(self.impostors)).astype(np.float32)

    def normalise(self, speakers: Speakers, raw: np.ndarray, recordings: Sequence[np.ndarray]) -> np.ndarray:
        rows, columns = np.ogrid[: len(raw), : len(recordings)]
        t_scores = self._backend.score(self._models, recordings)
        return self._normaliser(raw, rows, columns, speakers.names, speakers.z_scores, t_scores)

    def thresholds(self, speakers: Speakers, _: RecordingsOf) -> Thresholds:
        return partial(self._threshold, speakers)

    def _threshold(self, speakers: Speakers, false_alarm: float, claim: int | None) -> float:
        # Whoever passes for one speaker gets some name, so a claim never needs more than the whole gallery does.
        choices = [slice(None)] if claim is None else [slice(None), slice(claim, claim + 1)]
        strangers = (self._normaliser.stranger_scores(speakers.names[x], speakers.z_scores[x]) for x in choices)
        return min(threshold_for(each, false_alarm) for each in strangers)


class GalleryReference:
    """The default system's back end holds its own cohort, so there are no impostors to score."""

    impostors, fingerprint = (), b""

    def __init__(self, scorer: EnsembleScorer, norm: str) -> None:
        self._scorer, self._weighed = scorer, norm == "gallery"

    def z_scores(self, _: Sequence[str], models: np.ndarray) -> np.ndarray:
        return models[:, :0]

    def normalise(self, _: Speakers, raw: np.ndarray, __: Sequence[np.ndarray]) -> np.ndarray:
        return against_gallery(raw) if self._weighed else raw

    def thresholds(self, speakers: Speakers, recordings_of: RecordingsOf) -> Thresholds:
        strangers, size = strangers_for(self._scorer, speakers.names, recordings_of), len(speakers.names)
        return lambda rate, claim: gallery_threshold(strangers, size, rate, self._weighed, claim is not None)
