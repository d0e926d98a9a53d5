"""Cosine scoring after LDA and WCCN."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from irosis_bin.models.labelled import LabelledVectors
from irosis_bin.models.projection import Projection, Vectors, checked_rows, train_projection, unit_length, wccn

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cosine:
    """A speaker's row is the direction of the mean of their projected vectors."""

    projection: Projection

    @property
    def dim(self) -> int:
        return len(self.projection.mean)

    def enroll(self, speakers: Mapping[str, Vectors]) -> np.ndarray:
        return unit_length(self.projection.averages(speakers))

    def score(self, models: np.ndarray, recordings: Vectors) -> np.ndarray:
        return checked_rows(models, self.projection.matrix.shape[1]) @ unit_length(self.projection(recordings)).T


def train_cosine(data: LabelledVectors, lda_dim: int = 0, with_wccn: bool = True, share: float | None = None) -> Cosine:
    whitener = train_projection(data, lda_dim, normalise=False)
    matrix = whitener.matrix
    if with_wccn:
        log.info("WCCN of %d dimensions, from a covariance shrunk towards a sphere", matrix.shape[1])
        matrix = matrix @ wccn(data.with_vectors(whitener(data.vectors)), share)
    return Cosine(Projection(whitener.mean, matrix, normalise=True))
