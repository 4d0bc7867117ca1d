"""The rivals on offer. They are fixed at start-up, so that no request or record can name a path or code."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ..bots.bot import Bot
from ..bots.loading import BUILT_IN, PLAIN_NAMES, SHIPPED_RIVALS, load_bot, names_code
from ..errors import MexitrainError, shown, unknown_name
from ..game.record import MAX_NAME_LENGTH, Sitter, composed

MAX_QUEUE = 16  # How many requests may wait for one rival, unless the server is told otherwise.

_BUILT_IN_NAMES = {name: name for name in BUILT_IN} | {long: name for name, long in PLAIN_NAMES.items()}


class Registry:
    """The built-in bots, and those `added` as `BOT` or `NAME=BOT`. `load` turns the `BOT`s into players."""

    def __init__(
        self,
        added: Sequence[str] = (),
        load: Callable[[list[str]], list[Bot]] = lambda bots: list(map(load_bot, bots)),
    ) -> None:
        self.players = {name: load_bot(name) for name in BUILT_IN}
        self._names = dict(_BUILT_IN_NAMES)
        entries = list(map(_name_and_bot, added))
        loaded = zip(entries, load([bot for _, bot in entries]), strict=True)
        # Who takes the seats until a person chooses: whoever added a rival wants to meet it.
        self.suggested = [self._add(*entry, player) for entry, player in loaded] or list(SHIPPED_RIVALS)

    def name_of(self, label: str, field: str = "rival") -> str:
        """The key in `players` that a request means."""
        name = self._names.get(composed(label).strip().lower())
        if name is None:
            raise MexitrainError(f"{field}: {unknown_name('rival', label, self.players)}")
        return name

    def match(self, sitter: Sitter) -> str:
        """The key in `players` of the very rival that a record has in a seat."""
        name = self._names.get((sitter.rival or "").lower())
        if name is None:
            raise MexitrainError(f"the rival {shown(sitter.rival)} is not on offer")
        if sitter.checksum not in (None, self.players[name].checksum):
            raise MexitrainError(f"the rival {shown(name)} on offer has another network than in the record")
        return name

    def sitter(self, name: str) -> Sitter:
        return Sitter(name=title_of(name), rival=name, checksum=self.players[name].checksum)

    def _add(self, name: str | None, bot: str, player: Bot) -> str:
        if name is None and (built_in := built_in_name(bot)):
            return built_in
        name = composed(default_name(bot) if name is None else name)
        if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            raise MexitrainError(
                f"a rival's name has 1 to {MAX_NAME_LENGTH} printable characters, unlike {shown(name)}. "
                f"Write --rival NAME={bot}"
            )
        if name.lower() in self._names:
            raise MexitrainError(f"there is already a rival named {shown(name)}. Write --rival NAME={bot}")
        # It goes by its name here, so that no message shows a client the server's paths.
        self.players[name], self._names[name.lower()] = player.named(name), name
        return name


def built_in_name(bot: str) -> str | None:
    return _BUILT_IN_NAMES.get(bot.strip().lower())


def title_of(name: str) -> str:
    return name.capitalize() if name in BUILT_IN else name


def default_name(bot: str) -> str:
    """A path without its folders and suffix, or the attribute of a `module:attribute`."""
    if names_code(bot):
        return bot.rpartition(":")[2].strip()
    path = Path(os.path.abspath(bot))
    return (path.stem if path.suffix[1:2].isalpha() and not path.is_dir() else path.name).strip()


def _name_and_bot(entry: str) -> tuple[str | None, str]:
    if "=" not in entry or os.path.exists(entry):
        return None, entry
    name, bot = entry.split("=", 1)
    return name.strip(), os.path.expanduser(bot)
