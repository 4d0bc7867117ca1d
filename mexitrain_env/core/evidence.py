"""What everyone at the table can infer from a seat's moves in this round. No rule depends on it.

may_hold[seat, n]   At most this many of the seat's tiles show the number n. This is certain.
declined[seat]      The numbers on other trains that the seat passed over to play on its own closed train.
                    This is only a hint that it lacks them.
own_streak[seat]    How many plays in a row it has made on its own train.
draws[seat]         How often it has had to draw.
"""

from __future__ import annotations

from .jit import inline_kernel, kernel
from .table import DRAWN, Record, has


@kernel
def forget_evidence(table: Record) -> None:
    """Clear the evidence, for a new round."""
    for seat in range(table.players):
        table.declined[seat] = 0
        table.own_streak[seat] = 0
        table.draws[seat] = 0
        for number in range(table.max_pip + 1):
            table.may_hold[seat, number] = table.hand_sizes[seat]


@kernel
def may_hold(table: Record, seat: int, number: int) -> int:
    """Return the most tiles with a number that a seat can hold. The stored bound may exceed its hand size."""
    return min(table.may_hold[seat, number], table.hand_sizes[seat])


@kernel
def note_lack(table: Record, numbers: int) -> None:
    """Record that the mover has shown that it holds none of these numbers."""
    bounds = table.may_hold[table.seat]
    for number in range(table.max_pip + 1):
        bounds[number] = 0 if has(numbers, number) else bounds[number]


@kernel
def note_new_tile(table: Record) -> None:
    """Record that the mover is about to take a tile, which could be any."""
    bounds, held = table.may_hold[table.seat], table.hand_sizes[table.seat]
    for number in range(table.max_pip + 1):
        bounds[number] = min(bounds[number], held) + 1


@inline_kernel
def note_play(table: Record, train: int, near: int, far: int, left_on_offer: int) -> None:
    """Record that the mover is about to play near-far, though it might have played on `left_on_offer`."""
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
