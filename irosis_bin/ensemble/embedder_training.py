"""Training the default system's channel compensation and cohort, on the network's embeddings of the examples."""

from collections.abc import Sequence

import numpy as np

from irosis_bin.ensemble.bands import lacks_upper_bands
from irosis_bin.ensemble.embedder import Embedder, Stream, condition_weights
from irosis_bin.ensemble.embedding import CONDITIONS
from irosis_bin.ensemble.resnet_extractor import ResNetExtractor, class_means, map_examples
from irosis_bin.models.projection import unit_length
from irosis_bin.models.quantised import Quantised
from irosis_bin.models.soft_nap import train_soft_nap

# The condition model's target for each kind of augmentation, as weights of (clean, handset, room).
CONDITION_WEIGHTS = {
    "clean": (1, 0, 0),
    "noise": (0.4, 0.3, 0.3),
    "handset": (0, 1, 0),
    "room": (0, 0, 1),
    "room+handset": (0, 0.5, 0.5),
}
NARROWBAND_AS_HANDSET = 0.4  # This share of a narrowband example's clean weight goes to the handset.
NAP_RANK = 32  # The network's projection has dealt with the usual channels, so few directions are left to damp.
MOST_COHORT_MODELS = 1500  # This bounds the time of scoring.


def train_embedder(
    extractor: ResNetExtractor, examples: Sequence[np.ndarray], classes: np.ndarray, conditions: Sequence[str]
) -> tuple[Embedder, Quantised]:
    """Return the embedder and its S-norm cohort.

    `classes` numbers each example's speaker class from 0, and `conditions` names how it was augmented. The cohort holds
    the mean vectors of the classes with the most examples, in each band by itself, since a wideband cohort misjudges
    narrowband speech and the reverse.
    """
    rows = map_examples(lambda some: np.column_stack([extractor(some), [*map(lacks_upper_bands, some)]]), examples)
    vectors, narrow = rows[:, :-1].copy(), rows[:, -1]
    targets = np.array([CONDITION_WEIGHTS[each] for each in conditions], np.float32)
    targets += np.outer(NARROWBAND_AS_HANDSET * narrow * targets[:, 0], np.array([-1, 1, 0], np.float32))
    model = _train_condition_model(vectors, targets)

    # The centres are the least-squares fit of the vectors to their condition weights.
    weights = condition_weights(model, vectors)
    gram = weights.T @ weights + 1e-3 * np.eye(len(CONDITIONS), dtype=np.float32)
    centres = np.linalg.solve(gram, weights.T @ vectors)
    vectors -= weights @ centres
    nap = train_soft_nap(vectors - class_means(vectors, classes)[classes], NAP_RANK)

    _, groups, sizes = np.unique(2 * classes + narrow, return_inverse=True, return_counts=True)
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_COHORT_MODELS])
    cohort = Quantised.of(unit_length(nap(class_means(vectors, groups)[largest])), 8)
    return Embedder((Stream(extractor, centres, nap),), model), cohort


def _train_condition_model(vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the affine map (1 + D, 3) from vectors to condition weights, fitted by ridge regression.

    A regression moves gradually between conditions, where a classifier would jump.
    """
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    gram = (centred.T @ centred).astype(np.float64)
    gram += np.eye(len(gram)) * gram.trace() / len(gram) * (0.03 + 100 / len(vectors))
    weights = np.linalg.solve(gram, centred.T @ targets)
    return np.vstack([targets.mean(axis=0) - mean @ weights, weights], dtype=np.float32)
