"""This package's step of `mexitrain compile`."""

from __future__ import annotations

import numpy as np

from mexitrain_env import Game, Policy, Rules, load_bot
from mexitrain_env.bots.compiled import PackedBots
from mexitrain_env.core.table import MAX_PLAYERS
from mexitrain_env.game.rules import new_tables

from .export import network_inputs
from .selfplay.rollout import LEARNER, Rounds, advantages_of, play_rounds


def use_kernels() -> None:
    """Call each of this package's kernels once, so that they are compiled and cached."""
    champion, game = load_bot("champion"), Game(seed=0)
    network_inputs(champion, game.view(game.seat))
    rounds = Rounds(new_tables(Rules(), 1), np.full((1, MAX_PLAYERS), LEARNER), np.zeros(1, np.int64))
    decisions = play_rounds(PackedBots([champion]), rounds, threads=1).decisions
    first_move = Policy(lambda _observations, masks: masks.argmax(axis=1), "basic")
    play_rounds(PackedBots([champion, first_move]), rounds, 1, Rules())
    advantages_of(decisions, np.zeros(len(decisions), np.float32), gae_lambda=1.0)
