from collections import Counter

import numpy as np
import onnx
import pytest
from tiny_network import tiny_network

from irosis_bin.inference.graph import Graph
from irosis_bin.inference.quantise import quantised
from irosis_bin.inference.ranges import round_weights
from irosis_bin.pretrained import speed
from irosis_bin.pretrained.network import Network

EXACT = tiny_network().SerializeToString()


def inputs(rng, count, frames):
    """Noise whose level in each band changes from one stretch to the next, so that segments differ."""
    levels = rng.uniform(0.2, 2, (count, 1, 80)) * rng.uniform(0.2, 2, (count, frames // 30 + 1, 1)).repeat(30, axis=1)
    return np.float32(rng.standard_normal((count, frames, 80)) * levels[:, :frames])


@pytest.fixture(scope="module")
def integer():
    return quantised(Graph(EXACT), inputs(np.random.default_rng(1), 20, 200))


def test_every_layer_before_the_pooling_is_in_integers(integer):
    kinds = Counter(node.op_type for node in onnx.load_model_from_string(integer).graph.node)
    assert (kinds["QLinearConv"], kinds["QLinearAdd"], kinds["QLinearMul"]) == (10, 1, 2)
    assert not {"Conv", "BatchNormalization", "AveragePool"} & kinds.keys()


@pytest.mark.parametrize("frames", [21, 80, 131, 600])
def test_rounding_moves_embeddings_far_less_than_inputs_do(integer, rng, frames):
    batch = inputs(rng, 12, frames)
    exact, rounded = Network(EXACT)(batch), Network(integer)(batch)
    assert np.square(rounded - exact).mean() < 0.01 * exact.var(axis=0).mean()


def test_an_embedding_does_not_depend_on_its_batch(integer, rng):
    batch, network = inputs(rng, 3, 150) * np.float32([1, 10, 0.1])[:, None, None], Network(integer)
    np.testing.assert_allclose(network(batch), [network(each[None])[0] for each in batch], atol=1e-6)


def test_pairs_of_products_fit_in_16_bits_and_the_mean_input_keeps_its_result(rng):
    weights, bias, means = rng.normal(size=(6, 40, 3)), rng.normal(size=6), rng.uniform(0, 200, 40)
    integers, scales, offsets = round_weights(weights, bias, means)
    assert 2 * 255 * int(np.abs(integers).max()) < 2**15
    rounded, exact = scales * (integers.sum(axis=2) @ means + offsets), weights.sum(axis=2) @ means + bias
    np.testing.assert_allclose(rounded, exact, atol=scales.max())


def test_a_network_that_integers_would_harm_is_left_as_it_is(monkeypatch):
    assert speed.fastest_form(EXACT) != EXACT
    monkeypatch.setattr("irosis_bin.inference.ranges.LARGEST_WEIGHT", 1)
    assert speed.fastest_form(EXACT) == EXACT
