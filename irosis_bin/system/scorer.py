"""The second half of the chain, from an extractor's arrays to final scores and thresholds.

Recipes, executables, the irosis command and the API all enrol and score through this one class.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from irosis_bin.errors import InputError
from irosis_bin.io.modelfile import Stored
from irosis_bin.models.backend import Backend
from irosis_bin.parallel import slices
from irosis_bin.scoring import channel
from irosis_bin.scoring.calibration import with_ceiling
from irosis_bin.scoring.cohort import shuffled
from irosis_bin.scoring.gallery import gallery_norm
from irosis_bin.scoring.moments import Moments
from irosis_bin.scoring.names import GALLERY_NORM, TOP
from irosis_bin.scoring.scores import Scores
from irosis_bin.system import backends
from irosis_bin.system.calibrators import Calibrator, Candidates, Thresholds, Uncalibrated
from irosis_bin.system.kinds import class_of
from irosis_bin.system.manifest import MANIFEST, Part, backend_parts, check_norm, cohort_part, read_manifest
from irosis_bin.system.normalisers import NoNormaliser, Normaliser
from irosis_bin.system.speakers import RecordingsOf, Speakers, cross_recordings

Value = TypeVar("Value", float, np.ndarray)
Arrays = Mapping[str, Sequence[np.ndarray]]  # By speaker.
CROSS_SPEAKERS = 24  # This bounds the time that a gallery's cross-trials take.


class Scorer:
    """back end -> normaliser -> calibrator -> channel correction -> gallery norm.

    Each part is loaded when it is first needed. `top` is how many cohort scores adaptive S-norm keeps on each side.
    """

    def __init__(self, folder: Path, parts: Mapping[str, Part], norm: str, top: int = TOP) -> None:
        check_norm(norm, parts)
        self.folder, self.parts, self.norm, self.top = folder, parts, norm, top
        self.cohort_norm = "none" if norm == GALLERY_NORM else norm

    @classmethod
    def open(cls, path: str | Path, norm: str | None = None, top: int = TOP, cohort: Path | None = None) -> "Scorer":
        """Open a model folder, by default with its own norm.

        `path` may also be a back end's file, with or without a `cohort`, or only a cohort's folder.
        """
        path = Path(path)
        if not path.is_dir():
            normaliser = {"normaliser": cohort_part(cohort, f"{cohort.absolute()}/")} if cohort else {}
            return cls(path.parent, backend_parts(path, path.name) | normaliser, norm or "none", top)
        if not (path / MANIFEST).exists() and (path / "scores.npz").exists():
            return cls(path, {"normaliser": cohort_part(path, prefix="")}, norm or "none", top)
        manifest = read_manifest(path)
        return cls(path, manifest.parts, norm or manifest.norm, top)

    @cached_property
    def backend(self) -> Stored[Backend]:
        if "backend" not in self.parts:
            raise InputError(f"{self.folder} is a cohort, which has no back end; give a model folder or a back end")
        part = self.parts["backend"]
        return backends.load_backend(part.paths(self.folder)[0], part.kind)

    @cached_property
    def normaliser(self) -> Normaliser:
        if not (part := self.parts.get("normaliser")):
            return NoNormaliser()
        backend = self.backend if "backend" in self.parts else None
        return class_of("normaliser", part.kind)(part.paths(self.folder), self.cohort_norm, backend, self.top)

    @cached_property
    def calibrator(self) -> Calibrator:
        if not (part := self.parts.get("calibrator")):
            return Uncalibrated(self.normaliser)
        return class_of("calibrator", part.kind)(part.paths(self.folder), self.cohort_norm, self.backend)

    def enroll(
        self,
        recordings: Arrays,
        background_names: Sequence[str] | None = None,
        cohort_names: Sequence[str] | None = None,
        pseudo: Arrays | None = None,
    ) -> Speakers:
        """Make each speaker's model from their recordings' arrays, and score it on the cohort's impostors.

        The two lists give each speaker's id in the back end's training data and in the cohort, where it differs.
        `pseudo` has the arrays of the pseudo-impostors of any of the speakers.
        """
        names, background = tuple(recordings), background_names or tuple(recordings)
        in_cohort = tuple(cohort_names or background)

        def enrolled(arrays: Sequence[Sequence[np.ndarray]], from_tests: bool) -> Speakers:
            models = backends.enroll(self.backend.model, list(zip(background, arrays, strict=True)), from_tests)
            return Speakers(names, models, self.normaliser.z_scores(() if from_tests else in_cohort, models), in_cohort)

        speakers = enrolled(list(recordings.values()), False)
        if not pseudo or not (placeholder := next(filter(None, map(pseudo.get, names)), None)):
            return speakers
        others = enrolled([pseudo.get(name) or placeholder for name in names], True)
        return replace(speakers, pseudo=others, pseudo_scores=self.pseudo_scores(speakers, pseudo))

    def pseudo_scores(self, speakers: Speakers, pseudo: Arrays) -> np.ndarray:
        """Return each speaker's mean calibrated score on their own pseudo-impostors, or NaN if they have none."""
        means = np.full(len(speakers.names), np.nan, np.float32)
        rows = [row for row, name in enumerate(speakers.names) if pseudo.get(name)]
        for block in slices(len(rows), 16):
            some = speakers.only(rows[block])
            arrays, own = _flattened([pseudo[name] for name in some.names])
            means[rows[block]] = self._pair_scores(some, arrays).mean(axis=1, where=own)
        return means

    def check(self, speakers: Speakers) -> None:
        """Raise ValueError for speakers whom this scorer cannot have enrolled."""
        for each in filter(None, [speakers, speakers.pseudo]):
            self.backend.model.score(each.models[:1], [backends.probe(self.backend.model)])
            if each.z_scores.shape[1] != len(self.normaliser.impostor_ids):
                raise ValueError("the speakers were scored on another cohort")

    def score(self, speakers: Speakers, recordings: Mapping[str, np.ndarray]) -> Scores:
        """Return the final scores of every speaker on every recording."""
        arrays = list(recordings.values())
        raw = replace(self.raw(speakers, arrays), utterances=tuple(recordings))
        pseudo_raw = self.raw(speakers.pseudo, arrays) if speakers.pseudo else None
        return self.finish(speakers, raw, self.normaliser.t_scores(arrays), pseudo_raw)

    def finish(self, speakers: Speakers, raw: Scores, t_scores: np.ndarray, pseudo_raw: Scores | None = None) -> Scores:
        """Normalise, calibrate and correct the back end's scores.

        `t_scores` are the cohort models' on the same recordings, and `pseudo_raw` the pseudo-impostors' on the trials.
        """
        gallery_normed = self._candidates(speakers, raw).gallery_norm
        values, decisive = self._corrected(speakers, raw, t_scores, pseudo_raw, gallery_normed)
        final = self._finite(gallery_norm(values) if gallery_normed else values)
        if "calibrator" in self.parts:
            final, decisive = with_ceiling(final), None if decisive is None else with_ceiling(decisive)
        return replace(raw, values=final, penalties=None if decisive is None else final - decisive)

    def thresholds(self, speakers: Speakers, recordings_of: RecordingsOf, trials: Scores | None = None) -> Thresholds:
        """Return the thresholds for the final scores of these speakers, on all pairs or on a list of trials.

        The enrolment recordings are read now, and not later.
        """
        candidates = self._candidates(speakers, trials)
        if "backend" in self.parts:
            (usual_mean, usual_deviation), (mean, scale) = self.moments, self._nontargets_on(speakers, recordings_of)
            candidates = replace(candidates, scale=scale, offset=mean * usual_deviation + (1 - scale) * usual_mean)
        threshold = self.calibrator.thresholds(speakers, candidates)
        bounded = with_ceiling if "calibrator" in self.parts else np.asarray
        return cache(lambda false_alarm, claim: float(bounded(np.array(self._finite(threshold(false_alarm, claim))))))

    @cached_property
    def moments(self) -> Moments:
        """The mean and deviation of non-target scores across unlike channels, which standardise any model's scores."""
        return Moments.of(self.calibrator.nontargets)

    def standardised(self, scores: np.ndarray) -> np.ndarray:
        return (scores - self.moments.mean) / self.moments.deviation

    def standard_scores(self, speakers: Speakers, arrays: Sequence[np.ndarray]) -> np.ndarray:
        """Return each pair's score in deviations of non-target scores, without channel correction or gallery norm."""
        return self._finite(self.standardised(self._pair_scores(speakers, arrays)))

    def raw(self, speakers: Speakers, arrays: Sequence[np.ndarray]) -> Scores:
        """Return the back end's scores."""
        return Scores(speakers.names, ("",) * len(arrays), self.backend.model.score(speakers.models, arrays))

    def calibrated(self, speakers: Speakers, raw: Scores, t_scores: np.ndarray) -> np.ndarray:
        """Return the scores normalised and calibrated, but not yet corrected for the channel."""
        return self.calibrator(self.normaliser(raw, speakers, t_scores))

    def _pair_scores(self, speakers: Speakers, arrays: Sequence[np.ndarray]) -> np.ndarray:
        return self.calibrated(speakers, self.raw(speakers, arrays), self.normaliser.t_scores(arrays))

    def _corrected(
        self, speakers: Speakers, raw: Scores, t_scores: np.ndarray, pseudo_raw: Scores | None, gallery_normed: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the scores corrected for each speaker's channel and, if they differ, the scores to decide by.

        Decisions may always draw on the whole gallery. Scores may only under gallery norm, and those of an uncalibrated
        model stay as its paper defines them.
        """
        values, calibrated = self.calibrated(speakers, raw, t_scores), "calibrator" in self.parts
        if not speakers.pseudo or not pseudo_raw or speakers.pseudo_scores is None:
            return values, None
        sides = values, self.calibrated(speakers.pseudo, pseudo_raw, t_scores), speakers.pseudo_scores[raw.rows]
        standard, test_side, enrolment_side = map(self.standardised, sides)
        correction = channel.IN_SCORES if calibrated else channel.IN_DECISIONS

        def corrected(exposure: np.ndarray) -> np.ndarray:
            return values + self.moments.deviation * (correction(standard, exposure) - standard)

        own = correction.exposure(test_side, enrolment_side)
        decisive = corrected(correction.pooled(own, None if raw.pairs is None else raw.columns))
        if gallery_normed:
            return decisive, None
        return corrected(channel.PAIR_WEIGHT * own) if calibrated else values, decisive

    def _nontargets_on(self, speakers: Speakers, recordings_of: RecordingsOf) -> tuple[float, float]:
        """Return the standardised mean and deviation of strangers' corrected scores on the gallery's channel.

        The evidence is cross-trials: each enrolment recording is a non-target for every other speaker.
        """
        rows = {name: row for row, name in enumerate(speakers.names)}
        sample = {rows[name]: cross_recordings(recordings_of(name)) for name in shuffled(rows)[:CROSS_SPEAKERS]}
        if not (sample := {row: arrays for row, arrays in sample.items() if arrays}):
            return 0, 1
        some, (arrays, own) = speakers.only(list(sample)), _flattened(list(sample.values()))
        cross_trials = np.zeros(0)
        if len(sample) > 1:
            raw, pseudo_raw = self.raw(some, arrays), self.raw(some.pseudo, arrays) if some.pseudo else None
            scores = self._finite(self._corrected(some, raw, self.normaliser.t_scores(arrays), pseudo_raw, True)[0])
            cross_trials = channel.cross_trials(self.standardised(scores), own)
        prior = channel.WITHOUT_CORRECTION
        if some.pseudo:
            prior = channel.AFTER_IN_SCORES if "calibrator" in self.parts else channel.AFTER_IN_DECISIONS
        degraded = float(np.mean([self.calibrator.degradation(each) for each in sample.values()]))
        return prior.posterior(cross_trials, len(sample), len(rows), degraded)

    def _candidates(self, speakers: Speakers, trials: Scores | None) -> Candidates:
        """A trial list keeps each score to its own pair, so gallery norm is for all pairs only."""
        if trials is None or trials.pairs is None:
            return Candidates(len(speakers.names), self.norm == GALLERY_NORM)
        return Candidates(max(1, round(trials.values.size / len(trials.utterances))), False)

    def _finite(self, scores: Value) -> Value:
        if not np.isfinite(scores).all():
            raise InputError(f"{self.folder} or its gallery is damaged, as it gives no finite score; copy it again")
        return scores


def _flattened(groups: Sequence[Sequence[np.ndarray]]) -> tuple[list[np.ndarray], np.ndarray]:
    """Return all the groups' arrays in one list, and a (groups, arrays) mask of each group's own."""
    return [each for group in groups for each in group], np.eye(len(groups), dtype=bool).repeat([*map(len, groups)], 1)
