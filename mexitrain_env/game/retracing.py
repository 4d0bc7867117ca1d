"""Replaying a round's public history without knowing any hand, to check it and see what each move showed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.jit import kernel
from ..core.legal import is_allowed, is_legal
from ..core.match import deal, engine_of
from ..core.table import (
    CHAIN,
    DRAW,
    MAX_NUMBERS,
    MAX_PLAYERS,
    MAX_TILES,
    Array,
    Record,
    all_numbers,
    deck_size,
    is_play,
    make_tile,
)
from ..core.turn import apply_move, wanted_numbers
from .kernels import near_end_first
from .rules import copy_of

MOVE_SEEN = np.dtype(
    [
        ("seat", "i8"),
        ("move", "i8"),
        ("lacked", "i8"),  # one bit for each number that the mover showed itself to lack
        ("took", "i8"),  # whether it then took a tile
    ]
)


class Retraced(NamedTuple):
    """The result of `retrace`."""

    tables: Array  # one TABLE record, as the moves left it
    events: Array  # a MOVE_SEEN record for each move, up to the first that is impossible
    engine_draws: int  # the tiles drawn in search of a dealt engine, itself included


def retrace(tables: Array, movers: Sequence[int], moves: Sequence[int]) -> Retraced:
    """Replay a round from its deal, in the way that comes closest to the position in `tables`."""
    events, again = np.zeros(len(moves), MOVE_SEEN), copy_of(tables)
    events["seat"], events["move"] = movers, moves
    hands, deck = np.zeros((MAX_PLAYERS, MAX_NUMBERS), np.int32), np.zeros(MAX_TILES, np.int16)
    made, engine_draws = _retrace(tables, again, hands, deck, events)
    return Retraced(again, events[:made], engine_draws)


@kernel
def _retrace(tables: Array, again: Array, hands: Array, deck: Array, seen: Array) -> tuple[int, int]:
    """Try each possible number of draws for the engine. Return the count of moves made, and that number."""
    goal, table = tables[0], again[0]
    starter = seen[0].seat if len(seen) else goal.seat
    most = deck_size(goal) - goal.players * goal.hand_size - goal.boneyard if goal.dealt_engine else 0
    for index in range(len(seen)):
        most -= seen[index].move == DRAW
    # Penalty tiles are not moves, so there may have been fewer such draws than the boneyard suggests.
    best, best_made = 0, -1
    for engine_draws in range(max(most, 0), -1, -1):
        if engine_draws == 0 or (goal.round + engine_draws - 1) % goal.players == starter:
            made = _play_again(table, hands, deck, seen, starter, engine_draws)
            if made == len(seen) and _same_position(table, goal):
                return made, engine_draws
            if made > best_made:
                best, best_made = engine_draws, made
    return _play_again(table, hands, deck, seen, starter, best), best


@kernel
def _play_again(
    table: Record, hands: Array, deck: Array, seen: Array, starter: int, engine_draws: int
) -> int:
    """Deal placeholder tiles, make the moves, and return how many were possible."""
    engine = engine_of(table)
    for place in range(len(deck)):
        deck[place] = make_tile(0, 1)
    if table.dealt_engine:
        place = (
            table.players * table.hand_size + engine_draws - 1 if engine_draws else starter * table.hand_size
        )
        deck[place] = make_tile(engine, engine)
    deal(table, hands, deck)
    for index in range(len(seen)):
        event = seen[index]
        _hold_every_loose_tile(table, hands)
        event.move = move = near_end_first(table, event.move)
        if is_play(move):
            possible = table.hand_sizes[table.seat] > 0 and is_legal(table, hands[0], move)
        else:
            possible = is_allowed(table, move, False)
        if event.seat != table.seat or not possible:
            return index
        event.lacked = 0 if is_play(move) or table.phase == CHAIN else wanted_numbers(table)
        boneyard = table.boneyard
        apply_move(table, hands, deck, move)
        event.took = table.boneyard < boneyard
    return len(seen)


@kernel
def _hold_every_loose_tile(table: Record, hands: Array) -> None:
    """Give every seat all the unplayed tiles, so that any play is possible and a block is still detected."""
    for seat in range(table.players):
        for number in range(table.max_pip + 1):
            hands[seat, number] = all_numbers(table) & ~table.played[number]


@kernel
def _same_position(table: Record, other: Record) -> bool:
    """Compare two tables. Hand sizes are not enough, because a pass may or may not take a penalty tile."""
    differences = (table.seat != other.seat) + (table.phase != other.phase) + (table.markers != other.markers)
    for seat in range(table.players):
        differences += table.hand_sizes[seat] != other.hand_sizes[seat]
    return differences == 0
