"""The ONNX export: writing one, and loading it as a player.

A file that holds a `Model` is read back as that model. Any other network is run by onnxruntime.
"""

from __future__ import annotations

import functools
import hashlib
import importlib
import json
from collections.abc import Hashable, Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..core.table import Array
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..errors import MexitrainError, missing_extra, shown
from ..files import MAX_TEXT_BYTES, PathLike, parse_json, read_bytes
from ..game.checks import check_choice
from ..game.rules import Rules
from ..schema import Count
from ..version import __version__
from .bot import Bot
from .layouts import in_words, layout_at, layout_of_size
from .model import Model
from .model_file import Description
from .network_policy import NetworkPolicy, bot_of

MAX_ONNX_BYTES = 256_000_000

# Version 2 added normalizers and any other network, and version 3 added recurrent state. A file is written
# as the oldest version that can hold it.
_NEWEST_VERSION = 3
_ANY_NETWORK = "onnx_graph"
_MODEL_OPSET = 13  # old enough for any runtime that is still in use
_ACTIVATIONS = {"relu": "Relu", "tanh": "Tanh"}
_EXPORT_AGAIN = "Copy or export it again"


class _Description(Description):
    export_version: Annotated[Count, Field(ge=1)]
    initial_state: Any = None
    reset_state: str = "round"


class OnnxPolicy(NetworkPolicy):
    """An exported network that onnxruntime runs. `content` is its file."""

    score_meaning = "The network's scores: it prefers a move with a higher one."

    def __init__(self, content: bytes, layout: Layout, name: str, **options: Any) -> None:
        super().__init__(_Session(content), layout, name, **options)
        self.content = content

    @property
    def identity(self) -> Hashable:
        return self.checksum  # A teacher that is given by its path is loaded anew for each call.


def model_to_onnx(model: Model) -> bytes:
    """Return the ONNX file of a model."""
    onnx = _import("onnx")
    opsets = [onnx.helper.make_opsetid("", _MODEL_OPSET)]
    return _serialize(onnx.helper.make_model(_graph_of(model), opset_imports=opsets), model.describe())


def network_to_onnx(
    traced: Any, observation: str, rules: Rules, initial_state: Array | None, reset_state: str
) -> bytes:
    """Return the ONNX file of any other network.

    Args:
        traced: An exporter's ModelProto from `inputs` to `scores`, and from `state` to `next_state` if the
            network is recurrent.
        observation: The observation that it reads.
        rules: The rules that it was trained under.
        initial_state: One seat's first state, or None if it is not recurrent.
        reset_state: When the state is reset.
    """
    for part in _parts_of(traced):  # These fields hold stack traces, with local paths.
        for field in {"doc_string", "metadata_props"} & set(part.DESCRIPTOR.fields_by_name):
            part.ClearField(field)
    state = (
        {} if initial_state is None else {"initial_state": initial_state.tolist(), "reset_state": reset_state}
    )
    description = {
        "export_version": 3 if state else 2,
        "architecture": _ANY_NETWORK,
        "activation": None,
        "features": list(layout_at(rules, observation).slices),
        "observation": observation,
        "rules": rules.to_dict(),
        **state,
        "checksum": graph_checksum(traced.graph, observation, *state.values()),
    }
    return _serialize(traced, description)


def read_onnx(path: PathLike, name: str) -> Bot:
    """Load an ONNX export as a player with this name."""
    return parse_onnx(read_bytes(path, MAX_ONNX_BYTES), str(path), name)


def parse_onnx(content: bytes, source: str, name: str) -> Bot:
    """Load the bytes of an ONNX export. `source` says in errors where they came from."""
    onnx = _import("onnx")
    try:
        file = onnx.load_model_from_string(content)
    except _import("google.protobuf.message").DecodeError:
        file = onnx.ModelProto()
    if not (file.graph.node and file.opset_import):
        raise MexitrainError(
            f"{source}: is not a whole ONNX file: it is cut off, damaged or of another kind. {_EXPORT_AGAIN}"
        )
    _check_self_contained(file, source)
    described = _description_in(file, source)
    try:
        if described.architecture == _ANY_NETWORK:
            return _any_network(content, file.graph, described, name)
        return bot_of(name, _model_in(file.graph, described))
    except MexitrainError as error:
        raise MexitrainError(f"{source}: {error}") from None


def graph_checksum(graph: Any, observation: str, *state: Any) -> str:
    """Return a SHA-256 of a graph, of what it reads, and of any initial state and reset rule."""
    reads = observation + "".join(map(json.dumps, state))
    return hashlib.sha256(reads.encode() + graph.SerializeToString(deterministic=True)).hexdigest()


