"""Exactly uniform solutions of a puzzle, by rejection.

Let each tile choose among its groups by itself, in proportion to a weight for each group. All solutions
are then equally likely, whatever the weights, but few tries would fill each group exactly. So the groups
are filled in turn, each on condition that it gets its number of tiles, and a try goes on with the chance
that this condition had, divided by a fixed bound on that chance. The weights only make success common.
"""

from __future__ import annotations

import numpy as np

from ...core.chance import fraction
from ...core.jit import kernel
from ...core.machine import scratch
from ...core.table import MAX_TILES, Record
from .puzzle import MAX_GROUPS, NOWHERE, count_shown, random_bits, room_in

_BALANCING_PASSES = 6

ODDS = np.dtype(
    [
        # That a loose tile goes to a group, given that it went to no earlier one.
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
    weights, totals = scratch(MAX_GROUPS, np.float64), scratch(MAX_TILES, np.float64)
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
        for index in range(loose):
            if odds.chance[group, index]:
                totals[index] += weights[group]
                odds.chance[group, index] = weights[group] / totals[index]
        odds.bound[group] = _bound(odds, group, loose, puzzle.room[group])


@kernel
def _bound(odds: Record, group: int, loose: int, room: int) -> float:
    """No set of candidates fills a group exactly with a greater chance than this.

    Leave out some of the likeliest. The chance is linear in each other candidate's own, so it is greatest
    when each of those is 0 or the highest that remains, which is a binomial.
    """
    bound, above, left_out = 1.0, 2.0, 0
    while left_out < room:
        highest, ties = 0.0, 0
        for index in range(loose):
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
    candidates, count, room = scratch(MAX_TILES, np.int64), 0, puzzle.room[group] + 0
    for index in range(puzzle.loose_tiles):
        if puzzle.group_of[puzzle.loose[index]] == NOWHERE:
            if odds.chance[group, index] == 1:
                puzzle.group_of[puzzle.loose[index]] = group
                room -= 1
            elif odds.chance[group, index]:
                candidates[count] = index
                count += 1
    if not 0 <= room <= count:
        return False

    exactly = odds.exactly
    for taken in range(room + 1):
        exactly[0, taken] = taken == 0
    for place in range(count):
        chance = odds.chance[group, candidates[place]]
        exactly[place + 1, 0] = exactly[place, 0] * (1 - chance)
        for taken in range(1, room + 1):
            exactly[place + 1, taken] = (
                exactly[place, taken] * (1 - chance) + exactly[place, taken - 1] * chance
            )
    if fraction(random_bits(puzzle)) * odds.bound[group] >= exactly[count, room]:
        return False

    while room:
        count -= 1
        with_it = odds.chance[group, candidates[count]] * exactly[count, room - 1]
        if room > count or fraction(random_bits(puzzle)) * exactly[count + 1, room] < with_it:
            puzzle.group_of[puzzle.loose[candidates[count]]] = group
            room -= 1
    return True
