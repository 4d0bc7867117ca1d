"""Players in the form that kernels take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .deciding import PLAYER
from .player import Player
from .strips import join_weights


class Roster:
    """A PLAYER record for each player, and all their weights. `None` stands for the caller of a step.

    Kernels check no bounds, so call each player's `check_table` before a roster plays.
    """

    def __init__(self, players: Sequence[Player | None]) -> None:
        self.players = tuple(players)
        self.records = np.zeros(len(players), PLAYER)
        weights = [np.zeros(0, np.float32)]
        for record, player in zip(self.records, players, strict=True):
            if player is not None:
                weights += player.pack(record, start=sum(map(len, weights)))
        self.weights = join_weights(weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Roster, (self.players,)  # The records hold addresses.
