"""A Metropolis walk over deals and styles, which visits each in proportion to how well it explains the round.

Every deal that leaves the round's moves legal is equally likely beforehand. A seat's style is drawn from
the styles' priors or, more often, copied from another seat, since the rivals at a table tend to be alike.
"""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import lowest_bit, stack_array
from ...core.jit import kernel
from ...core.legal import legal_moves
from ...core.rng import fold_in, randint, uniform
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
from .proposals import MOST_MOVED, propose
from .styles import WORK_OF_A_MOVE, chance_of_move, work_of
from .trail import NOBODY, NOTHING, Trail, fits

WALKER = np.dtype(
    [
        ("styles", "i8", (MAX_PLAYERS,)),
        ("fit", "f8", (MAX_PLAYERS,)),  # the log of the chance of each rival's moves
        ("viewer", "i8"),
        ("boneyard", "i8"),
        ("seed", "i8"),
        ("rolls", "i8"),
        ("work", "f8"),
    ],
    align=True,
)

# The prior counts for this many seats when a style is copied.
INDEPENDENCE = 0.7

_RESTYLE_SHARE = 0.03
_WORK_OF_A_PROPOSAL = 0.06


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
    sources, targets = stack_array(MOST_MOVED, np.int64), stack_array(MOST_MOVED, np.int64)
    walker.work = 0
    for seat in range(players):
        if seat != walker.viewer:
            walker.fit[seat] = _fit(walker, trail, styles[walker.styles[seat]], weights, seat, -np.inf)
    for world in range(len(hands)):
        for _ in range(stride):
            if uniform(_roll(walker)) < _RESTYLE_SHARE:
                _try_another_style(walker, trail, styles, weights)
            else:
                count = propose(trail, walker.boneyard, _roll(walker), sources, targets)
                _try_moving_tiles(walker, trail, styles, weights, sources[:count], targets[:count])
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
    walker.rolls += 1
    return fold_in(walker.seed, walker.rolls)


@kernel
def _fit(walker: Record, trail: Trail, style: Record, weights: Array, seat: int, floor: float) -> float:
    """The log of the chance of a seat's moves. It stops once that is under `floor`.

    It goes back in time, since small hands are the quickest to judge.
    """
    hand, moves = stack_array(MAX_NUMBERS, np.int32), stack_array(MAX_MOVES, np.int64)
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
    rivals, first = players - 1, randint(_roll(walker), players - 1)
    seat = (walker.viewer + 1 + first) % players
    mark = uniform(_roll(walker)) * (rivals - 1 + INDEPENDENCE)
    if mark < rivals - 1:
        style = walker.styles[(walker.viewer + 1 + (first + 1 + int(mark)) % rivals) % players]
    else:
        style, mark = 0, uniform(_roll(walker)) - styles[0].prior
        while mark > 0 and styles[style + 1].prior:
            style += 1
            mark -= styles[style].prior
    if style != walker.styles[seat]:
        floor = walker.fit[seat] + np.log(1 - uniform(_roll(walker)))
        fit = _fit(walker, trail, styles[style], weights, seat, floor)
        if fit >= floor:
            walker.styles[seat], walker.fit[seat] = style, fit


@kernel
def _try_moving_tiles(
    walker: Record, trail: Trail, styles: Array, weights: Array, sources: Array, targets: Array
) -> None:
    seats, is_a_change = 0, False
    for index in range(len(sources)):
        source, target = trail.places[sources[index]], trail.places[targets[index]]
        if not fits(trail.tiles[source.tile], target):
            return
        is_a_change |= source.owner != target.owner or source.since != target.since
        seats |= 0 if target.owner == NOBODY else 1 << target.owner
    if not is_a_change:
        return
    floor, fit = np.log(1 - uniform(_roll(walker))), stack_array(MAX_PLAYERS, np.float64)
    for seat in range(len(trail.hands)):
        fit[seat] = walker.fit[seat]
        floor += fit[seat] if seats >> seat & 1 else 0.0
    _move_tiles(trail, sources, targets)
    while seats:
        seat = lowest_bit(seats)
        seats &= seats - 1
        fit[seat] = _fit(walker, trail, styles[walker.styles[seat]], weights, seat, floor)
        if fit[seat] < floor:
            _move_tiles(trail, targets, sources)
            return
        floor -= fit[seat]
    for seat in range(len(trail.hands)):
        walker.fit[seat] = fit[seat]


@kernel
def _move_tiles(trail: Trail, sources: Array, targets: Array) -> None:
    tiles = stack_array(MOST_MOVED, np.int64)
    for index in range(len(sources)):
        tiles[index] = trail.places[sources[index]].tile
        _flip(trail, trail.places[sources[index]])
    for index in range(len(targets)):
        trail.places[targets[index]].tile = tiles[index]
        _flip(trail, trail.places[targets[index]])


@kernel
def _flip(trail: Trail, place: Record) -> None:
    """Put a place's tile in its owner's hand, or take it out."""
    tile = trail.tiles[place.tile]
    if place.owner != NOBODY and tile.played_by == NOBODY:
        near, far = near_of(tile.code), far_of(tile.code)
        trail.hands[place.owner, near] ^= 1 << far
        trail.hands[place.owner, far] ^= (near != far) << near
