"""Which moves the rules allow. All of it follows from the table and the mover's own hand."""

from __future__ import annotations

from .intrinsics import lowest_bit
from .jit import inline_kernel, kernel
from .table import (
    CHAIN,
    DRAW,
    KNOCK,
    KNOCKING,
    MAX_TRAINS,
    MEXICAN,
    NO_TRAIN,
    OVER,
    PASS,
    TURN,
    Array,
    Record,
    all_numbers,
    far_of,
    has,
    is_play,
    make_play,
    near_of,
    seat_after,
    train_in_slot,
    train_of,
)


@kernel
def trains_for(seat: int, markers: int, pending: int) -> int:
    """Return one bit for each train that a seat may play on in an ordinary turn."""
    if pending != NO_TRAIN:
        return 1 << pending
    return 1 << seat | 1 << MEXICAN | markers


@inline_kernel
def trains_in_turn(table: Record, places: int, markers: int, pending: int) -> int:
    """Return one bit for each train that may be played on `places` turns from now, first turns included."""
    seat = seat_after(table, table.seat, places)
    if table.own_train_first and table.turn + places < table.players and pending == NO_TRAIN:
        return 1 << seat
    return trains_for(seat, markers, pending)


@inline_kernel
def usable_trains(table: Record) -> int:
    """Return one bit for each train that the mover may play on now."""
    if table.phase == KNOCKING or table.phase == OVER:
        return 0
    if table.phase == CHAIN:
        return 1 << table.seat
    return trains_in_turn(table, 0, table.markers, table.pending)


@kernel
def open_numbers(ends: Array, trains: int) -> int:
    """Return one bit for each number that is the open end of one of these trains."""
    numbers = 0
    for train in range(MAX_TRAINS):
        numbers |= (trains >> train & 1) << ends[train]
    return numbers


@inline_kernel
def playable_ends(table: Record, hand: Array, trains: int, train: int) -> int:
    """Return one bit for the far end of each tile that fits a train, if it is among the usable `trains`."""
    return hand[table.ends[train]] * has(trains, train)


@kernel
def holds_any(hand: Array, numbers: int) -> bool:
    """Return whether a hand has a tile that shows any of these numbers."""
    while numbers:
        if hand[lowest_bit(numbers)]:
            return True
        numbers &= numbers - 1
    return False


@kernel
def is_dead_double(table: Record, number: int) -> bool:
    """Return whether every other tile with a double's number is on the table."""
    return table.played[number] | 1 << number == all_numbers(table)


@kernel
def needs_cover(table: Record, near: int, far: int) -> bool:
    """Return whether a tile is a double that must be covered before play goes on."""
    if near != far or table.free_doubles:
        return False
    return table.strict_doubles or not is_dead_double(table, near)


@kernel
def owes_a_cover(table: Record, pending: int) -> bool:
    """Return whether an uncovered double stops a mover with no tiles left from going out."""
    return table.cover_last_double and pending != NO_TRAIN and table.boneyard > 0


@inline_kernel
def is_allowed(table: Record, move: int, can_play: bool) -> bool:
    """Return whether the mover may make a move that is `draw`, `pass` or `knock`."""
    if table.phase == KNOCKING:
        return move != DRAW
    if table.phase == CHAIN:
        return move == PASS
    if can_play or table.phase == OVER:
        return False
    return move == (DRAW if table.phase == TURN and table.boneyard else PASS)


@inline_kernel
def is_legal(table: Record, hand: Array, move: int) -> bool:
    """Return whether the mover may make a move."""
    trains = usable_trains(table)
    if not is_play(move):
        return is_allowed(table, move, holds_any(hand, open_numbers(table.ends, trains)))
    train, near = train_of(move), near_of(move)
    return near == table.ends[train] and has(playable_ends(table, hand, trains, train), far_of(move))


@inline_kernel
def legal_moves(table: Record, hand: Array, moves: Array) -> int:
    """Write the mover's legal moves, in the order of their action numbers, and return how many."""
    trains = usable_trains(table)
    plays = 0
    for slot in range(table.players + 1):
        train = train_in_slot(table, table.seat, slot)
        near = table.ends[train]
        fars = playable_ends(table, hand, trains, train)
        while fars:
            moves[plays] = make_play(train, near, lowest_bit(fars))
            plays += 1
            fars &= fars - 1
    count = plays
    for move in range(DRAW, KNOCK + 1):
        if is_allowed(table, move, plays > 0):
            moves[count] = move
            count += 1
    return count
