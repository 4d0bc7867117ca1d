"""A hand as a list of tiles, so that any part of it is one integer: a mask of places in the list."""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.machine import lowest_bit
from ..core.scoring import tile_score
from ..core.table import MAX_NUMBERS, MAX_TILES, Array, Record

# The masks of a larger hand mean nothing.
MASK_BITS = 62

TILE_LIST = np.dtype(
    [
        ("count", "i8"),
        ("pips", "i8"),
        ("all", "i8"),  # a mask
        ("doubles", "i8"),  # a mask
        ("numbers_doubled", "i8"),  # a bit for the number of each double
        ("showing", "i8", (MAX_NUMBERS,)),  # a mask for each number
        # A tile's two numbers, and their two masks, joined by xor: given one end, that yields the other.
        ("mask_crossings", "i8", (MASK_BITS,)),
        ("crossings", "i1", (MAX_TILES,)),
        ("highs", "i1", (MAX_TILES,)),
        ("scores", "i1", (MAX_TILES,)),
    ],
    align=True,
)

_HIGHS, _LOWS = (numbers.astype(np.int8) for numbers in np.tril_indices(MAX_NUMBERS))


@kernel
def list_tiles(table: Record, hand: Array, listed: Record) -> None:
    """Fill a TILE_LIST record, in the order 0-0, 1-0, 1-1, 2-0, ..."""
    for number in range(MAX_NUMBERS):
        listed.showing[number] = 0
    count, pips, doubles = 0, 0, 0
    first, width, held, listed.numbers_doubled = 0, 0, 0, 0
    for number in range(table.max_pip + 1):
        # The end of a loop is hard to predict, so as many numbers as fit share one.
        held |= (hand[number] & (2 << number) - 1) << width
        listed.numbers_doubled |= hand[number] & 1 << number
        width += number + 1
        if number < table.max_pip and width + MAX_NUMBERS <= 63:
            continue
        while held:
            high, low = _HIGHS[first + lowest_bit(held)], _LOWS[first + lowest_bit(held)]
            held &= held - 1
            score, bit = tile_score(table, high, low), 1 << min(count, MASK_BITS)
            listed.highs[count], listed.crossings[count], listed.scores[count] = high, high ^ low, score
            listed.showing[high] |= bit
            listed.showing[low] |= bit
            count, pips, doubles = count + 1, pips + score, doubles | bit * (high == low)
        first, width = first + width, 0
    for place in range(min(count, MASK_BITS)):
        high = listed.highs[place]
        listed.mask_crossings[place] = listed.showing[high] ^ listed.showing[high ^ listed.crossings[place]]
    listed.count, listed.pips, listed.doubles = count, pips, doubles
    listed.all = (1 << min(count, MASK_BITS)) - 1


@kernel
def mask_of(listed: Record, near: int, far: int) -> int:
    """The mask of one listed tile."""
    return listed.showing[near] & (listed.doubles if near == far else listed.showing[far])
