"""Action numbers: `slot * (max_pip + 1) + far` for a play, then draw, pass and knock."""

from __future__ import annotations

from ..core.intrinsics import write_flags
from ..core.jit import inline_kernel, kernel
from ..core.legal import is_allowed, playable_ends, usable_trains
from ..core.table import (
    DRAW,
    KNOCK,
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
    """Return the size of the action space."""
    return (players + 1) * (max_pip + 1) + MOVES_THAT_ARE_NOT_PLAYS


# The mask and the basic observation are compiled a second time with the default table's sizes as constants.
# That unrolls their loops, which nearly halves their cost.
USUAL_PLAYERS, USUAL_NUMBERS = 4, 13
_USUAL_ACTIONS = action_count(USUAL_PLAYERS, USUAL_NUMBERS - 1)


@kernel
def action_of(table: Record, move: int) -> int:
    """Return the action number of one of the mover's moves."""
    numbers = table.max_pip + 1
    if not is_play(move):
        return (table.players + 1) * numbers + move - DRAW
    train = train_of(move)
    slot = train - table.seat + (table.players if train < table.seat else 0)
    return (table.players if train == MEXICAN else slot) * numbers + far_of(move)


@inline_kernel
def move_of(table: Record, action: int) -> int:
    """Return the move, legal or not, that an action in range stands for now."""
    numbers = table.max_pip + 1
    slot = action // numbers
    if slot > table.players:
        return DRAW + action - (table.players + 1) * numbers
    train = train_in_slot(table, table.seat, slot)
    return make_play(train, table.ends[train], action - slot * numbers)


@inline_kernel
def write_mask(table: Record, hand: Array, seat: int, mask: Array) -> None:
    """Write a seat's int8 action mask, which is empty when it is not that seat's turn.

    A finished game keeps `pass` marked, because libraries sample from terminal masks too.
    """
    if is_usual(table) and len(mask) >= _USUAL_ACTIONS:
        _write_mask(table, hand, seat, mask, USUAL_PLAYERS, USUAL_NUMBERS)
    else:
        _write_mask(table, hand, seat, mask, table.players, table.max_pip + 1)


@inline_kernel
def _write_mask(table: Record, hand: Array, seat: int, mask: Array, players: int, numbers: int) -> None:
    on_turn = seat == table.seat
    trains = usable_trains(table) if on_turn else 0
    at, any_ends = 0, 0
    for slot in range(players + 1):
        ends = playable_ends(table, hand, trains, train_at(seat, slot, players))
        at = write_flags(ends, numbers, mask, at)
        any_ends |= ends
    for move in range(DRAW, KNOCK + 1):
        mask[at + move - DRAW] = on_turn & is_allowed(table, move, any_ends != 0)
    mask[at + PASS - DRAW] |= table.phase == OVER


@kernel
def is_usual(table: Record) -> bool:
    """Return whether a table has the default number of players and the default set."""
    return table.players == USUAL_PLAYERS and table.max_pip + 1 == USUAL_NUMBERS


@kernel
def train_at(seat: int, slot: int, players: int) -> int:
    """Return what `train_in_slot` does, for a number of players that may be a constant."""
    return MEXICAN if slot == players else seat + slot - players * (seat + slot >= players)
