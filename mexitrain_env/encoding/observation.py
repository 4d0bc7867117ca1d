"""The observation vectors. `layout.py` names their slices, in the order in which they are written here."""

from __future__ import annotations

import numpy as np

from ..core.jit import inline_kernel, kernel
from ..core.legal import legal_moves
from ..core.machine import CACHE_LINE, as_record, prefetch, scratch
from ..core.match import engine_of
from ..core.table import (
    MAX_MOVES,
    OVER,
    Array,
    Record,
)
from .actions import USUAL_NUMBERS, USUAL_PLAYERS, action_of, is_usual, train_at
from .beliefs import leading_rival
from .feature_names import FEATURE_LIMIT, FEATURE_ROW, PLANNER_WIDTH
from .hand_features import hold_within_limit, write_planner_features
from .lookahead import OUTLOOK, PLAN, look_at_hand, plan_after
from .vectors import write_flags, write_shortfalls, write_triangle

PHASE_COUNT = OVER + 1

# A total of this many average tiles is written as 1.
TILES_PER_TOTAL = 50

_USUAL_LENGTH = 328  # of the basic observation
_MAX_FLOATS = MAX_MOVES * PLANNER_WIDTH

# In floats. A part is about as many cache lines as a processor can wait for at once.
_LINE = CACHE_LINE // 4
_PART = 22 * _LINE


@kernel
def observe_basic(table: Record, hand: Array, seat: int, _log: Array, observation: Array) -> None:
    write_basic(table, hand, seat, observation)


@kernel
def observe_planner(table: Record, hand: Array, seat: int, _log: Array, observation: Array) -> None:
    rows = observation[write_basic(table, hand, seat, observation) :]
    moves, described, count = scratch(MAX_MOVES, np.int64), scratch(_MAX_FLOATS, np.float32), 0
    if seat == table.seat and table.phase != OVER:
        outlook, plan = scratch(1, OUTLOOK)[0], scratch(1, PLAN)[0]
        _fetch_part(rows, 0)
        count, leader = legal_moves(table, hand, moves), leading_rival(table)
        _fetch_part(rows, 1)
        look_at_hand(table, hand, seat, outlook)
        for index in range(count):
            _fetch_part(rows, index + 2)
            row = described[index * PLANNER_WIDTH :]
            for column in range(PLANNER_WIDTH):
                row[column] = 0
            plan_after(table, outlook, moves[index], plan)
            write_planner_features(table, outlook, leader, plan, moves[index], as_record(row, FEATURE_ROW))
        hold_within_limit(described[: count * PLANNER_WIDTH])
    for index in range(len(rows)):
        rows[index] = 0
    for index in range(count):
        source, row = (
            described[index * PLANNER_WIDTH :],
            rows[action_of(table, moves[index]) * PLANNER_WIDTH :],
        )
        for column in range(PLANNER_WIDTH):
            row[column] = source[column]


@inline_kernel
def _fetch_part(rows: Array, part: int) -> None:
    """Clearing the rows would mostly wait for memory, so they are fetched while the moves are planned."""
    if part * _PART < len(rows):
        for at in range(0, _PART, _LINE):
            prefetch(rows, part * _PART + at)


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
        rival = train_at(seat, slot, players)
        at = write_shortfalls(table.may_hold[rival], numbers, table.hand_sizes[rival], out, at)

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
    """A mask of seats, turned so that it begins with one of them."""
    return (seats | seats << players) >> first & (1 << players) - 1
