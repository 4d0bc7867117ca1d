"""Models of how a seat picks its moves, and the cost of simulating them.

The search is limited by counted work and not by a clock, so that one seed always gives one move.
A unit of work takes about a microsecond.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from ...core.intrinsics import count_bits, stack_array
from ...core.jit import kernel
from ...core.rng import fold_in, randint, uniform
from ...core.table import MAX_MOVES, Array, Record
from ..bot import Bot
from ..compiled import PLAYER, CompiledBot, PackedBots, call_scorer
from ..network_policy import shipped_bot
from .distilled import DistilledPolicy


class OpponentModel(NamedTuple):
    """A model of how a seat picks its moves.

    Attributes:
        bot: The player that scores the moves: "random", "greedy", "strategist", "distilled" or "champion".
        prior: The model's prior probability.
        temperature: The temperature of the softmax that gives a move's likelihood. At 0, only the bot's
            best move is expected.
        epsilon: The share of moves that are made at random.
    """

    bot: str
    prior: float = 1.0
    temperature: float = 0.0
    epsilon: float = 0.0


# A model with an epsilon can explain any move, which leaves room for people and for unknown bots.
# The noisy strategist also leads the Markov chain towards the few hands that the exact one would play.
MODELS = (
    OpponentModel("distilled", 0.15, temperature=1.5, epsilon=0.15),
    OpponentModel("distilled", 0.35, temperature=1.0),
    OpponentModel("strategist", 0.28),
    OpponentModel("strategist", 0.07, epsilon=0.1),
    OpponentModel("greedy", 0.08),
    OpponentModel("random", 0.07, epsilon=1.0),
)
TOLERANT, SKILLED = 0, 1  # indexes into MODELS

# The work of a decision: a fixed part, a part for each legal move, and then the same two parts for each
# step that a chain search is likely to take.
_COSTS = {
    "random": (0.05, 0.0, 0.0, 0.0),
    "greedy": (0.05, 0.0, 0.0, 0.0),
    "strategist": (0.3, 0.03, 0.007, 0.002),
    "distilled": (0.3, 0.12, 0.007, 0.0),
    "champion": (0.7, 0.8, 0.007, 0.012),
}
WORK_OF_A_MOVE = 0.06
_MAX_STEPS = 3300  # A chain search is cut off sooner, but each step is slower in so large a hand.

_MODEL = np.dtype(
    [("player", PLAYER), ("prior", "f8"), ("temperature", "f8"), ("epsilon", "f8"), ("costs", "f8", (4,))],
    align=True,
)


@functools.cache
def model_bot(name: str) -> Bot:
    """Return the compiled player that an `OpponentModel` names."""
    if name == "distilled":
        return DistilledPolicy()
    return shipped_bot(name) if name == "champion" else CompiledBot(f"{name}-v1", seed=0)


@functools.cache
def pack_models(models: tuple[OpponentModel, ...]) -> tuple[Array, Array]:
    """Return a record for each model, and all their weights, in the form that kernels take.

    One more record follows them. It is the champion, which plays the searcher's own seat in rollouts.
    """
    rows = [*models, OpponentModel("champion", prior=0.0)]
    packed = PackedBots([model_bot(model.bot) for model in rows])
    records = np.zeros(len(rows), _MODEL)
    records["player"], records["costs"] = packed.records, [_COSTS[model.bot] for model in rows]
    for field in ("prior", "temperature", "epsilon"):
        records[field] = [getattr(model, field) for model in rows]
    records["prior"] /= records["prior"].sum()
    return records, packed.weights


@kernel
def work_of(model: Record, table: Record, hand: Array, moves: int) -> float:
    """Estimate the work of one decision. Each cycle among a hand's tiles about doubles its chain search."""
    numbers, doubles = 0, 0
    for number in range(table.max_pip + 1):
        numbers |= hand[number] & ~(1 << number)
        doubles += hand[number] >> number & 1
    tiles = table.hand_sizes[table.seat]
    cycles = min(max(tiles - doubles - count_bits(numbers) + 1, 0), 12)
    steps, costs = min(tiles << cycles, _MAX_STEPS), model.costs
    return costs[0] + costs[1] * moves + (costs[2] + costs[3] * moves) * steps


@kernel
def move_likelihood(
    model: Record, weights: Array, table: Record, hand: Array, moves: Array, move: int
) -> float:
    """Return the probability that a seat of this model picks `move` among its legal `moves`."""
    scores = stack_array(MAX_MOVES, np.float32)
    best = _score_moves(model, weights, table, hand, moves, scores)
    chance = 1.0 if moves[best] == move else 0.0
    if model.temperature:
        total = 0.0
        for index in range(len(moves)):
            weight = np.exp((scores[index] - scores[best]) / model.temperature)
            total += weight
            chance = weight if moves[index] == move else chance
        chance /= total
    return (1 - model.epsilon) * chance + model.epsilon / len(moves)


@kernel
def rollout_move(
    model: Record, weights: Array, table: Record, hand: Array, moves: Array, rng_key: int
) -> int:
    """Return the epsilon-greedy move that a seat of this model makes in a rollout."""
    if model.epsilon and uniform(rng_key) < model.epsilon:
        return moves[randint(fold_in(rng_key, 0), len(moves))]
    return moves[_score_moves(model, weights, table, hand, moves, stack_array(MAX_MOVES, np.float32))]


@kernel
def _score_moves(
    model: Record, weights: Array, table: Record, hand: Array, moves: Array, scores: Array
) -> int:
    """Write the model's score for each move, and return the index of the best."""
    no_log = stack_array(1, np.int16)
    call_scorer(model.player.scorer, (model.player, weights, table, hand, no_log, moves, scores))
    best = 0
    for index in range(1, len(moves)):
        if scores[index] > scores[best]:
            best = index
    return best
