"""A row of features for each legal move, made from the table and the mover's hand alone."""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import as_record, stack_array
from ..core.jit import kernel
from ..core.table import MAX_MOVES, Array, Record, is_play
from .beliefs import BELIEFS, form_beliefs
from .feature_names import FEATURE_COUNT, FEATURE_ROW
from .hand_features import (
    hold_within_limit,
    write_chain_features,
    write_hurry_features,
    write_planner_features,
    write_spare_features,
)
from .lookahead import OUTLOOK, PLAN, look_at_hand, plan_after
from .table_features import write_end_features, write_reply_features, write_situation_features

MAX_FEATURE_FLOATS = MAX_MOVES * FEATURE_COUNT


@kernel
def describe_moves(table: Record, hand: Array, moves: Array, rows: Array) -> None:
    """Write FEATURE_COUNT floats for each of the mover's legal moves, one row after another."""
    outlook, plan, beliefs = stack_array(1, OUTLOOK)[0], stack_array(1, PLAN)[0], stack_array(1, BELIEFS)[0]
    look_at_hand(table, hand, table.seat, outlook)
    form_beliefs(table, hand, beliefs)
    now, leader = outlook.now, beliefs.leader
    situation = stack_array(FEATURE_COUNT, np.float32)
    for column in range(FEATURE_COUNT):
        situation[column] = 0
    write_situation_features(table, hand, beliefs, as_record(situation, FEATURE_ROW))

    hurried, most_hurried = stack_array(MAX_MOVES, np.float64), 0.0
    for index in range(len(moves)):
        move, floats = moves[index], rows[index * FEATURE_COUNT :]
        for column in range(FEATURE_COUNT):
            floats[column] = situation[column]
        row = as_record(floats, FEATURE_ROW)
        plan_after(table, outlook, move, plan)
        write_planner_features(table, outlook, leader, plan, move, row)
        write_chain_features(table, now, leader, plan, row)
        write_spare_features(table, outlook.listed, beliefs, plan, row)
        write_reply_features(table, beliefs, plan, row)
        if is_play(move):
            write_end_features(table, beliefs, now, plan, move, row)
        hurried[index] = write_hurry_features(table, outlook.listed, leader, plan, row)
        most_hurried = max(most_hurried, hurried[index])
    for index in range(len(moves)):
        as_record(rows[index * FEATURE_COUNT :], FEATURE_ROW).hurried_gain = hurried[index] - most_hurried
    hold_within_limit(rows[: len(moves) * FEATURE_COUNT])
