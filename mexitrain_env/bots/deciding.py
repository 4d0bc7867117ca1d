"""How any compiled player picks its move. `choose(view)`, the driver and self-play all come here.

A player's scorer is called by its address, so only the kinds of player that are seated get compiled.
"""

from __future__ import annotations

import numpy as np

from ..core.chance import below, derive
from ..core.jit import kernel
from ..core.legal import legal_moves
from ..core.linking import Interface, array_of, record_of
from ..core.machine import scratch
from ..core.table import MAX_MOVES, OVER, TABLE, Array, Record
from .network import NETWORK

PLAYER = np.dtype(
    [
        ("scorer", "i8"),  # an address, or OUTSIDE
        ("observer", "i8"),  # the address of what a flat network reads
        ("network", NETWORK),
        ("is_random", "?"),
        ("sees_forced_moves", "?"),
    ],
    align=True,
)
OUTSIDE = 0  # Its moves come from Python.

# (player, weights, table, hand, log, moves, scores): write a score for each of the mover's legal moves.
SCORER = Interface(
    record_of(PLAYER),
    array_of(np.float32),
    record_of(TABLE),
    *map(array_of, (np.int32, np.int16, np.int64, np.float32)),
)
call_scorer = SCORER.call


@kernel
def pick_move(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, luck: Array
) -> int:
    """One of the mover's legal `moves`. `luck[0]` is that seat's random stream."""
    if len(moves) == 1:
        return moves[0]
    if player.is_random:
        luck[0] = derive(luck[0], 0)
        return moves[below(luck[0], len(moves))]
    scores = scratch(MAX_MOVES, np.float32)
    call_scorer(player.scorer, (player, weights, table, hand, log, moves, scores))
    best = 0
    for index in range(1, len(moves)):
        if scores[index] > scores[best]:
            best = index
    return moves[best]


@kernel
def choose_for_view(
    players: Array, weights: Array, tables: Array, hand: Array, log: Array, luck: Array, seat: int
) -> int:
    """The move for one view, or -1 when its seat has none to make."""
    table, moves = tables[0], scratch(MAX_MOVES, np.int64)
    if seat != table.seat or table.phase == OVER:
        return -1
    return pick_move(players[0], weights, table, hand, log, moves[: legal_moves(table, hand, moves)], luck)


@kernel
def score_for_view(
    players: Array, weights: Array, tables: Array, hand: Array, log: Array, scores: Array
) -> None:
    player, moves = players[0], scratch(MAX_MOVES, np.int64)
    count = legal_moves(tables[0], hand, moves)
    call_scorer(player.scorer, (player, weights, tables[0], hand, log, moves[:count], scores))
