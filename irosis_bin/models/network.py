"""A small time-delay neural network (TDNN) with statistics pooling, as version 0.1 trained it."""

from dataclasses import dataclass

import numpy as np

VARIANCE_FLOOR = 1e-3  # Added before the square root, as it was in training.


@dataclass(frozen=True)
class Layer:
    """A TDNN layer: an affine map of `context` adjacent frames, taken every `stride` frames, then a ReLU.

    `weights` is (context * in, out) and `biases` is (out,).
    """

    weights: np.ndarray
    biases: np.ndarray
    context: int
    stride: int

    def is_valid(self) -> bool:
        """Check the sizes, which `windows` relies on to stay within its input's memory."""
        return min(self.context, self.stride) > 0 and self.weights.shape == (len(self.weights), *self.biases.shape)

    def windows(self, inputs: np.ndarray) -> np.ndarray:
        """Return the spliced input of each output frame, (B * T', context * in), from inputs (B, T, in)."""
        inputs = np.ascontiguousarray(inputs)
        count, length, width = inputs.shape
        shape = count, (length - self.context) // self.stride + 1, self.context * width
        strides = inputs.strides[0], self.stride * inputs.strides[1], inputs.itemsize
        return np.ascontiguousarray(np.lib.stride_tricks.as_strided(inputs, shape, strides)).reshape(-1, shape[2])


def forward(layers: tuple[Layer, ...], inputs: np.ndarray) -> np.ndarray:
    """Run the layers on inputs (B, T, in), and pool the last one's mean and standard deviation to (B, 2 * out)."""
    for layer in layers:
        outputs = layer.windows(inputs) @ layer.weights
        outputs += layer.biases
        inputs = np.maximum(outputs, 0, out=outputs).reshape(len(inputs), -1, len(layer.biases))
    means = inputs.mean(axis=1)
    variances = np.maximum(np.einsum("btd,btd->bd", inputs, inputs) / inputs.shape[1] - means**2, 0)
    return np.hstack([means, np.sqrt(variances + VARIANCE_FLOOR)])
