"""From a file to a player. A file's kind is told by its first bytes, as its name may say nothing."""

from __future__ import annotations

from importlib import metadata
from pathlib import Path
from typing import Any

from ..errors import MexitrainError
from ..files import PathLike
from .network_policy import player_of
from .onnx_file import read_onnx
from .player import Player
from .rival_file import read_rival


def read_player(path: Path, name: str, trust: bool, normalizer: Any) -> Player:
    kind = _kind_of(path)
    if kind == "zip":
        # It needs torch, so the training package reads it, and this one never imports that.
        return metadata.entry_points(group="mexitrain.readers")[kind].load()(path, name, trust, normalizer)
    player = read_onnx(path, name) if kind == "onnx" else player_of(name, read_rival(path))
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
