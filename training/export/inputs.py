"""What a rival's network reads for a view, so that a host can check its own features."""

from __future__ import annotations

import numpy as np

from mexitrain_env import Bot, MexitrainError, View
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.feature_names import FEATURE_COUNT, FEATURES
from mexitrain_env.encoding.features import describe_moves
from mexitrain_env.errors import shown
from mexitrain_env.game.notation import encode_move


def network_inputs(bot: Bot, view: View) -> Array:
    """float32 (rows, width): a row for each of `view.legal_moves()`, or a flat MLP's one observation."""
    rival = bot.rival if isinstance(bot, Bot) else None
    if rival is None:
        raise MexitrainError(f"{shown(bot)} has no network. Pass a trained rival: load_bot('champion')")
    bot.choose(view)  # For its checks: the kernels below trust the view.
    if rival.architecture == "move_scorer":
        moves = np.array([encode_move(move) for move in view.legal_moves()], np.int64)
        rows = np.empty((len(moves), FEATURE_COUNT), np.float32)
        _describe(view._tables, view._hand, moves, rows.ravel())
        return rows.take([FEATURES.index(name) for name in rival.features], axis=1)
    return view.observe(str(rival.observation))[0][None]


@kernel
def _describe(tables: Array, hand: Array, moves: Array, rows: Array) -> None:
    describe_moves(tables[0], hand, moves, rows)
