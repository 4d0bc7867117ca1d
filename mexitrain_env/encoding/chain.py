"""The search for the best chain of tiles that a hand can lay from one open end.

This plain search defines the result. `chain_tree.py` reaches the same one sooner, for all but huge hands.
"""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.machine import highest_bit, scratch
from ..core.scoring import tile_score
from ..core.table import MAX_NUMBERS, MAX_TILES, Array, Record, add_tile, copy_tiles, has, remove_tile

# A chain is worth its pips, and this much more for each tile.
TILE_WORTH = 20

# A tile laid `t` turns from now counts `horizon - t` times. This horizon is so long that it only
# decides between nearly equal chains, for the one that sheds its heavy tiles first.
PATIENT = 400

# The search is exponential in the size of the hand. Ordinary hands need well under this many steps.
SEARCH_BUDGET = 2000

CHAIN = np.dtype(
    [
        ("value", "i8"),  # what the search maximised
        ("tiles", "i8"),
        ("pips", "i8"),
        ("turns", "i8"),  # a double and its cover take one
        ("numbers", "i1", (MAX_TILES + 2,)),  # tile k is numbers[k]-numbers[k + 1]
    ],
    align=True,
)

_STEP = np.dtype([("value", "i8"), ("untried", "i4"), ("number", "i2"), ("turn", "i2")])


@kernel
def _ways_on(tiles: Array, number: int) -> int:
    """A double costs no turn and leaves the end as it was, so it is always laid at the first chance."""
    return 1 << number if has(tiles[number], number) else tiles[number]


@kernel
def find_chain(table: Record, hand: Array, start: int, per_tile: int, horizon: int, chain: Record) -> None:
    """Fill a CHAIN record with the most valuable chain from `start`, by depth-first search."""
    tiles = scratch(MAX_NUMBERS, np.int32)
    copy_tiles(table, hand, tiles)
    path = scratch(MAX_TILES, _STEP)
    here = path[0]
    here.value, here.untried, here.number, here.turn = 0, _ways_on(tiles, start), start, 0
    chain.value, chain.tiles = 0, 0
    chain.numbers[0] = start
    depth, budget = 0, SEARCH_BUDGET
    while budget:
        here = path[depth]
        if here.untried:
            near, far = here.number, highest_bit(here.untried)
            here.untried ^= 1 << far
            remove_tile(tiles, near, far)
            depth += 1
            budget -= 1
            step = path[depth]
            worth = per_tile + tile_score(table, near, far)
            step.value = here.value + worth * max(horizon - here.turn, 1)
            step.untried, step.number, step.turn = _ways_on(tiles, far), far, here.turn + (near != far)
            if not step.untried and step.value > chain.value:
                chain.value, chain.tiles = step.value, depth
                for place in range(1, depth + 1):
                    chain.numbers[place] = path[place].number
        elif depth:
            depth -= 1
            add_tile(tiles, path[depth].number, here.number)
        else:
            break
    _measure(table, chain)


@kernel
def _measure(table: Record, chain: Record) -> None:
    chain.pips, chain.turns = 0, 0
    for place in range(chain.tiles):
        near, far = chain.numbers[place], chain.numbers[place + 1]
        chain.pips += tile_score(table, near, far)
        chain.turns += near != far or place == chain.tiles - 1


@kernel
def chain_worth(chain: Record) -> int:
    return TILE_WORTH * chain.tiles + chain.pips


@kernel
def find_spares(table: Record, hand: Array, chain: Record, spares: Array) -> None:
    """Write the tiles of the hand that are not in the chain."""
    copy_tiles(table, hand, spares)
    for place in range(chain.tiles):
        remove_tile(spares, chain.numbers[place], chain.numbers[place + 1])
