"""A Metropolis walk over deals and styles, which visits each in proportion to how well it explains the round.

Every deal that leaves the round's moves legal is equally likely beforehand. A seat's style is drawn from
the styles' priors or, more often, copied from another seat, since the rivals at a table tend to be alike.
"""

from __future__ import annotations

import numpy as np

from ...core.chance import below, derive, fraction
from ...core.jit import kernel
from ...core.legal import legal_moves
from ...core.machine import lowest_bit, scratch
from ...core.table import (
    MAX_MOVES,
    MAX_NUMBERS,
    MAX_PLAYERS,
    Array,
    Record,
    add_tile,
    far_of,
    is_play,
    near_of,
    remove_tile,
)
from .styles import WORK_OF_A_MOVE, chance_of_move, work_of
from .trail import NOBODY, NOTHING, Trail, fits

WALKER = np.dtype(
    [
        ("styles", "i8", (MAX_PLAYERS,)),
        ("fit", "f8", (MAX_PLAYERS,)),  # the log of the chance of each rival's moves
        ("viewer", "i8"),
        ("boneyard", "i8"),
        ("luck", "i8"),
        ("work", "f8"),
    ],
    align=True,
)

# The prior counts for this many seats when a style is copied.
INDEPENDENCE = 0.7

_RESTYLE_SHARE = 0.08
_LONGER_CYCLE_SHARE = 0.1  # With an empty boneyard, swaps alone cannot always reach every deal.
_LONGEST_CYCLE = MAX_PLAYERS
_WORK_OF_A_PROPOSAL = 0.07


@kernel
def walk(
    walkers: Array,
    trail: Trail,
    styles: Array,
    weights: Array,
    stride: int,
    most_work: float,
    hands: Array,
    seat_styles: Array,
) -> int:
    """Write a world after every `stride` proposals, and return how many: fewer if the work runs out."""
    walker, players = walkers[0], len(trail.hands)
    walker.work = 0
    for seat in range(players):
        if seat != walker.viewer:
            walker.fit[seat] = _fit(walker, trail, styles[walker.styles[seat]], weights, seat, -np.inf)
    for world in range(len(hands)):
        for _ in range(stride):
            if fraction(_roll(walker)) < _RESTYLE_SHARE:
                _try_another_style(walker, trail, styles, weights)
            else:
                _try_moving_tiles(walker, trail, styles, weights)
            walker.work += _WORK_OF_A_PROPOSAL
            if walker.work > most_work:
                break
        for seat in range(players):
            seat_styles[world, seat] = walker.styles[seat]
            for number in range(hands.shape[2]):
                hands[world, seat, number] = trail.hands[seat, number]
        if walker.work > most_work:
            return world + 1
    return len(hands)


@kernel
def _roll(walker: Record) -> int:
    walker.luck = derive(walker.luck, 0)
    return walker.luck


@kernel
def _fit(walker: Record, trail: Trail, style: Record, weights: Array, seat: int, floor: float) -> float:
    """The log of the chance of a seat's moves. It stops once that is under `floor`.

    It goes back in time, since small hands are the quickest to judge.
    """
    hand, moves = scratch(MAX_NUMBERS, np.int32), scratch(MAX_MOVES, np.int64)
    for number in range(trail.hands.shape[1]):
        hand[number] = trail.hands[seat, number]
    fit, time = 0.0, trail.last_steps[seat]
    while time != NOTHING and fit >= floor:
        step = trail.steps[time]
        if step.took != NOTHING:
            code = trail.tiles[trail.places[step.took].tile].code
            remove_tile(hand, near_of(code), far_of(code))
        if is_play(step.move):
            add_tile(hand, near_of(step.move), far_of(step.move))
        count = 1 if step.lacked else legal_moves(step.table, hand, moves)
        walker.work += WORK_OF_A_MOVE
        if count > 1:
            walker.work += work_of(style, step.table, hand, count)
            fit += np.log(chance_of_move(style, weights, step.table, hand, moves[:count], step.move))
        time = step.before
    return fit


