"""Small changes to a deal. Each is as likely to be proposed as the change that undoes it."""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import lowest_bit, stack_array
from ...core.jit import kernel
from ...core.rng import fold_in, randint, uniform
from ...core.table import MAX_NUMBERS, MAX_PLAYERS, Array, has
from .trail import NOBODY, NOTHING, Trail

MOST_MOVED = 2 * MAX_NUMBERS

_RENUMBERING_SHARE = 0.75  # Most of these need a tile that is not to be had, which is quick to see.
_LONGER_CYCLE_SHARE = 0.1  # With an empty boneyard, swaps alone cannot always reach every deal.


@kernel
def propose(trail: Trail, boneyard: int, rng_key: int, sources: Array, targets: Array) -> int:
    """Write the places that tiles leave and those that they go to, and return how many, which may be 0."""
    in_hands = len(trail.places) - boneyard
    if not in_hands:
        return 0
    first = randint(rng_key, in_hands)
    if uniform(fold_in(rng_key, 0)) < _RENUMBERING_SHARE:
        return _renumbering(trail, trail.places[first].owner, fold_in(rng_key, 1), sources, targets)
    return _cycle(len(trail.places), in_hands, first, fold_in(rng_key, 1), sources, targets)


@kernel
def _cycle(places: int, in_hands: int, first: int, rng_key: int, sources: Array, targets: Array) -> int:
    """Pass tiles round some places: mostly, swap two."""
    sources[0], count = first, 1
    while count == 1 or (count < MAX_PLAYERS and uniform(fold_in(rng_key, 0)) < _LONGER_CYCLE_SHARE):
        rng_key = fold_in(rng_key, 1)
        # A swap with the boneyard changes one hand, so it costs half as much and passes more often.
        lowest = in_hands if in_hands < places and rng_key & 1 else 0
        place = lowest + randint(rng_key, places - lowest)
        for earlier in range(count):
            if sources[earlier] == place:
                return 0
        sources[count] = targets[count - 1] = place
        count += 1
    targets[count - 1] = first
    return count


@kernel
def _renumbering(trail: Trail, seat: int, rng_key: int, sources: Array, targets: Array) -> int:
    """Exchange two numbers all through a hand, if the boneyard has the tiles: 3-5 5-8 becomes 3-6 6-8.

    That keeps the hand's chain whole, where any single swap would break it and so be refused.
    """
    hand = trail.hands[seat]
    a, b = randint(rng_key, len(hand)), randint(fold_in(rng_key, 0), len(hand))
    both = 1 << a | 1 << b
    changing = (hand[a] ^ hand[b]) & ~both | (has(hand[a], a) != has(hand[b], b)) << a
    held = 0
    for other in range(len(trail.hands)):
        held |= (trail.hands[other, a] | trail.hands[other, b]) & ~both if other != seat else 0
    if not changing or changing & held:
        return 0
    with_a, with_b = stack_array(MAX_NUMBERS, np.int64), stack_array(MAX_NUMBERS, np.int64)
    for number in range(MAX_NUMBERS):
        with_a[number] = with_b[number] = NOTHING
    for index in range(len(trail.places)):
        place = trail.places[index]
        tile = trail.tiles[place.tile]
        if tile.played_by == NOBODY and (place.owner == seat or place.owner == NOBODY):
            rest = tile.numbers & ~both
            number = lowest_bit(rest) if rest else a  # The doubles are filed under `a`.
            if tile.numbers & both == 1 << a:
                with_a[number] = index
            elif tile.numbers & both == 1 << b:
                with_b[number] = index
    count = 0
    while changing:
        one, other = with_a[lowest_bit(changing)], with_b[lowest_bit(changing)]
        if one == NOTHING or other == NOTHING:
            return 0
        sources[count], targets[count], sources[count + 1], targets[count + 1] = one, other, other, one
        changing, count = changing & changing - 1, count + 2
    return count
