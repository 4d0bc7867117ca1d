"""How any compiled player picks its move. `choose(view)`, the envs and the arena all come here."""

from __future__ import annotations

import numpy as np

from ..core.chance import below, derive
from ..core.jit import kernel
from ..core.legal import legal_moves
from ..core.machine import scratch
from ..core.table import MAX_MOVES, MAX_NUMBERS, MAX_PLAYERS, OVER, Array, Record
from ..encoding.actions import action_of
from ..encoding.feature_names import FEATURE_COUNT
from ..encoding.features import MAX_FEATURE_FLOATS, describe_moves
from ..encoding.layout import Layout
from ..encoding.observation import observe_basic, observe_planner
from .heuristics import score_greedy, score_strategist
from .network import NETWORK, run_network

RANDOM, GREEDY, STRATEGIST, MOVE_SCORER, BASIC_MLP, PLANNER_MLP = range(6)

PLAYER = np.dtype([("kind", "i8"), ("network", NETWORK)], align=True)

_MAX_OBSERVATION = Layout("planner", MAX_PLAYERS, MAX_NUMBERS - 1).size


@kernel
def choose_move(player: Record, weights: Array, table: Record, hand: Array, luck: Array) -> int:
    """The move of the seat to move, whose hand this is. `luck[0]` is that seat's random stream."""
    moves, scores = scratch(MAX_MOVES, np.int64), scratch(MAX_MOVES, np.float32)
    count = legal_moves(table, hand, moves)
    if count == 1:
        return moves[0]
    if player.kind == RANDOM:
        luck[0] = derive(luck[0], 0)
        return moves[below(luck[0], count)]
    score_moves(player, weights, table, hand, moves[:count], scores)
    best = 0
    for index in range(1, count):
        if scores[index] > scores[best]:
            best = index
    return moves[best]


@kernel
def score_moves(
    player: Record, weights: Array, table: Record, hand: Array, moves: Array, scores: Array
) -> None:
    """Write a score for each legal move. A network's scores are logits."""
    if player.kind == RANDOM:
        for index in range(len(moves)):
            scores[index] = 0
    elif player.kind == GREEDY:
        score_greedy(table, moves, scores)
    elif player.kind == STRATEGIST:
        score_strategist(table, hand, moves, scores)
    elif player.kind == MOVE_SCORER:
        rows = scratch(MAX_FEATURE_FLOATS, np.float32)
        describe_moves(table, hand, moves, rows)
        score_rows(player, weights, rows, scores[: len(moves)])
    else:
        _score_from_observation(player, weights, table, hand, moves, scores)


@kernel
def score_rows(player: Record, weights: Array, rows: Array, scores: Array) -> None:
    """Run a move scorer on each row of features."""
    for index in range(len(scores)):
        row = rows[index * FEATURE_COUNT : (index + 1) * FEATURE_COUNT]
        run_network(player.network, weights, row, scores[index:])


@kernel
def _score_from_observation(
    player: Record, weights: Array, table: Record, hand: Array, moves: Array, scores: Array
) -> None:
    observation = scratch(_MAX_OBSERVATION, np.float32)[: player.network.widths[0]]
    mask, logits = scratch(MAX_MOVES, np.int8), scratch(MAX_MOVES, np.float32)
    if player.kind == PLANNER_MLP:
        observe_planner(table, hand, table.seat + 0, observation, mask)
    else:
        observe_basic(table, hand, table.seat + 0, observation, mask)
    run_network(player.network, weights, observation, logits)
    for index in range(len(moves)):
        scores[index] = logits[action_of(table, moves[index])]


@kernel
def choose_for_view(
    players: Array, weights: Array, tables: Array, hand: Array, luck: Array, seat: int
) -> int:
    """The move for one view, or -1 when its seat has none to make."""
    table = tables[0]
    if seat != table.seat or table.phase == OVER:
        return -1
    return choose_move(players[0], weights, table, hand, luck)


@kernel
def score_for_view(players: Array, weights: Array, tables: Array, hand: Array, scores: Array) -> None:
    moves = scratch(MAX_MOVES, np.int64)
    count = legal_moves(tables[0], hand, moves)
    score_moves(players[0], weights, tables[0], hand, moves[:count], scores)
