"""The TDNN and GMM-supervector extractors of version 0.1's default system, which its stored models still run.

A frame holds BANDS log mel energies and then PITCHES pitch saliences.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from irosis_bin.features.postprocess import append_deltas
from irosis_bin.features.spectra import dct_matrix
from irosis_bin.models.gmm import DiagonalGmm, softmax
from irosis_bin.models.network import Layer, forward
from irosis_bin.models.projection import unit_length

BANDS, PITCHES = 40, 32  # The front end is FBANK40+PITCH32.
MIN_FRAMES = 20  # A shorter recording is repeated, to fill the layers' contexts.
INPUT_SCALE = 0.4  # Multiplies the TDNN's centred input. Stored models depend on it.
RELEVANCE = 2  # The relevance factor, which is added to each Gaussian's count. Stored models depend on it.


def mean_normalised(frames: np.ndarray, keep_spectrum: bool) -> np.ndarray:
    """Return the frames with each mel band's mean subtracted or, with `keep_spectrum`, only the mean of all bands.

    The long-term spectrum helps to identify people on a familiar channel, and misleads on a new one. The pitch
    saliences are left as they are.
    """
    shift = np.zeros(frames.shape[1], frames.dtype)
    spectrum = np.ones(len(frames), frames.dtype) @ frames[:, :BANDS] / len(frames)
    shift[:BANDS] = spectrum.mean() if keep_spectrum else spectrum
    return frames - shift


@dataclass(frozen=True)
class TdnnExtractor:
    """A TDNN whose embedding is the output of its statistics pooling, scaled to unit variance.

    The layers after the pooling are dropped once trained, since they fit the background speakers only. `input_mean` is
    the mean training frame; `keep_spectrum` is that of `mean_normalised`.
    """

    TAG = "NetworkPooling"
    layers: tuple[Layer, ...]
    keep_spectrum: bool
    input_mean: np.ndarray
    output_scale: np.ndarray

    def is_valid(self) -> bool:
        frames, width = MIN_FRAMES, BANDS + PITCHES
        for layer in self.layers:
            if len(layer.weights) != layer.context * width or max(layer.context, layer.stride) > frames:
                return False
            frames, width = (frames - layer.context) // layer.stride + 1, layer.weights.shape[1]
        return self.input_mean.shape == (BANDS + PITCHES,) and self.output_scale.shape == (2 * width,)

    @property
    def dim(self) -> int:
        return len(self.output_scale)

    @cached_property
    def _layers(self) -> tuple[Layer, ...]:
        """The layers in float32. They are stored in float16, to halve the file."""
        return tuple(replace(layer, weights=layer.weights.astype(np.float32)) for layer in self.layers)

    def __call__(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """Return the embeddings (B, dim) of B recordings' frames."""
        rows = []
        for frames in recordings:
            inputs = _repeated(mean_normalised(frames, self.keep_spectrum), MIN_FRAMES)
            rows.append(forward(self._layers, (INPUT_SCALE * (inputs - self.input_mean))[None])[0])
        return np.stack(rows) * self.output_scale


def _repeated(frames: np.ndarray, minimum: int) -> np.ndarray:
    """Return the frames, looped if there are fewer than `minimum`."""
    return frames if len(frames) >= minimum else np.resize(frames, (minimum, frames.shape[1]))


@dataclass(frozen=True)
class CepstralFeatures:
    """A GMM's input: mean-normalised cepstra of the mel bands from `first_band` up, with `orders` orders of deltas.

    `with_pitch` also normalises their variance, and appends the expected pitch band and the highest salience.
    """

    TAG = "View"
    first_band: int
    cepstra: int
    orders: int
    with_pitch: bool

    def is_valid(self) -> bool:
        return self.first_band >= 0 and 0 < self.cepstra <= BANDS - self.first_band and self.orders in (1, 2)

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """Return the features (T, d) of one recording's frames (T, BANDS + PITCHES)."""
        transform = dct_matrix(BANDS - self.first_band, range(self.cepstra)).astype(frames.dtype)
        cepstra = frames[:, self.first_band : BANDS] @ transform
        cepstra -= np.ones(len(frames), frames.dtype) @ cepstra / len(frames)
        if not self.with_pitch:
            return append_deltas(cepstra, self.orders)
        cepstra /= np.sqrt(np.einsum("td,td->d", cepstra, cepstra) / len(frames) + 1e-6)
        saliences = frames[:, BANDS:].T.copy()
        strengths = saliences.max(axis=0)
        pitches = np.arange(PITCHES, dtype=frames.dtype) @ softmax(2 * saliences, axis=0)[0]
        return np.column_stack([append_deltas(cepstra, self.orders), pitches / 4, strengths / 2])


@dataclass(frozen=True)
class SupervectorExtractor:
    """A GMM whose embedding is a supervector of unit length.

    Each Gaussian's first-order statistic is divided by the square root of its count plus RELEVANCE, which gives all of
    them about the same sampling noise.
    """

    TAG = "GmmPooling"
    gmm: DiagonalGmm
    features: CepstralFeatures = field(metadata={"tag": "view"})

    def is_valid(self) -> bool:
        return (
            self.gmm.means.shape[1] == self.features.cepstra * (1 + self.features.orders) + 2 * self.features.with_pitch
        )

    @property
    def dim(self) -> int:
        return self.gmm.means.size

    def __call__(self, recordings: Sequence[np.ndarray]) -> np.ndarray:
        """Return the supervectors (B, dim) of B recordings' frames."""
        statistics = self.gmm.statistics([self.features(frames) for frames in recordings])
        scaled = statistics[:, :, 1:] / np.sqrt(statistics[:, :, :1] + RELEVANCE)
        return unit_length(scaled.reshape(len(scaled), -1))
