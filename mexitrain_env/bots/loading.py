"""The one resolver: from a name, a path or a `module:attribute` to a player."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any, TypeAlias

from ..errors import MexitrainError, shown, unknown_name
from ..files import PathLike
from ..game.checks import check_seed, check_switch
from .bot import Bot
from .chooser import Chooses, as_player
from .importing import import_attribute, names_code
from .player import Player
from .rival import Rival
from .run_folder import BEST_RIVAL
from .scorers import HEURISTICS

BotLike: TypeAlias = PathLike | Chooses | Callable[[], Chooses]

# A plain name means this version for good: a stronger bot will get a name of its own.
PLAIN_NAMES = {"random": "random-v1", "greedy": "greedy-v1", "strategist": "strategist-v1"}
SHIPPED_RIVALS = ("easy", "medium", "champion")


def _shipped(name: str) -> Player:
    with resources.as_file(resources.files("mexitrain_checkpoints") / f"{name}.safetensors") as path:
        return _read(path, name, False, None)


def _grandmaster() -> Player:
    from .search import Grandmaster  # It loads other bots from here.

    return Grandmaster()


_MAKERS: dict[str, Callable[[], Player]] = {
    **{name: functools.partial(Bot, versioned) for name, versioned in PLAIN_NAMES.items()},
    **{name: functools.partial(_shipped, name) for name in SHIPPED_RIVALS},
    "grandmaster": _grandmaster,
}
BUILT_IN = tuple(_MAKERS)


def load_bot(
    bot: PathLike, seed: int | None = None, *, trust: bool = False, normalizer: Any = None
) -> Player:
    """Load a built-in bot, a rival file, a run folder, a MaskablePPO zip, an ONNX file or `module:attribute`.

    A built-in name comes first: write `./champion` for a folder of that name. `trust` lets a zip run the
    code inside it. `normalizer` is the VecNormalize that a zip was trained under, or its file.
    Never pass a name that came from a record or a request: `module:attribute` imports that module.
    """
    if not isinstance(bot, str | os.PathLike):
        raise MexitrainError(
            f"a bot is a name or a path, not {shown(bot)}. Choose from: {', '.join(BUILT_IN)}"
        )
    check_switch("trust", trust)
    name = bot.strip().lower() if isinstance(bot, str) else ""
    if not (name in HEURISTICS or name in _MAKERS or names_code(bot)):
        player = _read(_file_of(bot), os.fspath(bot), trust, normalizer)
    elif normalizer is not None:
        raise MexitrainError(f"{bot}: takes no normalizer. Give one only with a MaskablePPO zip")
    elif name in HEURISTICS:
        player = Bot(name)
    elif name in _MAKERS:
        player = _MAKERS[name]()
    else:
        player = as_player(import_attribute(str(bot).strip()), str(bot).strip())
    if seed is not None:
        player.reseed(check_seed(seed))
    return player


def resolve(bot: BotLike, trust: bool = False, normalizer: Any = None) -> Player:
    """As `load_bot`, but it also takes a player, an object with `choose(view)`, or what makes one."""
    if isinstance(bot, str | os.PathLike):
        return load_bot(bot, trust=trust, normalizer=normalizer)
    if normalizer is not None:
        raise MexitrainError(
            f"{shown(bot)} takes no normalizer here. Give it with a zip's path, or to as_policy"
        )
    return as_player(bot)


def load_rival(bot: PathLike) -> Rival:
    """The network behind a name or a path, in the form that a rival file holds."""
    player = load_bot(bot)
    if player.rival is None:
        fault = "is hand-written and has no network" if player.is_compiled else "is not a plain network"
        raise MexitrainError(f"{os.fspath(bot).strip()} {fault}. Choose from: {', '.join(SHIPPED_RIVALS)}")
    return player.rival


def _read(path: Path, name: str, trust: bool, normalizer: Any) -> Player:
    from .readers import read_player  # Slow to import, and a table of heuristic bots never needs it.

    return read_player(path, name, trust, normalizer)


def _file_of(bot: PathLike) -> Path:
    path = Path(bot)
    if os.path.isdir(path) and os.fspath(bot):
        if not os.path.exists(path / BEST_RIVAL):
            raise MexitrainError(
                f"{path}: has no {BEST_RIVAL}. Give a run folder that has saved a checkpoint"
            )
        return path / BEST_RIVAL
    if not os.path.isfile(path):
        raise MexitrainError(
            f"{unknown_name('bot', os.fspath(bot), BUILT_IN)}; or give the path of a file that exists"
        )
    return path
