"""A kernel for each kind of compiled player, all with the arguments of `deciding.SCORER`."""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.machine import scratch
from ..core.table import MAX_MOVES, MAX_NUMBERS, MAX_PLAYERS, Array, Record
from ..encoding.actions import action_of
from ..encoding.features import MAX_FEATURE_FLOATS, describe_moves
from ..encoding.layout import Layout
from ..encoding.observers import OBSERVERS, write_observation
from .heuristics import score_greedy, score_strategist
from .network import run_network, score_rows

_MAX_OBSERVATION = max(Layout(kind, MAX_PLAYERS, MAX_NUMBERS - 1).size for kind in OBSERVERS)


@kernel
def indifferent(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    for index in range(len(moves)):
        scores[index] = 0


@kernel
def greedy(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    score_greedy(table, moves, scores)


@kernel
def strategist(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    score_strategist(table, hand, moves, scores)


@kernel
def move_scorer(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    rows = scratch(MAX_FEATURE_FLOATS, np.float32)
    describe_moves(table, hand, moves, rows)
    score_rows(player.network, weights, rows, scores[: len(moves)])


@kernel
def flat_mlp(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    observation = scratch(_MAX_OBSERVATION, np.float32)[: player.network.widths[0]]
    logits = scratch(MAX_MOVES, np.float32)
    write_observation(player.observer, (table, hand, table.seat, log, observation))
    run_network(player.network, weights, observation, logits)
    for index in range(len(moves)):
        scores[index] = logits[action_of(table, moves[index])]


HEURISTICS = {"random-v1": indifferent, "greedy-v1": greedy, "strategist-v1": strategist}
NETWORKS = {"move_scorer": move_scorer, "flat_mlp": flat_mlp}
