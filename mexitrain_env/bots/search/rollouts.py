"""Playing a round out from each of some moves, with the same luck for all of them."""

from __future__ import annotations

import numpy as np

from ...core.intrinsics import lowest_bit, stack_array
from ...core.jit import kernel
from ...core.legal import legal_moves
from ...core.rng import fold_in, randint
from ...core.table import MAX_MOVES, MAX_PLAYERS, MAX_TILES, OVER, TABLE, Array, Record, is_play, make_tile
from ...core.turn import apply_move
from .styles import WORK_OF_A_MOVE, likeliest_move, work_of

_TAKEN = -1


@kernel
def roll_out(
    tables: Array,
    worlds: Array,
    seat_styles: Array,
    styles: Array,
    weights: Array,
    moves: Array,
    seed: int,
    most_work: float,
    hands: Array,
    deck: Array,
    scores: Array,
) -> tuple[int, float]:
    """Fill `scores` (worlds, moves, seats), and return how many worlds the work allowed, and that work.

    The mover plays on in the last of the styles. `hands` and `deck` are room to play in.
    """
    table, order, work = stack_array(1, TABLE), stack_array(MAX_TILES, np.int64), 0.0
    for world in range(len(worlds)):
        rng_key = fold_in(seed, world)
        _shuffle_boneyard(tables[0], worlds[world], fold_in(rng_key, 0), order)
        for index in range(len(moves)):
            table[0] = tables[0]
            for seat in range(len(hands)):
                for number in range(hands.shape[1]):
                    hands[seat, number] = worlds[world, seat, number]
            work += _play_out(
                table[0], hands, deck, order, seat_styles[world], styles, weights, moves[index], rng_key,
                most_work - work,
            )  # fmt: skip
            if table[0].phase != OVER:
                return world, work
            for seat in range(len(hands)):
                scores[world, index, seat] = table[0].scores[seat]
    return len(worlds), work


@kernel
def _shuffle_boneyard(table: Record, hands: Array, seed: int, order: Array) -> None:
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
def _play_out(
    table: Record,
    hands: Array,
    deck: Array,
    order: Array,
    seat_styles: Array,
    styles: Array,
    weights: Array,
    move: int,
    rng_key: int,
    most_work: float,
) -> float:
    """Each seat draws from its own part of the shuffled boneyard, and runs on into the next part.

    That is as fair as drawing from the top, and one seat's extra draw does not change the others' tiles.
    """
    searcher, size, work = table.seat, table.boneyard, 0.0
    boneyard, next_draws = stack_array(MAX_TILES, np.int64), stack_array(MAX_PLAYERS, np.int64)
    moves = stack_array(MAX_MOVES, np.int64)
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
        if table.phase == OVER or work > most_work:
            return work
        hand = hands[table.seat]
        count = legal_moves(table, hand, moves)
        move = moves[0]
        if count > 1:
            style = styles[len(styles) - 1 if table.seat == searcher else seat_styles[table.seat]]
            work += work_of(style, table, hand, count)
            moment = table.turn * MAX_TILES + table.hand_sizes[table.seat]
            move = likeliest_move(style, weights, table, hand, moves[:count], fold_in(rng_key, moment))
