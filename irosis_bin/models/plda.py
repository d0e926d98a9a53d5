"""Gaussian PLDA: vector = mean + speaker + noise, with full covariances between and within speakers."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from irosis_bin.models.backend import Shape
from irosis_bin.models.labelled import LabelledVectors, group_sums
from irosis_bin.models.projection import (
    Projection,
    Vectors,
    checked_rows,
    discriminants,
    invertible_within,
    prior_weight,
    shrunk,
    train_projection,
)
from irosis_bin.models.quadratic import Quadratic

log = logging.getLogger(__name__)

BETWEEN_PRIOR = 1.5  # The between-speaker covariance's prior is worth this many speakers for each dimension.


@dataclass(frozen=True)
class PldaSettings:
    """How PLDA is trained; irosis-train-plda --help explains each setting.

    An `lda_dim` or `rank` of 0 means no reduction. A shrinkage of None is chosen from the amount of data.
    """

    lda_dim: int = 0
    normalise_length: bool = True
    rank: int = 0
    iterations: int = 2
    between_shrinkage: float | None = None
    within_shrinkage: float | None = None
    enroll_correlation: float = 0.5


@dataclass(frozen=True)
class SpeakerSpace:
    """PLDA in diagonal form, as Kaldi stores it.

    In the coordinates (x - mean) @ basis, the within-speaker covariance is I and the between-speaker one is
    diag(between).
    """

    mean: np.ndarray
    basis: np.ndarray
    between: np.ndarray

    def is_valid(self) -> bool:
        return self.basis.shape == self.mean.shape * 2 == self.between.shape * 2 and self.between.min() >= 0

    def coordinates(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.mean.astype(vectors.dtype)) @ self.basis.astype(vectors.dtype)

    def embeddings(self, vectors: np.ndarray) -> np.ndarray:
        """Return the coordinates, scaled so that a dot product is the cross term of a pair's log-likelihood ratio."""
        return self.coordinates(vectors) * np.sqrt(self.between / (1 + 2 * self.between))

    def log_evidence(self, averages: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Return the log marginal density (n,) of each mean of `counts` vectors of a speaker, without the 2 pi term."""
        variances = self.between.astype(averages.dtype) + 1 / counts[:, None]
        return centred_log_densities(self.coordinates(averages), variances) + float(np.linalg.slogdet(self.basis)[1])

    def log_ratios(self, averages: np.ndarray, counts: np.ndarray, tests: np.ndarray) -> np.ndarray:
        """Return the log-likelihood ratios (speakers, tests) of the same speaker against different ones.

        `averages` (speakers, dim) are the means of `counts` (speakers,) enrolment vectors.
        """
        between, tests = self.between.astype(tests.dtype), self.coordinates(tests)
        uncertainty = between / (1 + counts[:, None] * between)
        scores = log_densities(uncertainty * counts[:, None] * self.coordinates(averages), 1 + uncertainty, tests)
        scores -= centred_log_densities(tests, 1 + between)
        return scores

    def quadratic(self) -> Quadratic:
        """Return the log-likelihood ratio of two single vectors, as a quadratic form in their coordinates."""
        pair, single = 1 / (1 + 2 * self.between), 1 / (1 + self.between)
        constant = float(np.sum(np.log(pair) / 2 - np.log(single)))
        return Quadratic(np.diag(1 - pair) / 4, np.diag(single / 2 - (1 + pair) / 4), np.zeros_like(pair), constant)


@dataclass(frozen=True)
class Plda:
    """The Gaussian PLDA back end.

    A speaker model is the mean of the speaker's projected vectors, followed by their `effective_count`.
    """

    projection: Projection
    space: SpeakerSpace
    enroll_correlation: float

    def is_valid(self) -> bool:
        return self.space.mean.shape == self.projection.matrix.shape[1:] and 0 <= self.enroll_correlation <= 1

    @property
    def input_shape(self) -> Shape:
        return self.projection.mean.shape

    def coordinates(self, vectors: Vectors) -> np.ndarray:
        """Return raw vectors projected and then taken to the coordinates in which PLDA is diagonal."""
        return self.space.coordinates(self.projection(vectors))

    def embeddings(self, recordings: Vectors) -> np.ndarray:
        return self.space.embeddings(self.projection(recordings))

    def enroll(self, speakers: Mapping[str, Vectors]) -> np.ndarray:
        return averages_and_counts(self.projection, speakers, self.enroll_correlation)

    def score(self, models: np.ndarray, recordings: Vectors) -> np.ndarray:
        models = checked_rows(models, len(self.space.mean) + 1)
        return self.space.log_ratios(models[:, :-1], models[:, -1], self.projection(recordings))


def effective_count(count: np.ndarray, correlation: float) -> np.ndarray:
    """Return how many independent recordings `count` are worth if their noise is correlated, as in one session."""
    return count / (1 + (count - 1) * correlation)


def averages_and_counts(projection: Projection, speakers: Mapping[str, Vectors], correlation: float) -> np.ndarray:
    """Return PLDA's speaker models (speakers, dim + 1): the mean projected vector, then the effective count."""
    averages = projection.averages(speakers)
    counts = np.array([len(vectors) for vectors in speakers.values()], averages.dtype)
    return np.column_stack([averages, effective_count(counts, correlation)])


def log_densities(means: np.ndarray, variances: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return the log densities (Gaussians, points) under diagonal Gaussians, without the 2 pi term."""
    densities = np.hstack([means / variances, -0.5 / variances]) @ np.hstack([points, points**2]).T
    densities += centred_log_densities(means, variances)[:, None]
    return densities


def centred_log_densities(points: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return each point's log density under a zero-mean diagonal Gaussian, without the 2 pi term."""
    return -0.5 * np.sum(points**2 / variances + np.log(variances), axis=1)


@dataclass(frozen=True)
class SpeakerSums:
    """The sufficient statistics of PLDA's EM: weighted sums of centred vectors.

    `precisions` scale each speaker's prior. They are 1 except in heavy-tailed PLDA.
    """

    counts: np.ndarray  # (speakers,)
    sums: np.ndarray  # (speakers, dim)
    scatter: np.ndarray  # (dim, dim)
    precisions: np.ndarray  # (speakers,)

    @staticmethod
    def of(data: LabelledVectors, weights: np.ndarray, precisions: np.ndarray) -> "SpeakerSums":
        centred = data.vectors - data.mean
        weighted = centred * weights[:, None]
        counts = np.bincount(data.speakers, weights)
        return SpeakerSums(counts, group_sums(weighted, data.speakers), weighted.T @ centred, precisions)


def em_step(loadings: np.ndarray, within: np.ndarray, statistics: SpeakerSums) -> tuple[np.ndarray, np.ndarray]:
    """Return the speaker loadings (dim, rank) and the within-speaker covariance after one EM iteration.

    The iteration includes a minimum-divergence step.
    """
    counts, precisions = statistics.counts, statistics.precisions
    weighted = np.linalg.solve(within, loadings)
    gains, rotation = np.linalg.eigh(loadings.T @ weighted)  # Makes every speaker's posterior diagonal.
    variances = 1 / (precisions[:, None] + counts[:, None] * gains)
    factors = statistics.sums @ (weighted @ rotation) * variances

    def second_moment(weights: np.ndarray) -> np.ndarray:
        return (factors.T * weights) @ factors + np.diag(weights @ variances)

    cross = factors.T @ statistics.sums
    loadings = np.linalg.solve(second_moment(counts), cross).T
    within = (statistics.scatter - loadings @ cross) / counts.sum()
    return loadings @ np.linalg.cholesky(second_moment(precisions) / len(counts)), (within + within.T) / 2


def train_space(data: LabelledVectors, settings: PldaSettings, statistics: SpeakerSums | None = None) -> SpeakerSpace:
    """Fit PLDA to vectors that are already projected, by EM from the moment estimates.

    Both covariances are shrunk towards a multiple of the identity.
    """
    dim, speakers = len(data.mean), len(data.session_counts)
    statistics = statistics or SpeakerSums.of(data, data.weights, np.ones(speakers))
    rank = min(settings.rank or dim, dim, speakers - 1)
    within = invertible_within(data.within, data, settings.within_shrinkage)
    ratios, directions = discriminants(data.between, within)
    loadings = within @ directions[:, :rank] * np.sqrt(ratios[:rank])
    for _ in range(settings.iterations):
        loadings, within = em_step(loadings, within, statistics)
        within = invertible_within(within, data, settings.within_shrinkage)
    shrinkage = settings.between_shrinkage
    if shrinkage is None:
        shrinkage = prior_weight(dim, speakers, BETWEEN_PRIOR)
    log.info(
        "PLDA on %d speakers: rank %d of %d, their covariance shrunk by %.0f%%", speakers, rank, dim, 100 * shrinkage
    )
    ratios, basis = discriminants(shrunk(loadings @ loadings.T, shrinkage), within)
    return SpeakerSpace(data.mean, basis, ratios)


def train_plda(data: LabelledVectors, settings: PldaSettings) -> Plda:
    """Train the projection, and then Gaussian PLDA on the projected vectors."""
    projection = train_projection(data, settings.lda_dim, settings.normalise_length)
    space = train_space(data.with_vectors(projection(data.vectors)), settings)
    return Plda(projection, space, settings.enroll_correlation)
