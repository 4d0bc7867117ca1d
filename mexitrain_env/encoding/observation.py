"""The observation vectors. `layout.py` names their slices, in the order in which they are written here."""

from __future__ import annotations

import numpy as np

from ..core.jit import inline_kernel, kernel
from ..core.legal import legal_moves
from ..core.machine import as_record, scratch
from ..core.match import engine_of
from ..core.table import (
    MAX_MOVES,
    OVER,
    Array,
    Record,
    has,
    seat_after,
    set_size,
    train_in_slot,
)
from .actions import action_of
from .beliefs import leading_rival
from .feature_names import FEATURE_LIMIT, FEATURE_ROW, PLANNER_WIDTH
from .hand_features import hold_within_limit, write_planner_features
from .lookahead import OUTLOOK, PLAN, look_at_hand, plan_after
from .vectors import write_flags, write_shortfalls, write_triangle

PHASE_COUNT = OVER + 1

# A total of this many average tiles is written as 1.
TILES_PER_TOTAL = 50


@kernel
def observe_basic(table: Record, hand: Array, seat: int, _log: Array, observation: Array) -> None:
    write_basic(table, hand, seat, observation)


@kernel
def observe_planner(table: Record, hand: Array, seat: int, _log: Array, observation: Array) -> None:
    rows = observation[write_basic(table, hand, seat, observation) :]
    for index in range(len(rows)):
        rows[index] = 0
    if seat != table.seat or table.phase == OVER:
        return
    moves, outlook, plan = scratch(MAX_MOVES, np.int64), scratch(1, OUTLOOK)[0], scratch(1, PLAN)[0]
    look_at_hand(table, hand, seat, outlook)
    leader = leading_rival(table)
    for index in range(legal_moves(table, hand, moves)):
        start = action_of(table, moves[index]) * PLANNER_WIDTH
        row = rows[start : start + PLANNER_WIDTH]
        plan_after(table, outlook, moves[index], plan)
        write_planner_features(table, outlook, leader, plan, moves[index], as_record(row, FEATURE_ROW))
        hold_within_limit(row)


@inline_kernel
def write_tiles(table: Record, tiles: Array, out: Array) -> int:
    """Write one flag for each tile of the set, in the order 0-0, 1-0, 1-1, 2-0, ..., and return how many."""
    return write_triangle(tiles, table.max_pip + 1, out, 0)


@kernel
def write_basic(table: Record, hand: Array, seat: int, out: Array) -> int:
    """Write the basic observation at the start of `out`, and return its length."""
    players, numbers = table.players + 0, table.max_pip + 1
    at = write_tiles(table, hand, out)
    at += write_tiles(table, table.played, out[at:])

    pending = 0
    for slot in range(players + 1):
        train = train_in_slot(table, seat, slot)
        at = write_flags(1 << table.ends[train], numbers, out, at)
        pending |= (train == table.pending) << slot
    at = write_flags(pending, players + 1, out, at)

    per_tile, per_pip = FEATURE_LIMIT / set_size(table), 1 / (TILES_PER_TOTAL * table.max_pip)
    markers, to_move = out[at:], out[at + players :]
    hand_sizes, totals = out[at + 2 * players :], out[at + 3 * players :]
    for slot in range(players):
        other = seat_after(table, seat, slot)
        markers[slot] = has(table.markers, other)
        to_move[slot] = other == table.seat
        hand_sizes[slot] = table.hand_sizes[other] * per_tile
        totals[slot] = min(table.totals[other] * per_pip, FEATURE_LIMIT)
    at += 4 * players

    for slot in range(1, players):
        rival = seat_after(table, seat, slot)
        at = write_shortfalls(table.may_hold[rival], numbers, table.hand_sizes[rival] + 0, out, at)

    at = write_flags(1 << engine_of(table), numbers, out, at)
    at = write_flags(1 << table.phase, PHASE_COUNT, out, at)
    out[at] = table.boneyard * per_tile
    out[at + 1] = (table.last_round - table.round) / table.max_pip
    out[at + 2] = table.turn < players
    return at + 3
