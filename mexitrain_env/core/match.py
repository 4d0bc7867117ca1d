"""Shuffling, dealing, and the order of rounds."""

from __future__ import annotations

from .evidence import forget_evidence
from .jit import kernel
from .rng import fold_in, randint
from .table import (
    MAX_TRAINS,
    NO_TRAIN,
    OVER,
    TURN,
    Array,
    Record,
    add_tile,
    deck_size,
    far_of,
    has,
    make_tile,
    near_of,
    remove_tile,
    seat_after,
)
from .turn import apply_move, take_tile


@kernel
def engine_of(table: Record) -> int:
    """Return the number of the double that starts this round."""
    return table.max_pip - table.round


@kernel
def shuffle(table: Record, deck: Array, seed: int) -> None:
    """Lay out the deck, in an order that only the seed and the round decide."""
    stream, engine = fold_in(seed, table.round), engine_of(table)
    count = 0
    for high in range(table.max_pip + 1):
        for low in range(high + 1):
            if table.dealt_engine or high != engine or low != engine:
                place = randint(fold_in(stream, count), count + 1)
                deck[count] = deck[place]
                deck[place] = make_tile(high, low)
                count += 1


@kernel
def deal(table: Record, hands: Array, deck: Array) -> None:
    """Begin round `table.round` from a deck that is already in order."""
    engine = engine_of(table)
    for number in range(table.max_pip + 1):
        table.played[number] = 0
    add_tile(table.played, engine, engine)
    for train in range(MAX_TRAINS):
        table.ends[train] = engine
        table.lengths[train] = 0
    for seat in range(table.players):
        hand = hands[seat]
        for number in range(table.max_pip + 1):
            hand[number] = 0
        for place in range(seat * table.hand_size, (seat + 1) * table.hand_size):
            add_tile(hand, near_of(deck[place]), far_of(deck[place]))
        table.hand_sizes[seat] = table.hand_size
    table.boneyard = deck_size(table) - table.players * table.hand_size
    table.seat = table.round % table.players
    if table.dealt_engine:
        _find_engine(table, hands, deck, engine)
    table.markers = 0
    table.pending = NO_TRAIN
    table.turn = 0
    table.phase = TURN
    forget_evidence(table)


@kernel
def _find_engine(table: Record, hands: Array, deck: Array, engine: int) -> None:
    """Whoever was dealt the engine lays it and starts. If nobody was, the seats draw for it in turn."""
    drawer = table.seat
    for seat in range(table.players):
        if has(hands[seat, engine], engine):
            table.seat = seat
    while not has(hands[table.seat, engine], engine):
        table.seat, drawer = drawer, seat_after(table, drawer, 1)
        take_tile(table, hands, deck)
    remove_tile(hands[table.seat], engine, engine)
    table.hand_sizes[table.seat] -= 1


@kernel
def begin_match(table: Record, hands: Array, deck: Array, seed: int, first: int, last: int) -> None:
    """Begin a match of the rounds from `first` to `last`, both included."""
    for seat in range(table.players):
        table.totals[seat] = 0
    table.round = first
    table.last_round = last
    shuffle(table, deck, seed)
    deal(table, hands, deck)


@kernel
def advance(table: Record, hands: Array, deck: Array, seed: int, move: int) -> None:
    """Make a legal move, and deal the next round if one is due. The phase is OVER only at the very end."""
    apply_move(table, hands, deck, move)
    if table.phase == OVER and table.round < table.last_round:
        table.round += 1
        shuffle(table, deck, seed)
        deal(table, hands, deck)
