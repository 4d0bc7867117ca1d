"""The kernels that `Game` and `View` call. A table comes as an array of one, which is quickest to pass."""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import stack_array
from ..core.jit import kernel
from ..core.legal import is_legal, legal_moves
from ..core.match import advance, begin_match, deal
from ..core.table import MAX_MOVES, OVER, Array, Record, far_of, is_play, make_play, near_of, train_of
from ..encoding.actions import move_of

ILLEGAL = -1
NOBODY = -1


@kernel
def begin(tables: Array, hands: Array, deck: Array, seed: int, first: int, last: int) -> None:
    begin_match(tables[0], hands, deck, seed, first, last)


@kernel
def deal_again(tables: Array, hands: Array, deck: Array) -> None:
    deal(tables[0], hands, deck)


@kernel
def near_end_first(table: Record, move: int) -> int:
    """Turn a play's tile so that the end which matches its train comes first."""
    if is_play(move) and near_of(move) != table.ends[train_of(move)]:
        return make_play(train_of(move), far_of(move), near_of(move))
    return move


@kernel
def try_move(tables: Array, hands: Array, deck: Array, seed: int, move: int) -> tuple[int, int, int]:
    """Make a move if it is legal.

    Return the move as made (or ILLEGAL), the next seat (or NOBODY once the match is over), and the round.
    """
    table = tables[0]
    move = near_end_first(table, move)
    if not is_legal(table, hands[table.seat], move):
        return ILLEGAL, NOBODY, 0
    advance(table, hands, deck, seed, move)
    return move, NOBODY if table.phase == OVER else table.seat, table.round


@kernel
def list_moves(tables: Array, hand: Array, moves: Array) -> int:
    return legal_moves(tables[0], hand, moves)


@kernel
def forced_move(tables: Array, hands: Array) -> int:
    """Return the mover's only legal move, or ILLEGAL if it has a choice."""
    moves = stack_array(MAX_MOVES, np.int64)
    return moves[0] if legal_moves(tables[0], hands[tables[0].seat], moves) == 1 else ILLEGAL


@kernel
def move_for_action(tables: Array, action: int) -> int:
    return move_of(tables[0], action)
