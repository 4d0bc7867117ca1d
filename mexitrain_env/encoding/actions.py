"""Action numbers: `slot * (max_pip + 1) + far` for a play, then draw, pass and knock."""

from __future__ import annotations

from ..core.jit import kernel
from ..core.table import (
    DRAW,
    MEXICAN,
    OVER,
    PASS,
    Array,
    Record,
    far_of,
    is_play,
    make_play,
    train_in_slot,
    train_of,
)

MOVES_THAT_ARE_NOT_PLAYS = 3


def action_count(players: int, max_pip: int) -> int:
    return (players + 1) * (max_pip + 1) + MOVES_THAT_ARE_NOT_PLAYS


@kernel
def action_of(table: Record, move: int) -> int:
    """The number that the seat to move gives a move."""
    numbers = table.max_pip + 1
    if not is_play(move):
        return (table.players + 1) * numbers + move - DRAW
    train = train_of(move)
    slot = train - table.seat + (table.players if train < table.seat else 0)
    return (table.players if train == MEXICAN else slot) * numbers + far_of(move)


@kernel
def move_of(table: Record, action: int) -> int:
    """The move, legal or not, that an action in range stands for now."""
    numbers = table.max_pip + 1
    slot = action // numbers
    if slot > table.players:
        return DRAW + action - (table.players + 1) * numbers
    train = train_in_slot(table, table.seat, slot)
    return make_play(train, table.ends[train], action - slot * numbers)


@kernel
def write_mask(table: Record, moves: Array, mask: Array) -> None:
    """Mark these moves, and nothing else, in an int8 mask.

    A finished game keeps `pass` marked: libraries sample from terminal masks too.
    """
    for action in range(len(mask)):
        mask[action] = 0
    for index in range(len(moves)):
        mask[action_of(table, moves[index])] = 1
    if table.phase == OVER:
        mask[action_of(table, PASS)] = 1
