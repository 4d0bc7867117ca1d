"""What the mover can estimate about the tiles that it cannot see."""

from __future__ import annotations

import numpy as np

from ..core.evidence import may_hold
from ..core.intrinsics import count_bits, lowest_bit
from ..core.jit import kernel
from ..core.table import MAX_NUMBERS, MAX_PLAYERS, MAX_TILES, Array, Record, all_numbers, has, seat_after

BELIEFS = np.dtype(
    [
        ("holds", "f8", (MAX_PLAYERS, MAX_NUMBERS)),  # the chance that a rival has a number
        ("unseen", "i8", (MAX_NUMBERS,)),  # how many unseen tiles show a number
        ("leader", "i8"),  # see leading_rival
    ],
    align=True,
)

# A rival that declined a number may still hold it, but seldom on a tile that it wants to spare.
_SPARES_A_DECLINED_NUMBER = 0.15
_SPARES_A_NUMBER = 0.5

# [n, k]: the ways to put k tiles in n places, n (n - 1) ... (n - k + 1).
_WAYS = np.ones((MAX_TILES + 1, MAX_NUMBERS + 1))
_WAYS[:, 1:] = np.subtract.outer(np.arange(MAX_TILES + 1.0), np.arange(MAX_NUMBERS)).cumprod(axis=1)


@kernel
def unseen_with(table: Record, hand: Array, number: int) -> int:
    """One bit for the other end of each unseen tile that shows this number."""
    return all_numbers(table) & ~(table.played[number] | hand[number])


@kernel
def leading_rival(table: Record) -> int:
    """The mover's rival with the fewest tiles; of several, the one that plays soonest."""
    leader = seat_after(table, table.seat, 1)
    for places in range(2, table.players):
        rival = seat_after(table, table.seat, places)
        if table.hand_sizes[rival] < table.hand_sizes[leader]:
            leader = rival
    return leader


@kernel
def places_for(table: Record, number: int) -> int:
    """In how many places, in rivals' hands and the boneyard, a tile with this number could lie."""
    places = table.boneyard
    for offset in range(1, table.players):
        places += may_hold(table, seat_after(table, table.seat, offset), number)
    return places


@kernel
def chance_of_none(unseen: int, places: int, of_these: int) -> float:
    """The chance that none of some tiles, spread evenly over `places`, lies in certain of them."""
    if unseen > places - of_these:
        return 0.0 if of_these else 1.0
    return _WAYS[places - of_these, unseen] / _WAYS[places, unseen]


@kernel
def form_beliefs(table: Record, hand: Array, beliefs: Record) -> None:
    beliefs.leader = leading_rival(table)
    for number in range(table.max_pip + 1):
        unseen, places = count_bits(unseen_with(table, hand, number)), places_for(table, number)
        beliefs.unseen[number] = unseen
        for offset in range(1, table.players):
            rival = seat_after(table, table.seat, offset)
            beliefs.holds[rival, number] = 1 - chance_of_none(unseen, places, may_hold(table, rival, number))


@kernel
def holds_one_of(beliefs: Record, rival: int, numbers: int) -> float:
    """The chance that a rival holds any of these numbers, taken as independent."""
    lacks = 1.0
    while numbers:
        lacks *= 1 - beliefs.holds[rival, lowest_bit(numbers)]
        numbers &= numbers - 1
    return 1 - lacks


@kernel
def spares_one_of(table: Record, beliefs: Record, rival: int, numbers: int) -> float:
    """A rough chance that a rival would gladly play on any of these numbers."""
    lacks = 1.0
    while numbers:
        number = lowest_bit(numbers)
        willing = _SPARES_A_DECLINED_NUMBER if has(table.declined[rival], number) else _SPARES_A_NUMBER
        lacks *= 1 - willing * beliefs.holds[rival, number]
        numbers &= numbers - 1
    return 1 - lacks
