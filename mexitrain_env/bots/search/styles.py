"""The ways in which a seat might play, and how much work it is to imagine one of its moves."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.intrinsics import count_bits, stack_array
from ...core.jit import kernel
from ...core.rng import fold_in, randint, uniform
from ...core.table import MAX_MOVES, Array, Record
from ..bot import Bot
from ..compiled import PLAYER, PackedBots, call_scorer
from ..loading import load_bot
from .understudy import Understudy


class OpponentModel(NamedTuple):
    """A model of how a seat picks its moves."""

    bot: str  # a key of _COSTS
    prior: float = 1.0
    temperature: float = 0.0  # of a softmax of the bot's scores; at 0, its own move
    slip: float = 0.0  # the share of moves made at random


# The styles that slip can explain any move, which leaves room for a person.
STYLES = (
    OpponentModel("understudy", 0.15, temperature=1.5, slip=0.15),
    OpponentModel("understudy", 0.35, temperature=1.0),
    OpponentModel("strategist", 0.35),
    OpponentModel("greedy", 0.08),
    OpponentModel("random", 0.07, slip=1.0),
)
TOLERANT, SKILLED = 0, 1

# A unit of work is about a microsecond. A bot's decision costs so much, so much more for each legal
# move, and both of those again for each step that a chain search is likely to take.
_COSTS = {
    "random": (0.05, 0.0, 0.0, 0.0),
    "greedy": (0.05, 0.0, 0.0, 0.0),
    "strategist": (0.3, 0.03, 0.007, 0.002),
    "understudy": (0.3, 0.12, 0.007, 0.0),
    "champion": (1.0, 1.2, 0.007, 0.012),
}
WORK_OF_A_MOVE = 0.06
_MOST_STEPS = 3300  # A search is cut off sooner, but the steps of so large a hand are slower.

_STYLE = np.dtype(
    [("player", PLAYER), ("prior", "f8"), ("temperature", "f8"), ("slip", "f8"), ("costs", "f8", (4,))],
    align=True,
)


@functools.cache
def bot_named(name: str) -> Bot:
    return Understudy() if name == "understudy" else load_bot(name, 0)


@functools.cache
def pack_styles(styles: Sequence[OpponentModel]) -> tuple[Array, Array]:
    """A record for each style and, last, one for the champion; and all their weights."""
    rows = [*styles, OpponentModel("champion", prior=0.0)]
    roster = PackedBots([bot_named(style.bot) for style in rows])
    records = np.zeros(len(rows), _STYLE)
    records["player"], records["costs"] = roster.records, [_COSTS[style.bot] for style in rows]
    for field in ("prior", "temperature", "slip"):
        records[field] = [getattr(style, field) for style in rows]
    records["prior"] /= records["prior"].sum()
    return records, roster.weights


@kernel
def work_of(style: Record, table: Record, hand: Array, moves: int) -> float:
    """Each loop among a hand's tiles about doubles the chains that there are to search."""
    numbers, doubles = 0, 0
    for number in range(table.max_pip + 1):
        numbers |= hand[number] & ~(1 << number)
        doubles += hand[number] >> number & 1
    tiles = table.hand_sizes[table.seat]
    loops = min(max(tiles - doubles - count_bits(numbers) + 1, 0), 12)
    steps, costs = min(tiles << loops, _MOST_STEPS), style.costs
    return costs[0] + costs[1] * moves + (costs[2] + costs[3] * moves) * steps


@kernel
def chance_of_move(
    style: Record, weights: Array, table: Record, hand: Array, moves: Array, move: int
) -> float:
    """How likely a seat of this style is to pick `move` among its legal `moves`."""
    scores = stack_array(MAX_MOVES, np.float32)
    best = _score_moves(style, weights, table, hand, moves, scores)
    chance = 1.0 if moves[best] == move else 0.0
    if style.temperature:
        total = 0.0
        for index in range(len(moves)):
            weight = np.exp((scores[index] - scores[best]) / style.temperature)
            total += weight
            chance = weight if moves[index] == move else chance
        chance /= total
    return (1 - style.slip) * chance + style.slip / len(moves)


@kernel
def likeliest_move(
    style: Record, weights: Array, table: Record, hand: Array, moves: Array, rng_key: int
) -> int:
    """What a seat of this style plays in a rollout: its bot's move, unless it slips."""
    if style.slip and uniform(rng_key) < style.slip:
        return moves[randint(fold_in(rng_key, 0), len(moves))]
    return moves[_score_moves(style, weights, table, hand, moves, stack_array(MAX_MOVES, np.float32))]


@kernel
def _score_moves(
    style: Record, weights: Array, table: Record, hand: Array, moves: Array, scores: Array
) -> int:
    no_log = stack_array(1, np.int16)
    call_scorer(style.player.scorer, (style.player, weights, table, hand, no_log, moves, scores))
    best = 0
    for index in range(1, len(moves)):
        if scores[index] > scores[best]:
            best = index
    return best