def _import(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise missing_extra("An ONNX file", "onnx") from None


def _serialize(file: Any, description: dict[str, Any]) -> bytes:
    # Exporters write their own newest IR version, which older runtimes refuse whatever the graph holds.
    file.ir_version = _import("onnx").helper.find_min_ir_version_for(file.opset_import, ignore_unknown=True)
    file.producer_name, file.producer_version = "mexitrain", __version__
    for key, value in description.items():
        file.metadata_props.add(key=key, value=json.dumps(value))
    return file.SerializeToString()


def _graph_of(model: Model) -> Any:
    """Build a model's graph from `inputs` to `scores`.

    With a layout it maps observations to (rows, actions). Otherwise it maps each move's features to (rows,).
    """
    onnx, constants, layout = _import("onnx"), model.tensors, model.layout
    nodes: list[Any] = []

    def then(operator: str, output: str, *operands: str, **attributes: int) -> None:
        previous = nodes[-1].output[0] if nodes else "inputs"
        nodes.append(onnx.helper.make_node(operator, [previous, *operands], [output], **attributes))

    def integers(name: str, *values: int) -> str:
        constants[name] = np.array(values, np.int64)
        return name

    if model.normalizer is not None:
        constants["lowest"] = -model.normalizer.clip
        then("Sub", "centred", "normalizer.mean")
        then("Div", "scaled", "normalizer.spread")
        then("Min", "capped", "normalizer.clip")
        then("Max", "normalized", "lowest")
    if layout and model.architecture == "move_scorer":
        moves = layout.slices["moves"]
        bounds = integers("start", moves.start), integers("stop", moves.stop), integers("axis", 1)
        then("Slice", "moves", *bounds)
        then("Reshape", "rows", integers("rows_shape", -1, len(model.features)))
    for index in range(len(model.layers)):
        layer = f"layers.{index}"
        if index:
            then(_ACTIVATIONS[model.activation], f"{layer}.input")
        then("Gemm", layer, f"{layer}.weight", f"{layer}.bias", transB=1)
    width, per_row = (layout.size, [layout.actions]) if layout else (len(model.features), [])
    then("Reshape", "scores", integers("scores_shape", -1, *per_row))
    return onnx.helper.make_graph(
        nodes,
        "mexitrain_rival",
        [onnx.helper.make_tensor_value_info("inputs", onnx.TensorProto.FLOAT, ["rows", width])],
        [onnx.helper.make_tensor_value_info("scores", onnx.TensorProto.FLOAT, ["rows", *per_row])],
        [onnx.numpy_helper.from_array(array, name) for name, array in constants.items()],
    )


def _parts_of(message: Any) -> Iterator[Any]:
    """Yield a protobuf message, and every message inside it at any depth."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _parts_of(part)


def _check_self_contained(file: Any, source: str) -> None:
    """Refuse external data and non-standard operators, which could make onnxruntime open other files."""
    standard = {"", "ai.onnx"}
    for part in _parts_of(file):
        kind = type(part).__name__
        if kind == "TensorProto" and (part.external_data or part.data_location == part.EXTERNAL):
            raise MexitrainError(
                f"{source}: points to external data, and a rival must be one file. Write it with save_rival"
            )
        if kind == "NodeProto" and part.domain not in standard:
            raise MexitrainError(
                f"{source}: uses {shown(part.op_type)}, which is not a standard ONNX operator. "
                "Write it with save_rival, and do not optimise the file"
            )


def _description_in(file: Any, source: str) -> _Description:
    fields = _Description.model_fields
    stored = {entry.key: entry.value for entry in file.metadata_props if entry.key in fields}
    if not stored or not all(isinstance(text, str) for text in stored.values()):
        raise MexitrainError(
            f"{source}: is an ONNX model with no mexitrain metadata to say what it reads: it is foreign, or "
            "cut off. Write it with mexitrain_training.policies.save_rival, or run it inside a Policy"
        )
    if len(stored[longest := max(stored, key=lambda key: len(stored[key]))]) > MAX_TEXT_BYTES:
        raise MexitrainError(f"{source}: its {longest} is over the limit of {MAX_TEXT_BYTES:,} bytes of JSON")
    data = {key: parse_json(text.encode(), f"{source}: its metadata's {key}") for key, text in stored.items()}
    version = data.get("export_version")
    if isinstance(version, int) and version > _NEWEST_VERSION:
        raise MexitrainError(
            f"{source}: has export version {shown(version)}, and this release reads up to {_NEWEST_VERSION}. "
            "Upgrade mexitrain"
        )
    if missing := [key for key, field in fields.items() if field.is_required() and key not in data]:
        raise MexitrainError(
            f"{source}: is cut off or damaged: its metadata has no {missing[0]}. {_EXPORT_AGAIN}"
        )
    return _Description.read(data, source)


def _model_in(graph: Any, described: _Description) -> Model:
    onnx = _import("onnx")
    own = [
        tensor
        for tensor in graph.initializer
        if str(tensor.name).startswith(("layers.", "normalizer.")) and tensor.data_type == tensor.FLOAT
    ]
    try:
        tensors = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in own}
    except ValueError:
        raise _changed() from None
    model = described.to_model(tensors, {})
    if model.checksum != described.checksum or _computation(_graph_of(model)) != _computation(graph):
        raise _changed()
    return model


def _computation(graph: Any) -> list[Any]:
    """Return a graph's nodes and weights. Versions of onnx may fill its other fields differently."""
    nodes = [
        (node.op_type, list(node.input), list(node.output), [(one.name, one.i) for one in node.attribute])
        for node in graph.node
    ]
    return [nodes, [(tensor.name, tensor.raw_data) for tensor in graph.initializer]]


def _any_network(content: bytes, graph: Any, described: _Description, name: str) -> OnnxPolicy:
    rules = described.rules.to_rules()
    layout = layout_at(rules, check_choice("observation", described.observation, OBSERVERS))
    inputs = {given.name: given.type.tensor_type for given in graph.input}
    sizes = _row_shape(inputs.get("inputs"))
    if sizes != (layout.size,):
        other = layout_of_size(sizes[0]) if sizes else None
        raise MexitrainError(
            f"its network reads {in_words(other) if other else f'rows of shape {shown(sizes)}'}, but its "
            f"metadata names {in_words(layout)}, of size {layout.size}. Write it again with save_rival"
        )
    if described.features != list(layout.slices):
        raise MexitrainError(
            f"it reads another version of the {layout.observation} observation. Upgrade mexitrain"
        )
    state = [described.initial_state, described.reset_state] if "state" in inputs else []
    if graph_checksum(graph, layout.observation, *state) != described.checksum:
        raise _changed()
    options = (
        {"initial_state": _state_for(inputs["state"], state[0]), "reset_state": state[1]} if state else {}
    )
    policy = OnnxPolicy(content, layout, name, **options)
    policy.checksum, policy.recorded_rules = described.checksum, rules
    return policy


def _row_shape(tensor_type: Any) -> tuple[int, ...]:
    return () if tensor_type is None else tuple(size.dim_value for size in tensor_type.shape.dim[1:])


def _state_for(tensor_type: Any, numbers: Any) -> Array:
    """Return the metadata's initial state as an array that fits the graph's `state` input."""
    try:
        dtype = _import("onnx").helper.tensor_dtype_to_np_dtype(tensor_type.elem_type)
        return np.array(numbers, dtype).reshape(_row_shape(tensor_type))
    except (KeyError, OverflowError, TypeError, ValueError):
        raise MexitrainError(f"its initial_state does not fit its state input. {_EXPORT_AGAIN}") from None


def _changed() -> MexitrainError:
    return MexitrainError(
        f"is damaged, or was changed after its export: its checksum does not match. {_EXPORT_AGAIN}"
    )


class _Session:
    """An onnxruntime session as a policy's function. Unlike the session, it can be pickled and copied."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        _ = self._session  # A file that cannot run is refused now, and not in a game.

    def __call__(self, observations: Array, _masks: Array, state: Array | None = None) -> Any:
        if state is None:
            return self._session.run(["scores"], {"inputs": observations})[0]
        return tuple(self._session.run(["scores", "next_state"], {"inputs": observations, "state": state}))

    def __getstate__(self) -> dict[str, Any]:
        return {"_content": self._content}

    @functools.cached_property
    def _session(self) -> Any:
        onnxruntime = _import("onnxruntime")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Its idle threads would spin while the games are played.
        options.log_severity_level = 4  # Errors are raised, so they need not be printed too.
        try:
            return onnxruntime.InferenceSession(self._content, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower class.
            reason = " ".join(str(error).split())[:300]
            raise MexitrainError(f"onnxruntime cannot run it: {reason}. Try a newer onnxruntime") from None
