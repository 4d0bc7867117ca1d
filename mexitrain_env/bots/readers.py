"""From a file to a player. A file's kind is told by its first bytes, as its name may say nothing."""

from __future__ import annotations

import pkgutil
from pathlib import Path
from typing import Any

from ..errors import MexitrainError
from ..files import PathLike
from .bot import Bot
from .model_file import read_rival
from .network_policy import bot_of
from .onnx import read_onnx


def read_bot(path: Path, name: str, trust: bool, normalizer: Any) -> Bot:
    kind = _kind_of(path)
    if kind == "zip":
        # It needs torch, so the training package reads it, and this one never imports that.
        return pkgutil.resolve_name("mexitrain_training.sb3.zip_file:read_zip")(path, name, trust, normalizer)
    player = read_onnx(path, name) if kind == "onnx" else bot_of(name, read_rival(path))
    if normalizer is not None:
        raise MexitrainError(
            f"{name}: takes no normalizer: an exported file holds the statistics that it was exported with. "
            "Give one only with a MaskablePPO zip"
        )
    return player


def _kind_of(path: PathLike) -> str:
    """The suffix only chooses the reader that explains what is wrong with a file of no known kind."""
    try:
        with open(path, "rb") as file:
            start = file.read(9)
    except OSError:
        start = b""
    if start[8:] == b"{" and not any(start[4:8]):  # the length of a JSON header, and its first character
        return "safetensors"
    if start.startswith(b"PK\3\4"):
        return "zip"
    if start.startswith(b"\x08"):  # protobuf's first field, which is ONNX's version
        return "onnx"
    return Path(path).suffix.lower().removeprefix(".")
