"""Rollouts to the end of the round, with common random numbers for the moves that are compared."""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import lowest_bit, stack_array
from ...core.jit import kernel
from ...core.legal import legal_moves
from ...core.rng import fold_in, randint
from ...core.table import MAX_MOVES, MAX_PLAYERS, MAX_TILES, OVER, TABLE, Array, Record, is_play, make_tile
from ...core.turn import apply_move
from ...game.rules import new_arrays
from .opponent_models import WORK_OF_A_MOVE, pack_models, rollout_move, work_of
from .worlds import Worlds

_TAKEN = -1


def roll_out(worlds: Worlds, moves: Array, seed: int, max_work: float = np.inf) -> tuple[Array, float]:
    """Make each move in each world, and play the round to its end, with the champion in the view's seat.

    Args:
        worlds: The hands, and the model that each opponent follows.
        moves: Legal moves of the view's seat, as kernel integers.
        seed: The seed of the boneyard's order and of the opponents' random moves.
        max_work: The work after which the remaining worlds are left out.

    Returns:
        The seat's margins, of shape (worlds finished, moves), and the work that was done.
    """
    view, players = worlds.view, worlds.view.rules.players
    _, hands, decks = new_arrays(view.rules, 1)
    scores = np.empty((len(worlds), len(moves), players))
    count, work = _roll_out_all(
        view.state.tables, worlds.hand_bits, worlds.seat_models, *pack_models(worlds.models),
        moves, seed, max_work, hands[0], decks[0], scores,
    )  # fmt: skip
    return (scores[:count].sum(axis=2) - players * scores[:count, :, view.seat]) / (players - 1), work


@kernel
def _roll_out_all(
    tables: Array,
    worlds: Array,
    seat_models: Array,
    models: Array,
    weights: Array,
    moves: Array,
    seed: int,
    max_work: float,
    hands: Array,
    deck: Array,
    scores: Array,
) -> tuple[int, float]:
    """Fill `scores`, and return how many worlds were finished, and the work."""
    table, order, work = stack_array(1, TABLE), stack_array(MAX_TILES, np.int64), 0.0
    for world in range(len(worlds)):
        rng_key = fold_in(seed, world)
        _shuffle_boneyard(tables[0], worlds[world], fold_in(rng_key, 0), order)
        for index in range(len(moves)):
            table[0] = tables[0]
            for seat in range(len(hands)):
                for number in range(hands.shape[1]):
                    hands[seat, number] = worlds[world, seat, number]
            work += _finish_round(
                table[0], hands, deck, order, seat_models[world], models, weights,
                moves[index], rng_key, max_work - work,
            )  # fmt: skip
            if table[0].phase != OVER:
                return world, work
            for seat in range(len(hands)):
                scores[world, index, seat] = table[0].scores[seat]
    return len(worlds), work


@kernel
def _shuffle_boneyard(table: Record, hands: Array, seed: int, order: Array) -> None:
    """Write the tiles that are neither played nor held, in a random order."""
    count = 0
    for high in range(table.max_pip + 1):
        lows = (2 << high) - 1 & ~table.played[high]
        for seat in range(table.players):
            lows &= ~hands[seat, high]
        while lows:
            place = randint(fold_in(seed, count), count + 1)
            order[count] = order[place]
            order[place] = make_tile(high, lowest_bit(lows))
            lows &= lows - 1
            count += 1


@kernel
def _finish_round(
    table: Record,
    hands: Array,
    deck: Array,
    order: Array,
    seat_models: Array,
    models: Array,
    weights: Array,
    move: int,
    rng_key: int,
    max_work: float,
) -> float:
    """Make `move`, play on until the round or the work ends, and return the work.

    Each seat draws from its own part of the shuffled boneyard, and runs on into the next part. That is as
    fair as drawing from the top, and one seat's extra draw does not change the tiles that the others get.
    """
    searcher, size, work = table.seat, table.boneyard, 0.0
    boneyard, next_draws = stack_array(MAX_TILES, np.int64), stack_array(MAX_PLAYERS, np.int64)
    buffer = stack_array(MAX_MOVES, np.int64)
    for place in range(size):
        boneyard[place] = order[place]
    for seat in range(table.players):
        next_draws[seat] = seat * size // table.players
    while True:
        seat, left = table.seat, table.boneyard
        if left and not is_play(move):
            while boneyard[next_draws[seat]] == _TAKEN:
                next_draws[seat] = (next_draws[seat] + 1) % size
            deck[len(deck) - left] = boneyard[next_draws[seat]]
        apply_move(table, hands, deck, move)
        if table.boneyard < left:
            boneyard[next_draws[seat]] = _TAKEN
        work += WORK_OF_A_MOVE
        if table.phase == OVER or work > max_work:
            return work

        seat, hand = table.seat, hands[table.seat]
        moves = buffer[: legal_moves(table, hand, buffer)]
        move = moves[0]
        if len(moves) > 1:
            model = models[len(models) - 1 if seat == searcher else seat_models[seat]]
            key = fold_in(rng_key, table.turn * MAX_TILES + table.hand_sizes[seat])
            move = rollout_move(model, weights, table, hand, moves, key)
            work += work_of(model, table, hand, len(moves))
