"""The kinds of observation, and the kernels that write them.

Every observation begins with the basic one. `layout.py` names the slices, in the order in which they are
written here. A new kind needs a kernel and an entry in OBSERVERS, and every env and player then has it.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from ..core.history import EVENT, MAX_ROUND_MOVES, read_log
from ..core.intrinsics import (
    Interface,
    array_of,
    as_record,
    fetch_some,
    record_of,
    stack_array,
    write_flags,
    write_shortfalls,
    write_triangle,
)
from ..core.jit import inline_kernel, kernel
from ..core.legal import legal_moves
from ..core.match import engine_of
from ..core.table import (
    DRAW,
    MAX_MOVES,
    MAX_NUMBERS,
    MEXICAN,
    OVER,
    TABLE,
    Array,
    Record,
    far_of,
    is_play,
    near_of,
    set_size,
    train_of,
)
from .actions import USUAL_NUMBERS, USUAL_PLAYERS, action_of, is_usual, train_at, write_mask
from .beliefs import leading_opponent
from .feature_names import (
    FEATURE_COUNT,
    FEATURE_LIMIT,
    FEATURE_ROW,
    FEATURES,
    PLANNER_FEATURES,
    PLANNER_WIDTH,
)
from .features import MAX_FEATURE_FLOATS, describe_moves_fetching, hold_within_limit, write_planner_features
from .lookahead import OUTLOOK, PLAN, look_at_hand, offered_numbers, plan_after

PHASE_COUNT = OVER + 1

# A score total of this many average tiles is written as 1.
TILES_PER_TOTAL = 50

# Each column of the history is a small whole number, ready for an embedding. A row of zeros is no move.
HISTORY_COLUMNS = ("kind", "seat", "slot", "near", "far")
KINDS = ("none", "play", "draw", "pass", "knock")
ROWS_PER_TILE = 4

_WIDTH = len(HISTORY_COLUMNS)
_PLAY, _DRAW = KINDS.index("play"), KINDS.index("draw")
_USUAL_LENGTH = 328  # of the basic observation at the default table
_MAX_PLANNER_FLOATS = MAX_MOVES * PLANNER_WIDTH


@inline_kernel
def observe_basic(table: Record, hand: Array, seat: int, _log: Array, observation: Array) -> None:
    """Write the `basic` observation."""
    write_basic(table, hand, seat, observation)


@kernel
def observe_planner(table: Record, hand: Array, seat: int, _log: Array, observation: Array) -> None:
    """Write the `planner` observation: `basic`, and a short row of features for each legal action."""
    moves, described = stack_array(MAX_MOVES, np.int64), stack_array(_MAX_PLANNER_FLOATS, np.float32)
    count = 0
    if seat == table.seat and table.phase != OVER:
        # Writing the observation would mostly wait for memory, so it is fetched while moves are planned.
        outlook, plan = stack_array(1, OUTLOOK)[0], stack_array(1, PLAN)[0]
        at = fetch_some(observation, 0)
        count, leader = legal_moves(table, hand, moves), leading_opponent(table)
        look_at_hand(table, hand, seat, outlook)
        for index in range(count):
            at = fetch_some(observation, at)
            row = described[index * PLANNER_WIDTH :]
            for column in range(PLANNER_WIDTH):
                row[column] = 0
            plan_after(table, outlook, moves[index], plan)
            offered, features = offered_numbers(table, plan), as_record(row, FEATURE_ROW)
            write_planner_features(table, outlook, leader, plan, offered, moves[index], features)
        hold_within_limit(described[: count * PLANNER_WIDTH])
    rows = observation[write_basic(table, hand, seat, observation) :]
    _write_moves(table, moves[:count], described, PLANNER_WIDTH, rows)


@kernel
def observe_features(table: Record, hand: Array, seat: int, _log: Array, observation: Array) -> None:
    """Write the `features` observation: `basic`, and every feature of each legal action."""
    moves, described = stack_array(MAX_MOVES, np.int64), stack_array(MAX_FEATURE_FLOATS, np.float32)
    count = 0
    if seat == table.seat and table.phase != OVER:
        count = legal_moves(table, hand, moves)
        describe_moves_fetching(table, hand, moves[:count], described, observation)
    rows = observation[write_basic(table, hand, seat, observation) :]
    _write_moves(table, moves[:count], described, FEATURE_COUNT, rows)


@kernel
def observe_history(table: Record, hand: Array, seat: int, log: Array, observation: Array) -> None:
    """Write the `history` observation: `basic`, and a row for each of the round's latest moves."""
    _write_history(table, seat, log, observation[write_basic(table, hand, seat, observation) :])


