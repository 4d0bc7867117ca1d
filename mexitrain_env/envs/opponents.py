"""Who plays against the learner, and where everyone sits."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ..bots.bot import Bot, Player
from ..bots.loading import load_bot
from ..errors import MexitrainError, shown
from ..files import PathLike
from ..game.checks import check_integer
from ..game.rules import Rules
from .learner_kernels import ANY_SEAT

Opponent: TypeAlias = PathLike | Player


class Lineup:
    """The `players` that may take a rival's seat, and the arguments of `learner_kernels.take_seats`."""

    def __init__(
        self,
        rules: Rules,
        opponents: Opponent | Sequence[Opponent] | None,
        pool: Sequence[Opponent] | None,
        seat: int | None,
    ) -> None:
        self.seat = ANY_SEAT if seat is None else check_integer("seat", seat, 0, rules.players - 1)
        rivals = rules.players - 1
        if pool is None:
            given = _one_for_each("strategist" if opponents is None else opponents, rivals)
        elif opponents is not None:
            raise MexitrainError("give opponents or opponent_pool, not both")
        elif not isinstance(pool, list | tuple) or not pool:
            raise MexitrainError(
                f'opponent_pool must be a list such as ["greedy", "strategist"], not {shown(pool)}'
            )
        else:
            given = list(pool)
        # A file that is named several times is read, and held, once.
        keys = [one if isinstance(one, str) else id(one) for one in given]
        distinct = dict(zip(keys, given, strict=True))
        self.players = [_as_player(one, rules) for one in distinct.values()]
        indexes = np.array([list(distinct).index(key) for key in keys], np.int64)
        # Row k: the players from which the seat k + 1 places after the learner's is filled.
        self.candidates = indexes.reshape(rivals, 1) if pool is None else np.tile(indexes, (rivals, 1))


def is_compiled(player: Player) -> bool:
    """Can kernels make its moves? A subclass of Bot may have a `choose` of its own."""
    return type(player) is Bot


def _one_for_each(opponents: Any, rivals: int) -> list[Any]:
    if not isinstance(opponents, list | tuple):
        return [opponents] * rivals
    if len(opponents) != rivals:
        raise MexitrainError(
            f"opponents lists {len(opponents)} for {rivals} rival seats. Give one opponent for all, "
            f"a list of {rivals}, or an opponent_pool to draw from"
        )
    return list(opponents)


def _as_player(opponent: Any, rules: Rules) -> Player:
    if isinstance(opponent, str | os.PathLike):
        opponent = load_bot(opponent)
    if isinstance(opponent, type) or not callable(getattr(opponent, "choose", None)):
        raise MexitrainError(
            f"an opponent is a name, a path or an object with choose(view), not {shown(opponent)}"
        )
    if isinstance(opponent, Bot):
        opponent.check_table(rules)
    return opponent
