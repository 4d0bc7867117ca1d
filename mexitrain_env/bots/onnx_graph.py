"""A rival's network as an ONNX graph. Only code that has checked for the `onnx` extra imports this."""

from __future__ import annotations

from typing import Any

import numpy as np
from onnx import GraphProto, TensorProto, helper, numpy_helper

from .model import Model

_ACTIVATIONS = {"relu": "Relu", "tanh": "Tanh"}


def rival_graph(rival: Model) -> GraphProto:
    """From `inputs` to `scores`: whole observations to (rows, actions) for a rival that has a layout, and
    otherwise one row of features for each move to (rows,)."""
    constants, layout = rival.tensors, rival.layout
    nodes: list[Any] = []

    def then(operator: str, output: str, *operands: str, **attributes: int) -> None:
        flowing = nodes[-1].output[0] if nodes else "inputs"
        nodes.append(helper.make_node(operator, [flowing, *operands], [output], **attributes))  # type: ignore[arg-type]

    def integers(name: str, *values: int) -> str:
        constants[name] = np.array(values, np.int64)
        return name

    if rival.normalizer is not None:
        constants["lowest"] = -rival.normalizer.clip
        then("Sub", "centred", "normalizer.mean")
        then("Div", "scaled", "normalizer.spread")
        then("Min", "capped", "normalizer.clip")
        then("Max", "normalized", "lowest")
    if layout and rival.architecture == "move_scorer":
        moves = layout.slices["moves"]
        then(
            "Slice",
            "moves",
            integers("start", moves.start),
            integers("stop", moves.stop),
            integers("axis", 1),
        )
        then("Reshape", "rows", integers("rows_shape", -1, len(rival.features)))
    for index in range(len(rival.layers)):
        layer = f"layers.{index}"
        if index:
            then(_ACTIVATIONS[rival.activation], f"{layer}.input")
        then("Gemm", layer, f"{layer}.weight", f"{layer}.bias", transB=1)
    width, per_row = (layout.size, [layout.actions]) if layout else (len(rival.features), [])
    then("Reshape", "scores", integers("scores_shape", -1, *per_row))
    return helper.make_graph(
        nodes,
        "mexitrain_rival",
        [helper.make_tensor_value_info("inputs", TensorProto.FLOAT, ["rows", width])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["rows", *per_row])],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
