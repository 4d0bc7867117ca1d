"""A network as an ONNX model, with metadata that says what it reads. The host supplies the inputs."""

from __future__ import annotations

import json
from typing import Any

from mexitrain_env import Rules, __version__
from mexitrain_env.bots.layouts import layout_at
from mexitrain_env.bots.model import Model
from mexitrain_env.bots.onnx import ANY_NETWORK, EXPORT_VERSION, graph_checksum, parts_of
from mexitrain_env.errors import missing_extra

from .description import describe

# Old enough for any runtime still in use.
_OPSET, _IR_VERSION = 13, 7


def onnx_model(rival: Model) -> bytes:
    try:
        import onnx
    except ImportError:
        raise missing_extra("Exporting to ONNX", "onnx") from None
    from mexitrain_env.bots.onnx_graph import rival_graph

    opsets = [onnx.helper.make_opsetid("", _OPSET)]
    model = onnx.helper.make_model(rival_graph(rival), opset_imports=opsets, ir_version=_IR_VERSION)
    onnx.checker.check_model(model, full_check=True)
    return _with_description(model, describe(rival))


def any_network_model(model: Any, observation: str, rules: Rules) -> bytes:
    """From an exporter's model, whose `inputs` are observations and whose `scores` are for actions."""
    for part in parts_of(model):  # These hold stack traces, with local paths.
        for field in {"doc_string", "metadata_props"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    description = {
        "export_version": EXPORT_VERSION,
        "architecture": ANY_NETWORK,
        "activation": None,
        "features": list(layout_at(rules, observation).slices),
        "observation": observation,
        "rules": rules.to_dict(),
        "checksum": graph_checksum(model.graph, observation),
    }
    return _with_description(model, description)


def _with_description(model: Any, description: dict[str, Any]) -> bytes:
    model.producer_name, model.producer_version = "mexitrain", __version__
    for key, value in description.items():
        model.metadata_props.add(key=key, value=json.dumps(value))
    return model.SerializeToString()