@kernel
def _try_another_style(walker: Record, trail: Trail, styles: Array, weights: Array) -> None:
    """The proposal is the prior given the other seats, so only the fit decides."""
    players = len(trail.hands)
    rivals, first = players - 1, below(_roll(walker), players - 1)
    seat = (walker.viewer + 1 + first) % players
    mark = fraction(_roll(walker)) * (rivals - 1 + INDEPENDENCE)
    if mark < rivals - 1:
        style = walker.styles[(walker.viewer + 1 + (first + 1 + int(mark)) % rivals) % players]
    else:
        style, mark = 0, fraction(_roll(walker)) - styles[0].prior
        while mark > 0 and styles[style + 1].prior:
            style += 1
            mark -= styles[style].prior
    if style != walker.styles[seat]:
        floor = walker.fit[seat] + np.log(1 - fraction(_roll(walker)))
        fit = _fit(walker, trail, styles[style], weights, seat, floor)
        if fit >= floor:
            walker.styles[seat], walker.fit[seat] = style, fit


@kernel
def _try_moving_tiles(walker: Record, trail: Trail, styles: Array, weights: Array) -> None:
    """Pass tiles round a cycle of places: mostly, swap two."""
    cycle = scratch(_LONGEST_CYCLE, np.int64)
    cycle = cycle[: _pick_cycle(walker, trail.places, cycle)]
    seats, is_a_change = 0, False
    for index in range(len(cycle)):
        source, target = trail.places[cycle[index]], trail.places[cycle[(index + 1) % len(cycle)]]
        if not fits(trail.tiles[source.tile], target):
            return
        is_a_change |= source.owner != target.owner or source.since != target.since
        seats |= 0 if target.owner == NOBODY else 1 << target.owner
    if not is_a_change:
        return
    floor, fit = np.log(1 - fraction(_roll(walker))), scratch(MAX_PLAYERS, np.float64)
    for seat in range(len(trail.hands)):
        fit[seat] = walker.fit[seat]
        floor += fit[seat] if seats >> seat & 1 else 0.0
    _rotate(trail, cycle, 1)
    while seats:
        seat = lowest_bit(seats)
        seats &= seats - 1
        fit[seat] = _fit(walker, trail, styles[walker.styles[seat]], weights, seat, floor)
        if fit[seat] < floor:
            _rotate(trail, cycle, len(cycle) - 1)
            return
        floor -= fit[seat]
    for seat in range(len(trail.hands)):
        walker.fit[seat] = fit[seat]


@kernel
def _pick_cycle(walker: Record, places: Array, cycle: Array) -> int:
    """Return its length, or 0 if a place came up twice. A cycle is as likely as its reverse."""
    in_hands = len(places) - walker.boneyard
    if not in_hands:
        return 0
    length = 2
    while length < _LONGEST_CYCLE and fraction(_roll(walker)) < _LONGER_CYCLE_SHARE:
        length += 1
    cycle[0] = below(_roll(walker), in_hands)
    for index in range(1, length):
        bits = _roll(walker)
        # A swap with the boneyard changes one hand, so it costs half as much and passes more often.
        first = in_hands if walker.boneyard and bits & 1 else 0
        cycle[index] = first + below(bits, len(places) - first)
        for earlier in range(index):
            if cycle[earlier] == cycle[index]:
                return 0
    return length


@kernel
def _rotate(trail: Trail, cycle: Array, places_on: int) -> None:
    tiles = scratch(_LONGEST_CYCLE, np.int64)
    for index in range(len(cycle)):
        tiles[index] = trail.places[cycle[index]].tile
        _flip(trail, trail.places[cycle[index]])
    for index in range(len(cycle)):
        place = trail.places[cycle[(index + places_on) % len(cycle)]]
        place.tile = tiles[index]
        _flip(trail, place)


@kernel
def _flip(trail: Trail, place: Record) -> None:
    """Put a place's tile in its owner's hand, or take it out."""
    tile = trail.tiles[place.tile]
    if place.owner != NOBODY and tile.played_by == NOBODY:
        near, far = near_of(tile.code), far_of(tile.code)
        trail.hands[place.owner, near] ^= 1 << far
        trail.hands[place.owner, far] ^= (near != far) << near
