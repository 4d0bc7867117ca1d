"""The kernels that Game and View call. Each takes its table as an array of one, which is quickest to pass."""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.legal import is_legal, legal_moves
from ..core.machine import scratch
from ..core.match import advance, begin_match, deal
from ..core.scoring import leading_seats
from ..core.table import (
    CHAIN,
    MAX_MOVES,
    MAX_NUMBERS,
    OVER,
    Array,
    far_of,
    is_play,
    make_play,
    near_of,
    train_of,
)
from ..core.turn import wanted_numbers
from ..encoding.actions import move_of

ILLEGAL = -1
NOBODY = -1
TOOK_A_TILE = 1 << MAX_NUMBERS


@kernel
def begin(tables: Array, hands: Array, deck: Array, seed: int, first: int, last: int) -> None:
    begin_match(tables[0], hands, deck, seed, first, last)


@kernel
def deal_again(tables: Array, hands: Array, deck: Array) -> None:
    deal(tables[0], hands, deck)


@kernel
def try_move(tables: Array, hands: Array, deck: Array, seed: int, move: int) -> tuple[int, int, int, int]:
    """Make a move if it is legal, with its tile either way round.

    Return the move as made or ILLEGAL, the next seat or NOBODY, the round, and what the move showed:
    a bit for each number that the mover lacked, and TOOK_A_TILE.
    """
    table = tables[0]
    if is_play(move) and near_of(move) != table.ends[train_of(move)]:
        move = make_play(train_of(move), far_of(move), near_of(move))
    if not is_legal(table, hands[table.seat], move):
        return ILLEGAL, NOBODY, 0, 0
    shown = 0 if is_play(move) or table.phase == CHAIN else wanted_numbers(table)
    boneyard = table.boneyard
    advance(table, hands, deck, seed, move)
    if table.boneyard < boneyard:
        shown |= TOOK_A_TILE
    return move, NOBODY if table.phase == OVER else table.seat, table.round + 0, shown


@kernel
def list_moves(tables: Array, hand: Array, moves: Array) -> int:
    return legal_moves(tables[0], hand, moves)


@kernel
def forced_move(tables: Array, hands: Array) -> int:
    """The mover's only legal move, or ILLEGAL when it has a choice."""
    moves = scratch(MAX_MOVES, np.int64)
    return moves[0] if legal_moves(tables[0], hands[tables[0].seat], moves) == 1 else ILLEGAL


@kernel
def move_for_action(tables: Array, action: int) -> int:
    return move_of(tables[0], action)


@kernel
def winning_seats(tables: Array) -> int:
    return leading_seats(tables[0])
