"""The log of a round's moves, as the whole table saw them. No rule depends on it.

A log is an int16 array whose first number counts the entries that follow. An entry holds a seat, what it did
(the train that it played on, or that it drew, passed or knocked) and a play's far end. Consecutive passes
share one entry, whose last field counts them, which keeps the log's greatest size small.
"""

from __future__ import annotations

import numpy as np

from .intrinsics import stack_array
from .jit import kernel
from .table import (
    DRAW,
    MAX_PLAYERS,
    MAX_TILES,
    MAX_TRAINS,
    PASS,
    Array,
    Record,
    far_of,
    is_play,
    make_play,
    seat_after,
    train_of,
)

_DREW = MAX_TRAINS
_PASSED = _DREW + PASS - DRAW

# A play can be followed by an answer to the knock and two laps of passes, and a draw by one pass.
MAX_ROUND_MOVES = (MAX_TILES + 2) * (2 * MAX_PLAYERS + 4)

EVENT = np.dtype([("seat", "i2"), ("move", "i2")])


def log_size(tiles: int, boneyard: int, knock: bool) -> int:
    """Return a log's length. Each play, each draw and the deal may be followed by one entry of passes."""
    return 2 + (2 + knock) * tiles + 2 * boneyard


@kernel
def log_move(table: Record, log: Array, seat: int, move: int) -> None:
    """Append a seat's move to the log."""
    if move == PASS and log[0]:
        mover, kind, passes = _fields(log[log[0]])
        if kind == _PASSED and (mover + passes) % table.players == seat:
            log[log[0]] += 1
            return
    kind, last = (train_of(move), far_of(move)) if is_play(move) else (_DREW + move - DRAW, 1)
    log[0] += 1
    log[log[0]] = seat << 9 | kind << 5 | last


@kernel
def read_log(table: Record, log: Array, engine: int, events: Array) -> int:
    """Write an EVENT for each move, in order, and return how many."""
    ends = stack_array(MAX_TRAINS, np.int64)
    for train in range(MAX_TRAINS):
        ends[train] = engine
    count = 0
    for entry in range(1, log[0] + 1):
        seat, kind, last = _fields(log[entry])
        move, repeats = DRAW + kind - _DREW, last
        if kind < _DREW:
            move, repeats = make_play(kind, ends[kind], last), 1
            ends[kind] = last
        for _ in range(repeats):
            events[count].seat, events[count].move = seat, move
            seat = seat_after(table, seat, 1)
            count += 1
    return count


@kernel
def _fields(entry: int) -> tuple[int, int, int]:
    return entry >> 9, entry >> 5 & 15, entry & 31
