"""The search for the best chain of tiles that a hand can lay from one open end.

`find_chain` is a plain depth-first search, and it defines the result. `grow_tree` makes the same search,
step for step, on a hand that is stored as one bit mask. That is several times faster, and it keeps every
step. The chains after a move are among those before it, so one tree serves most moves of a decision.
"""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import count_bits, highest_bit, lowest_bit, stack_array
from ..core.jit import inline_kernel, kernel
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
    """Return the far ends to try. A double costs no turn, so it is always laid at the first chance."""
    return 1 << number if has(tiles[number], number) else tiles[number]


@kernel
def find_chain(table: Record, hand: Array, start: int, per_tile: int, horizon: int, chain: Record) -> None:
    """Find the most valuable chain from one number, by depth-first search.

    Args:
        table: The table, which gives the set and the tiles' scores.
        hand: The tiles to choose from.
        start: The open end that the chain must fit.
        per_tile: What a tile is worth besides its pips.
        horizon: A tile that is laid `t` turns from now counts `max(horizon - t, 1)` times.
        chain: A CHAIN record, which receives the result. Of equal chains, the first found is kept.
    """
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
    """Return a chain's pips, and TILE_WORTH more for each of its tiles."""
    return TILE_WORTH * chain.tiles + chain.pips


@kernel
def find_spares(table: Record, hand: Array, chain: Record, spares: Array) -> None:
    """Write the tiles of the hand that are not in the chain."""
    copy_tiles(table, hand, spares)
    for place in range(chain.tiles):
        remove_tile(spares, chain.numbers[place], chain.numbers[place + 1])


# In a TILE_LIST, any part of a hand is one integer, with a bit for each place in the list. The masks of a
# hand with more tiles than this mean nothing, so such a hand goes to `find_chain`.
MASK_BITS = 62

# One integer sums a chain's value above these low bits, and its plain worth in them.
_WORTH_BITS = 16
_WORTH = (1 << _WORTH_BITS) - 1
_A_TURN = 1 << _WORTH_BITS

# Fields that serve as indexes are unsigned, here and in TREE, so that Numba need not test their sign.
TILE_LIST = np.dtype(
    [
        ("count", "i8"),
        ("pips", "i8"),
        ("all", "i8"),  # the mask of the whole hand
        ("doubles", "i8"),  # the mask of its doubles
        ("numbers_doubled", "i8"),  # one bit for the number of each double
        ("showing", "i8", (MAX_NUMBERS,)),  # for each number, the mask of the tiles that show it
        # The rest have an entry for each place. Those of a huge hand share the last one.
        ("worths", "i8", (MASK_BITS + 1,)),
        ("delays", "i8", (MASK_BITS + 1,)),  # _A_TURN, or 0 for a double
        ("alternatives", "i8", (MASK_BITS + 1,)),  # the mask of the tiles to try next; none after a double
        # A tile's two masks, and its two numbers, joined by xor. Given one end, that yields the other.
        ("mask_crossings", "i8", (MASK_BITS + 1,)),
        ("crossings", "u1", (MASK_BITS + 1,)),
        ("highs", "u1", (MASK_BITS + 1,)),
    ],
    align=True,
)

_HIGHS, _LOWS = (numbers.astype(np.uint8) for numbers in np.tril_indices(MAX_NUMBERS, -1))


