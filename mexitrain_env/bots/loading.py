"""From a name or a path to a bot."""

from __future__ import annotations

import os
from importlib import metadata, resources
from pathlib import Path

from ..errors import MexitrainError, shown, unknown_name
from ..files import PathLike
from .bot import HEURISTICS, Bot
from .rival import Rival
from .rival_file import read_rival
from .run_folder import BEST_RIVAL

# A plain name means this version for good: a stronger bot will get a name of its own.
PLAIN_NAMES = {"random": "random-v1", "greedy": "greedy-v1", "strategist": "strategist-v1"}
SHIPPED_RIVALS = ("easy", "medium", "champion")
BUILT_IN = (*PLAIN_NAMES, *SHIPPED_RIVALS)


def load_bot(bot: PathLike, seed: int | None = None) -> Bot:
    """Load a built-in bot by name, or a rival file, a checkpoint, a run folder or a MaskablePPO `.zip`.

    A built-in name comes first: write `./champion` for a folder of that name.
    """
    name = _as_name(bot)
    if PLAIN_NAMES.get(name, name) in HEURISTICS:
        return Bot(PLAIN_NAMES.get(name, name), seed=seed)
    return Bot(name if name in SHIPPED_RIVALS else os.fspath(bot), load_rival(bot), seed)


def load_rival(bot: PathLike) -> Rival:
    """The network behind anything that `load_bot` takes."""
    name = _as_name(bot)
    if PLAIN_NAMES.get(name, name) in HEURISTICS:
        raise MexitrainError(
            f"{name} is hand-written and has no network. Choose from: {', '.join(SHIPPED_RIVALS)}"
        )
    if name in SHIPPED_RIVALS:
        with resources.as_file(resources.files("mexitrain_checkpoints") / f"{name}.safetensors") as path:
            return read_rival(path)
    path = Path(bot)
    if os.path.isdir(path) and os.fspath(bot):
        if not os.path.exists(path / BEST_RIVAL):
            raise MexitrainError(
                f"{path}: has no {BEST_RIVAL}. Give a run folder that has saved a checkpoint"
            )
        path /= BEST_RIVAL
    elif not os.path.isfile(path):
        raise MexitrainError(
            f"{unknown_name('bot', os.fspath(bot), BUILT_IN)}; or give the path of a file that exists"
        )
    # Formats that need torch are read by the training package, which this one never imports.
    for reader in metadata.entry_points(group="mexitrain.readers", name=path.suffix.lower().lstrip(".")):
        return reader.load()(path)
    return read_rival(path)


def _as_name(bot: object) -> str:
    if not isinstance(bot, str | os.PathLike):
        raise MexitrainError(
            f"a bot is a name or a path, not {shown(bot)}. Choose from: {', '.join(BUILT_IN)}"
        )
    return bot.strip().lower() if isinstance(bot, str) else ""
