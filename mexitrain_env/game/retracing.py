"""Playing a round's history again with no hand in sight, to check it and to learn what each move showed."""

from __future__ import annotations

from collections.abc import Sequence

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
from .state import InfoState

MOVE_SEEN = np.dtype(
    [
        ("seat", "i8"),
        ("move", "i8"),
        ("lacked", "i8"),  # one bit for each number that the mover showed itself to lack
        ("took", "i8"),  # whether it then took a tile
    ]
)


def moves_seen(movers: Sequence[int], moves: Sequence[int]) -> Array:
    """A history, ready for `retrace` to fill in."""
    seen = np.zeros(len(moves), MOVE_SEEN)
    seen["seat"], seen["move"] = movers, moves
    return seen


def replay_history(state: InfoState) -> tuple[Array, int]:
    """Return a MOVE_SEEN record for each move of a view's history, and the tiles drawn for the engine."""
    seen = moves_seen(state.known_movers(), state.moves)
    hands, deck = np.zeros((MAX_PLAYERS, MAX_NUMBERS), np.int32), np.zeros(MAX_TILES, np.int16)
    return seen, retrace(state.tables, copy_of(state.tables), hands, deck, seen)[1]


@kernel
def retrace(tables: Array, again: Array, hands: Array, deck: Array, seen: Array) -> tuple[int, int]:
    """Deal the table `again`, which begins as a copy, and make the moves on it. Hands and deck are workspace.

    Return how many moves could be made, and how many tiles were drawn in search of a dealt engine.
    """
    goal, table = tables[0], again[0]
    starter = seen[0].seat if len(seen) else goal.seat
    most = deck_size(goal) - goal.players * goal.hand_size - goal.boneyard if goal.dealt_engine else 0
    for index in range(len(seen)):
        most -= seen[index].move == DRAW
    # Penalty tiles are not moves, so the search may have been shorter than the boneyard suggests.
    best, best_made = 0, -1
    for searched in range(max(most, 0), -1, -1):
        if searched == 0 or (goal.round + searched - 1) % goal.players == starter:
            made = _play_again(table, hands, deck, seen, starter, searched)
            if made == len(seen) and _same_position(table, goal):
                return made, searched
            if made > best_made:
                best, best_made = searched, made
    return _play_again(table, hands, deck, seen, starter, best), best


@kernel
def _play_again(table: Record, hands: Array, deck: Array, seen: Array, starter: int, searched: int) -> int:
    engine = engine_of(table)
    for place in range(len(deck)):
        deck[place] = make_tile(0, 1)
    if table.dealt_engine:
        place = table.players * table.hand_size + searched - 1 if searched else starter * table.hand_size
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
    """A block is still seen when it comes: by then the hands hold just these tiles between them."""
    for seat in range(table.players):
        for number in range(table.max_pip + 1):
            hands[seat, number] = all_numbers(table) & ~table.played[number]


@kernel
def _same_position(table: Record, other: Record) -> bool:
    """Hand sizes are not enough: a pass can be either a silence that took the last tile, or a turn's end."""
    differences = (table.seat != other.seat) + (table.phase != other.phase) + (table.markers != other.markers)
    for seat in range(table.players):
        differences += table.hand_sizes[seat] != other.hand_sizes[seat]
    return differences == 0
