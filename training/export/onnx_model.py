"""A rival's network as an ONNX model. The host supplies the inputs."""

from __future__ import annotations

import json

import numpy as np

from mexitrain_env import __version__
from mexitrain_env.bots.rival import Rival
from mexitrain_env.errors import missing_extra

from .description import describe

# Old enough for any runtime still in use.
_OPSET, _IR_VERSION = 13, 7
_ACTIVATIONS = {"relu": "Relu", "tanh": "Tanh"}


def onnx_model(rival: Rival) -> bytes:
    """`inputs` (rows, width) gives `scores`: (rows,) from a move scorer, (rows, actions) from a flat MLP."""
    try:
        from onnx import TensorProto, checker, helper, numpy_helper
    except ImportError:
        raise missing_extra("Exporting to ONNX", "train") from None

    constants, nodes, flowing = rival.tensors, [], "inputs"
    for index in range(len(rival.layers)):
        layer = f"layers.{index}"
        if index:
            nodes.append(helper.make_node(_ACTIVATIONS[rival.activation], [flowing], [f"{layer}.input"]))
            flowing = f"{layer}.input"
        nodes.append(
            helper.make_node("Gemm", [flowing, f"{layer}.weight", f"{layer}.bias"], [layer], transB=1)
        )
        flowing = layer
    per_row = [] if rival.architecture == "move_scorer" else [len(rival.layers[-1][1])]
    constants["scores_shape"] = np.array([-1, *per_row], np.int64)
    nodes.append(helper.make_node("Reshape", [flowing, "scores_shape"], ["scores"]))

    graph = helper.make_graph(
        nodes,
        "mexitrain_rival",
        [helper.make_tensor_value_info("inputs", TensorProto.FLOAT, ["rows", rival.layers[0][0].shape[1]])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["rows", *per_row])],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="mexitrain",
        producer_version=__version__,
    )
    helper.set_model_props(model, {key: json.dumps(value) for key, value in describe(rival).items()})
    checker.check_model(model, full_check=True)
    return model.SerializeToString()
