"""The hand-written bots. Each gives every legal move a score, and the highest is played.

Their play is frozen, so that published figures stay comparable: a change makes a new version.
"""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import count_bits, stack_array
from ..core.jit import kernel
from ..core.legal import needs_cover
from ..core.scoring import tile_score
from ..core.table import KNOCK, Array, Record, far_of, has, is_play, near_of, train_of
from ..core.turn import in_opening_chain
from ..encoding.beliefs import chance_of_none, places_for, unseen_with
from ..encoding.chain import TILE_WORTH
from ..encoding.lookahead import OUTLOOK, PLAN, look_at_hand, plan_after

# The strategist's priorities, in pips.
_CLOSING_OR_CHAINING = 100.0
_SHEDDING_A_SPARE = 50.0
_COVERING_OWN_DOUBLE = 25.0
_STALLING_EVERY_OPPONENT = 20.0
_PER_WORTH_LOST = 2.5
_PASSING = -1000.0


@kernel
def score_greedy(table: Record, moves: Array, scores: Array) -> None:
    """Prefer the tile with the most pips. Always knock, and always go on with an opening chain."""
    for index in range(len(moves)):
        move = moves[index]
        if is_play(move):
            scores[index] = tile_score(table, near_of(move), far_of(move))
        else:
            scores[index] = 0 if move == KNOCK else -1


@kernel
def score_strategist(table: Record, hand: Array, moves: Array, scores: Array) -> None:
    """Keep the best chain for the own train, close that train when open, and shed spare tiles elsewhere."""
    outlook, after = stack_array(1, OUTLOOK)[0], stack_array(1, PLAN)[0]
    look_at_hand(table, hand, table.seat, outlook)
    now = outlook.now
    best_without_loss = -np.inf
    for index in range(len(moves)):
        move = moves[index]
        scores[index] = _appeal(table, hand, move) if is_play(move) else 0 if move == KNOCK else _PASSING
        if _keeps_chain(table, now, move):
            best_without_loss = max(best_without_loss, scores[index])
    for index in range(len(moves)):
        move = moves[index]
        if is_play(move) and not _keeps_chain(table, now, move):
            loss = TILE_WORTH  # A move that cannot be the best gets this guess, which saves a search.
            if scores[index] > best_without_loss:
                plan_after(table, outlook, move, after)
                loss = after.loss
            scores[index] -= _PER_WORTH_LOST * loss


@kernel
def _keeps_chain(table: Record, now: Record, move: int) -> bool:
    """Return whether a move follows the planned chain or spends only spare tiles."""
    if not is_play(move):
        return False
    near, far = near_of(move), far_of(move)
    if train_of(move) == table.seat:
        return far == now.chain.numbers[1]
    covers = now.hand[far] & ~(1 << far)
    takes_a_chain_tile_to_cover = near == far and covers != 0 and covers & now.spares[far] == 0
    return has(now.spares[near], far) and not takes_a_chain_tile_to_cover


@kernel
def _appeal(table: Record, hand: Array, play: int) -> float:
    """Score a play in pips, leaving aside any harm to the chain."""
    near, far = near_of(play), far_of(play)
    appeal = float(tile_score(table, near, far))
    if train_of(play) != table.seat:
        appeal += _SHEDDING_A_SPARE
    elif has(table.markers, table.seat) or in_opening_chain(table):
        appeal += _CLOSING_OR_CHAINING
    if near != far:
        return appeal
    if hand[far] & ~(1 << far) or not needs_cover(table, near, far):
        return appeal + _COVERING_OWN_DOUBLE
    return appeal + _STALLING_EVERY_OPPONENT * _chance_no_opponent_holds(table, hand, far)


@kernel
def _chance_no_opponent_holds(table: Record, hand: Array, number: int) -> float:
    places = places_for(table, number)
    return chance_of_none(count_bits(unseen_with(table, hand, number)), places, places - table.boneyard)
