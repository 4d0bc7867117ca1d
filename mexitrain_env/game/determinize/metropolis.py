"""Sampling a solution with a Metropolis walk, for the rare constraints that are too tight for rejection.

Each step proposes that two tiles swap groups. A step that adds violations is seldom accepted, but it can be,
so the walk reaches every solution. Its distribution over solutions tends to the uniform one.
"""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import stack_array
from ...core.jit import kernel
from ...core.rng import randint, uniform
from ...core.table import MAX_TILES, Array, Record
from .constraints import change_shown, count_shown, random_bits, room_in

# Both are in steps for each pair of free tiles.
_STEPS_AMONG_SOLUTIONS = 20
_STEPS_BEFORE_GIVING_UP = 1000


@kernel
def sample_by_metropolis(constraints: Record, own: bool) -> bool:
    """Sample the seat's own tiles, or the hidden ones. Return False if no solution is found."""
    tiles, free = stack_array(MAX_TILES, np.int64), 0
    for index in range(constraints.free_tiles):
        tiles[free] = constraints.free[index]
        free += constraints.own[constraints.free[index]] == own
    violations = _start_anywhere(constraints, tiles, own) + (0 if own else count_shown(constraints))
    if free == 0:
        return violations == 0
    pairs = max(free * free, 100)
    solved, unsolved = 0, 0
    while unsolved < _STEPS_BEFORE_GIVING_UP * pairs:
        one = tiles[randint(random_bits(constraints), free)]
        other = tiles[randint(random_bits(constraints), free)]
        if constraints.group_of[one] != constraints.group_of[other]:
            more = _swap(constraints, one, other)
            if more > 0 and uniform(random_bits(constraints)) * float(pairs) ** more >= 1:
                more += _swap(constraints, one, other)
            violations += more
        solved, unsolved = (solved, unsolved + 1) if violations else (solved + 1, 0)
        if solved == _STEPS_AMONG_SOLUTIONS * pairs:
            return True
    return False


@kernel
def _start_anywhere(constraints: Record, tiles: Array, own: bool) -> int:
    index, misfits = 0, 0
    for group in range(constraints.groups):
        for _ in range(room_in(constraints, group, own)):
            constraints.group_of[tiles[index]] = group
            misfits += not constraints.fits[group, tiles[index]]
            index += 1
    return misfits


@kernel
def _swap(constraints: Record, one: int, other: int) -> int:
    """Return the change in the number of violations."""
    here, there = constraints.group_of[one], constraints.group_of[other]
    return _move(constraints, one, there) + _move(constraints, other, here)


@kernel
def _move(constraints: Record, tile: int, group: int) -> int:
    home = constraints.group_of[tile]
    constraints.group_of[tile] = group
    misfits = int(constraints.fits[home, tile]) - int(constraints.fits[group, tile])
    return misfits + change_shown(constraints, home, tile, -1) + change_shown(constraints, group, tile, 1)