@inline_kernel
def list_tiles(table: Record, hand: Array, listed: Record) -> None:
    """Fill a TILE_LIST record with a hand's tiles, in the order 1-0, 2-0, 2-1, ... and then its doubles."""
    for number in range(MAX_NUMBERS):
        listed.showing[number] = 0
    count, pips, doubled = 0, 0, 0
    first, width, held = 0, 0, 0
    for number in range(table.max_pip + 1):
        # The processor mispredicts the end of each loop below, so as many numbers as fit share one loop.
        held |= (hand[number] & (1 << number) - 1) << width
        doubled |= hand[number] & 1 << number
        width += number
        if number < table.max_pip and width + number < 63:
            continue
        highs, lows = _HIGHS[first:], _LOWS[first:]
        while held:
            pips += _list_tile(table, highs[lowest_bit(held)], lows[lowest_bit(held)], count, listed)
            count, held = count + 1, held & held - 1
        first, width = first + width, 0
    others, listed.numbers_doubled = min(count, MASK_BITS), doubled
    while doubled:
        pips += _list_tile(table, lowest_bit(doubled), lowest_bit(doubled), count, listed)
        count, doubled = count + 1, doubled & doubled - 1
    for place in range(min(count, MASK_BITS)):
        high = listed.highs[place]
        listed.mask_crossings[place] = listed.showing[high] ^ listed.showing[high ^ listed.crossings[place]]
    listed.count, listed.pips, listed.all = count, pips, (1 << min(count, MASK_BITS)) - 1
    listed.doubles = listed.all >> others << others


@inline_kernel
def _list_tile(table: Record, high: int, low: int, place: int, listed: Record) -> int:
    """Put a tile in its place in the list, and return its score."""
    score, at = tile_score(table, high, low), np.uint8(min(place, MASK_BITS))
    listed.highs[at], listed.crossings[at], listed.worths[at] = high, high ^ low, TILE_WORTH + score
    listed.delays[at], listed.alternatives[at] = (0, 0) if high == low else (_A_TURN, (1 << at) - 1)
    listed.showing[high] |= 1 << at
    listed.showing[low] |= 1 << at
    return score


@kernel
def mask_of(listed: Record, near: int, far: int) -> int:
    """Return the mask of one listed tile."""
    return listed.showing[near] & (listed.doubles if near == far else listed.showing[far])


ROOT, _STEPS = 0, SEARCH_BUDGET + 1

# The steps of a search, in depth-first order. Each step stands for the chain that leads to it.
TREE = np.dtype(
    [
        ("steps", "i8"),  # how many, up to the last that ends a chain
        ("whole", "i8"),  # whether the budget was enough to try every chain
        ("left", "i8", (_STEPS,)),  # the mask of the tiles still in hand
        ("untried", "i8", (_STEPS,)),  # the mask of the tiles still to try next
        ("sums", "i8", (_STEPS,)),
        ("other_sums", "i8", (2, _STEPS)),  # see `weigh_again`
        ("weights", "i4", (_STEPS,)),  # what the next tile's worth is multiplied by, for the sum
        ("before", "u2", (_STEPS,)),  # the step that led here
        ("numbers", "u1", (_STEPS,)),  # the open end
    ],
    align=True,
)


@kernel
def grow_tree(listed: Record, left: int, number: int, tree: Record) -> int:
    """Search as `find_chain` does with TILE_WORTH and PATIENT, and keep every step.

    Args:
        listed: The hand, as a TILE_LIST of at most MASK_BITS tiles.
        left: The mask of the tiles to choose from.
        number: The open end that the chains must fit.
        tree: A TREE record, which receives the steps.

    Returns:
        The step of the best chain.
    """
    forks, depth = stack_array(MAX_TILES, np.uint16), 0  # A stack of the steps with a tile still to try.
    here = np.uint16(ROOT)
    total, weight, best, showing = 0, PATIENT * _A_TURN + 1, 0, listed.showing[number]
    tree.whole = False
    for step in range(_STEPS):
        tree.left[step], tree.sums[step], tree.weights[step], tree.numbers[step] = left, total, weight, number
        tree.before[step], here = here, np.uint16(step)
        untried = showing & left
        if not untried:
            tree.steps, best = step + 1, max(best, (total | _WORTH) - step)
            if depth <= 0:
                tree.whole = True
                break
            here, depth = forks[depth - 1], depth - 1
            left, total, weight = tree.left[here], tree.sums[here], tree.weights[here]
            untried, number = tree.untried[here], tree.numbers[here]
            showing = listed.showing[tree.numbers[here]]
        place = highest_bit(untried)  # Doubles are listed last, so one that fits is taken first.
        untried, left = untried & listed.alternatives[place], left ^ 1 << place
        tree.untried[here], forks[np.uint8(depth)] = untried, here
        depth += untried != 0
        total, weight = total + listed.worths[place] * weight, weight - listed.delays[place]
        number, showing = number ^ listed.crossings[place], showing ^ listed.mask_crossings[place]
    return ~best & _WORTH


