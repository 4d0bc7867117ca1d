"""How a game is stored.

A game is three things. Only the first is public, so a kernel that is given a table and one hand
cannot see what that seat may not know.

    table   one TABLE record
    hands   int32 (players, max_pip + 1); bit `b` of `hands[seat, a]` says that the seat holds a-b
    deck    int16 (deck_size,); the round's deal, in order, whose last `table.boneyard` are undrawn

Every field is signed, because Numba turns a sum of signed and unsigned integers into a float.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from .declarations import SWITCHES
from .jit import kernel

# Numba gives records attributes that NumPy's own types do not have.
Record: TypeAlias = Any
Array: TypeAlias = np.ndarray[Any, Any]

MAX_PLAYERS = 8
MAX_NUMBERS = 19
MAX_TILES = MAX_NUMBERS * (MAX_NUMBERS + 1) // 2

# A personal train has its owner's seat number.
MEXICAN = MAX_PLAYERS
MAX_TRAINS = MAX_PLAYERS + 1
NO_TRAIN = -1

# Phases: what the seat to move is being asked.
TURN = 0  # to play, or else to draw
DRAWN = 1  # to play the tile just drawn, or else to pass
CHAIN = 2  # whether to go on with its opening chain
KNOCKING = 3  # whether to knock
OVER = 4
NEXT_SEAT = 5  # never a phase: what `after_play` holds when the turn is spent

TABLE = np.dtype(
    [
        ("played", "i4", (MAX_NUMBERS,)),  # the tiles on the table, stored as a hand is
        ("totals", "i4", (MAX_PLAYERS,)),
        ("declined", "i4", (MAX_PLAYERS,)),  # see evidence.py
        ("scores", "i2", (MAX_PLAYERS,)),  # of the last finished round
        ("hand_sizes", "i2", (MAX_PLAYERS,)),
        ("lengths", "i2", (MAX_TRAINS,)),
        ("draws", "i2", (MAX_PLAYERS,)),  # see evidence.py
        ("own_streak", "i2", (MAX_PLAYERS,)),  # see evidence.py
        ("boneyard", "i2"),
        ("markers", "i2"),  # one bit for each open personal train
        ("turn", "i2"),  # how often play has moved to the next seat in this round
        ("ends", "i1", (MAX_TRAINS,)),
        ("may_hold", "i1", (MAX_PLAYERS, MAX_NUMBERS)),  # see evidence.py
        ("seat", "i1"),
        ("phase", "i1"),
        ("after_play", "i1"),  # the phase that follows a knock
        ("pending", "i1"),  # the train whose double must be covered
        ("round", "i1"),
        ("last_round", "i1"),
        ("players", "i1"),
        ("max_pip", "i1"),
        ("hand_size", "i1"),
        ("rounds", "i1"),
        *((name, "?") for name in SWITCHES),
    ],
    align=True,
)

# A tile is one integer, and a play is its tile, near end first, with the train above it.
_BITS = 5
_FIELD = (1 << _BITS) - 1
DRAW = 1 << 14
PASS = DRAW + 1
KNOCK = DRAW + 2
MAX_MOVES = MAX_TRAINS * MAX_NUMBERS + 3


@kernel
def make_tile(near: int, far: int) -> int:
    return near << _BITS | far


@kernel
def make_play(train: int, near: int, far: int) -> int:
    return train << 2 * _BITS | near << _BITS | far


@kernel
def is_play(move: int) -> bool:
    return move < DRAW


@kernel
def train_of(play: int) -> int:
    return play >> 2 * _BITS


@kernel
def near_of(play_or_tile: int) -> int:
    return play_or_tile >> _BITS & _FIELD


@kernel
def far_of(play_or_tile: int) -> int:
    return play_or_tile & _FIELD


@kernel
def has(mask: int, bit: int) -> bool:
    return mask >> bit & 1 != 0


@kernel
def add_tile(tiles: Array, a: int, b: int) -> None:
    tiles[a] |= 1 << b
    tiles[b] |= 1 << a


@kernel
def remove_tile(tiles: Array, a: int, b: int) -> None:
    tiles[a] &= ~(1 << b)
    tiles[b] &= ~(1 << a)


@kernel
def copy_tiles(table: Record, source: Array, target: Array) -> None:
    for number in range(table.max_pip + 1):
        target[number] = source[number]


@kernel
def all_numbers(table: Record) -> int:
    return (2 << table.max_pip) - 1


@kernel
def set_size(table: Record) -> int:
    return (table.max_pip + 1) * (table.max_pip + 2) >> 1


@kernel
def deck_size(table: Record) -> int:
    """A deal lists the whole set, less the engine unless that is dealt."""
    return set_size(table) - 1 + table.dealt_engine


@kernel
def next_tile(table: Record, deck: Array) -> int:
    """The top of a boneyard that is not empty."""
    return deck[deck_size(table) - table.boneyard]


@kernel
def seat_after(table: Record, seat: int, places: int) -> int:
    """The seat that many places on, for `places` up to the number of players."""
    other = seat + places
    return other - table.players if other >= table.players else other


@kernel
def train_in_slot(table: Record, seat: int, slot: int) -> int:
    """The trains as a seat sees them: its own, each rival's in playing order, then the Mexican."""
    return MEXICAN if slot == table.players else seat_after(table, seat, slot)
