"""From anything that can take a seat to a player."""

from __future__ import annotations

import copy
import dataclasses
import functools
import importlib
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

from ..bots.bot import Bot, Player
from ..bots.loading import load_bot
from ..errors import MexitrainError, shown
from ..files import PathLike
from ..game.rules import Rules

BotLike: TypeAlias = PathLike | Player | Callable[[], Player]

# What a user's code can raise. Ctrl-C is left out: it stops the run and keeps its results.
FAULTS = (Exception, SystemExit)

_IMPORT_PATH = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<attribute>[\w.]+)")


@dataclasses.dataclass(frozen=True)
class Identity:
    """Who played. A rival has a checksum, and a heuristic bot has its version in its name."""

    name: str
    checksum: str | None = None


@dataclasses.dataclass(frozen=True)
class Entrant:
    """A bot that has been loaded, and that can play at the table it was loaded for."""

    identity: Identity
    new_player: Callable[[], Player]  # called once for each place that it takes in a line-up
    compiled: Bot | None = None

    @property
    def trained_for(self) -> Rules | None:
        rival = self.compiled and self.compiled._rival
        return rival.rules if rival else None

    def named(self, name: str) -> Entrant:
        return dataclasses.replace(self, identity=dataclasses.replace(self.identity, name=name))


def load_entrant(bot: BotLike, rules: Rules, trust: bool = False) -> Entrant:
    """Load a name, a path or a `module:attribute`, or take a player, its class or its factory."""
    source: Any = bot
    name = None
    if isinstance(bot, str) and not os.path.exists(bot) and (path := _IMPORT_PATH.fullmatch(bot.strip())):
        name, source = path[0], _import(path)
    elif isinstance(bot, str | os.PathLike):
        source = _load_trusted(bot) if trust else load_bot(bot, seed=0)

    is_factory = callable(source) and not _is_player(source)
    player = _build(name or getattr(source, "__name__", shown(source)), source) if is_factory else source
    if not _is_player(player):
        raise MexitrainError(
            f"{name or shown(bot)} cannot take a seat: it has no choose(view) method. Give a bot's name or "
            "path, an object with that method, or a class or function that makes one"
        )
    identity = Identity(
        name or _text(player, "name") or type(player).__name__, checksum=_text(player, "checksum")
    )
    _check_table(identity.name, player, rules)
    if type(player) is Bot:  # A subclass may choose in its own way.
        return Entrant(identity, functools.partial(copy.deepcopy, player), compiled=player)
    if is_factory:
        unused = [player]
        return Entrant(identity, lambda: unused.pop() if unused else _build(identity.name, source))
    return Entrant(identity, lambda: player)


def describe_fault(error: BaseException) -> str:
    """An exception from a user's code, on one line, with the place that raised it."""
    message = " ".join(str(error).split())[:300]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if _is_users(frame.filename)]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}{': ' if message else ''}{message}{place}"


def _is_users(filename: str) -> bool:
    ours = (str(Path(__file__).parent.parent), os.path.dirname(os.__file__), "<frozen")
    return not filename.startswith(ours)


def _is_player(source: object) -> bool:
    return not isinstance(source, type) and callable(getattr(source, "choose", None))


def _text(player: object, attribute: str) -> str | None:
    value = getattr(player, attribute, None)
    return value if isinstance(value, str) else None


def _build(name: str, factory: Callable[[], Player]) -> Player:
    try:
        return factory()
    except FAULTS as error:
        raise MexitrainError(
            f"{name}: calling it with no arguments raised {describe_fault(error)}. "
            "Give an object with choose(view), or a class or function that makes one"
        ) from error


def _check_table(name: str, player: Player, rules: Rules) -> None:
    try:
        if check := getattr(player, "check_table", None):
            check(rules)
    except MexitrainError:
        raise
    except FAULTS as error:
        raise MexitrainError(f"{name}: refused this table: {describe_fault(error)}") from error


def _import(path: re.Match[str]) -> Any:
    folder, module = os.path.split(path["module"].removesuffix(".py"))
    _import_from(folder)
    try:
        return pkgutil.resolve_name(f"{module}:{path['attribute']}")
    except FAULTS as error:
        raise MexitrainError(
            f"{path[0]}: cannot be imported: {describe_fault(error)}. "
            "Write module:attribute, for a module that is installed or in the current folder"
        ) from error


def _import_from(folder: str) -> None:
    """Unlike `python -m`, an installed command does not look in the current folder by itself."""
    if os.path.abspath(folder) not in sys.path:
        sys.path.insert(0, os.path.abspath(folder))
    importlib.invalidate_caches()


def _load_trusted(bot: PathLike) -> Player:
    """A reader's module may have a `load_trusted`, for the files that cannot be read as plain data."""
    suffix = Path(bot).suffix.lower().lstrip(".") if os.path.isfile(bot) else ""
    for reader in metadata.entry_points(group="mexitrain.readers", name=suffix):
        if load := getattr(importlib.import_module(reader.module), "load_trusted", None):
            _import_from(os.curdir)
            return load(bot)
    return load_bot(bot, seed=0)
