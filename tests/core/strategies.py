"""Hypothesis strategies over every setting of the rules."""

import itertools
import random

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from mexitrain_env import Game, Rules
from mexitrain_env.core.declarations import RULES, SWITCHES
from mexitrain_env.game.rules import SETS

seeds = st.integers(0, 2**32)


def examples(count):
    """The same examples on every run, however long the kernels take to compile."""
    quiet = list(HealthCheck)
    return settings(max_examples=count, derandomize=True, deadline=None, suppress_health_check=quiet)


@st.composite
def any_rules(draw, sets=SETS, most_rounds=2):
    players, max_pip = draw(st.integers(2, 8)), draw(st.sampled_from(sets))
    most = ((max_pip + 1) * (max_pip + 2) // 2 - 1) // players
    on = {name for name in SWITCHES if draw(st.booleans())}
    on = {name for name in on if on.isdisjoint(RULES[name].conflicts)}
    sizes = st.integers(1 + ("dealt_engine" in on), most) | st.just(most)
    return Rules(
        players,
        max_pip,
        hand_size=draw(sizes if max_pip == 6 and players > 4 else st.none() | sizes),
        rounds=draw(st.integers(1, most_rounds)),
        **dict.fromkeys(on, True),
    )


def random_play(game, seed=0):
    """Play a game out, yielding it before every move and once more when it is over."""
    rng = random.Random(seed)
    while not game.over:
        yield game
        game.play(rng.choice(game.legal_moves()))
    yield game


def played(rules=None, seed=0, moves=10**6):
    """A game after that many random moves, or at its end."""
    *_, game = itertools.islice(random_play(Game(rules, seed), seed), moves + 1)
    return game


def finish(game, seed=0):
    """Play a game out at random, and return its record."""
    *_, game = random_play(game, seed)
    return game.to_record()
