"""The kinds of file that a rival can be written as."""

from __future__ import annotations

from mexitrain_env.bots.model import Model
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.bots.onnx import model_to_onnx
from mexitrain_env.errors import MexitrainError
from mexitrain_env.files import PathLike, write_atomically

from .javascript import javascript_module

FORMATS = ("safetensors", "js", "onnx")
BY_SUFFIX = {f".{name}": name for name in FORMATS} | {".mjs": "js"}


def write_rival(model: Model, path: PathLike, chosen: str) -> None:
    """Write a model in one of the `FORMATS`."""
    if chosen == "safetensors":
        write_model(path, model)
    else:
        write_atomically(path, javascript_module(model) if chosen == "js" else model_to_onnx(model))


def only_as_onnx(fault: str, chosen: str) -> MexitrainError:
    """Return the error for a network that only ONNX can hold."""
    return MexitrainError(
        f"{fault}, so it cannot be written as {chosen}. Use .onnx, which holds any network. "
        "Unless it is recurrent, a web page can play that through the move service: see mexitrain serve"
    )
