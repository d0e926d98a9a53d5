import numpy as np
import pytest

from irosis_bin.models.muon import orthogonalised
from irosis_bin.models.network import VARIANCE_FLOOR, Layer, forward


@pytest.fixture
def layers(rng):
    shapes = (2, 5, 3, 4), (4, 3, 2, 3), (3, 1, 1, 5)
    return tuple(
        Layer(rng.normal(size=(context * inputs, width)), rng.uniform(0.5, 1, width), context, stride)
        for inputs, context, stride, width in shapes
    )


def test_forward_is_a_strided_convolution_then_mean_and_deviation(rng, layers):
    inputs = rng.normal(size=(2, 30, 2))
    for frames, pooled in zip(inputs, forward(layers, inputs), strict=True):
        for layer in layers:
            starts = range(0, len(frames) - layer.context + 1, layer.stride)
            frames = np.maximum(
                [frames[t : t + layer.context].ravel() @ layer.weights + layer.biases for t in starts], 0
            )
        np.testing.assert_allclose(pooled, [*frames.mean(axis=0), *np.sqrt(frames.var(axis=0) + VARIANCE_FLOOR)])


@pytest.mark.parametrize("shape", [(6, 15), (15, 6)])
def test_orthogonalised_keeps_the_singular_vectors_and_evens_their_values(rng, shape):
    left, _, right = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    core = left.T @ orthogonalised(left * np.geomspace(1000, 50, 6) @ right) @ right.T
    np.testing.assert_allclose(core, np.diag(core.diagonal()), atol=1e-9)
    np.testing.assert_allclose(core.diagonal(), 1, atol=0.4)
    assert not orthogonalised(np.zeros(shape)).any()
