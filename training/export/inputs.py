"""What a rival's network reads for a view, so that a host can check its own features."""

from __future__ import annotations

from typing import Any

import numpy as np

from mexitrain_env import MexitrainError, View
from mexitrain_env.bots.bot import Bot, moves_in
from mexitrain_env.bots.network_policy import NetworkPolicy
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.feature_names import FEATURE_COUNT, FEATURES
from mexitrain_env.encoding.features import describe_moves
from mexitrain_env.errors import shown
from mexitrain_env.game.notation import encode_move


def network_inputs(bot: Bot, view: View) -> Array:
    """Return the `inputs` of a rival's ONNX export for one view.

    Args:
        bot: A player with a network, from `load_bot` or `as_policy`.
        view: The view of the seat to move.

    Returns:
        A float32 array. For a move scorer it has a row of features for each of `view.legal_moves()`. For any
        other network, and for one with a normalizer, its one row is the unscaled observation.

    Raises:
        MexitrainError: If the player has no network or cannot play at this table, or the seat has no move.
    """
    if not (isinstance(bot, NetworkPolicy) or (isinstance(bot, Bot) and bot.model)):
        raise MexitrainError(f"{shown(bot)} has no network. Pass a trained rival: load_bot('champion')")
    bot.check_view(view)
    moves = np.array([encode_move(move) for move in moves_in(view)], np.int64)
    if isinstance(bot, NetworkPolicy):
        return view.observe(bot.observation)[0][None]
    model: Any = bot.model
    if model.observation:
        return view.observe(model.observation)[0][None]
    rows = np.empty((len(moves), FEATURE_COUNT), np.float32)
    _describe(view.state.tables, view.state.hand, moves, rows.ravel())
    return rows.take([FEATURES.index(name) for name in model.features], axis=1)


@kernel
def _describe(tables: Array, hand: Array, moves: Array, rows: Array) -> None:
    describe_moves(tables[0], hand, moves, rows)
