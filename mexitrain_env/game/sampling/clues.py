"""From a view to its puzzle: by the round's history where there is one, and else by the evidence."""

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
from .puzzle import MAX_GROUPS, NOBODY, NOWHERE


@kernel
def pose_from_history(
    table: Record, hand: Array, seat: int, seen: Array, searched: int, puzzle: Record
) -> None:
    """Every tile of the deal is to be placed, so a tile that was played may have been dealt or drawn.

    A group is a hand as it was dealt, one tile taken later, or the boneyard. Hands come late, since
    `exact.py` does best when a tile's likeliest group is its last.
    """
    _clear(table, puzzle)
    barred = stack_array(MAX_GROUPS, np.int64)  # the numbers that its owner has lacked since it got a group
    top, taken = table.players * table.hand_size + searched, 0
    for index in range(len(seen)):
        taken += seen[index].took
    for index in range(len(seen) - 1, -1, -1):
        if seen[index].took:
            _add_group(puzzle, seen[index].seat, top + taken - 1 - puzzle.groups, 1)
    for other in range(table.players):
        _add_group(puzzle, other, other * table.hand_size, table.hand_size)
    if table.dealt_engine:
        _pose_engine_search(table, searched, taken, puzzle)
    boneyard = _add_group(puzzle, NOBODY, top + taken, table.boneyard)
    for group in range(puzzle.groups):
        barred[group] = 0

    undrawn = taken
    for index in range(len(seen)):
        event = seen[index]
        tile = (
            _add_tile(puzzle, near_of(event.move), far_of(event.move), False)
            if is_play(event.move)
            else NOWHERE
        )
        for group in range(undrawn, boneyard):
            if puzzle.owner[group] == event.seat:
                barred[group] |= event.lacked
                if tile != NOWHERE:
                    puzzle.fits[group, tile] = not barred[group] & _numbers(puzzle.tile[tile])
        undrawn -= event.took
    _add_unplayed_tiles(table, hand, seat, True, barred, puzzle)


@kernel
def _pose_engine_search(table: Record, searched: int, first_hand: int, puzzle: Record) -> None:
    """Tiles drawn in the search join the hands as dealt. The engine is the last of them, or was dealt."""
    dealt = table.players * table.hand_size
    for draw in range(searched - 1):
        group = first_hand + (table.round + draw) % table.players
        puzzle.group_at[dealt + draw] = group
        puzzle.room[group] += 1
    home = first_hand + (table.seat - table.turn) % table.players
    if searched:
        home = _add_group(puzzle, NOBODY, dealt + searched - 1, 1)
    puzzle.fits[home, _add_tile(puzzle, engine_of(table), engine_of(table), False)] = True


@kernel
def pose_from_evidence(table: Record, hand: Array, seat: int, puzzle: Record) -> None:
    """Only unseen tiles are placed. A group is a rival's hand, the tile it just drew, or the boneyard."""
    _clear(table, puzzle)
    barred, place = stack_array(MAX_GROUPS, np.int64), 0
    blocked = table.phase == OVER and table.hand_sizes[table.seat] > 0
    for rival in range(table.players):
        if rival != seat:
            just_drew = 1 if rival == table.seat and table.phase == DRAWN else 0
            group = _add_group(puzzle, rival, place, table.hand_sizes[rival] - just_drew)
            place += table.hand_sizes[rival]
            barred[group] = wanted_numbers(table) if just_drew else 0
            if blocked:
                barred[group] = open_numbers(table.ends, trains_for(rival, table.markers, table.pending))
            barred[group] |= _limit(table, rival, just_drew, group, puzzle)
            if just_drew:
                group = _add_group(puzzle, rival, place - 1, 1)
                barred[group] = _limit(table, rival, 0, group, puzzle)
    puzzle.limited_groups = puzzle.groups
    barred[_add_group(puzzle, NOBODY, deck_size(table) - table.boneyard, table.boneyard)] = 0
    _add_unplayed_tiles(table, hand, seat, False, barred, puzzle)


@kernel
def _limit(table: Record, rival: int, less: int, group: int, puzzle: Record) -> int:
    """Hold a group to a rival's bounds, and return the numbers that it cannot show at all."""
    lacked = 0
    for number in range(MAX_NUMBERS):
        puzzle.most[group, number] = max(may_hold(table, rival, number) - less, 0)
        lacked |= (puzzle.most[group, number] == 0) << number
    return lacked


@kernel
def _add_unplayed_tiles(
    table: Record, hand: Array, seat: int, own_too: bool, barred: Array, puzzle: Record
) -> None:
    for high in range(table.max_pip + 1):
        for low in range(high + 1):
            own = has(hand[high], low)
            if not has(table.played[high], low) and (own_too or not own):
                tile = _add_tile(puzzle, high, low, True)
                for group in range(puzzle.groups):
                    allowed = not barred[group] & _numbers(puzzle.tile[tile])
                    puzzle.fits[group, tile] = allowed and (puzzle.owner[group] == seat) == own


@kernel
def _clear(table: Record, puzzle: Record) -> None:
    puzzle.tiles, puzzle.groups, puzzle.limited_groups = 0, 0, 0
    for place in range(deck_size(table)):
        puzzle.group_at[place] = NOWHERE


@kernel
def _add_group(puzzle: Record, owner: int, first_place: int, places: int) -> int:
    group = puzzle.groups
    puzzle.groups += 1
    puzzle.owner[group], puzzle.room[group] = owner, places
    for place in range(first_place, first_place + places):
        puzzle.group_at[place] = group
    for tile in range(puzzle.tiles):
        puzzle.fits[group, tile] = False
    return group


@kernel
def _add_tile(puzzle: Record, a: int, b: int, unplayed: bool) -> int:
    tile = puzzle.tiles
    puzzle.tiles += 1
    puzzle.tile[tile], puzzle.unplayed[tile] = make_tile(max(a, b), min(a, b)), unplayed
    for group in range(puzzle.groups):
        puzzle.fits[group, tile] = False
    return tile


@kernel
def _numbers(tile: int) -> int:
    return 1 << near_of(tile) | 1 << far_of(tile)
