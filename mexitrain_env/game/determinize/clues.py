"""Deriving the constraints from a view: from the round's history if it has one, or else its evidence."""

from __future__ import annotations

import numpy as np

from ...core.evidence import may_hold
from ...core.intrinsics import stack_array
from ...core.jit import kernel
from ...core.legal import open_numbers, trains_for
from ...core.match import engine_of
from ...core.table import (
    DRAWN,
    MAX_NUMBERS,
    OVER,
    Array,
    Record,
    deck_size,
    far_of,
    has,
    is_play,
    make_tile,
    near_of,
)
from ...core.turn import wanted_numbers
from .constraints import MAX_GROUPS, NOBODY, NOWHERE


@kernel
def constrain_by_history(
    table: Record, hand: Array, seat: int, seen: Array, engine_draws: int, constraints: Record
) -> None:
    """Constrain the whole deal, since a tile that was played may have been either dealt or drawn.

    A group is a hand as it was dealt, one tile taken later, or the boneyard. The hands are listed late,
    since rejection succeeds most often when a tile's likeliest group is its last.
    """
    _clear(table, constraints)
    barred = stack_array(MAX_GROUPS, np.int64)  # for each group, the numbers its owner has since lacked
    top, taken = table.players * table.hand_size + engine_draws, 0
    for index in range(len(seen)):
        taken += seen[index].took
    for index in range(len(seen) - 1, -1, -1):
        if seen[index].took:
            _add_group(constraints, seen[index].seat, top + taken - 1 - constraints.groups, 1)
    for other in range(table.players):
        _add_group(constraints, other, other * table.hand_size, table.hand_size)
    if table.dealt_engine:
        _add_engine_draws(table, engine_draws, taken, constraints)
    boneyard = _add_group(constraints, NOBODY, top + taken, table.boneyard)
    for group in range(constraints.groups):
        barred[group] = 0

    undrawn = taken
    for index in range(len(seen)):
        event = seen[index]
        tile = (
            _add_tile(constraints, near_of(event.move), far_of(event.move), False)
            if is_play(event.move)
            else NOWHERE
        )
        for group in range(undrawn, boneyard):
            if constraints.owner[group] == event.seat:
                barred[group] |= event.lacked
                if tile != NOWHERE:
                    constraints.fits[group, tile] = not barred[group] & _numbers(constraints.tile[tile])
        undrawn -= event.took
    _add_unplayed_tiles(table, hand, seat, True, barred, constraints)


@kernel
def _add_engine_draws(table: Record, engine_draws: int, first_hand: int, constraints: Record) -> None:
    """Add the tiles drawn for the engine to the dealt hands. The engine was the last, or was dealt."""
    dealt = table.players * table.hand_size
    for draw in range(engine_draws - 1):
        group = first_hand + (table.round + draw) % table.players
        constraints.group_at[dealt + draw] = group
        constraints.room[group] += 1
    home = first_hand + (table.seat - table.turn) % table.players
    if engine_draws:
        home = _add_group(constraints, NOBODY, dealt + engine_draws - 1, 1)
    constraints.fits[home, _add_tile(constraints, engine_of(table), engine_of(table), False)] = True


@kernel
def constrain_by_evidence(table: Record, hand: Array, seat: int, constraints: Record) -> None:
    """Constrain only the unseen tiles. A group is an opponent's hand, a tile just drawn, or the boneyard."""
    _clear(table, constraints)
    barred, place = stack_array(MAX_GROUPS, np.int64), 0
    blocked = table.phase == OVER and table.hand_sizes[table.seat] > 0
    for opponent in range(table.players):
        if opponent != seat:
            just_drew = 1 if opponent == table.seat and table.phase == DRAWN else 0
            group = _add_group(constraints, opponent, place, table.hand_sizes[opponent] - just_drew)
            place += table.hand_sizes[opponent]
            barred[group] = wanted_numbers(table) if just_drew else 0
            if blocked:
                barred[group] = open_numbers(table.ends, trains_for(opponent, table.markers, table.pending))
            barred[group] |= _limit(table, opponent, just_drew, group, constraints)
            if just_drew:
                group = _add_group(constraints, opponent, place - 1, 1)
                barred[group] = _limit(table, opponent, 0, group, constraints)
    constraints.limited_groups = constraints.groups
    barred[_add_group(constraints, NOBODY, deck_size(table) - table.boneyard, table.boneyard)] = 0
    _add_unplayed_tiles(table, hand, seat, False, barred, constraints)


@kernel
def _limit(table: Record, opponent: int, less: int, group: int, constraints: Record) -> int:
    """Limit a group by an opponent's `may_hold`, and return the numbers that it cannot show at all."""
    lacked = 0
    for number in range(MAX_NUMBERS):
        constraints.most[group, number] = max(may_hold(table, opponent, number) - less, 0)
        lacked |= (constraints.most[group, number] == 0) << number
    return lacked


@kernel
def _add_unplayed_tiles(
    table: Record, hand: Array, seat: int, own_too: bool, barred: Array, constraints: Record
) -> None:
    for high in range(table.max_pip + 1):
        for low in range(high + 1):
            own = has(hand[high], low)
            if not has(table.played[high], low) and (own_too or not own):
                tile = _add_tile(constraints, high, low, True)
                for group in range(constraints.groups):
                    allowed = not barred[group] & _numbers(constraints.tile[tile])
                    constraints.fits[group, tile] = allowed and (constraints.owner[group] == seat) == own


@kernel
def _clear(table: Record, constraints: Record) -> None:
    constraints.tiles, constraints.groups, constraints.limited_groups = 0, 0, 0
    for place in range(deck_size(table)):
        constraints.group_at[place] = NOWHERE


@kernel
def _add_group(constraints: Record, owner: int, first_place: int, places: int) -> int:
    group = constraints.groups
    constraints.groups += 1
    constraints.owner[group], constraints.room[group] = owner, places
    for place in range(first_place, first_place + places):
        constraints.group_at[place] = group
    for tile in range(constraints.tiles):
        constraints.fits[group, tile] = False
    return group


@kernel
def _add_tile(constraints: Record, a: int, b: int, unplayed: bool) -> int:
    tile = constraints.tiles
    constraints.tiles += 1
    constraints.tile[tile], constraints.unplayed[tile] = make_tile(max(a, b), min(a, b)), unplayed
    for group in range(constraints.groups):
        constraints.fits[group, tile] = False
    return tile


@kernel
def _numbers(tile: int) -> int:
    return 1 << near_of(tile) | 1 << far_of(tile)
