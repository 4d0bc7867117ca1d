"""The search for the best chain of tiles that a hand can lay from one open end.

This plain search defines the result. `chain_tree.py` reaches the same one sooner, for all but huge hands.

A hand as a list of tiles, so that any part of it is one integer: a mask of places in the list.

The search of `chain.py`, step for step, but on masks of a tile list and keeping every step.

Masks make a step several times cheaper. The steps that are kept answer most questions about the hand
after a move, since its chains are among those before it.
"""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import count_bits, highest_bit, lowest_bit, stack_array
from ..core.jit import kernel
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
    tiles = stack_array(MAX_NUMBERS, np.int32)
    copy_tiles(table, hand, tiles)
    path = stack_array(MAX_TILES, _STEP)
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


ROOT, _STEPS = 0, SEARCH_BUDGET + 1
_NO_FORK = -1

# A chain's value and its plain worth are summed in one number, the worth in the low bits.
_WORTH_BITS = 16
_WORTH = (1 << _WORTH_BITS) - 1
_A_TURN = 1 << _WORTH_BITS

# Each step stands for the chain that leads to it, and is followed by all that go on from it.
TREE = np.dtype(
    [
        ("steps", "i8"),  # up to the last that ends a chain
        ("whole", "i8"),  # the budget was enough
        ("per_tile", "i8"),
        ("left", "i8", (_STEPS,)),  # a mask of the tiles still in hand
        ("untried", "i8", (_STEPS,)),  # a mask of the ways on
        ("sums", "i8", (_STEPS,)),
        ("weights", "i4", (_STEPS,)),  # what the next tile's worth is multiplied by, for the sum
        ("before", "i2", (_STEPS,)),  # the step that led here
        ("forks", "i2", (_STEPS,)),  # the latest step on the way here that has another way on
        ("numbers", "i1", (_STEPS,)),  # the open end
    ],
    align=True,
)


@kernel
def _listed_ways_on(fitting: int, doubles: int) -> int:
    return fitting & doubles if fitting & doubles else fitting


@kernel
def grow_tree(listed: Record, left: int, number: int, per_tile: int, horizon: int, tree: Record) -> None:
    """Fill a TREE record with the chains of some listed tiles, from a number that one of them shows."""
    here, fork, total, weight = ROOT, _NO_FORK, 0, max(horizon, 1) * _A_TURN + 1
    tree.per_tile, tree.whole, showing = per_tile, False, listed.showing[number]
    for step in range(_STEPS):
        tree.left[step], tree.sums[step], tree.weights[step], tree.numbers[step] = left, total, weight, number
        tree.before[step], tree.forks[step], here = here, fork, step
        untried = _listed_ways_on(showing & left, listed.doubles)
        if not untried:
            tree.steps = step + 1
            if fork == _NO_FORK:
                tree.whole = True
                return
            here = fork
            left, total, weight, number = (
                tree.left[here],
                tree.sums[here],
                tree.weights[here],
                tree.numbers[here],
            )
            untried, fork, showing = tree.untried[here], tree.forks[here], listed.showing[number]
        place = highest_bit(untried)
        untried, left = untried ^ 1 << place, left ^ 1 << place
        tree.untried[here], fork = untried, here if untried else fork
        total += (per_tile + listed.scores[place]) * weight
        number, showing = number ^ listed.crossings[place], showing ^ listed.mask_crossings[place]
        weight = max(weight - _A_TURN * (listed.crossings[place] != 0), _A_TURN + 1)


@kernel
def best_step(tree: Record, first: int, stop: int, unused: int, turns_gone: int) -> int:
    """Of these steps' chains that leave some tiles unused, the most valuable, or the first of several."""
    best = -first
    for step in range(first, stop):
        value = (tree.sums[step] >> _WORTH_BITS) + turns_gone * (tree.sums[step] & _WORTH)
        best = max(best, value * _A_TURN - step if tree.left[step] & unused == unused else -first)
    return -best & _WORTH


@kernel
def best_step_after(tree: Record, laid: int) -> int:
    """The best way to go on from a first turn that lays these tiles."""
    first = ROOT
    while tree.left[first] != tree.left[ROOT] ^ laid:
        first += 1
    stop = first + 1
    while stop < tree.steps and not tree.left[stop] & laid:
        stop += 1
    return best_step(tree, first, stop, 0, 1)


@kernel
def read_chain(tree: Record, held: int, step: int, chain: Record) -> int:
    """Fill a CHAIN record with what is still `held` of a step's chain, and return the spares' mask."""
    last, spares = step, held & tree.left[step]
    tiles, turns = count_bits(held ^ spares), 0
    for place in range(tiles, 0, -1):
        chain.numbers[place] = tree.numbers[step]
        step = tree.before[step]
        turns += (tree.numbers[step] != chain.numbers[place]) | (place == tiles)
    chain.numbers[0] = tree.numbers[step]
    worth = tree.sums[last] - tree.sums[step] & _WORTH
    chain.value = (tree.sums[last] - tree.sums[step] >> _WORTH_BITS) + (step != ROOT) * worth
    chain.tiles, chain.pips, chain.turns = tiles, worth - tree.per_tile * tiles, turns
    return spares
