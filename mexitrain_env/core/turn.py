"""What each move does. The caller has made sure that the move is legal."""

from __future__ import annotations

from .evidence import note_lack, note_new_tile, note_play
from .jit import inline_kernel, kernel
from .legal import holds_any, needs_cover, open_numbers, owes_a_cover, trains_for, usable_trains
from .scoring import end_round
from .table import (
    CHAIN,
    DRAW,
    DRAWN,
    KNOCKING,
    NEXT_SEAT,
    NO_TRAIN,
    PASS,
    TURN,
    Array,
    Record,
    add_tile,
    far_of,
    has,
    is_play,
    near_of,
    next_tile,
    remove_tile,
    seat_after,
    train_of,
)


@kernel
def apply_move(table: Record, hands: Array, deck: Array, move: int) -> None:
    """Make the mover's move. If it ends the round, the round is scored and the phase is OVER."""
    if is_play(move):
        _play_tile(table, hands, train_of(move), near_of(move), far_of(move))
    elif move == DRAW:
        note_lack(table, wanted_numbers(table))
        take_tile(table, hands, deck)
        table.draws[table.seat] += 1
        table.phase = DRAWN
    elif table.phase == KNOCKING:
        if move == PASS and table.boneyard:
            take_tile(table, hands, deck)
        _go_on(table)
    elif table.phase == CHAIN:
        _next_seat(table)
    else:
        _pass_for_want_of_a_play(table, hands)


@inline_kernel
def wanted_numbers(table: Record) -> int:
    """Return one bit for each number that would give the mover a play."""
    return open_numbers(table.ends, usable_trains(table))


@kernel
def in_opening_chain(table: Record) -> bool:
    """Return whether this is the mover's first turn of the round, under the opening-chain rule."""
    return table.opening_chain and table.turn < table.players


@inline_kernel
def _play_tile(table: Record, hands: Array, train: int, near: int, far: int) -> None:
    seat = table.seat
    by_choice = train == seat and table.phase == TURN and not has(table.markers, seat)
    left_on_offer = open_numbers(table.ends, usable_trains(table) & ~(1 << seat)) if by_choice else 0
    note_play(table, train, near, far, left_on_offer)

    remove_tile(hands[seat], near, far)
    add_tile(table.played, near, far)
    table.hand_sizes[seat] -= 1
    table.lengths[train] += 1
    table.ends[train] = far
    table.pending = train if needs_cover(table, near, far) else NO_TRAIN
    if train == seat:
        table.markers &= ~(1 << seat)

    if near == far:
        table.after_play = TURN
    elif train == seat and in_opening_chain(table):
        table.after_play = CHAIN
    else:
        table.after_play = NEXT_SEAT

    if table.hand_sizes[seat] == 0 and not owes_a_cover(table, table.pending):
        table.pending = NO_TRAIN
        end_round(table, hands)
    elif table.knock and table.hand_sizes[seat] == 1:
        table.phase = KNOCKING
    else:
        _go_on(table)


@kernel
def _go_on(table: Record) -> None:
    if table.after_play == NEXT_SEAT:
        _next_seat(table)
    else:
        table.phase = table.after_play


@kernel
def _next_seat(table: Record) -> None:
    table.seat = seat_after(table, table.seat, 1)
    table.turn += 1
    table.phase = TURN


@kernel
def take_tile(table: Record, hands: Array, deck: Array) -> None:
    """Move the boneyard's top tile to the mover's hand."""
    note_new_tile(table)
    tile = next_tile(table, deck)
    add_tile(hands[table.seat], near_of(tile), far_of(tile))
    table.hand_sizes[table.seat] += 1
    table.boneyard -= 1


@kernel
def _pass_for_want_of_a_play(table: Record, hands: Array) -> None:
    note_lack(table, wanted_numbers(table))
    table.markers |= 1 << table.seat
    if _is_blocked(table, hands):
        end_round(table, hands)
    else:
        _next_seat(table)


@kernel
def _is_blocked(table: Record, hands: Array) -> bool:
    """Return whether the boneyard is empty, every personal train is open, and nobody can play."""
    if table.boneyard or table.markers != (1 << table.players) - 1:
        return False
    for seat in range(table.players):
        trains = trains_for(seat, table.markers, table.pending)
        if holds_any(hands[seat], open_numbers(table.ends, trains)):
            return False
    return True
