"""Choosing the grid of 256 values for each tensor, and rounding weights, from what a network does on sample inputs."""

from typing import Any, NamedTuple

import numpy as np

from irosis_bin.inference.graph import Graph
from irosis_bin.inference.session import open_session

# Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow.
LARGEST_WEIGHT = 64
# These kept CAM++'s embeddings of background speech nearest to the exact ones.
HEADROOM = 1.15  # Real speech reaches somewhat further than the samples do.
OWN_PEAK = 0.3  # A channel's scale follows its own peak to this power only, since the samples may barely stir it.


class Grid(NamedTuple):
    """A byte stands for scale * (byte - zero). Each is one number, or one for each channel."""

    scale: Any
    zero: Any


class Range(NamedTuple):
    """The least, greatest and mean value of each channel of a tensor, and the tensor's shape."""

    lows: np.ndarray
    highs: np.ndarray
    means: np.ndarray
    shape: tuple[int, ...]

    def shared_grid(self) -> Grid:
        """Return one scale and zero point for the whole tensor."""
        low, high = min(self.lows.min(), 0), max(self.highs.max(), 1e-6)
        return Grid(np.float32(HEADROOM * (high - low) / 255), np.uint8(round(255 * -low / (high - low))))

    def channel_grid(self) -> Grid:
        """Return a scale for each channel, and one zero point."""
        peaks, signed = np.maximum(-self.lows, self.highs), self.lows.min() < 0
        top = max(peaks.max(), 1e-6)
        scales = HEADROOM * top * np.maximum(peaks / top, 0.01) ** OWN_PEAK / (127 if signed else 255)
        return Grid(scales.astype(np.float32), np.uint8(128 * signed))


def measure_ranges(graph: Graph, names: list[str], samples: np.ndarray) -> dict[str, Range]:
    """Run the network on the samples (n, frames, bands), and return the ranges of these tensors."""
    session, seen = open_session(graph.with_outputs(names)), []
    for sample in samples:
        tensors = session.run(None, {session.get_inputs()[0].name: sample[None]})
        channels = [each.reshape(each.shape[1], -1) for each in tensors]
        seen.append([(each.min(axis=1), each.max(axis=1), each.mean(axis=1)) for each in channels])
    ranges = {}
    for name, tensor, *figures in zip(names, tensors, *seen, strict=True):
        lows, highs, means = np.swapaxes(figures, 0, 1)
        ranges[name] = Range(lows.min(axis=0), highs.max(axis=0), means.mean(axis=0), tensor.shape)
    return ranges


def round_weights(weights: np.ndarray, bias: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return integer weights, each output channel's scale, and the integer bias.

    The bias makes up for what rounding loses on input channels with these `means`.
    """
    taps = weights.reshape(*weights.shape[:2], -1).astype(np.float64)
    # The floor keeps the bias of a channel with next to no weights within 32 bits.
    scales = np.maximum(np.abs(taps).max(axis=(1, 2)) / LARGEST_WEIGHT, np.abs(bias) * 2**-30 + 1e-20)
    exact = taps / scales[:, None, None]
    # Neighbouring inputs are alike, so each tap makes up for the rounding of the one before.
    integers = np.diff(np.round(exact.cumsum(axis=2)), prepend=0).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
    lost = ((exact - integers).sum(axis=2) * means).sum(axis=1)
    offsets = np.round(bias / scales + lost).astype(np.int32)
    return integers.astype(np.int8).reshape(weights.shape), scales.astype(np.float32), offsets
