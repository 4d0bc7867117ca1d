"""How a game is stored, and how tiles and moves are encoded.

A game has three parts. Only the first is public, so a kernel that is given a table and one hand cannot see
what that seat may not know. These names mean the same in every kernel.

    table   One TABLE record.
    hands   int32 (players, max_pip + 1). Bit `b` of `hands[seat, a]` says that the seat holds the tile a-b.
    deck    int16 (deck_size,). The round's deal in order, whose last `table.boneyard` tiles are undrawn.

The "mover" is the seat whose turn it is. A tile's "near" end touches the train, and its "far" end becomes the
train's open end. Every field is signed, because Numba makes a float of an int64 plus a uint64.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from .jit import inline_kernel, kernel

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
NEXT_SEAT = 5  # Not a phase. `after_play` holds this when the turn is over.

# The house rules. `game.rules.Rules` describes them.
_SWITCHES = (
    "double_blank_50",
    "knock",
    "opening_chain",
    "strict_doubles",
    "dealt_engine",
    "own_train_first",
    "cover_last_double",
    "free_doubles",
)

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
        *((name, "?") for name in _SWITCHES),
    ],
    align=True,
)

# A tile is one integer with its near end in the higher bits. A play has its train above those.
_BITS = 5
_FIELD = (1 << _BITS) - 1
DRAW = 1 << 14
PASS = DRAW + 1
KNOCK = DRAW + 2
MAX_MOVES = MAX_TRAINS * MAX_NUMBERS + 3


@kernel
def make_tile(near: int, far: int) -> int:
    """Encode a tile."""
    return near << _BITS | far


@kernel
def make_play(train: int, near: int, far: int) -> int:
    """Encode the move that lays a tile on a train."""
    return train << 2 * _BITS | near << _BITS | far


@kernel
def is_play(move: int) -> bool:
    """Return whether a move lays a tile, rather than drawing, passing or knocking."""
    return move < DRAW


@kernel
def train_of(play: int) -> int:
    """Return the train of a play."""
    return play >> 2 * _BITS


@kernel
def near_of(play_or_tile: int) -> int:
    """Return the end that touches the train."""
    return play_or_tile >> _BITS & _FIELD


@kernel
def far_of(play_or_tile: int) -> int:
    """Return the end that is left open."""
    return play_or_tile & _FIELD


@kernel
def has(mask: int, bit: int) -> bool:
    """Return whether a bit of a mask is set."""
    return mask >> bit & 1 != 0


@kernel
def add_tile(tiles: Array, a: int, b: int) -> None:
    """Add the tile a-b to a set of tiles that is stored as a hand is."""
    tiles[a] |= 1 << b
    tiles[b] |= 1 << a


@kernel
def remove_tile(tiles: Array, a: int, b: int) -> None:
    """Remove the tile a-b from a set of tiles that is stored as a hand is."""
    tiles[a] &= ~(1 << b)
    tiles[b] &= ~(1 << a)


@inline_kernel
def copy_tiles(table: Record, source: Array, target: Array) -> None:
    """Copy a set of tiles that is stored as a hand is."""
    for number in range(table.max_pip + 1):
        target[number] = source[number]


@kernel
def all_numbers(table: Record) -> int:
    """Return one bit for each number of the set."""
    return (2 << table.max_pip) - 1


@kernel
def set_size(table: Record) -> int:
    """Return how many tiles the set has."""
    return (table.max_pip + 1) * (table.max_pip + 2) >> 1


@kernel
def deck_size(table: Record) -> int:
    """Return the length of the deck: the whole set, less the engine unless that is dealt."""
    return set_size(table) - 1 + table.dealt_engine


@kernel
def next_tile(table: Record, deck: Array) -> int:
    """Return the top tile of a boneyard that is not empty."""
    return deck[deck_size(table) - table.boneyard]


@kernel
def seat_after(table: Record, seat: int, places: int) -> int:
    """Return the seat that is `places` further round the table, for up to one full lap."""
    other = seat + places
    return other - table.players if other >= table.players else other


@kernel
def train_in_slot(table: Record, seat: int, slot: int) -> int:
    """Return a train by its place as a seat counts them: its own, the others' in order, then the Mexican."""
    return MEXICAN if slot == table.players else seat_after(table, seat, slot)
