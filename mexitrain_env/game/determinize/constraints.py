"""The constraints that a deal must satisfy to fit a view.

The places in the deck are divided into groups, such as a hand or the boneyard, and a solution assigns each
tile to a group that it fits. The places of one group are interchangeable, so a uniform solution, shuffled
within each group, is a uniform deal.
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

CONSTRAINTS = np.dtype(
    [
        ("seat", "i8"),  # whose view it is
        ("tiles", "i8"),
        ("groups", "i8"),
        ("limited_groups", "i8"),  # this many groups, from the first, are limited by `most`
        ("free_tiles", "i8"),
        ("seed", "i8"),
        ("numbers_drawn", "i8"),
        # For each tile:
        ("tile", "i2", (MAX_TILES,)),
        ("unplayed", "i1", (MAX_TILES,)),
        ("own", "i1", (MAX_TILES,)),  # the seat's own tiles are sampled apart from the hidden ones
        ("group_of", "i2", (MAX_TILES,)),  # the solution
        ("free", "i2", (MAX_TILES,)),  # the list of the tiles that fit more than one group
        # For each group:
        ("owner", "i1", (MAX_GROUPS,)),
        ("room", "i2", (MAX_GROUPS,)),  # how many free tiles it takes
        ("fits", "i1", (MAX_GROUPS, MAX_TILES)),
        ("most", "i2", (MAX_LIMITED_GROUPS, MAX_NUMBERS)),  # how many of its tiles may show a number
        ("shown", "i2", (MAX_LIMITED_GROUPS, MAX_NUMBERS)),  # and how many do
        # For each place in the deck:
        ("group_at", "i2", (MAX_TILES,)),
    ],
    align=True,
)


@kernel
def random_bits(constraints: Record) -> int:
    constraints.numbers_drawn += 1
    return fold_in(constraints.seed, constraints.numbers_drawn)


@kernel
def room_in(constraints: Record, group: int, own: bool) -> int:
    """Return a group's room if it is in the part being sampled, which is the seat's own or the hidden one."""
    return constraints.room[group] if (constraints.owner[group] == constraints.seat) == own else 0


@kernel
def settle_forced_tiles(constraints: Record) -> bool:
    """Place each tile that fits only one group, and list the others. Return False if a tile fits none."""
    for tile in range(constraints.tiles):
        constraints.free[tile], constraints.group_of[tile] = tile, NOWHERE
    constraints.free_tiles, before = constraints.tiles, -1
    while constraints.free_tiles != before:
        before, constraints.free_tiles = constraints.free_tiles, 0
        for index in range(before):
            tile, choices, choice = constraints.free[index], 0, NOWHERE
            for group in range(constraints.groups):
                if constraints.room[group] and constraints.fits[group, tile]:
                    choices, choice = choices + 1, group
            if choices == 0:
                return False
            constraints.own[tile] = constraints.owner[choice] == constraints.seat
            if choices == 1:
                constraints.group_of[tile] = choice
                constraints.room[choice] -= 1
            else:
                constraints.free[constraints.free_tiles] = tile
                constraints.free_tiles += 1
    return True


@kernel
def count_shown(constraints: Record) -> int:
    """Fill in `shown`, and return the total by which it exceeds `most`."""
    for group in range(constraints.limited_groups):
        for number in range(MAX_NUMBERS):
            constraints.shown[group, number] = 0
    excess = 0
    for tile in range(constraints.tiles):
        excess += change_shown(constraints, constraints.group_of[tile], tile, 1)
    return excess


@kernel
def change_shown(constraints: Record, group: int, tile: int, change: int) -> int:
    """Count a tile into or out of a group, and return the change in the excess over `most`."""
    if group == NOWHERE or group >= constraints.limited_groups:
        return 0
    high, low = near_of(constraints.tile[tile]), far_of(constraints.tile[tile])
    excess = _change_one(constraints, group, high, change)
    return excess if high == low else excess + _change_one(constraints, group, low, change)


@kernel
def _change_one(constraints: Record, group: int, number: int, change: int) -> int:
    over = constraints.shown[group, number] - constraints.most[group, number]
    constraints.shown[group, number] += change
    return max(over + change, 0) - max(over, 0)
