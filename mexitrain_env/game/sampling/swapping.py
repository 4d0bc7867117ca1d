"""A solution by a long random walk, for the rare puzzle that is too tight for `exact.py`.

Two tiles change groups at each step. A step that breaks the puzzle is seldom taken, but it can be, so
the walk reaches every solution. Among solutions it is uniform in the limit, which it only approaches.
"""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import stack_array
from ...core.jit import kernel
from ...core.rng import randint, uniform
from ...core.table import MAX_TILES, Array, Record
from .puzzle import change_shown, count_shown, random_bits, room_in

# Both are in steps for each pair of loose tiles.
_STEPS_AMONG_SOLUTIONS = 20
_STEPS_BEFORE_GIVING_UP = 1000


@kernel
def walk_to_a_solution(puzzle: Record, own: bool) -> bool:
    tiles, loose = stack_array(MAX_TILES, np.int64), 0
    for index in range(puzzle.loose_tiles):
        tiles[loose] = puzzle.loose[index]
        loose += puzzle.own[puzzle.loose[index]] == own
    faults = _start_anywhere(puzzle, tiles, own) + (0 if own else count_shown(puzzle))
    if loose == 0:
        return faults == 0
    pairs = max(loose * loose, 100)
    solved, unsolved = 0, 0
    while unsolved < _STEPS_BEFORE_GIVING_UP * pairs:
        one = tiles[randint(random_bits(puzzle), loose)]
        other = tiles[randint(random_bits(puzzle), loose)]
        if puzzle.group_of[one] != puzzle.group_of[other]:
            more = _swap(puzzle, one, other)
            if more > 0 and uniform(random_bits(puzzle)) * float(pairs) ** more >= 1:
                more += _swap(puzzle, one, other)
            faults += more
        solved, unsolved = (solved, unsolved + 1) if faults else (solved + 1, 0)
        if solved == _STEPS_AMONG_SOLUTIONS * pairs:
            return True
    return False


@kernel
def _start_anywhere(puzzle: Record, tiles: Array, own: bool) -> int:
    index, misfits = 0, 0
    for group in range(puzzle.groups):
        for _ in range(room_in(puzzle, group, own)):
            puzzle.group_of[tiles[index]] = group
            misfits += not puzzle.fits[group, tiles[index]]
            index += 1
    return misfits


@kernel
def _swap(puzzle: Record, one: int, other: int) -> int:
    """Return the change in the number of faults."""
    here, there = puzzle.group_of[one], puzzle.group_of[other]
    return _move(puzzle, one, there) + _move(puzzle, other, here)


@kernel
def _move(puzzle: Record, tile: int, group: int) -> int:
    home = puzzle.group_of[tile]
    puzzle.group_of[tile] = group
    misfits = int(puzzle.fits[home, tile]) - int(puzzle.fits[group, tile])
    return misfits + change_shown(puzzle, home, tile, -1) + change_shown(puzzle, group, tile, 1)