@kernel
def observe_full(table: Record, hand: Array, seat: int, log: Array, observation: Array) -> None:
    """Write the `full` observation: `features`, and then the slices that `history` adds."""
    history = len(observation) - ROWS_PER_TILE * set_size(table) * _WIDTH - 1
    observe_features(table, hand, seat, log, observation[:history])
    _write_history(table, seat, log, observation[history:])


@inline_kernel
def _write_moves(table: Record, moves: Array, described: Array, width: int, rows: Array) -> None:
    """Copy each move's features to the row of its action, and clear the other rows."""
    for index in range(len(rows)):
        rows[index] = 0
    for index in range(len(moves)):
        source, row = described[index * width :], rows[action_of(table, moves[index]) * width :]
        for column in range(width):
            row[column] = source[column]


@inline_kernel
def write_tiles(table: Record, tiles: Array, out: Array) -> int:
    """Write one flag for each tile of the set, in the order 0-0, 1-0, 1-1, 2-0, ..., and return how many."""
    return write_triangle(tiles, table.max_pip + 1, out, 0)


@kernel
def write_basic(table: Record, hand: Array, seat: int, out: Array) -> int:
    """Write the basic observation at the start of `out`, and return its length."""
    if is_usual(table) and len(out) >= _USUAL_LENGTH:
        return _write_basic(table, hand, seat, out, USUAL_PLAYERS, USUAL_NUMBERS)
    return _write_basic(table, hand, seat, out, table.players, table.max_pip + 1)


@inline_kernel
def _write_basic(table: Record, hand: Array, seat: int, out: Array, players: int, numbers: int) -> int:
    tiles = write_triangle(hand, numbers, out, 0)
    at = write_triangle(table.played, numbers, out, tiles)

    pending = 0
    for slot in range(players + 1):
        train = train_at(seat, slot, players)
        at = write_flags(1 << table.ends[train], numbers, out, at)
        pending |= (train == table.pending) << slot
    at = write_flags(pending, players + 1, out, at)
    markers, to_move = _by_slot(table.markers, seat, players), _by_slot(1 << table.seat, seat, players)
    at = write_flags(markers | to_move << players, 2 * players, out, at)

    per_tile, per_pip = FEATURE_LIMIT / tiles, 1 / (TILES_PER_TOTAL * (numbers - 1))
    for slot in range(players):
        other = train_at(seat, slot, players)
        out[at + slot] = table.hand_sizes[other] * per_tile
        out[at + players + slot] = min(table.totals[other] * per_pip, FEATURE_LIMIT)
    at += 2 * players

    for slot in range(1, players):
        other = train_at(seat, slot, players)
        at = write_shortfalls(table.may_hold[other], numbers, table.hand_sizes[other], out, at)

    at = write_flags(1 << engine_of(table), numbers, out, at)
    for phase in range(PHASE_COUNT):
        out[at + phase] = 0
    out[at + table.phase] = 1
    at += PHASE_COUNT
    out[at] = table.boneyard * per_tile
    out[at + 1] = (table.last_round - table.round) / table.max_pip
    out[at + 2] = table.turn < players
    return at + 3


