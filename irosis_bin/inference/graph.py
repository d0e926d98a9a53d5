"""Reading an ONNX graph, and writing another from it node by node."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import NodeProto, helper, numpy_helper

from irosis_bin.errors import InputError

RUNTIME_DOMAIN = "com.microsoft"  # onnxruntime's own operators, which every build of it has.


def attributes(node: NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


class Graph:
    """A file's nodes in running order, with the values of its constants and the maker and users of each tensor."""

    def __init__(self, contents: bytes) -> None:
        try:
            self.model = onnx.load_model_from_string(contents)
        except DecodeError as error:
            raise InputError("it is cut short or is no ONNX file") from error
        graph = self.model.graph
        if not graph.node:
            raise InputError("it is cut short or is no ONNX file")
        if custom := {node.domain for node in graph.node} - {"", "ai.onnx", RUNTIME_DOMAIN}:
            raise InputError(f"it wants custom operators, of {min(custom)!r}")
        self.tensors = {each.name: each for each in graph.initializer}
        self.nodes = []
        for node in graph.node:
            if node.op_type == "Constant" and "value" in attributes(node):
                self.tensors[node.output[0]] = attributes(node)["value"]
            elif node.op_type == "Identity" and node.input[0] in self.tensors:  # So exporters share equal weights.
                self.tensors[node.output[0]] = self.tensors[node.input[0]]
            else:
                self.nodes.append(node)
        if any(each.data_location == each.EXTERNAL for each in self.tensors.values()):
            raise InputError("it wants external data, from other files")
        self.makers = {name: node for node in self.nodes for name in node.output}
        self.users: dict[str, list[NodeProto]] = defaultdict(list)
        for node in self.nodes:
            for name in node.input:
                self.users[name].append(node)

    def constant(self, name: str) -> np.ndarray:
        return numpy_helper.to_array(self.tensors[name])

    def has_constant_weights(self, node: NodeProto) -> bool:
        return all(name in self.tensors for name in node.input[1:])

    def chain(self, name: str, *kinds: str) -> list[NodeProto]:
        """Return the nodes that lead back from a tensor through first inputs, if they are of these kinds, else []."""
        nodes = []
        for kind in kinds:
            if name not in self.makers or self.makers[name].op_type != kind:
                return []
            nodes.append(self.makers[name])
            name = nodes[-1].input[0]
        return nodes

    def with_outputs(self, names: list[str]) -> bytes:
        """Return the file with these float tensors as its outputs."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        del model.graph.output[:]
        model.graph.output.extend(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names)
        return model.SerializeToString()


class GraphWriter:
    """Gathers the nodes of a graph with the input, output and metadata of `source`, whose constants it may use."""

    def __init__(self, source: Graph) -> None:
        self.source, self.tensors, self.numbers = source, dict(source.tensors), count()
        self.nodes: list[NodeProto] = []

    def add(self, kind: str, *inputs: str | np.ndarray | np.generic, output: str = "", **settings: Any) -> str:
        """Add a node, whose inputs are tensors' names or constants, and return its output's name."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [output or f"irosis{next(self.numbers)}"], **settings))
        return self.nodes[-1].output[0]

    def contents(self) -> bytes:
        """Return the file, without whatever the output does not depend on."""
        old = self.source.model
        needed, nodes = {each.name for each in old.graph.output}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        inputs = [each for each in old.graph.input if each.name not in self.tensors]
        graph = helper.make_graph(nodes[::-1], old.graph.name, inputs, old.graph.output)
        for name in sorted(needed & self.tensors.keys()):
            graph.initializer.append(self.tensors[name])
            graph.initializer[-1].name = name
        operators = [each for each in old.opset_import if each.domain != RUNTIME_DOMAIN]
        operators.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))
        model = helper.make_model(graph, opset_imports=operators, ir_version=max(old.ir_version, 4))
        model.metadata_props.extend(old.metadata_props)
        return model.SerializeToString()

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self.tensors[name := f"irosis{next(self.numbers)}"] = numpy_helper.from_array(np.asarray(value))
        return name
