"""The bots on offer. They are fixed at start-up, so that no request or record can name a path or code."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from ..bots.bot import Bot
from ..bots.loading import (
    BUILT_IN,
    PLAIN_NAMES,
    SHIPPED_RIVALS,
    is_built_in,
    load_bot,
    short_name,
    split_settings,
)
from ..errors import MexitrainError, shown, unknown_name
from ..game.record import MAX_NAME_LENGTH, Sitter, composed, sitter_for

MAX_QUEUE = 16  # the default number of requests that may wait for one bot

_BUILT_IN_NAMES = {name: name for name in BUILT_IN} | {long: name for name, long in PLAIN_NAMES.items()}


class Registry:
    """The built-in bots and the user's own, each under the name that requests and records use.

    Args:
        added: The user's bots, each written as `BOT` or `NAME=BOT`.
        load: A function that turns a list of `BOT`s into players.

    Attributes:
        players: Each bot, by name.
        suggested: The names of the default opponents: the added bots, or else the shipped rivals.

    Raises:
        MexitrainError: If a bot cannot be loaded or copied, or its name is taken or does not fit a record.
    """

    def __init__(
        self,
        added: Sequence[str] = (),
        load: Callable[[list[str]], list[Bot]] = lambda bots: list(map(load_bot, bots)),
    ) -> None:
        self.players = {name: load_bot(name) for name in BUILT_IN}
        self._names = dict(_BUILT_IN_NAMES)
        entries = list(map(_name_and_bot, added))
        loaded = zip(entries, load([bot for _, bot in entries]), strict=True)
        self.suggested = [self._add(*entry, player) for entry, player in loaded] or list(SHIPPED_RIVALS)

    def name_of(self, label: str, field: str = "rival") -> str:
        """Return the key in `players` for a name in a request, or raise an error that names its `field`."""
        name = self._names.get(composed(label).strip().lower())
        if name is None:
            raise MexitrainError(f"{field}: {unknown_name('rival', label, self.players)}")
        return name

    def match(self, sitter: Sitter) -> str:
        """Return the key in `players` for a record's seat, or raise if that very bot is not on offer."""
        label = (sitter.rival or "").lower()
        # A built-in bot with settings is offered under a name that has them too.
        names = [name for key, name in self._names.items() if label in (key, key.partition(":")[0])]
        if not names:
            raise MexitrainError(f"the rival {shown(sitter.rival)} is not on offer")
        if not (names := [name for name in names if sitter.checksum in (None, self.players[name].checksum)]):
            raise MexitrainError(
                f"the rival {shown(sitter.rival)} on offer has another network than in the record"
            )
        for name in names:
            if sitter.is_played_like(self.sitter(name)):
                return name
        raise MexitrainError(
            f"the rival {shown(sitter.rival)} on offer has other settings than in the record"
        )

    def sitter(self, name: str) -> Sitter:
        """Return the entry that a record's seating has for a key of `players`."""
        return sitter_for(self.players[name], title_of(name), name)

    def _add(self, name: str | None, bot: str, player: Bot) -> str:
        if name is None and (built_in := built_in_name(bot)):
            if not player.temperature:
                return built_in
            name = f"{built_in}:temperature={player.temperature:g}"  # The plain name keeps its meaning.
        if name is None:  # A built-in name keeps its settings, so that it is not taken for the plain bot.
            name = bot.strip() if is_built_in(bot) else short_name(bot, after_run=False)
        name = composed(name)
        if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            raise MexitrainError(
                f"a rival's name has 1 to {MAX_NAME_LENGTH} printable characters, unlike {shown(name)}. "
                f"Write --rival NAME={bot}"
            )
        if name.lower() in self._names:
            raise MexitrainError(f"there is already a rival named {shown(name)}. Write --rival NAME={bot}")
        player.for_a_seat()  # An object that cannot be copied is refused now, and not at its first move.
        # It is renamed, so that no message shows a client the server's paths.
        self.players[name], self._names[name.lower()] = player.named(name), name
        return name


def built_in_name(bot: str) -> str | None:
    """Return the plain name of a built-in bot, however it is spelled, or None for any other bot."""
    return _BUILT_IN_NAMES.get(bot.strip().lower())


def title_of(name: str) -> str:
    """Return a bot's name as the page shows it."""
    return name.capitalize() if name in BUILT_IN else name


def _name_and_bot(entry: str) -> tuple[str | None, str]:
    """Split `NAME=BOT`. A file's name and a setting, as in `grandmaster:budget=500`, may hold a `=` too."""
    if "=" not in (named := split_settings(entry)[0]) or os.path.exists(named):
        return None, entry
    name, bot = entry.split("=", 1)
    return name.strip(), os.path.expanduser(bot)