@kernel
def _by_slot(seats: int, first: int, players: int) -> int:
    """Rotate a mask of seats so that it begins with the seat `first`."""
    return (seats | seats << players) >> first & (1 << players) - 1


@kernel
def _write_history(table: Record, seat: int, log: Array, rest: Array) -> None:
    for index in range(len(rest)):
        rest[index] = 0
    events = stack_array(MAX_ROUND_MOVES, EVENT)
    count = read_log(table, log, engine_of(table), events)
    first = max(count - len(rest) // _WIDTH, 0)
    rest[len(rest) - 1] = first > 0
    for index in range(first, count):
        row, move = rest[(index - first) * _WIDTH :], events[index].move
        row[0] = _PLAY if is_play(move) else _DRAW + move - DRAW
        row[1] = _places_after(table, seat, events[index].seat)
        if is_play(move):
            train = train_of(move)
            row[2] = table.players if train == MEXICAN else _places_after(table, seat, train)
            row[3], row[4] = near_of(move), far_of(move)


@kernel
def _places_after(table: Record, seat: int, other: int) -> int:
    return other - seat + (table.players if other < seat else 0)


# An observer takes (table, hand, seat, log, observation): what the seat may know, and where to write it.
_WRITER = Interface(
    record_of(TABLE), array_of(np.int32), numba.int64, array_of(np.int16), array_of(np.float32)
)
write_observation = _WRITER.call


class Sizes(NamedTuple):
    """The sizes of a table that the shape of a slice can depend on."""

    players: int
    numbers: int
    tiles: int
    actions: int


@dataclasses.dataclass(frozen=True)
class Observer:
    """One kind of observation.

    Attributes:
        write: The kernel that writes it.
        parts: Gives the names and shapes of the slices that follow the basic observation.
        bounds: Its lowest and highest possible value.
        columns: The names of the columns of `moves`, or if it has no such slice, of `history`.
        reads_history: Whether it needs the log of the round's moves.
    """

    write: Callable[[Record, Array, int, Array, Array], None]
    parts: Callable[[Sizes], dict[str, tuple[int, ...]]]
    bounds: tuple[float, float] = (-FEATURE_LIMIT, FEATURE_LIMIT)
    columns: tuple[str, ...] = ()
    reads_history: bool = False

    @functools.cached_property
    def address(self) -> int:
        """The kernel's address, for `observe`. The first use compiles this kind and no other."""
        return _WRITER.address_of(self.write)


@inline_kernel
def observe(
    address: int, table: Record, hand: Array, seat: int, log: Array, observation: Array, mask: Array
) -> None:
    """Write a seat's observation and its action mask."""
    write_mask(table, hand, seat, mask)
    write_observation(address, (table, hand, seat, log, observation))


def _feature_parts(sizes: Sizes) -> dict[str, tuple[int, ...]]:
    return {"moves": (sizes.actions, FEATURE_COUNT)}


def _history_parts(sizes: Sizes) -> dict[str, tuple[int, ...]]:
    return {"history": (ROWS_PER_TILE * sizes.tiles, len(HISTORY_COLUMNS)), "history_cut": (1,)}


OBSERVERS = {
    "planner": Observer(
        observe_planner,
        lambda sizes: {"moves": (sizes.actions, len(PLANNER_FEATURES))},
        columns=tuple(PLANNER_FEATURES),
    ),
    "basic": Observer(observe_basic, lambda _: {}, bounds=(0.0, FEATURE_LIMIT)),
    "features": Observer(observe_features, _feature_parts, columns=FEATURES),
    "history": Observer(
        observe_history,
        _history_parts,
        bounds=(0.0, MAX_NUMBERS - 1.0),
        columns=HISTORY_COLUMNS,
        reads_history=True,
    ),
    "full": Observer(
        observe_full,
        lambda sizes: _feature_parts(sizes) | _history_parts(sizes),
        bounds=(-FEATURE_LIMIT, MAX_NUMBERS - 1.0),
        columns=FEATURES,
        reads_history=True,
    ),
}
