"""Who played, as a result names them."""

from __future__ import annotations

import dataclasses

from ..bots.bot import Bot


@dataclasses.dataclass(frozen=True)
class Identity:
    """A rival has a checksum, and a heuristic bot has its version in its name."""

    name: str
    checksum: str | None = None

    @classmethod
    def of(cls, player: Bot) -> Identity:
        return cls(player.name, player.checksum)
