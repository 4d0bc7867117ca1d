"""The observation vectors. `layout.py` names their slices, in the order in which they are written here."""

from __future__ import annotations

import numpy as np

from ..core.evidence import may_hold
from ..core.jit import kernel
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
from .actions import action_of, write_mask
from .feature_names import FEATURE_LIMIT, FEATURE_ROW, PLANNER_WIDTH
from .hand_features import hold_within_limit, write_planner_features
from .lookahead import PLAN, plan_after, plan_now

PHASE_COUNT = OVER + 1

# A total of this many average tiles is written as 1.
TILES_PER_TOTAL = 50


@kernel
def observe_basic(table: Record, hand: Array, seat: int, observation: Array, mask: Array) -> None:
    """Write a seat's basic observation and its action mask, which is empty off its turn."""
    moves = scratch(MAX_MOVES, np.int64)
    count = legal_moves(table, hand, moves) if seat == table.seat else 0
    write_mask(table, moves[:count], mask)
    write_basic(table, hand, seat, observation)


@kernel
def observe_planner(table: Record, hand: Array, seat: int, observation: Array, mask: Array) -> None:
    """Write a seat's planner observation and its action mask, which is empty off its turn."""
    moves = scratch(MAX_MOVES, np.int64)
    count = legal_moves(table, hand, moves) if seat == table.seat else 0
    write_mask(table, moves[:count], mask)
    rows = observation[write_basic(table, hand, seat, observation) :]
    if count:
        plans = scratch(2, PLAN)
        now, plan = plans[0], plans[1]
        plan_now(table, hand, seat, now)
        for index in range(count):
            start = action_of(table, moves[index]) * PLANNER_WIDTH
            row = rows[start : start + PLANNER_WIDTH]
            plan_after(table, now, moves[index], plan)
            write_planner_features(table, now, plan, moves[index], as_record(row, FEATURE_ROW))
            hold_within_limit(row)


@kernel
def write_tiles(table: Record, tiles: Array, out: Array) -> None:
    """Write one flag for each tile of the set, in the order 0-0, 1-0, 1-1, 2-0, ..."""
    start = 0
    for high in range(table.max_pip + 1):
        flags = out[start:]
        for low in range(high + 1):
            flags[low] = tiles[high] >> low & 1
        start += high + 1


@kernel
def write_basic(table: Record, hand: Array, seat: int, out: Array) -> int:
    """Clear `out`, write the basic observation at its start, and return that observation's length."""
    players, numbers, tiles = table.players, table.max_pip + 1, set_size(table)
    for index in range(len(out)):
        out[index] = 0

    write_tiles(table, hand, out)
    write_tiles(table, table.played, out[tiles:])
    at = 2 * tiles

    for slot in range(players + 1):  # ends, pending
        train = train_in_slot(table, seat, slot)
        out[at + slot * numbers + table.ends[train]] = 1
        out[at + (players + 1) * numbers + slot] = train == table.pending
    at += (players + 1) * (numbers + 1)

    per_tile, per_pip = FEATURE_LIMIT / tiles, 1 / (TILES_PER_TOTAL * table.max_pip)
    for slot in range(players):  # markers, to_move, hand_sizes, totals
        other = seat_after(table, seat, slot)
        out[at + slot] = has(table.markers, other)
        out[at + players + slot] = other == table.seat
        out[at + 2 * players + slot] = table.hand_sizes[other] * per_tile
        out[at + 3 * players + slot] = min(table.totals[other] * per_pip, FEATURE_LIMIT)
    at += 4 * players

    for slot in range(1, players):  # lacks
        rival = seat_after(table, seat, slot)
        held, lacks = table.hand_sizes[rival], out[at:]
        for number in range(numbers):
            lacks[number] = np.float32(held - may_hold(table, rival, number)) / np.float32(max(held, 1))
        at += numbers

    out[at + engine_of(table)] = 1
    at += numbers
    out[at + table.phase] = 1
    at += PHASE_COUNT
    out[at] = table.boneyard * per_tile
    out[at + 1] = (table.last_round - table.round) / table.max_pip
    out[at + 2] = table.turn < players
    return at + 3
