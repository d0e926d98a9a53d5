"""The default system's back end: every stream's normalised cosine, fused into a log-likelihood ratio."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Annotated

import numpy as np

from irosis_bin.ensemble.embedding import CONDITIONS, Embeddings
from irosis_bin.errors import InputError
from irosis_bin.models.backend import Shape
from irosis_bin.models.projection import checked_rows, project_out, unit_length
from irosis_bin.models.quantised import Quantised
from irosis_bin.scoring.fusion import Fusion

# These were chosen on speakers held out from the background.
NEIGHBOURS = 100  # The cohort scores that adaptive S-norm keeps.
FULL_WEIGHT_SECONDS = 60  # A longer enrolment recording weighs no more than this.
STREAM_FREEDOM = 0.005  # Scales the terms that tell several streams apart. Stored models depend on it.


@dataclass(frozen=True)
class EnsembleScorer:
    """Works on packed Embeddings: one row for a test recording, and one for each condition for an enrolment.

    cohorts             for each stream, the unit vectors of background speakers
    channel_directions  for each stream, zeros or the direction in which adaptation saw a user's channel move vectors
    fusion              a weight for each calibration feature
    nontargets          (tests, models) scores of held-out speakers, with NaN where the two are one person

    Durations are clipped to the range that the fusion was fitted on, since a line fitted to nearly equal durations can
    turn the scores upside down beyond them.
    """

    cohorts: tuple[Quantised, ...]
    channel_directions: np.ndarray = field(metadata={"tag": "shift"})
    fusion: Fusion
    nontargets: Annotated[np.ndarray, "with NaN"] = field(metadata={"tag": "strangers"})
    test_seconds: tuple[float, float] = (1, 20)
    enrolment_seconds: tuple[float, float] = (2, 40)

    def is_valid(self) -> bool:
        terms = 2 * (len(CONDITIONS) + 2) + len(CONDITIONS) * len(self.cohorts)
        calibrated = len(self.fusion.weights) == terms and self.nontargets.ndim == 2 and self.nontargets.size > 0
        fits = self.channel_directions.shape == (self.columns[-1].stop,)
        positive = min(self.test_seconds + self.enrolment_seconds) > 0
        return fits and positive and (calibrated or not len(self.fusion.weights))

    @classmethod
    def uncalibrated(cls, cohorts: tuple[Quantised, ...]) -> "EnsembleScorer":
        directions = np.zeros(sum(cohort.columns for cohort in cohorts), np.float32)
        return cls(cohorts, directions, Fusion(np.zeros(0)), np.zeros((0, 0), np.float16))

    @property
    def input_shape(self) -> Shape:
        return None, Embeddings.width(len(self.channel_directions))

    @property
    def columns(self) -> list[slice]:
        """Where each stream lies in an embedding's vector."""
        return [slice(*ends) for ends in pairwise(accumulate((each.columns for each in self.cohorts), initial=0))]

    def embeddings(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """Return the streams' unit vectors side by side, so that a cosine is the mean of the streams' cosines."""
        return np.hstack(self._units(Embeddings.unpack(np.stack([each[0] for each in recordings])).vectors))

    def _units(self, vectors: np.ndarray) -> list[np.ndarray]:
        # Projecting a channel out, unlike subtracting it, does no harm to recordings from other channels.
        return [unit_length(project_out(vectors[:, at], self.channel_directions[None, at])) for at in self.columns]

    def with_cohort_statistics(self, vectors: np.ndarray) -> np.ndarray:
        """Return the streams' unit vectors, then the means and then the deviations of their best cohort scores."""
        units = self._units(vectors)
        best = [_nearest(unit @ cohort.values.T) for unit, cohort in zip(units, self.cohorts, strict=True)]
        return np.column_stack([*units, *(x.mean(axis=1) for x in best), *(x.std(axis=1) + 1e-6 for x in best)])

    def enroll(self, speakers: Mapping[str, Sequence[np.ndarray]]) -> np.ndarray:
        """A model holds each condition's mean vector with its cohort statistics, and then its seconds of speech."""
        for speaker, recordings in speakers.items():
            if any(len(each) != len(CONDITIONS) for each in recordings):
                raise InputError(f"speaker {speaker} has test embeddings; use irosis-extract-embeddings --enrolment")
        return self.enroll_tests(speakers)

    def enroll_tests(self, speakers: Mapping[str, Sequence[np.ndarray]]) -> np.ndarray:
        """Average the recordings row by row, so that test embeddings give one vector for all conditions."""
        means, totals = [], []
        for recordings in speakers.values():
            stacked = np.stack(list(recordings))
            seconds = Embeddings.unpack(stacked[:, 0]).seconds
            weights = np.sqrt(np.minimum(seconds, FULL_WEIGHT_SECONDS))
            means.append(Embeddings.unpack(np.tensordot(weights / weights.sum(), stacked, 1)).vectors)
            totals.append(seconds.sum())
        return np.column_stack([self.with_cohort_statistics(np.concatenate(means)).reshape(len(means), -1), totals])

    def unpack_models(self, models: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Return the speakers' rows for each condition, and their seconds of speech."""
        width = len(self.channel_directions) + 2 * len(self.cohorts)
        count = 1 if models.shape[1:] == (width + 1,) else len(CONDITIONS)
        models = checked_rows(models, count * width + 1)
        return np.hsplit(models[:, :-1], count), models[:, -1]

    def stream_scores(self, models: Sequence[np.ndarray], tests: Embeddings) -> np.ndarray:
        """Return (streams, speakers, tests) cosines under adaptive S-norm, from the models' rows for each condition.

        A test meets each condition's rows in proportion to its own condition weights.
        """
        count, units = len(self.cohorts), self.with_cohort_statistics(tests.vectors)
        streams = np.zeros((count, len(models[0]), len(units)), models[0].dtype)
        for rows, weight in zip(models, tests.conditions.T if len(models) > 1 else [1], strict=True):
            for index, columns in enumerate(self.columns):
                cosines, mean, deviation = rows[:, columns] @ units[:, columns].T, index - 2 * count, index - count
                streams[index] += weight / 2 * ((cosines - rows[:, [mean]]) / rows[:, [deviation]])
                streams[index] += weight / 2 * ((cosines - units[:, mean]) / units[:, deviation])
        return streams

    def calibration_features(self, models: np.ndarray, recordings: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield the terms that the fusion weighs, each (speakers, recordings) or broadcasting to that.

        The mean stream score gets a slope and an offset that depend on the test's condition and on both durations.
        """
        tests = Embeddings.unpack(np.stack([each[0] for each in recordings]))
        rows, enrolment_seconds = self.unpack_models(models)
        streams = self.stream_scores(rows, tests)
        overall = streams.mean(axis=0)
        test_brevity = tests.seconds.clip(*self.test_seconds) ** -0.5
        enrolment_brevity = enrolment_seconds[:, None].clip(*self.enrolment_seconds) ** -0.5
        for quality in (*tests.conditions.T, test_brevity, enrolment_brevity):
            yield quality
            yield quality * overall
        for stream in streams:
            yield from (STREAM_FREEDOM * weight * (stream - overall) for weight in tests.conditions.T)

    def score(self, models: np.ndarray, recordings: Sequence[np.ndarray]) -> np.ndarray:
        if not len(self.fusion.weights):
            raise InputError("this back end is not calibrated yet; run irosis-calibrate on it")
        scores = np.full((len(models), len(recordings)), self.fusion.offset, models.dtype)
        features = self.calibration_features(models, recordings)
        for weight, feature in zip(self.fusion.weights.tolist(), features, strict=True):
            scores += weight * feature
        return scores

    def adapted(self, recordings: Sequence[np.ndarray], speakers: np.ndarray) -> "EnsembleScorer":
        """Project out what these recordings have in common, and add their speakers to the cohorts."""
        vectors = Embeddings.unpack(np.concatenate(recordings)).vectors
        means = np.stack([vectors[speakers == name].mean(axis=0) for name in np.unique(speakers)])
        common = means.mean(axis=0, keepdims=True)
        directions = np.concatenate([unit_length(common[:, at])[0] for at in self.columns])
        scorer = replace(self, channel_directions=directions)
        units, cohorts = scorer.with_cohort_statistics(means), zip(self.cohorts, self.columns, strict=True)
        return replace(scorer, cohorts=tuple(x.extended(Quantised.of(units[:, at], x.bits)) for x, at in cohorts))


def _nearest(scores: np.ndarray) -> np.ndarray:
    """Return each row's best scores but the very best, which may be the same person if they are in the background."""
    return np.sort(scores, axis=1)[:, -1 - min(NEIGHBOURS, max(4, scores.shape[1] // 2)) : -1]
