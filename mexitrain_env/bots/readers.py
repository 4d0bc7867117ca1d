"""From a file to a player."""

from __future__ import annotations

import importlib
import os
from importlib import metadata
from pathlib import Path
from typing import Any

from ..errors import MexitrainError
from .bot import Bot
from .importing import import_from
from .player import Player
from .rival_file import read_rival


def read_player(path: Path, name: str, trust: bool, normalizer: Any) -> Player:
    if normalizer is not None:
        raise MexitrainError(f"{name}: takes no normalizer")
    # Formats that need torch are read by the training package, which this one never imports.
    for reader in metadata.entry_points(group="mexitrain.readers", name=path.suffix.lower().lstrip(".")):
        if trust:
            import_from(os.curdir)
            return importlib.import_module(reader.module).load_trusted(name)
        return Bot(name, reader.load()(path))
    return Bot(name, read_rival(path))
