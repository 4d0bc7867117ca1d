"""What a rival's network reads for a view, so that a host can check its own features."""

from __future__ import annotations

from typing import Any

import numpy as np

from mexitrain_env import MexitrainError, View
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.network_policy import NetworkPolicy
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.feature_names import FEATURE_COUNT, FEATURES
from mexitrain_env.encoding.features import describe_moves
from mexitrain_env.errors import shown
from mexitrain_env.game.notation import encode_move


def network_inputs(bot: Bot, view: View) -> Array:
    """float32 (rows, width): a move scorer's row for each of `view.legal_moves()`, or one observation.

    It is what the rival's ONNX export reads, so one with a normalizer gets the observation, unscaled.
    """
    if not (isinstance(bot, NetworkPolicy) or (isinstance(bot, Bot) and bot.model)):
        raise MexitrainError(f"{shown(bot)} has no network. Pass a trained rival: load_bot('champion')")
    bot.choose(view)  # For its checks: the kernel below trusts the view.
    if isinstance(bot, NetworkPolicy):
        return view.observe(bot.observation)[0][None]
    rival: Any = bot.model
    if rival.observation:
        return view.observe(rival.observation)[0][None]
    moves = np.array([encode_move(move) for move in view.legal_moves()], np.int64)
    rows = np.empty((len(moves), FEATURE_COUNT), np.float32)
    _describe(view.state.tables, view.state.hand, moves, rows.ravel())
    return rows.take([FEATURES.index(name) for name in rival.features], axis=1)


@kernel
def _describe(tables: Array, hand: Array, moves: Array, rows: Array) -> None:
    describe_moves(tables[0], hand, moves, rows)
