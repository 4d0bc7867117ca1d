"""What a round's history shows for certain about the hidden tiles, found by replaying it.

A *place* is a position that one hidden tile occupies: in an opponent's hand since the deal, in an
opponent's hand since a certain draw, or still in the boneyard. A determinization puts one tile in each
place. A tile that an opponent has played has a place too, because nobody saw when it was drawn.
A *time* is the index of a move in the round.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.intrinsics import lowest_bit
from ...core.jit import kernel
from ...core.match import deal
from ...core.table import DRAWN, MAX_PLAYERS, TABLE, TURN, Array, Record, far_of, is_play, make_tile, near_of
from ...core.turn import apply_move, wanted_numbers
from ...game.game import Game

NOBODY = NOTHING = -1

PLACE = np.dtype(
    [
        ("owner", "i4"),  # NOBODY for the boneyard
        ("since", "i4"),  # the first time at which its owner held it
        ("lacked", "i4"),  # the numbers that its owner has since shown that it did not hold
        ("tile", "i4"),  # which of the tiles lies here
    ]
)
TILE = np.dtype(
    [
        ("code", "i4"),
        ("numbers", "i4"),  # one bit for each of its numbers
        ("played_by", "i4"),
        ("earliest", "i4"),  # If it was played, it was held since a time in this range.
        ("latest", "i4"),
    ]
)
STEP = np.dtype(
    [
        ("table", TABLE),  # before the move
        ("move", "i4"),
        ("lacked", "i4"),  # the numbers that the mover would have had to play
        ("took", "i4"),  # the place that the move filled, or NOTHING
        ("before", "i4"),  # the time of the mover's last move, or NOTHING
    ],
    align=True,
)


class Trace(NamedTuple):
    """A replayed round, with one assignment of the hidden tiles to their places."""

    steps: Array  # a STEP for each move
    last_steps: Array  # the time of each seat's last move
    places: Array  # PLACE records, with those of the boneyard last
    tiles: Array  # TILE records
    hands: Array  # as they are now, with the tiles in these places


def trace_of(game: Game, seat: int) -> Trace:
    """Replay the round as `seat` saw it, and put the hidden tiles where this game has them."""
    moves = np.array(game.view(seat).state.moves, np.int64)
    steps, last_steps = np.zeros(len(moves), STEP), np.full(MAX_PLAYERS, NOTHING, np.int64)
    places, tiles = np.zeros(len(game.state.deck), PLACE), np.zeros(len(game.state.deck), TILE)
    trace = Trace(steps, last_steps, places, tiles, game.state.hands.copy())
    count = _replay(game.state.tables.copy(), game.state.deck, moves, seat, *trace)
    return trace._replace(places=places[:count], tiles=tiles[:count])


@kernel
def fits(tile: Record, place: Record) -> bool:
    """Return whether every move of the round stays legal with this tile in this place."""
    if tile.played_by == NOBODY:
        return tile.numbers & place.lacked == 0
    return place.owner == tile.played_by and tile.earliest <= place.since <= tile.latest


@kernel
def _replay(
    tables: Array,
    deck: Array,
    moves: Array,
    viewer: int,
    steps: Array,
    last_steps: Array,
    places: Array,
    tiles: Array,
    hands: Array,
) -> int:
    table, count = tables[0], 0
    deal(table, hands, deck)
    for seat in range(table.players):
        for high in range(table.max_pip + 1 if seat != viewer else 0):
            lows = hands[seat, high] & (2 << high) - 1
            while lows:
                count = _add_place(places, tiles, count, seat, 0, make_tile(high, lowest_bit(lows)))
                lows &= lows - 1
    for time in range(len(moves)):
        step, seat, move, boneyard = steps[time], table.seat, moves[time], table.boneyard
        step.table = table
        step.move, step.took, step.before = move, NOTHING, last_steps[seat]
        last_steps[seat] = time
        if not is_play(move) and (table.phase == TURN or table.phase == DRAWN):
            step.lacked = wanted_numbers(table)
        for place in places[:count]:
            place.lacked |= step.lacked if place.owner == seat else 0
        if is_play(move) and seat != viewer:
            _note_play(steps, time, tiles[:count])
        apply_move(table, hands, deck, move)
        if table.boneyard < boneyard and seat != viewer:
            step.took = count
            count = _add_place(places, tiles, count, seat, time + 1, deck[len(deck) - boneyard])
    for code in deck[len(deck) - table.boneyard :]:
        count = _add_place(places, tiles, count, NOBODY, 0, code)
    return count


@kernel
def _add_place(places: Array, tiles: Array, count: int, owner: int, since: int, code: int) -> int:
    place, tile = places[count], tiles[count]
    place.owner, place.since, place.tile = owner, since, count
    tile.code, tile.numbers, tile.played_by = code, _numbers_of(code), NOBODY
    return count + 1


@kernel
def _note_play(steps: Array, time: int, tiles: Array) -> None:
    """Record who played a tile, and between which times that seat can have received it."""
    numbers, last_lacked = _numbers_of(steps[time].move), steps[time].before
    while last_lacked != NOTHING and steps[last_lacked].lacked & numbers == 0:
        last_lacked = steps[last_lacked].before
    for tile in tiles:
        if tile.numbers == numbers:
            tile.played_by, tile.earliest, tile.latest = steps[time].table.seat, last_lacked + 1, time


@kernel
def _numbers_of(play_or_tile: int) -> int:
    return 1 << near_of(play_or_tile) | 1 << far_of(play_or_tile)
