"""Who plays against the agent, and where everyone sits."""

from __future__ import annotations

import collections
import itertools
import math
import numbers
import os
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ..bots.bot import Bot
from ..bots.chooser import Chooser, can_choose
from ..bots.loading import BotLike, resolve
from ..core.jit import kernel
from ..core.rng import fold_in, randint
from ..core.table import Array, Record
from ..errors import MexitrainError, shown
from ..game.checks import check_integer
from ..game.rules import Rules
from .episodes import OPPONENT_PICKS, SEAT_PICK, bot_seed

AGENT = 0  # The agent's index in every PackedBots.
ANY_SEAT = -1

# A row of candidates for each opponent's seat, in playing order from the agent's.
CANDIDATE = np.dtype(
    [
        ("player", "i4"),  # its index in the PackedBots
        ("pick", "i4"),  # its index in the user's list
        ("limit", "i8"),  # the first candidate whose limit is above the seat's draw takes it
    ]
)
NO_CANDIDATES = np.zeros((0, 0), CANDIDATE)  # The seats stay as they are.
_DRAW_BITS = 43


class OpponentPool:
    """The bots that may take the opponents' seats, and the chance that each one does.

    `seats_filled` counts, by `Bot.identity`, the most seats that each can have in one game.
    """

    def __init__(
        self,
        rules: Rules,
        opponents: BotLike | Sequence[BotLike] | None,
        pool: Sequence[BotLike] | None,
        weights: Any,
        seat: int | None,
        games: int,
    ) -> None:
        self.seat = None if seat is None else check_integer("seat", seat, 0, rules.players - 1)
        self.opponents = "strategist" if opponents is None and pool is None else opponents
        self.pool = pool
        others = rules.players - 1
        listed = _listed(self.opponents, pool, weights, others)
        limits = _limits(weights, len(listed)) if pool is not None else [1 << _DRAW_BITS]
        # A file that is named several times is read, and held, once.
        keys = [one if isinstance(one, str) else id(one) for one in listed]
        loaded = {key: _as_player(one, rules) for key, one in dict(zip(keys, listed, strict=True)).items()}
        places: dict[Bot, int] = {}
        self.seats_filled: collections.Counter[Hashable] = collections.Counter()
        self.candidates = np.zeros((others, len(limits)), CANDIDATE)
        for other, row in enumerate(self.candidates):
            row["pick"] = range(len(listed)) if pool is not None else other % len(listed)
            seated = [loaded[keys[pick]] for pick in row["pick"].tolist()]
            row["player"] = [places.setdefault(player, AGENT + 1 + len(places)) for player in seated]
            row["limit"] = limits
            self.seats_filled.update({player.identity for player in seated})
        self.players = list(places)
        for player in self.players:
            if isinstance(player, Chooser) and games * self.seats_filled[player.identity] > 1:
                player.check_copyable()  # Each seat of each game will need its own copy.


@kernel
def take_seats(candidates: Array, fixed_seat: int, episode: Record) -> None:
    """Draw the agent's seat, unless it is fixed, and then each opponent and its random stream."""
    players, seed = len(candidates) + 1, episode.seed
    learner = randint(fold_in(seed, SEAT_PICK), players) if fixed_seat == ANY_SEAT else fixed_seat
    episode.learner, episode.seated[learner] = learner, AGENT
    for other in range(players - 1):
        seat = (learner + 1 + other) % players
        draw, index = fold_in(seed, OPPONENT_PICKS + seat) >> 63 - _DRAW_BITS, 0
        while draw >= candidates[other, index].limit:
            index += 1
        episode.seated[seat] = candidates[other, index].player
        episode.picks[other] = candidates[other, index].pick
        episode.rng_key[seat] = bot_seed(seed, seat)


def _listed(opponents: Any, pool: Any, weights: Any, others: int) -> list[Any]:
    if pool is not None:
        if opponents is not None:
            raise MexitrainError("give opponents or opponent_pool, not both")
        if not isinstance(pool, list | tuple) or not pool:
            raise MexitrainError(
                f'opponent_pool must be a list such as ["greedy", "strategist"], not {shown(pool)}'
            )
        return list(pool)
    if weights is not None:
        raise MexitrainError("weights are the chances of an opponent_pool's entries. Give that pool too")
    if not isinstance(opponents, list | tuple):
        return [opponents]
    if len(opponents) != others:
        raise MexitrainError(
            f"opponents lists {len(opponents)} for {others} opponents' seats. Give one opponent for all, "
            f"a list of {others}, or an opponent_pool to draw from"
        )
    return list(opponents)


def _limits(weights: Any, count: int) -> list[int]:
    """Return the cumulative chances as integers. They are exact, so equal weights act as no weights do."""
    given = [1] * count if weights is None else weights.tolist() if hasattr(weights, "tolist") else weights
    if not isinstance(given, list | tuple) or len(given) != count:
        raise MexitrainError(
            f"weights must list a number for each of the pool's {count} opponents, not {shown(weights)}"
        )
    for weight in given:
        if not isinstance(weight, numbers.Real) or not 0 <= weight < math.inf:  # type: ignore[operator]
            raise MexitrainError(f"weights must be finite numbers, none negative, but one is {shown(weight)}")
    sums = list(itertools.accumulate(Fraction(float(weight)) for weight in given))
    if not sums[-1]:
        raise MexitrainError("weights are all zero. Give at least one opponent a chance")
    return [math.ceil(part / sums[-1] * (1 << _DRAW_BITS)) for part in sums]


def _as_player(opponent: Any, rules: Rules) -> Bot:
    if not (isinstance(opponent, str | os.PathLike) or can_choose(opponent) or callable(opponent)):
        raise MexitrainError(
            "an opponent is a name, a path, a Policy, an object with choose(view), or a class or function "
            f"that makes one, not {shown(opponent)}"
        )
    player = resolve(opponent)
    player.check_table(rules)
    return player
