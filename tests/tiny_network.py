"""A speaker network with random weights, built like CAM++ in miniature: residual 2-D layers, then masked dense ones."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from irosis_bin.pretrained.network import Network
from irosis_bin.pretrained.probes import synthetic_voices

DIM, SEGMENT = 24, 20
METADATA = {"framework": "3d-speaker", "sample_rate": "16000", "feature_normalize_type": "global-mean"}


def tiny_network(centre=0.0):
    rng, nodes, constants = np.random.default_rng(0), [], []

    def op(kind, *inputs, **settings):
        names = []
        for each in inputs:
            if not isinstance(each, str):
                value = np.asarray(each)
                constants.append(numpy_helper.from_array(value.astype("f" if value.dtype.kind == "f" else "i8")))
                each = constants[-1].name = f"constant{len(constants)}"
            names.append(each)
        nodes.append(helper.make_node(kind, names, [f"tensor{len(nodes)}"], **settings))
        return nodes[-1].output[0]

    def conv(x, shape, **settings):
        weights = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        return op("Conv", x, weights, rng.normal(0, 0.1, shape[0]), pads=[n // 2 for n in shape[2:]] * 2, **settings)

    def normalised(x, size):
        return op("Relu", op("BatchNormalization", x, *rng.uniform([0.5, 0, -0.2, 0.5], [2, 1, 0.2, 2], (size, 4)).T))

    def masked(x):
        pooled = op("AveragePool", x, kernel_shape=[SEGMENT], strides=[SEGMENT], ceil_mode=1)
        repeated = op("Reshape", op("Expand", op("Unsqueeze", pooled, [-1]), [1, 1, 1, SEGMENT]), [0, 0, -1])
        frames = op("Gather", op("Shape", x), [2])
        context = op("Add", op("ReduceMean", x, axes=[-1]), op("Slice", repeated, [0], frames, [2]))
        return op("Mul", conv(x, (16, 32, 3)), op("Sigmoid", conv(op("Relu", conv(context, (8, 32, 1))), (16, 8, 1))))

    x = op("Unsqueeze", op("Transpose", "x", perm=[0, 2, 1]), [1])
    x = op("Relu", conv(x, (4, 1, 3, 3), strides=[2, 1]))
    x = op("Relu", op("Add", conv(x, (4, 4, 3, 3)), x))
    x = op("Relu", conv(op("Reshape", x, [0, 160, -1]), (32, 160, 3), strides=[2]))
    for size in 32, 48:
        x = op("Concat", x, masked(op("Relu", conv(normalised(x, size), (32, size, 1)))), axis=1)
    x = op("ReduceMean", normalised(x, 64), axes=[-1], keepdims=0)
    op("Sub", op("MatMul", x, rng.normal(size=(64, DIM))), np.broadcast_to(centre, DIM))
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["N", "T", 80])],
        [helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, ["N", DIM])],
        constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    helper.set_model_props(model, METADATA)
    return model


def centred_network():
    """The same, with embeddings spread around the origin as a trained network's are."""
    network = Network(tiny_network().SerializeToString())
    (embeddings,) = network.session.run(None, {"x": synthetic_voices(network.features, 25, 400)})
    return tiny_network(embeddings.mean(axis=0))
