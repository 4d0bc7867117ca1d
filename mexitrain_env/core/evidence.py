"""What everyone at the table can infer from a seat's moves in this round. No rule depends on it.

may_hold[seat, n]   at most this many of the seat's tiles show the number n; this is certain
declined[seat]      the numbers that it left on offer to play on its own closed train; a hint only
own_streak[seat]    how many plays in a row it has made on its own train
draws[seat]         how often it has had to draw
"""

from __future__ import annotations

from .jit import kernel
from .table import DRAWN, Record, has


@kernel
def forget_evidence(table: Record) -> None:
    for seat in range(table.players):
        table.declined[seat] = 0
        table.own_streak[seat] = 0
        table.draws[seat] = 0
        for number in range(table.max_pip + 1):
            table.may_hold[seat, number] = table.hand_sizes[seat]


@kernel
def may_hold(table: Record, seat: int, number: int) -> int:
    """The stored bound is left to lag behind a shrinking hand, so read it through here."""
    return min(table.may_hold[seat, number], table.hand_sizes[seat])


@kernel
def note_lack(table: Record, numbers: int) -> None:
    """The mover has shown that no tile of its has any of these numbers."""
    bounds = table.may_hold[table.seat]
    for number in range(table.max_pip + 1):
        bounds[number] = 0 if has(numbers, number) else bounds[number]


@kernel
def note_new_tile(table: Record) -> None:
    """The mover is about to take a tile, which could be any."""
    bounds, held = table.may_hold[table.seat], table.hand_sizes[table.seat]
    for number in range(table.max_pip + 1):
        bounds[number] = min(bounds[number], held) + 1


@kernel
def note_play(table: Record, train: int, near: int, far: int, left_on_offer: int) -> None:
    """The mover is about to play near-far, when it could have played on `left_on_offer` instead."""
    seat = table.seat
    bounds = table.may_hold[seat]
    if table.phase == DRAWN:  # Only the tile just drawn can fit, so the hand is as it was before.
        for number in range(table.max_pip + 1):
            bounds[number] -= 1
    else:
        bounds[near] -= 1
        bounds[far] -= near != far
    if train == seat:
        table.own_streak[seat] += 1
        table.declined[seat] |= left_on_offer
    else:
        table.own_streak[seat] = 0
        table.declined[seat] &= ~(1 << near | 1 << far)
