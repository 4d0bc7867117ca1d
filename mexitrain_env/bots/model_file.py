"""The rival file: a `Model` as safetensors. A checkpoint is the same file with the trainer's state added."""

from __future__ import annotations

import json
from typing import Annotated, Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import Field

from ..core.table import Array
from ..errors import MexitrainError
from ..files import MAX_TEXT_BYTES, PathLike, parse_json, read_bytes, write_atomically
from ..game.rules_schema import RulesSchema
from ..schema import Count, Schema, check_format
from .model import Model, digest

RIVAL_FORMAT = "mexitrain-rival"
RIVAL_VERSION = 2  # Version 2 added the normalizer. A model without one is written as version 1.
MAX_RIVAL_BYTES = 256_000_000

# All metadata is JSON under one key, because safetensors writes several keys in no fixed order.
_METADATA_KEY = "mexitrain"
_TRAINER_PREFIX = "trainer."


class TrainerState(NamedTuple):
    """What a trainer needs in order to resume."""

    values: dict[str, Any]  # plain JSON types
    tensors: dict[str, Array]


class Description(Schema):
    """What both a rival file and an ONNX export say of their network."""

    architecture: str
    activation: str | None
    features: list[str]
    observation: str | None
    rules: RulesSchema
    checksum: str

    def to_model(self, tensors: dict[str, Array], provenance: dict[str, Any]) -> Model:
        """Return the model that has this description and these arrays."""
        return Model.from_tensors(
            tensors,
            architecture=self.architecture,
            activation=self.activation,
            features=tuple(self.features),
            rules=self.rules.to_rules(),
            observation=self.observation,
            provenance=provenance,
        )


class _Header(Description):
    format: str
    version: Annotated[Count, Field(ge=1, le=RIVAL_VERSION)]
    provenance: dict[str, Any]
    trainer: dict[str, Any] | None


def write_model(path: PathLike, model: Model, trainer: TrainerState | None = None) -> None:
    """Write a rival file atomically. With a trainer's state it is a checkpoint."""
    tensors = model.tensors
    if trainer is not None:
        tensors |= {
            _TRAINER_PREFIX + name: np.require(array, requirements="C")
            for name, array in trainer.tensors.items()
        }
    header = {
        "format": RIVAL_FORMAT,
        "version": 2 if model.normalizer else 1,
        "architecture": model.architecture,
        "activation": model.activation,
        "features": model.features,
        "observation": model.observation,
        "rules": model.rules.to_dict(),
        "provenance": dict(model.provenance),
        "trainer": None if trainer is None else trainer.values,
    }
    header = json.loads(json.dumps(header))  # The checksum must be of what a reader will get.
    metadata = json.dumps(header | {"checksum": digest(header, tensors)})
    content = safetensors.numpy.save(tensors, {_METADATA_KEY: metadata})
    # Never put a file that cannot be read back in the place of one that can.
    if len(content) > MAX_RIVAL_BYTES or _header_size(content) > MAX_TEXT_BYTES:
        raise MexitrainError(
            f"{path}: would be over the limit of {MAX_RIVAL_BYTES:,} bytes, or {MAX_TEXT_BYTES:,} of metadata"
        )
    parse_json(metadata.encode(), f"{path}: metadata")
    write_atomically(path, content)


def read_model(path: PathLike) -> Model:
    """Return the model in a rival file or a checkpoint."""
    return read_checkpoint(path)[0]


def read_checkpoint(path: PathLike) -> tuple[Model, TrainerState | None]:
    """Return a file's model and its trainer's state, if it has one. A damaged file is refused."""
    data, tensors = _unpack(read_bytes(path, MAX_RIVAL_BYTES), str(path))
    check_format(data, RIVAL_FORMAT, RIVAL_VERSION, str(path))
    if data.get("checksum") != digest(
        {key: value for key, value in data.items() if key != "checksum"}, tensors
    ):
        raise MexitrainError(f"{path}: is damaged: its checksum does not match. Copy or export it again")
    header = _Header.read(data, str(path))
    own = {name: tensor for name, tensor in tensors.items() if not name.startswith(_TRAINER_PREFIX)}
    try:
        model = header.to_model(own, header.provenance)
    except MexitrainError as error:
        raise MexitrainError(f"{path}: {error}") from None
    trainers = {
        name.removeprefix(_TRAINER_PREFIX): tensor for name, tensor in tensors.items() if name not in own
    }
    return model, None if header.trainer is None else TrainerState(header.trainer, trainers)


def _header_size(content: bytes) -> int:
    return int.from_bytes(content[:8], "little")


def _unpack(content: bytes, source: str) -> tuple[Any, dict[str, Array]]:
    header_size = _header_size(content)
    try:
        if header_size > MAX_TEXT_BYTES:
            raise ValueError
        tensors = safetensors.numpy.load(content)
        # The library reads metadata only from a path, and a second read could see another file.
        metadata = (json.loads(content[8 : 8 + header_size]).get("__metadata__") or {}).get(
            _METADATA_KEY, "{}"
        )
        return parse_json(metadata.encode(), source), tensors
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError):
        raise MexitrainError(
            f"{source}: is not a whole rival file: it is cut off, damaged or of another kind. "
            "Copy or export it again"
        ) from None
