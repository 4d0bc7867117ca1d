"""Scoring a hand, a round and a match."""

from __future__ import annotations

from .intrinsics import lowest_bit
from .jit import kernel
from .table import OVER, Array, Record

DOUBLE_BLANK_PENALTY = 50


@kernel
def tile_score(table: Record, a: int, b: int) -> int:
    """Return what the tile a-b costs if it is left in a hand."""
    return DOUBLE_BLANK_PENALTY if table.double_blank_50 and a + b == 0 else a + b


@kernel
def hand_score(table: Record, hand: Array) -> int:
    """Return what a hand costs at the end of a round."""
    score = 0
    for high in range(table.max_pip + 1):
        lows = hand[high] & (2 << high) - 1
        while lows:
            score += tile_score(table, high, lowest_bit(lows))
            lows &= lows - 1
    return score


@kernel
def end_round(table: Record, hands: Array) -> None:
    """End the round. Everyone scores the pips left in their hand."""
    for seat in range(table.players):
        table.scores[seat] = hand_score(table, hands[seat])
        table.totals[seat] += table.scores[seat]
    table.phase = OVER


@kernel
def leading_seats(table: Record) -> int:
    """Return one bit for each seat with the lowest total. After the last round, these share the win."""
    lowest, seats = table.totals[0], 0
    for seat in range(table.players):
        if table.totals[seat] < lowest:
            lowest, seats = table.totals[seat], 0
        if table.totals[seat] == lowest:
            seats |= 1 << seat
    return seats
