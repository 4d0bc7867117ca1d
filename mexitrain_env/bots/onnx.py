"""An exported ONNX file as a player.

One that holds a rival's network becomes that rival again. Any other network is run by onnxruntime.
"""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from ..core.table import Array
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..errors import MexitrainError, missing_extra, shown
from ..files import MAX_TEXT_BYTES, PathLike, parse_json, read_bytes
from ..game.checks import check_choice
from ..game.rules import Rules
from ..schema import Count
from .bot import Bot
from .layouts import in_words, layout_at, layout_of_size
from .model import Model
from .model_file import Description
from .network_policy import NetworkPolicy, bot_of

MAX_ONNX_BYTES = 256_000_000

# The second version added normalizers, and the architecture of any other network.
EXPORT_VERSION = 2
ANY_NETWORK = "onnx_graph"

_EXPORT_AGAIN = "Copy or export it again"


class _Description(Description):
    export_version: Annotated[Count, Field(ge=1)]


class OnnxPolicy(NetworkPolicy):
    score_meaning = "The network's scores: it prefers a move with a higher one."

    def __init__(self, content: bytes, layout: Layout, rules: Rules, name: str, checksum: str) -> None:
        super().__init__(_Session(content), layout, name)
        self.content, self.trained_for, self.checksum = content, rules, checksum
        self.recorded_rules = rules


def read_onnx(path: PathLike, name: str) -> Bot:
    return parse_onnx(read_bytes(path, MAX_ONNX_BYTES), str(path), name)


def parse_onnx(content: bytes, source: str, name: str) -> Bot:
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError:
        raise missing_extra("Playing an ONNX file", "onnx") from None
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.node and model.opset_import):
        raise MexitrainError(
            f"{source}: is not a whole ONNX file: it is cut off, damaged or of another kind. {_EXPORT_AGAIN}"
        )
    _check_self_contained(model, source)
    described = _description_in(model, source)
    try:
        if described.architecture == ANY_NETWORK:
            return _any_network(content, model.graph, described, name)
        return bot_of(name, _rival_in(model.graph, described))
    except MexitrainError as error:
        raise MexitrainError(f"{source}: {error}") from None


def graph_checksum(graph: Any, observation: str) -> str:
    return hashlib.sha256(observation.encode() + graph.SerializeToString(deterministic=True)).hexdigest()


def parts_of(message: Any) -> Iterator[Any]:
    """A protobuf message, and every message inside it, however deep."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(part)


def _check_self_contained(model: Any, source: str) -> None:
    """External data, and some operators outside the standard, would have onnxruntime open other files."""
    standard = {"", "ai.onnx"}
    for part in parts_of(model):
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


def _description_in(model: Any, source: str) -> _Description:
    stored = {
        entry.key: entry.value for entry in model.metadata_props if entry.key in _Description.model_fields
    }
    if not stored or not all(
        isinstance(text, str) and len(text) <= MAX_TEXT_BYTES for text in stored.values()
    ):
        raise MexitrainError(
            f"{source}: is an ONNX model with no mexitrain metadata to say what it reads: it is foreign, or "
            "cut off. Write it with mexitrain_training.policies.save_rival, or run it inside a Policy"
        )
    data = {key: parse_json(text.encode(), f"{source}: its metadata's {key}") for key, text in stored.items()}
    version = data.get("export_version")
    if isinstance(version, int) and version > EXPORT_VERSION:
        raise MexitrainError(
            f"{source}: has export version {shown(version)}, and this release reads up to {EXPORT_VERSION}. "
            "Upgrade mexitrain"
        )
    if missing := [key for key in _Description.model_fields if key not in data]:
        raise MexitrainError(
            f"{source}: is cut off or damaged: its metadata has no {missing[0]}. {_EXPORT_AGAIN}"
        )
    return _Description.read(data, source)


def _rival_in(graph: Any, described: _Description) -> Model:
    from onnx import TensorProto, numpy_helper

    from .onnx_graph import rival_graph

    own = [tensor for tensor in graph.initializer if str(tensor.name).startswith(("layers.", "normalizer."))]
    try:
        tensors = {one.name: numpy_helper.to_array(one) for one in own if one.data_type == TensorProto.FLOAT}
    except ValueError:
        raise _changed() from None
    rival = described.to_rival(tensors, {})
    if rival.checksum != described.checksum or _essence(rival_graph(rival)) != _essence(graph):
        raise _changed()
    return rival


def _essence(graph: Any) -> list[Any]:
    """What a rival's graph computes. Versions of onnx may differ in how they fill its other fields."""
    nodes = [
        (node.op_type, list(node.input), list(node.output), [(one.name, one.i) for one in node.attribute])
        for node in graph.node
    ]
    return [nodes, [(tensor.name, tensor.raw_data) for tensor in graph.initializer]]


def _any_network(content: bytes, graph: Any, described: _Description, name: str) -> OnnxPolicy:
    rules = described.rules.to_rules()
    layout = layout_at(rules, check_choice("observation", described.observation, OBSERVERS))
    sizes = [size.dim_value for given in graph.input for size in given.type.tensor_type.shape.dim[1:]]
    if sizes != [layout.size]:
        other = layout_of_size(sizes[0]) if sizes else None
        raise MexitrainError(
            f"its network reads {in_words(other) if other else f'rows of size {shown(sizes)}'}, but its "
            f"metadata names {in_words(layout)}, of size {layout.size}. Write it again with save_rival"
        )
    if described.features != list(layout.slices):
        raise MexitrainError(
            f"it reads another version of the {layout.observation} observation. Upgrade mexitrain"
        )
    if graph_checksum(graph, layout.observation) != described.checksum:
        raise _changed()
    return OnnxPolicy(content, layout, rules, name, described.checksum)


def _changed() -> MexitrainError:
    return MexitrainError(
        f"is damaged, or was changed after its export: its checksum does not match. {_EXPORT_AGAIN}"
    )


class _Session:
    """onnxruntime's session, as a policy's function that can be pickled and copied."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        _ = self._session  # A file that cannot run is refused now, and not in a game.

    def __call__(self, observations: Array, _masks: Array) -> Array:
        return self._session.run(["scores"], {"inputs": observations})[0]

    def __getstate__(self) -> dict[str, Any]:
        return {"_content": self._content}

    @functools.cached_property
    def _session(self) -> Any:
        try:
            import onnxruntime
        except ImportError:
            raise missing_extra("Playing an ONNX file", "onnx") from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Its idle threads would spin while the games are played.
        options.log_severity_level = 4  # Errors are raised, so they need not be printed too.
        try:
            return onnxruntime.InferenceSession(self._content, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no narrower class.
            reason = " ".join(str(error).split())[:300]
            raise MexitrainError(f"onnxruntime cannot run it: {reason}. Try a newer onnxruntime") from None
