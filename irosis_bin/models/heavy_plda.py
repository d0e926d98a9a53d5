"""Heavy-tailed PLDA: each speaker and each vector's noise has its own Gamma-distributed precision."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from irosis_bin.models.labelled import LabelledVectors, group_sums
from irosis_bin.models.plda import (
    PldaSettings,
    SpeakerSpace,
    SpeakerStatistics,
    centred_log_densities,
    effective_count,
    log_densities,
    train_space,
)
from irosis_bin.models.projection import Projection, Vectors, checked_rows, train_projection

PRECISION_STEP = 0.1  # Of the logarithm. Tests whose noise precisions round alike share one matrix product.
REWEIGHTINGS = 2


@dataclass(frozen=True)
class Posterior:
    """Of the speakers' positions, in a SpeakerSpace's coordinates, and of the precisions."""

    means: np.ndarray  # (speakers, dim)
    variances: np.ndarray  # (speakers, dim)
    speaker_precisions: np.ndarray  # (speakers,)
    noise_precisions: np.ndarray  # (vectors,)


def infer(
    points: np.ndarray,
    speakers: np.ndarray,
    weights: np.ndarray,
    between: np.ndarray,
    freedom: float,
    iterations: int = 10,
) -> Posterior:
    """Variational Bayes. points (n, dim) belong to `speakers` (n,), and each counts as `weights` (n,) observations."""
    between, weights = between.astype(points.dtype), weights.astype(points.dtype)
    noise_precisions, speaker_precisions = np.ones_like(weights), np.ones_like(group_sums(weights, speakers))
    for _ in range(iterations):
        trust = (weights * noise_precisions)[:, None]
        factor_variances = 1 / (speaker_precisions[:, None] + group_sums(trust, speakers) * between)
        pulls = group_sums(trust * points, speakers) * factor_variances
        means, variances = between * pulls, between * factor_variances
        speaker_energy = np.sum(means * pulls + factor_variances, axis=1)
        noise_energy = np.sum((points - means[speakers]) ** 2, axis=1) + variances.sum(axis=1)[speakers]
        speaker_precisions = (freedom + len(between)) / (freedom + speaker_energy)
        noise_precisions = (freedom + len(between)) / (freedom + noise_energy)
    return Posterior(means, variances, speaker_precisions, noise_precisions)


def precision_bound(precisions: np.ndarray, freedom: float, dim: int) -> np.ndarray:
    """What an uncertain precision adds to the variational bound, beyond the Gaussian density at its mean."""
    prior, posterior = freedom / 2, (freedom + dim) / 2
    constant = math.lgamma(posterior) - math.lgamma(prior) + prior * math.log(prior) - posterior * math.log(posterior)
    precisions = precisions.astype(np.float64)
    return constant + posterior + prior * (np.log(precisions) - precisions)


@dataclass(frozen=True)
class HeavyPlda:
    """A speaker's row is their posterior's mean and variance.

    A score is bound(both) - bound(enrolment) - bound(test), with every precision held where its own side put it.
    """

    projection: Projection
    space: SpeakerSpace
    enroll_correlation: float
    freedom: float

    @property
    def dim(self) -> int:
        return len(self.projection.mean)

    def enroll(self, speakers: Mapping[str, Vectors]) -> np.ndarray:
        groups = self.projection.each(speakers)
        counts = np.array([len(group) for group in groups], int)
        owners = np.repeat(np.arange(len(groups)), counts)
        weights = (effective_count(counts, self.enroll_correlation) / counts)[owners]
        points = self.space.coordinates(np.vstack([self.projection([]).astype(np.float32), *groups]))
        posterior = infer(points, owners, weights, self.space.between, self.freedom)
        return np.hstack([posterior.means, posterior.variances])

    def score(self, models: np.ndarray, recordings: Vectors) -> np.ndarray:
        between = self.space.between
        means, variances = np.hsplit(checked_rows(models, 2 * len(between)), 2)
        tests = self.space.coordinates(self.projection(recordings))
        alone = infer(tests, np.arange(len(tests)), np.ones(len(tests)), between, self.freedom)
        noises = np.exp(-PRECISION_STEP * np.round(np.log(alone.noise_precisions) / PRECISION_STEP))
        scores = np.empty((len(means), len(tests)), tests.dtype)
        for noise in np.unique(noises):
            scores[:, noises == noise] = log_densities(means, variances + noise, tests[noises == noise])
        strangers = centred_log_densities(tests, between / alone.speaker_precisions[:, None] + noises[:, None])
        scores -= (strangers + precision_bound(alone.speaker_precisions, self.freedom, len(between))).astype(
            tests.dtype
        )
        return scores


def train_heavy_plda(data: LabelledVectors, settings: PldaSettings, freedom: float = 10.0) -> HeavyPlda:
    """From the Gaussian model, alternate between inferring the precisions and refitting with them. No length norm."""
    projection = train_projection(data, settings.lda_dim, normalise=False)
    data = data.with_vectors(projection(data.vectors))
    space = train_space(data, settings)
    for _ in range(REWEIGHTINGS):
        posterior = infer(space.coordinates(data.vectors), data.speakers, data.weights, space.between, freedom)
        statistics = SpeakerStatistics.of(data, data.weights * posterior.noise_precisions, posterior.speaker_precisions)
        space = train_space(data, settings, statistics)
    return HeavyPlda(projection, space, settings.enroll_correlation, freedom)
