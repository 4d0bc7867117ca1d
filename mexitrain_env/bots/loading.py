"""The one resolver: from a name, a path or a `module:attribute` to a player.

Players that are named as `module:attribute`. This runs code, so it is only for names that a user gave.
"""

from __future__ import annotations

import functools
import importlib
import os
import pkgutil
import re
import sys
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any, TypeAlias

from ..errors import MexitrainError, shown, unknown_name
from ..files import PathLike
from ..game.checks import check_seed, check_switch
from .bot import Bot
from .chooser import Chooses, as_bot
from .compiled import HEURISTICS, CompiledBot
from .faults import FAULTS, describe_fault
from .model import Model
from .run_folder import BEST_RIVAL

BotLike: TypeAlias = PathLike | Chooses | Callable[[], Chooses]

# A plain name means this version for good: a stronger bot will get a name of its own.
PLAIN_NAMES = {"random": "random-v1", "greedy": "greedy-v1", "strategist": "strategist-v1"}
SHIPPED_RIVALS = ("easy", "medium", "champion")


def _shipped(name: str) -> Bot:
    with resources.as_file(resources.files("mexitrain_checkpoints") / f"{name}.safetensors") as path:
        return _read(path, name, False, None)


def _grandmaster() -> Bot:
    from .search import Grandmaster  # It loads other bots from here.

    return Grandmaster()


_MAKERS: dict[str, Callable[[], Bot]] = {
    **{name: functools.partial(CompiledBot, versioned) for name, versioned in PLAIN_NAMES.items()},
    **{name: functools.partial(_shipped, name) for name in SHIPPED_RIVALS},
    "grandmaster": _grandmaster,
}
BUILT_IN = tuple(_MAKERS)


def load_bot(bot: PathLike, seed: int | None = None, *, trust: bool = False, normalizer: Any = None) -> Bot:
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
        player = CompiledBot(name)
    elif name in _MAKERS:
        player = _MAKERS[name]()
    else:
        player = as_bot(import_attribute(str(bot).strip()), str(bot).strip())
    if seed is not None:
        player.reseed(check_seed(seed))
    return player


def resolve(bot: BotLike, trust: bool = False, normalizer: Any = None) -> Bot:
    """As `load_bot`, but it also takes a player, an object with `choose(view)`, or what makes one."""
    if isinstance(bot, str | os.PathLike):
        return load_bot(bot, trust=trust, normalizer=normalizer)
    if normalizer is not None:
        raise MexitrainError(
            f"{shown(bot)} takes no normalizer here. Give it with a zip's path, or to as_policy"
        )
    return as_bot(bot)


def load_rival(bot: PathLike) -> Model:
    """The network behind a name or a path, in the form that a rival file holds."""
    player = load_bot(bot)
    if player.model is None:
        fault = "is hand-written and has no network" if player.is_compiled else "is not a plain network"
        raise MexitrainError(f"{os.fspath(bot).strip()} {fault}. Choose from: {', '.join(SHIPPED_RIVALS)}")
    return player.model


def _read(path: Path, name: str, trust: bool, normalizer: Any) -> Bot:
    from .readers import read_bot  # Slow to import, and a table of heuristic bots never needs it.

    return read_bot(path, name, trust, normalizer)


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


_IMPORT_PATH = re.compile(r"(?:[\w.]+|.+\.py):[\w.]+")


def names_code(bot: object) -> bool:
    """Would loading this name import a module?"""
    return isinstance(bot, str) and not os.path.exists(bot) and bool(_IMPORT_PATH.fullmatch(bot.strip()))


def import_attribute(name: str) -> Any:
    path, _, attribute = name.rpartition(":")
    folder, module = os.path.split(path.removesuffix(".py"))
    import_from(folder)
    try:
        return pkgutil.resolve_name(f"{module}:{attribute}")
    except FAULTS as error:
        raise MexitrainError(
            f"{name}: cannot be imported: {describe_fault(error)}. "
            "Write module:attribute, for a module that is installed or in the current folder"
        ) from error


def import_from(folder: str) -> None:
    """Unlike `python -m`, an installed command does not look in the current folder by itself."""
    if os.path.abspath(folder) not in sys.path:
        sys.path.insert(0, os.path.abspath(folder))
    importlib.invalidate_caches()
