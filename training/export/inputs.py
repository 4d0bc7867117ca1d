"""What a rival's network reads for a view, so that a host can check its own features."""

from __future__ import annotations

import numpy as np

from mexitrain_env import Bot, MexitrainError, View
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.table import MAX_MOVES, Array
from mexitrain_env.encoding.feature_names import FEATURE_COUNT, FEATURES
from mexitrain_env.encoding.features import describe_moves
from mexitrain_env.encoding.observation import observe_basic, observe_planner
from mexitrain_env.errors import shown
from mexitrain_env.game.notation import encode_move


def network_inputs(bot: Bot, view: View) -> Array:
    """float32 (rows, width): a row for each of `view.legal_moves()`, or a flat MLP's one observation."""
    rival = bot._rival if isinstance(bot, Bot) else None
    if rival is None:
        raise MexitrainError(f"{shown(bot)} has no network. Pass a trained rival: load_bot('champion')")
    bot.choose(view)  # For its checks: the kernels below trust the view.
    if rival.architecture == "move_scorer":
        moves = np.array([encode_move(move) for move in view.legal_moves()], np.int64)
        rows = np.empty((len(moves), FEATURE_COUNT), np.float32)
        _describe(view._tables, view._hand, moves, rows.ravel())
        return rows.take([FEATURES.index(name) for name in rival.features], axis=1)
    observation = np.empty((1, rival.layers[0][0].shape[1]), np.float32)
    mask = np.empty(MAX_MOVES, np.int8)
    _observe(view._tables, view._hand, rival.observation == "planner", observation[0], mask)
    return observation


@kernel
def _describe(tables: Array, hand: Array, moves: Array, rows: Array) -> None:
    describe_moves(tables[0], hand, moves, rows)


@kernel
def _observe(tables: Array, hand: Array, planner: bool, observation: Array, mask: Array) -> None:
    table = tables[0]
    if planner:
        observe_planner(table, hand, table.seat + 0, observation, mask)
    else:
        observe_basic(table, hand, table.seat + 0, observation, mask)
