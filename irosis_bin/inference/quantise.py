"""Rewriting a network to compute in 8-bit integers, with channels last, where onnxruntime is about three times as fast.

Convolutions, batch normalisation, sums and concatenations have integer forms, and so has the context-aware mask of
CAM++. Any other node is kept as it is, between conversions. Scales are fixed beforehand from sample inputs, so an
embedding depends on nothing else in its batch.
"""

from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto

from irosis_bin.inference.graph import RUNTIME_DOMAIN, Graph, GraphWriter, attributes
from irosis_bin.inference.ranges import Grid, measure_ranges, round_weights

ONE, ZERO = np.float32(1), np.uint8(0)


class Codes(NamedTuple):
    """The name of a tensor of bytes, channels last, and what they stand for."""

    name: str
    scale: Any
    zero: Any


def quantised(graph: Graph, samples: np.ndarray) -> bytes:
    """Return the file of the integer network. `samples` (n, frames, bands) are inputs like those that it will meet."""
    rewriter = _Rewriter(graph, samples)
    for node in graph.nodes:
        rewriter.rewrite(node)
    rewriter.floats(graph.model.graph.output[0].name)
    return rewriter.writer.contents()


class _Rewriter:
    """A tensor of the source exists as floats under its own name, as Codes, or as both once a node needs the other.

    A rule returns the Codes of its node's result, or None if it does not apply.
    """

    def __init__(self, graph: Graph, samples: np.ndarray) -> None:
        self.graph, self.writer = graph, GraphWriter(graph)
        self.add = self.writer.add
        self.rules = {
            "Conv": self._convolution,
            "BatchNormalization": self._batch_norm,
            "Add": self._sum,
            "Concat": self._concatenation,
            "Mul": self._context_mask,
        }
        names = dict.fromkeys(node.input[0] for node in graph.nodes if node.op_type == "Conv")
        for node in graph.nodes:
            if node.op_type in (*self.rules, "Relu") and node.input[0] in names:
                names[node.output[0]] = None
        self.ranges = measure_ranges(graph, [*names], samples)
        self.coded: dict[str, Codes] = {}
        self.only_coded: set[str] = set()
        self.segment_tables: dict[tuple[int, int], tuple[str, str]] = {}

    def rewrite(self, node: NodeProto) -> None:
        result, users = node.output[0], self.graph.users[node.output[0]]
        if result in self.coded:  # It is a ReLU that the node before has taken in.
            return
        # Layers after the pooling over time cost little, and their precision matters most.
        if node.op_type in self.rules and result in self.ranges and np.prod(self.ranges[result].shape[2:]) > 1:
            if node.op_type in ("Conv", "BatchNormalization", "Add") and [x.op_type for x in users] == ["Relu"]:
                result = users[0].output[0]  # Codes from zero upwards clip as a ReLU does.
            if codes := self.rules[node.op_type](node, result):
                self.coded[result] = codes
                self.only_coded.add(result)
                return
        for name in node.input:
            self.floats(name)
        self.writer.nodes.append(node)

    def floats(self, name: str) -> str:
        """Make sure that the tensor exists as the source has it, and return its name."""
        if name in self.only_coded:
            self.only_coded.remove(name)
            codes, rank = self.coded[name], len(self.ranges[name].shape)
            moved = self.add("Transpose", codes.name, perm=[0, rank - 1, *range(1, rank - 1)])
            zeros = np.broadcast_to(codes.zero, np.shape(codes.scale))
            self.add("DequantizeLinear", moved, codes.scale, zeros, output=name, axis=1, domain=RUNTIME_DOMAIN)
        return name

    def codes(self, name: str) -> Codes:
        """Return the tensor as codes with one zero point for all its channels."""
        if name not in self.coded or np.ndim(self.coded[name].zero):
            grid, rank = self.ranges[name].shared_grid(), len(self.ranges[name].shape)
            rounded = self.add("QuantizeLinear", self.floats(name), *grid)
            self.coded[name] = Codes(self.add("Transpose", rounded, perm=[0, *range(2, rank), 1]), *grid)
        return self.coded[name]

    def _grid(self, name: str) -> Grid:
        """An integer sum takes only one scale for each of its terms."""
        summed = any(user.op_type == "Add" for user in self.graph.users[name])
        return self.ranges[name].shared_grid() if summed else self.ranges[name].channel_grid()

    def _convolution(self, node: NodeProto, result: str) -> Codes | None:
        if not self.graph.has_constant_weights(node) or attributes(node).get("group", 1) != 1:
            return None
        source, (weights, bias) = self.codes(node.input[0]), self._weights(node)
        weights = weights * np.reshape(source.scale, (-1, *[1] * (weights.ndim - 2)))
        means = self.ranges[node.input[0]].means / source.scale
        if weights.shape[1] == 1:  # The fast kernel takes input channels in fours, so each byte is repeated.
            source = source._replace(name=self.add("Concat", *[source.name] * 4, axis=-1))
            weights = weights.repeat(4, axis=1) / 4
        return self._integer_convolution(source, weights, bias, means, result, attributes(node))

    def _batch_norm(self, node: NodeProto, result: str) -> Codes | None:
        """It becomes a convolution of each channel by itself."""
        if node.input[0] not in self.coded or not self.graph.has_constant_weights(node):
            return None
        source, (gain, shift, mean, variance) = self.coded[node.input[0]], map(self.graph.constant, node.input[1:])
        gain = gain / np.sqrt(variance + attributes(node).get("epsilon", 1e-5))
        weights = (gain * source.scale).reshape(-1, *[1] * (len(self.ranges[result].shape) - 1))
        bias = shift - gain * (mean + source.scale * source.zero)
        source = source._replace(zero=ZERO)
        return self._integer_convolution(source, weights, bias, np.zeros(1), result, {"group": len(gain)})

    def _sum(self, node: NodeProto, result: str) -> Codes | None:
        if not all(name in self.coded and not np.ndim(self.coded[name].scale) for name in node.input):
            return None
        grid = self.ranges[result].shared_grid()
        first, second = map(self.codes, node.input)
        return Codes(self.add("QLinearAdd", *first, *second, *grid, domain=RUNTIME_DOMAIN), *grid)

    def _concatenation(self, node: NodeProto, result: str) -> Codes | None:
        """Each part keeps its own grid, so no code is rounded again."""
        if not all(name in self.coded for name in node.input) or attributes(node)["axis"] != 1:
            return None
        parts = [(self.coded[name], self.ranges[name].shape[1]) for name in node.input]
        scales = np.concatenate([np.broadcast_to(part.scale, width) for part, width in parts])
        zeros = np.concatenate([np.broadcast_to(part.zero, width) for part, width in parts])
        return Codes(self.add("Concat", *(part.name for part, _ in parts), axis=-1), scales, zeros)

    def _context_mask(self, node: NodeProto, result: str) -> Codes | None:
        """CAM++ multiplies a layer by sigmoid(perceptron(overall mean + segment's mean)), computed for every frame.

        Here the mask is computed once for each segment, and then repeated.
        """
        if not (mask := self.graph.chain(node.input[1], "Sigmoid", "Conv", "Relu", "Conv", "Add", "ReduceMean")):
            return None
        _, second, _, first, context, mean = mask
        pooling = self.graph.chain(context.input[1], "Slice", "Reshape", "Expand", "Unsqueeze", "AveragePool")
        if not pooling or not {node.input[0], mean.input[0]} <= self.coded.keys():
            return None
        source, masked = self.codes(mean.input[0]), self.codes(node.input[0])
        key = self.ranges[result].shape[-1], attributes(pooling[-1])["kernel_shape"][0]
        if key not in self.segment_tables:
            self.segment_tables[key] = self._segment_tables(source.name, key[1])
        averages, segments = self.segment_tables[key]
        values = self.add("MatMul", averages, self.add("DequantizeLinear", source.name, ONE, source.zero))
        for layer, scale, activation in (first, source.scale, "Relu"), (second, ONE, "Sigmoid"):
            weights, bias = self._weights(layer)
            product = self.add("MatMul", values, (weights[:, :, 0] * scale).T)
            values = self.add(activation, self.add("Add", product, bias))
        step = np.float32(1 / 255)
        repeated = self.add("Gather", self.add("QuantizeLinear", values, step, ZERO), segments, axis=1)
        factors = masked.name, ONE, masked.zero, repeated, step, ZERO
        return masked._replace(name=self.add("QLinearMul", *factors, ONE, masked.zero, domain=RUNTIME_DOMAIN))

    def _segment_tables(self, codes: str, size: int) -> tuple[str, str]:
        """Return the matrix (segments, frames) that gives each segment's context, and each frame's segment."""
        add, zero, one, step = self.add, np.int64(0), np.int64(1), np.int64(size)
        frames = add("Gather", add("Shape", codes), one)
        segments = add("Div", add("Range", zero, frames, one), step)
        numbers = add("Reshape", add("Div", add("Range", zero, frames, step), step), np.array([-1, 1]))
        members = add("Cast", add("Equal", numbers, segments), to=TensorProto.FLOAT)
        overall = add("Reciprocal", add("Cast", frames, to=TensorProto.FLOAT))
        return add("Add", add("LpNormalization", members, axis=1, p=1), overall), segments

    def _integer_convolution(
        self, source: Codes, weights: np.ndarray, bias: np.ndarray, means: np.ndarray, result: str, settings: Any
    ) -> Codes:
        """`weights` apply to the source's codes less their zero point, whose channels have these `means`."""
        grid, (integers, scales, offsets) = self._grid(result), round_weights(weights, bias, means)
        inputs = source.name, ONE, source.zero, integers, scales / grid.scale, np.int8(0), ONE, grid.zero, offsets
        return Codes(self.add("QLinearConv", *inputs, domain=RUNTIME_DOMAIN, channels_last=1, **settings), *grid)

    def _weights(self, convolution: NodeProto) -> tuple[np.ndarray, np.ndarray]:
        weights, *bias = map(self.graph.constant, convolution.input[1:])
        return weights, bias[0] if bias else np.zeros(len(weights), np.float32)
