"""Exactly uniform solutions of a puzzle, by rejection.

Let each tile choose among its groups by itself, in proportion to a weight for each group. All solutions
are then equally likely, whatever the weights, but few tries would fill each group exactly. So the groups
are filled in turn, each on condition that it gets its number of tiles, and a try goes on with the chance
that this condition had, divided by a fixed bound on that chance. The weights only make success common.
"""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import stack_array
from ...core.jit import kernel
from ...core.rng import uniform
from ...core.table import MAX_TILES, Record
from .puzzle import MAX_GROUPS, NOWHERE, count_shown, random_bits, room_in

_BALANCING_PASSES = 6

ODDS = np.dtype(
    [
        # For each group, the loose tiles that fit it, and each one's chance if it went to no earlier group.
        ("candidates", "i8", (MAX_GROUPS,)),
        ("tile", "i2", (MAX_GROUPS, MAX_TILES)),
        ("chance", "f8", (MAX_GROUPS, MAX_TILES)),
        ("bound", "f8", (MAX_GROUPS,)),
        # That just so many of a group's first so many candidates go to it.
        ("exactly", "f8", (MAX_TILES + 1, MAX_TILES + 1)),
    ],
    align=True,
)


@kernel
def work_out_odds(puzzle: Record, odds: Record) -> None:
    loose = puzzle.loose_tiles
    weights, totals = stack_array(MAX_GROUPS, np.float64), stack_array(MAX_TILES, np.float64)
    for group in range(puzzle.groups):
        weights[group] = puzzle.room[group]
        for index in range(loose):
            odds.chance[group, index] = puzzle.fits[group, puzzle.loose[index]] if puzzle.room[group] else 0

    for _ in range(_BALANCING_PASSES):  # Towards weights at which each group expects its own size.
        for index in range(loose):
            totals[index] = 0
        for group in range(puzzle.groups):
            for index in range(loose):
                totals[index] += weights[group] * odds.chance[group, index]
        for index in range(loose):
            totals[index] = 1 / totals[index]
        for group in range(puzzle.groups):
            share = 0.0
            for index in range(loose):
                share += odds.chance[group, index] * totals[index]
            weights[group] = puzzle.room[group] / share if share else 0.0

    for index in range(loose):
        totals[index] = 0
    for group in range(puzzle.groups - 1, -1, -1):
        count = 0
        for index in range(loose):
            if odds.chance[group, index]:
                totals[index] += weights[group]
                odds.tile[group, count] = puzzle.loose[index]
                odds.chance[group, count] = weights[group] / totals[index]
                count += 1
        odds.candidates[group] = count
        odds.bound[group] = _bound(odds, group, puzzle.room[group])


@kernel
def _bound(odds: Record, group: int, room: int) -> float:
    """No set of candidates fills a group exactly with a greater chance than this.

    Leave out some of the likeliest. The chance is linear in each other candidate's own, so it is greatest
    when each of those is 0 or the highest that remains, which is a binomial.
    """
    bound, above, left_out = 1.0, 2.0, 0
    while left_out < room:
        highest, ties = 0.0, 0
        for index in range(odds.candidates[group]):
            chance = odds.chance[group, index]
            if highest < chance < above:
                highest, ties = chance, 0
            ties += chance == highest
        if highest == 0:
            break
        bound = min(bound, _likeliest_binomial(room - left_out, highest))
        above, left_out = highest, left_out + ties
    return bound


@kernel
def _likeliest_binomial(successes: int, chance: float) -> float:
    """The chance of just that many successes, with the number of trials that makes it greatest."""
    trials = int(min(successes / chance, MAX_TILES))
    result = (1 - chance) ** (trials - successes)
    for made in range(successes):
        result *= chance * (trials - made) / (made + 1)
    return result


@kernel
def solve_exactly(puzzle: Record, odds: Record, own: bool, tries: int) -> bool:
    while tries and not _try_to_solve(puzzle, odds, own):
        tries -= 1
    return tries > 0


@kernel
def _try_to_solve(puzzle: Record, odds: Record, own: bool) -> bool:
    for index in range(puzzle.loose_tiles):
        if puzzle.own[puzzle.loose[index]] == own:
            puzzle.group_of[puzzle.loose[index]] = NOWHERE
    for group in range(puzzle.groups):
        if room_in(puzzle, group, own) and not _try_to_fill(puzzle, odds, group):
            return False
    return own or count_shown(puzzle) == 0


@kernel
def _try_to_fill(puzzle: Record, odds: Record, group: int) -> bool:
    candidates, count, room = stack_array(MAX_TILES, np.int64), 0, puzzle.room[group]
    for index in range(odds.candidates[group]):
        tile = odds.tile[group, index]
        if odds.chance[group, index] < 1:
            candidates[count] = index
            count += puzzle.group_of[tile] == NOWHERE
        elif puzzle.group_of[tile] == NOWHERE:
            puzzle.group_of[tile] = group
            room -= 1
    if not 0 <= room <= count:
        return False

    exactly = odds.exactly
    none = exactly[0, 0] = 1.0
    for place in range(count):
        none *= 1 - odds.chance[group, candidates[place]]
        exactly[0, place + 1] = none
    for taken in range(1, room + 1):
        so_far = exactly[taken, 0] = 0.0
        for place in range(count):
            chance = odds.chance[group, candidates[place]]
            so_far = so_far * (1 - chance) + exactly[taken - 1, place] * chance
            exactly[taken, place + 1] = so_far
    if uniform(random_bits(puzzle)) * odds.bound[group] >= exactly[room, count]:
        return False

    while room:  # Find the last candidate that it takes, then the one before that.
        share, nobody_later = uniform(random_bits(puzzle)) * exactly[room, count], 1.0
        while count > room:
            nobody_later *= 1 - odds.chance[group, candidates[count - 1]]
            if share >= nobody_later * exactly[room, count - 1]:
                break
            count -= 1
        count, room = count - 1, room - 1
        puzzle.group_of[odds.tile[group, candidates[count]]] = group
    return True
