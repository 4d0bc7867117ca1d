"""What a deal must satisfy to fit a view, as a puzzle: put each tile into a group of places in the deck.

The places of one group are alike, so a uniform solution, shuffled within each group, is a uniform deal.
"""

from __future__ import annotations

import numpy as np

from ...core.jit import kernel
from ...core.rng import fold_in
from ...core.table import MAX_NUMBERS, MAX_PLAYERS, MAX_TILES, Record, far_of, near_of

NOWHERE = -1
NOBODY = -1
MAX_GROUPS = MAX_TILES + 1
# Only a view without a history limits counts. Its groups are the hands, a drawn tile and the boneyard.
MAX_LIMITED_GROUPS = MAX_PLAYERS + 1

PUZZLE = np.dtype(
    [
        ("seat", "i8"),  # whose view it is
        ("tiles", "i8"),
        ("groups", "i8"),
        ("limited_groups", "i8"),  # the first so many groups obey `most`
        ("loose_tiles", "i8"),
        ("seed", "i8"),
        ("numbers_drawn", "i8"),
        # For each tile:
        ("tile", "i2", (MAX_TILES,)),
        ("unplayed", "i1", (MAX_TILES,)),
        ("own", "i1", (MAX_TILES,)),  # the seat's own tiles and groups are a part that is solved by itself
        ("group_of", "i2", (MAX_TILES,)),  # the solution
        ("loose", "i2", (MAX_TILES,)),  # lists the tiles that have more than one group to go to
        # For each group:
        ("owner", "i1", (MAX_GROUPS,)),
        ("room", "i2", (MAX_GROUPS,)),  # for loose tiles
        ("fits", "i1", (MAX_GROUPS, MAX_TILES)),
        ("most", "i2", (MAX_LIMITED_GROUPS, MAX_NUMBERS)),  # how many of its tiles may show a number
        ("shown", "i2", (MAX_LIMITED_GROUPS, MAX_NUMBERS)),  # and how many do
        # For each place in the deck:
        ("group_at", "i2", (MAX_TILES,)),
    ],
    align=True,
)


@kernel
def random_bits(puzzle: Record) -> int:
    puzzle.numbers_drawn += 1
    return fold_in(puzzle.seed, puzzle.numbers_drawn)


@kernel
def room_in(puzzle: Record, group: int, own: bool) -> int:
    """A group's room, if it belongs to that part of the puzzle."""
    return puzzle.room[group] if (puzzle.owner[group] == puzzle.seat) == own else 0


@kernel
def settle_forced_tiles(puzzle: Record) -> bool:
    """Place for good each tile that has only one group to go to, list the others, and say if all have one."""
    for tile in range(puzzle.tiles):
        puzzle.loose[tile], puzzle.group_of[tile] = tile, NOWHERE
    puzzle.loose_tiles, before = puzzle.tiles, -1
    while puzzle.loose_tiles != before:
        before, puzzle.loose_tiles = puzzle.loose_tiles, 0
        for index in range(before):
            tile, choices, choice = puzzle.loose[index], 0, NOWHERE
            for group in range(puzzle.groups):
                if puzzle.room[group] and puzzle.fits[group, tile]:
                    choices, choice = choices + 1, group
            if choices == 0:
                return False
            puzzle.own[tile] = puzzle.owner[choice] == puzzle.seat
            if choices == 1:
                puzzle.group_of[tile] = choice
                puzzle.room[choice] -= 1
            else:
                puzzle.loose[puzzle.loose_tiles] = tile
                puzzle.loose_tiles += 1
    return True


@kernel
def count_shown(puzzle: Record) -> int:
    """Fill in `shown`, and return by how much it passes `most` in all."""
    for group in range(puzzle.limited_groups):
        for number in range(MAX_NUMBERS):
            puzzle.shown[group, number] = 0
    excess = 0
    for tile in range(puzzle.tiles):
        excess += change_shown(puzzle, puzzle.group_of[tile], tile, 1)
    return excess


@kernel
def change_shown(puzzle: Record, group: int, tile: int, change: int) -> int:
    """A tile joins or leaves a group. Return the change in the excess."""
    if group == NOWHERE or group >= puzzle.limited_groups:
        return 0
    high, low = near_of(puzzle.tile[tile]), far_of(puzzle.tile[tile])
    excess = _change_one(puzzle, group, high, change)
    return excess if high == low else excess + _change_one(puzzle, group, low, change)


@kernel
def _change_one(puzzle: Record, group: int, number: int, change: int) -> int:
    over = puzzle.shown[group, number] - puzzle.most[group, number]
    puzzle.shown[group, number] += change
    return max(over + change, 0) - max(over, 0)
