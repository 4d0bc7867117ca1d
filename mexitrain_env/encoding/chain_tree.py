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
def _ways_on(fitting: int, doubles: int) -> int:
    return fitting & doubles if fitting & doubles else fitting


@kernel
def grow_tree(listed: Record, left: int, number: int, per_tile: int, horizon: int, tree: Record) -> None:
    """Fill a TREE record with the chains of some listed tiles, from a number that one of them shows."""
    here, fork, total, weight = ROOT, _NO_FORK, 0, max(horizon, 1) * _A_TURN + 1
    tree.per_tile, tree.whole, showing = per_tile, False, listed.showing[number]
    for step in range(_STEPS):
        tree.left[step], tree.sums[step], tree.weights[step], tree.numbers[step] = left, total, weight, number
        tree.before[step], tree.forks[step], here = here, fork, step
        untried = _ways_on(showing & left, listed.doubles)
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
