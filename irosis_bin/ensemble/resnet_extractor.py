"""Running the default system's trained ResNet, and fitting the projection that makes an embedding of its statistics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from onnxruntime import InferenceSession

from irosis_bin.ensemble.bands import BANDS
from irosis_bin.errors import InputError
from irosis_bin.inference.session import open_session, runtime_errors
from irosis_bin.models.labelled import group_sums
from irosis_bin.models.quantised import Quantised
from irosis_bin.parallel import ordered_map, slices

DIM = 704  # With it, a gallery's five vectors for each recording take under 16 kB.
# These were chosen on speakers held out from the background.
WITHIN_FLOOR = 0.5  # This share of the mean within-speaker variance is added in every direction before whitening.
SCALE_FLOOR = 0.2  # Likewise of the mean deviation, so that a statistic which seldom moves is not blown up.


@dataclass(frozen=True)
class ResNetExtractor:
    """Maps frames to the network's pooled statistics, and those to an embedding.

    graph       the bytes of the ONNX file, which computes in 8-bit integers
    mean        (statistics,) their mean over the training examples
    projection  (dim, statistics) whitens each speaker's variation, and keeps the directions that then vary most
    """

    graph: np.ndarray
    mean: np.ndarray
    projection: Quantised

    def is_valid(self) -> bool:
        return self.graph.dtype == np.uint8 and self.mean.shape == (self.projection.columns,)

    @property
    def dim(self) -> int:
        return len(self.projection.codes)

    @cached_property
    def _session(self) -> InferenceSession:
        return open_session(self.graph.tobytes())

    def __call__(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """Return the embeddings (B, dim) of B recordings' frames."""
        statistics = _statistics(self._session, recordings)
        if statistics.shape != (len(recordings), len(self.mean)):
            raise InputError("the model's network does not fit its projection; copy or train it again")
        return (statistics - self.mean) @ self.projection.values.T


def _statistics(session: InferenceSession, recordings: Sequence[np.ndarray]) -> np.ndarray:
    with runtime_errors("run"):
        return np.concatenate([session.run(None, {"log_mel": x.reshape(1, -1, BANDS)})[0] for x in recordings])


def train_extractor(graph: bytes, examples: Sequence[np.ndarray], classes: np.ndarray) -> ResNetExtractor:
    """Fit within-class covariance normalisation (WCCN) and then PCA to the network's statistics of these examples."""
    session = open_session(graph)
    statistics = map_examples(lambda some: _statistics(session, some), examples)
    mean, deviations = statistics.mean(axis=0), statistics.std(axis=0)
    deviations += SCALE_FLOOR * deviations.mean()
    statistics -= mean
    statistics /= deviations
    total = statistics.T @ statistics
    weighted_means = class_means(statistics, classes) * np.sqrt(np.bincount(classes), dtype=np.float32)[:, None]
    variances, directions = np.linalg.eigh((total - weighted_means.T @ weighted_means) / len(statistics))
    whitening = directions / np.sqrt(variances + WITHIN_FLOOR * variances.mean())
    principal = np.linalg.eigh(whitening.T @ total @ whitening)[1][:, -DIM:]
    projection = Quantised.of((whitening @ principal).T / deviations, 8)
    return ResNetExtractor(np.frombuffer(graph, np.uint8), mean, projection)


def map_examples(function: Callable[[list[np.ndarray]], np.ndarray], examples: Sequence[np.ndarray]) -> np.ndarray:
    """Return the function's rows for all the examples, which it gets in blocks, on all threads."""
    return np.concatenate([*ordered_map(lambda block: function(list(examples[block])), slices(len(examples), 32))])


def class_means(vectors: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the mean vector of each class. They are numbered from 0, without gaps."""
    return group_sums(vectors, classes) / np.bincount(classes).astype(vectors.dtype)[:, None]
