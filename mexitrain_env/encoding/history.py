"""The history observation: the basic one, and then a row for each of the round's moves."""

from __future__ import annotations

from ..core.history import EVENT, MAX_ROUND_MOVES, read_log
from ..core.jit import kernel
from ..core.machine import scratch
from ..core.match import engine_of
from ..core.table import DRAW, MEXICAN, Array, Record, far_of, is_play, near_of, train_of
from .observation import write_basic

# Each column is a small whole number, ready for an embedding. A row of zeros is no move.
HISTORY_COLUMNS = ("kind", "seat", "slot", "near", "far")
KINDS = ("none", "play", "draw", "pass", "knock")
ROWS_PER_TILE = 4

_WIDTH = len(HISTORY_COLUMNS)
_PLAY, _DRAW = KINDS.index("play"), KINDS.index("draw")


@kernel
def observe_history(table: Record, hand: Array, seat: int, log: Array, observation: Array) -> None:
    rest = observation[write_basic(table, hand, seat, observation) :]
    for index in range(len(rest)):
        rest[index] = 0
    events = scratch(MAX_ROUND_MOVES, EVENT)
    count = read_log(table, log, engine_of(table), events)
    first = max(count - len(rest) // _WIDTH, 0)
    rest[len(rest) - 1] = first > 0
    for index in range(first, count):
        row, move = rest[(index - first) * _WIDTH :], events[index].move
        row[0] = _PLAY if is_play(move) else _DRAW + move - DRAW
        row[1] = _places_after(table, seat, events[index].seat)
        if is_play(move):
            train = train_of(move)
            row[2] = table.players if train == MEXICAN else _places_after(table, seat, train)
            row[3], row[4] = near_of(move), far_of(move)


@kernel
def _places_after(table: Record, seat: int, other: int) -> int:
    return other - seat + (table.players if other < seat else 0)
