"""The rivals that a server offers. It is fixed at start-up, so that no request can name a path."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from ..bots.bot import Bot
from ..bots.loading import BUILT_IN, PLAIN_NAMES, SHIPPED_RIVALS, load_bot, load_rival
from ..errors import MexitrainError, shown, unknown_name

MAX_NAME_LENGTH = 40


class Offer:
    """The built-in bots, and the `added` rivals, each given as `PATH` or `NAME=PATH`."""

    def __init__(self, added: Iterable[str] = ()) -> None:
        self.bots = {name: load_bot(name) for name in BUILT_IN}
        self._by_key = self.bots | {versioned: self.bots[name] for name, versioned in PLAIN_NAMES.items()}
        for entry in added:
            self._add(*_name_and_path(entry))

    @property
    def suggested(self) -> list[str]:
        """Who takes the seats until a person chooses: whoever added a rival wants to meet it."""
        return list(self.bots)[len(BUILT_IN) :] or list(SHIPPED_RIVALS)

    def find(self, name: str, field: str = "rival") -> Bot:
        bot = self._by_key.get(name.strip().lower())
        if bot is None:
            raise MexitrainError(f"{field}: {unknown_name('rival', name, self.bots)}")
        return bot

    def title_of(self, bot: Bot) -> str:
        """What the table calls it."""
        name = next(name for name, known in self.bots.items() if known is bot)
        return name.capitalize() if name in BUILT_IN else name

    def _add(self, name: str, path: str) -> None:
        rival = load_rival(path)
        if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
            raise MexitrainError(
                f"a rival's name has 1 to {MAX_NAME_LENGTH} printable characters, unlike {shown(name)}. "
                f"Write --rival NAME={path}"
            )
        if name.lower() in self._by_key:
            raise MexitrainError(f"there is already a rival named {shown(name)}. Write --rival NAME={path}")
        # The bot goes by its name here, so that no message shows a client the server's paths.
        self.bots[name] = self._by_key[name.lower()] = Bot(name, rival)


def _name_and_path(entry: str) -> tuple[str, str]:
    if "=" in entry and not os.path.exists(entry):
        name, path = entry.split("=", 1)
        return name.strip(), os.path.expanduser(path)
    whole = Path(os.path.abspath(entry))
    return whole.name if os.path.isdir(whole) else whole.stem, entry
