"""The search of `chain.py`, step for step, but on masks of a tile list and keeping every step.

Masks make a step several times cheaper. The steps that are kept answer most questions about the hand
after a move, since its chains are among those before it.
"""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.machine import count_bits, highest_bit
from ..core.table import Record
from .chain import SEARCH_BUDGET

_ROOT, _STEPS = 0, SEARCH_BUDGET + 1
_STEP_BITS = _STEPS.bit_length()
_NO_FORK = -1
ANY_NUMBER = -1

# Each step stands for the chain that leads to it.
TREE = np.dtype(
    [
        ("steps", "i8"),  # up to the last that ends a chain
        ("whole", "i8"),  # the budget was enough
        ("per_tile", "i8"),
        ("left", "i8", (_STEPS,)),  # a mask of the tiles still in hand
        ("untried", "i8", (_STEPS,)),  # a mask of the ways on
        ("values", "i4", (_STEPS,)),
        ("worths", "i4", (_STEPS,)),
        ("before", "i2", (_STEPS,)),  # the step that led here
        ("forks", "i2", (_STEPS,)),  # the latest step on the way here that has another way on
        ("numbers", "i1", (_STEPS,)),  # the open end
        ("turns", "i1", (_STEPS,)),
        ("openings", "i1", (_STEPS,)),  # the open end after the first turn
    ],
    align=True,
)


@kernel
def _ways_on(listed: Record, left: int, number: int) -> int:
    ways = listed.showing[number] & left
    return ways & listed.doubles if ways & listed.doubles else ways


@kernel
def grow_tree(listed: Record, left: int, number: int, per_tile: int, horizon: int, tree: Record) -> None:
    """Fill a TREE record with the chains of some listed tiles, from a number that one of them shows."""
    here, fork, value, worth, turn, opening = _ROOT, _NO_FORK, 0, 0, 0, number
    tree.per_tile, tree.whole = per_tile, False
    untried = _ways_on(listed, left, number)
    for step in range(_STEPS):
        tree.left[step], tree.values[step], tree.worths[step] = left, value, worth
        tree.numbers[step], tree.turns[step], tree.openings[step] = number, turn, opening
        tree.before[step], tree.forks[step], here = here, fork, step
        if not untried:
            tree.steps = step + 1
            if fork == _NO_FORK:
                tree.whole = True
                return
            here = fork
            left, value, worth = tree.left[here], tree.values[here], tree.worths[here]
            number, turn, opening = tree.numbers[here], tree.turns[here], tree.openings[here]
            untried, fork = tree.untried[here], tree.forks[here]
        place = highest_bit(untried)
        untried ^= 1 << place
        left ^= 1 << place
        tree.untried[here], fork = untried, here if untried else fork
        gain, change = per_tile + listed.scores[place], listed.highs[place] ^ listed.lows[place]
        value, worth = value + gain * max(horizon - turn, 1), worth + gain
        number ^= change
        opening, turn = opening if turn else number, turn + (change != 0)
        untried = _ways_on(listed, left, number)


@kernel
def best_step(tree: Record, unused: int, opening: int) -> int:
    """The most valuable chain that leaves some tiles unused, or the first of several.

    Given an `opening`, it is the best way to go on from a first turn that leaves that open end.
    """
    best, late = -_ROOT, opening != ANY_NUMBER
    for step in range(tree.steps):
        value = tree.values[step] + late * tree.worths[step]  # Each tile comes a turn sooner.
        allowed = (tree.left[step] & unused == unused) & ((not late) | (tree.openings[step] == opening))
        best = max(best, allowed * ((value << _STEP_BITS) - step))
    return -best & (1 << _STEP_BITS) - 1


@kernel
def read_chain(tree: Record, held: int, step: int, chain: Record) -> int:
    """Fill a CHAIN record with what is still `held` of a step's chain, and return the spares' mask."""
    last, spares = step, held & tree.left[step]
    tiles = count_bits(held ^ spares)
    for place in range(tiles, 0, -1):
        chain.numbers[place] = tree.numbers[step]
        step = tree.before[step]
    chain.numbers[0] = tree.numbers[step]
    worth = tree.worths[last] - tree.worths[step]
    ends_in_double = tiles > 0 and tree.numbers[last] == tree.numbers[tree.before[last]]
    chain.value = tree.values[last] - tree.values[step] + tree.turns[step] * worth
    chain.tiles, chain.pips = tiles, worth - tree.per_tile * tiles
    chain.turns = tree.turns[last] - tree.turns[step] + ends_in_double
    return spares
