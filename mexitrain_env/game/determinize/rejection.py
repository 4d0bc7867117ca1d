"""Sampling a solution of the constraints exactly uniformly, by rejection.

The proposal lets each tile choose among its groups independently, in proportion to a weight for each group.
All solutions are then equally likely, whatever the weights, but few proposals would fill every group
exactly. So the groups are filled in turn, each conditioned on getting its number of tiles. A try continues
with the probability of that condition, divided by a fixed upper bound. The weights only make success common.
"""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import stack_array
from ...core.jit import kernel
from ...core.rng import uniform
from ...core.table import MAX_TILES, Record
from .constraints import MAX_GROUPS, NOWHERE, count_shown, random_bits, room_in

_BALANCING_PASSES = 6

PROPOSAL = np.dtype(
    [
        # For each group: the free tiles that fit it, and the probability that each goes there if still free.
        ("candidates", "i8", (MAX_GROUPS,)),
        ("tile", "i2", (MAX_GROUPS, MAX_TILES)),
        ("probability", "f8", (MAX_GROUPS, MAX_TILES)),
        ("bound", "f8", (MAX_GROUPS,)),
        # exactly[k, n] is the probability that exactly k of a group's first n candidates go to it.
        ("exactly", "f8", (MAX_TILES + 1, MAX_TILES + 1)),
    ],
    align=True,
)


@kernel
def fit_proposal(constraints: Record, proposal: Record) -> None:
    """Choose the groups' weights, and work out each group's probabilities and bound."""
    free = constraints.free_tiles
    weights, totals = stack_array(MAX_GROUPS, np.float64), stack_array(MAX_TILES, np.float64)
    for group in range(constraints.groups):
        weights[group] = constraints.room[group]
        for index in range(free):
            proposal.probability[group, index] = (
                constraints.fits[group, constraints.free[index]] if constraints.room[group] else 0
            )

    for _ in range(_BALANCING_PASSES):  # Sinkhorn scaling, until each group's expected size is its room.
        for index in range(free):
            totals[index] = 0
        for group in range(constraints.groups):
            for index in range(free):
                totals[index] += weights[group] * proposal.probability[group, index]
        for index in range(free):
            totals[index] = 1 / totals[index]
        for group in range(constraints.groups):
            share = 0.0
            for index in range(free):
                share += proposal.probability[group, index] * totals[index]
            weights[group] = constraints.room[group] / share if share else 0.0

    for index in range(free):
        totals[index] = 0
    for group in range(constraints.groups - 1, -1, -1):
        count = 0
        for index in range(free):
            if proposal.probability[group, index]:
                totals[index] += weights[group]
                proposal.tile[group, count] = constraints.free[index]
                proposal.probability[group, count] = weights[group] / totals[index]
                count += 1
        proposal.candidates[group] = count
        proposal.bound[group] = _bound(proposal, group, constraints.room[group])


@kernel
def _bound(proposal: Record, group: int, room: int) -> float:
    """Return an upper bound on the probability that any set of candidates fills a group exactly.

    Set aside some of the likeliest candidates. The probability is linear in that of each other candidate, so
    it is greatest when each of those is 0 or the highest that remains. That makes it a binomial probability.
    """
    bound, above, left_out = 1.0, 2.0, 0
    while left_out < room:
        highest, ties = 0.0, 0
        for index in range(proposal.candidates[group]):
            probability = proposal.probability[group, index]
            if highest < probability < above:
                highest, ties = probability, 0
            ties += probability == highest
        if highest == 0:
            break
        bound = min(bound, _likeliest_binomial(room - left_out, highest))
        above, left_out = highest, left_out + ties
    return bound


@kernel
def _likeliest_binomial(successes: int, probability: float) -> float:
    """Return the probability of exactly that many successes, maximized over the number of trials."""
    trials = int(min(successes / probability, MAX_TILES))
    result = (1 - probability) ** (trials - successes)
    for made in range(successes):
        result *= probability * (trials - made) / (made + 1)
    return result


@kernel
def sample_by_rejection(constraints: Record, proposal: Record, own: bool, tries: int) -> bool:
    """Sample the seat's own tiles, or the hidden ones. Return whether one of the tries succeeded."""
    while tries and not _try_once(constraints, proposal, own):
        tries -= 1
    return tries > 0


@kernel
def _try_once(constraints: Record, proposal: Record, own: bool) -> bool:
    for index in range(constraints.free_tiles):
        if constraints.own[constraints.free[index]] == own:
            constraints.group_of[constraints.free[index]] = NOWHERE
    for group in range(constraints.groups):
        if room_in(constraints, group, own) and not _try_to_fill(constraints, proposal, group):
            return False
    return own or count_shown(constraints) == 0


@kernel
def _try_to_fill(constraints: Record, proposal: Record, group: int) -> bool:
    candidates, count, room = stack_array(MAX_TILES, np.int64), 0, constraints.room[group]
    for index in range(proposal.candidates[group]):
        tile = proposal.tile[group, index]
        if proposal.probability[group, index] < 1:
            candidates[count] = index
            count += constraints.group_of[tile] == NOWHERE
        elif constraints.group_of[tile] == NOWHERE:
            constraints.group_of[tile] = group
            room -= 1
    if not 0 <= room <= count:
        return False

    exactly = proposal.exactly
    none = exactly[0, 0] = 1.0
    for place in range(count):
        none *= 1 - proposal.probability[group, candidates[place]]
        exactly[0, place + 1] = none
    for taken in range(1, room + 1):
        so_far = exactly[taken, 0] = 0.0
        for place in range(count):
            probability = proposal.probability[group, candidates[place]]
            so_far = so_far * (1 - probability) + exactly[taken - 1, place] * probability
            exactly[taken, place + 1] = so_far
    if uniform(random_bits(constraints)) * proposal.bound[group] >= exactly[room, count]:
        return False

    while room:  # Find the last candidate that it takes, then the one before that.
        share, nobody_later = uniform(random_bits(constraints)) * exactly[room, count], 1.0
        while count > room:
            nobody_later *= 1 - proposal.probability[group, candidates[count - 1]]
            if share >= nobody_later * exactly[room, count - 1]:
                break
            count -= 1
        count, room = count - 1, room - 1
        constraints.group_of[proposal.tile[group, candidates[count]]] = group
    return True
