"""What the mover can estimate about the tiles that it cannot see."""

from __future__ import annotations

import numpy as np

from ..core.evidence import may_hold
from ..core.intrinsics import count_bits, lowest_bit
from ..core.jit import inline_kernel, kernel
from ..core.table import MAX_NUMBERS, MAX_PLAYERS, MAX_TILES, Array, Record, all_numbers, has, seat_after

BELIEFS = np.dtype(
    [
        ("holds", "f8", (MAX_PLAYERS, MAX_NUMBERS)),  # the chance that an opponent has a number
        ("keeps", "f8", (MAX_PLAYERS, MAX_NUMBERS)),  # a rough chance that it would not gladly play on it
        ("unseen", "i8", (MAX_NUMBERS,)),  # how many unseen tiles show a number
        ("leader", "i8"),  # see leading_opponent
    ],
    align=True,
)

# An opponent that declined a number may still hold it, but seldom on a tile that it wants to spare.
_SPARES_A_DECLINED_NUMBER = 0.15
_SPARES_A_NUMBER = 0.5

# [k, n]: the ways to put k tiles in n places, n (n - 1) ... (n - k + 1).
_WAYS = np.ones((MAX_NUMBERS + 1, MAX_TILES + 1))
_WAYS[1:] = (np.arange(MAX_TILES + 1.0) - np.arange(MAX_NUMBERS)[:, None]).cumprod(axis=0)


@kernel
def unseen_with(table: Record, hand: Array, number: int) -> int:
    """Return one bit for the other end of each unseen tile that shows a number."""
    return all_numbers(table) & ~(table.played[number] | hand[number])


@inline_kernel
def leading_opponent(table: Record) -> int:
    """Return the mover's opponent with the fewest tiles. Of several, it is the one that plays soonest."""
    leader = seat_after(table, table.seat, 1)
    for places in range(2, table.players):
        other = seat_after(table, table.seat, places)
        if table.hand_sizes[other] < table.hand_sizes[leader]:
            leader = other
    return leader


@inline_kernel
def places_for(table: Record, number: int) -> int:
    """Return how many places in the opponents' hands and the boneyard could hold a tile with a number."""
    places = table.boneyard
    for seat in range(table.players):
        places += may_hold(table, seat, number) * (seat != table.seat)
    return places


@kernel
def chance_of_none(unseen: int, places: int, of_these: int) -> float:
    """Return the chance that `unseen` tiles, spread at random over `places`, all miss `of_these` places."""
    if unseen > places - of_these:
        return 0.0 if of_these else 1.0
    return _WAYS[unseen, places - of_these] / _WAYS[unseen, places]


@inline_kernel
def count_unseen(table: Record, hand: Array, beliefs: Record) -> None:
    """Fill in the `unseen` and `leader` of a BELIEFS record."""
    beliefs.leader = leading_opponent(table)
    for number in range(table.max_pip + 1):
        beliefs.unseen[number] = count_bits(unseen_with(table, hand, number))


@inline_kernel
def estimate_holders(table: Record, numbers: int, beliefs: Record) -> None:
    """Fill in the `holds` and `keeps` of a BELIEFS record, for a mask of numbers."""
    while numbers:
        number = lowest_bit(numbers)
        numbers &= numbers - 1
        unseen, places = beliefs.unseen[number], places_for(table, number)
        for other in range(table.players):
            if other != table.seat:
                holds = 1 - chance_of_none(unseen, places, may_hold(table, other, number))
                willing = (
                    _SPARES_A_DECLINED_NUMBER if has(table.declined[other], number) else _SPARES_A_NUMBER
                )
                beliefs.holds[other, number], beliefs.keeps[other, number] = holds, 1 - willing * holds


@inline_kernel
def chances_to_reply(beliefs: Record, other: int, own_end: int, elsewhere: int) -> tuple[float, float]:
    """Return the chance that an opponent can play, and a rough chance that it can shed a spare tile.

    `own_end` and `elsewhere` are masks of the numbers that it may play on, which are taken as independent.
    """
    lacks, keeps, numbers = 1.0, 1.0, own_end | elsewhere
    while numbers:
        number = lowest_bit(numbers)
        numbers &= numbers - 1
        lacks *= 1 - beliefs.holds[other, number]
        keeps *= max(beliefs.keeps[other, number], 1.0 - has(elsewhere, number))  # 1 for its own end alone
    return 1 - lacks, 1 - keeps


@inline_kernel
def gladly_plays(beliefs: Record, other: int, number: int) -> float:
    """Return a rough chance that an opponent would gladly play on a number."""
    return 1 - beliefs.keeps[other, number]
