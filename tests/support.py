"""Helpers that many tests share."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.bots.model import Model
from mexitrain_env.encoding.feature_names import FEATURES
from mexitrain_env.encoding.layout import Layout

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"

ALL_HOUSE_RULES = {"double_blank_50": True, "knock": True, "opening_chain": True, "strict_doubles": True}
TABLES = [
    Rules(),
    Rules(players=2, max_pip=6, knock=True),
    Rules(players=3, max_pip=9, opening_chain=True, double_blank_50=True),
    Rules(players=6, strict_doubles=True),
    Rules(players=8, max_pip=18, **ALL_HOUSE_RULES),
    Rules(players=5, max_pip=15, hand_size=4, knock=True, opening_chain=True),
]
TABLETOP_TABLES = [
    Rules.tabletop(),
    Rules(players=2, max_pip=6, hand_size=2, dealt_engine=True, cover_last_double=True, knock=True),
    Rules(players=3, max_pip=6, own_train_first=True, cover_last_double=True, strict_doubles=True),
    Rules.tabletop(players=6, max_pip=9, free_doubles=True, knock=True),
]


def positions(rules, seed, bot="random"):
    """Play one round, yielding the same Game before every move."""
    game = Game(rules, seed, only_round=seed % rules.round_count)
    player = load_bot(bot, seed=seed)
    while not game.over:
        yield game
        game.play(player.choose(game.view(game.seat)))


def untrained_model(seed=0, observation=None, rules=None, features=FEATURES):
    """A move scorer with random weights or, given an observation, a flat MLP."""
    rules = rules or Rules()
    layout = observation and Layout(observation, rules.players, rules.max_pip)
    widths = [layout.size, 16, 16, layout.actions] if layout else [len(features), 16, 16, 1]
    rng = np.random.default_rng(seed)
    layers = tuple(
        ((rng.normal(size=(out, into)) / into**0.5).astype("f4"), rng.normal(0, 0.1, out).astype("f4"))
        for into, out in itertools.pairwise(widths)
    )
    if layout:
        return Model("flat_mlp", "tanh", layers, tuple(layout.slices), rules, observation)
    return Model("move_scorer", "relu", layers, tuple(features), rules)


def run_cli(*arguments, **options):
    """Run `mexitrain` in a new process."""
    command = [sys.executable, "-m", "mexitrain_env", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def require(found, what):
    """Skip a test whose outside program is missing, except in CI, which must skip nothing."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found
