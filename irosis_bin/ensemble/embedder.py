"""The default system's embedder: run an extractor, estimate the recording's condition, and compensate for it.

A stream is one extractor with its channel compensation. Today's models have one, a ResNet, and version 0.1's have five.
A condition is clean, handset or room.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from irosis_bin.ensemble.embedding import CONDITIONS, Embeddings
from irosis_bin.ensemble.first_extractors import SupervectorExtractor, TdnnExtractor
from irosis_bin.ensemble.resnet_extractor import ResNetExtractor
from irosis_bin.models.soft_nap import SoftNap

CHUNK_FRAMES = 1500  # A recording with more than these 15 seconds of speech is embedded in chunks.


@dataclass(frozen=True)
class Stream:
    """One extractor and its channel compensation: its mean vector in each condition, `centres` (3, D), and soft NAP."""

    extractor: ResNetExtractor | TdnnExtractor | SupervectorExtractor = field(metadata={"tag": "pooling"})
    centres: np.ndarray
    nap: SoftNap = field(metadata={"tag": "suppression"})

    def is_valid(self) -> bool:
        dim = self.extractor.dim
        return self.centres.shape == (len(CONDITIONS), dim) and self.nap.directions.columns == dim


@dataclass(frozen=True)
class Embedder:
    """The streams whose vectors, side by side, make an embedding.

    `condition_model` (1 + D, 3) is the affine map from the first stream's vector to the weights of the conditions.
    """

    streams: tuple[Stream, ...]
    condition_model: np.ndarray = field(metadata={"tag": "detector"})

    def is_valid(self) -> bool:
        return self.condition_model.shape == (1 + self.streams[0].extractor.dim, len(CONDITIONS))

    @property
    def dim(self) -> int:
        return sum(stream.extractor.dim for stream in self.streams)

    def pool(self, frames: np.ndarray) -> np.ndarray:
        """Return the packed embedding of one recording's frames, before channel compensation.

        A long recording is cut into equal chunks, nearer in length to the training examples, and their vectors are
        averaged.
        """
        chunks = np.array_split(frames, -(-len(frames) // CHUNK_FRAMES))
        vectors = [np.mean([stream.extractor([chunk]) for chunk in chunks], axis=0) for stream in self.streams]
        conditions = condition_weights(self.condition_model, vectors[0])
        return Embeddings(np.hstack(vectors), conditions, np.array([len(frames) / 100], np.float32)).packed()[0]

    def compensate(self, pooled: Sequence[np.ndarray]) -> Embeddings:
        """Return the results of `pool` with each stream's condition mean subtracted and soft NAP applied.

        It takes a batch, since one recording at a time is slow.
        """
        embeddings = Embeddings.unpack(np.stack(pooled))
        ends = np.cumsum([stream.extractor.dim for stream in self.streams])
        for stream, vectors in zip(self.streams, np.hsplit(embeddings.vectors, ends[:-1]), strict=True):
            vectors[:] = stream.nap(vectors - embeddings.conditions @ stream.centres)
        return embeddings


def condition_weights(model: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    """Return each vector's weights (n, 3) of the conditions, which are positive and sum to 1."""
    weights = np.maximum(model[0] + pooled @ model[1:], 1e-3)
    return weights / weights.sum(axis=1, keepdims=True)
