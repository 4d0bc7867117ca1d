"""All that the kernels make of a view, and the check on our own errors."""

import contextlib
import functools
import re

import numpy as np
import pytest

from mexitrain_env import MexitrainError, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.encoding.feature_names import FEATURE_COUNT
from mexitrain_env.encoding.features import describe_moves
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.encoding.observations import OBSERVERS
from mexitrain_env.game import state
from mexitrain_env.game.notation import encode_move
from tests.support import untrained_model


def features_of(view):
    """A row of every feature for each legal move."""
    moves = np.array([encode_move(move) for move in view.legal_moves()], np.int64)
    rows = np.full((len(moves), FEATURE_COUNT), np.nan, np.float32)
    if len(moves):
        describe_moves(view.state.table, view.state.hand, moves, rows.reshape(-1))
    return rows


def observation_of(view, kind="planner"):
    """The observation and the mask, written over dirty buffers."""
    layout = Layout(kind, view.rules.players, view.rules.max_pip)
    observation, mask = np.full(layout.size, np.nan, np.float32), np.full(layout.actions, 7, np.int8)
    log = view.state.log() if OBSERVERS[kind].reads_history else state.NO_LOG
    state._observe(
        OBSERVERS[kind].address, view.state.tables, view.state.hand, view.seat, log, observation, mask
    )
    return observation, mask


@functools.cache
def _bots():
    return [*map(load_bot, ("random", "greedy", "strategist")), CompiledBot("scorer", untrained_model())]


def all_made_of(view):
    """Features, observation, mask and each kind of bot's move, in a form that compares with ==."""
    _bots()[0].reseed(0)
    arrays = [features_of(view), *observation_of(view)]
    assert all(np.isfinite(array).all() for array in arrays)
    moves = [bot.choose(view) for bot in _bots() if view.legal_moves()]
    assert set(moves) <= set(view.legal_moves())
    return [array.tobytes() for array in arrays], moves


@contextlib.contextmanager
def refused(words, kind=MexitrainError):
    """Expect our own error, on one line, with these words. `...` stands for any others."""
    with pytest.raises(kind, match=".*".join(map(re.escape, words.split("...")))) as caught:
        yield
    assert "\n" not in str(caught.value)