@kernel
def _turn_after(tree: Record, step: int) -> int:
    """Return the turn, counted from 0, in which the tile after a step would be laid."""
    return PATIENT - (tree.weights[step] >> _WORTH_BITS)


@kernel
def branch_of(tree: Record, laid: int) -> tuple[int, int]:
    """Return the range of the steps that go on from a first turn which lays the tiles of a mask."""
    first = ROOT
    while tree.left[first] != tree.left[ROOT] ^ laid:
        first += 1
    stop = first + 1
    while stop < tree.steps and not tree.left[stop] & laid:
        stop += 1
    return first, stop


@inline_kernel
def best_step(tree: Record, sums: Array, first: int, stop: int, unused: int) -> int:
    """Return the best step of the whole tree, or of one branch, whose chain avoids the `unused` tiles."""
    candidates, left = sums[first:stop], tree.left[first:stop]
    sooner = 0 if first == ROOT else _WORTH  # After the first turn, each tile counts once more.
    best = 0
    for step in range(len(candidates)):
        value = candidates[step] + ((candidates[step] & sooner) << _WORTH_BITS)
        best = max(best, (value | _WORTH) - step if left[step] & unused == unused else 0)
    return first + (~best & _WORTH)


@kernel
def weigh_again(tree: Record, per_tile: int, horizon: int) -> None:
    """Value every chain by other weights, as in `find_chain`: from now, and from after the first turn."""
    now, later = tree.other_sums[0], tree.other_sums[1]
    now[ROOT], later[ROOT] = 0, 0
    for step in range(1, tree.steps):
        before = tree.before[step]
        worth = (tree.sums[step] - tree.sums[before] & _WORTH) + per_tile - TILE_WORTH << _WORTH_BITS
        turns_left = horizon - _turn_after(tree, before)
        now[step] = now[before] + worth * max(turns_left, 1)
        later[step] = later[before] + worth * max(turns_left + 1, 1)


@inline_kernel
def best_by_other_weights(tree: Record, first: int, stop: int, unused: int) -> tuple[int, int]:
    """Choose as `best_step` does, by the values of `weigh_again`. Return the chain's value and length."""
    sums = tree.other_sums[_turn_after(tree, first)]
    last = best_step(tree, sums, first, stop, unused)
    return sums[last] - sums[first] >> _WORTH_BITS, count_bits(tree.left[first] ^ tree.left[last])


@kernel
def measure_chain(tree: Record, first: int, last: int) -> tuple[int, int, int]:
    """Return the value, tiles and pips of the chain that leads from one step to a later one."""
    tiles, sums = count_bits(tree.left[first] ^ tree.left[last]), tree.sums[last] - tree.sums[first]
    worth = sums & _WORTH
    return (sums >> _WORTH_BITS) + _turn_after(tree, first) * worth, tiles, worth - TILE_WORTH * tiles


@inline_kernel
def read_chain(tree: Record, first: int, last: int, chain: Record, spares: Array) -> None:
    """Fill a CHAIN record with the chain from one step to a later one, and take its tiles out of `spares`."""
    chain.value, chain.tiles, chain.pips = measure_chain(tree, first, last)
    step = np.uint16(last)
    ends_in_double = (last != first) & (tree.weights[step] == tree.weights[tree.before[step]])
    chain.turns = _turn_after(tree, step) - _turn_after(tree, first) + ends_in_double  # type: ignore[arg-type]
    far = tree.numbers[step]
    for place in range(chain.tiles, 0, -1):
        step = tree.before[step]
        chain.numbers[place], near = far, tree.numbers[step]
        remove_tile(spares, near, far)
        far = near
    chain.numbers[0] = far
