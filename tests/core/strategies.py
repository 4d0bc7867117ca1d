"""Hypothesis strategies over every setting of the rules."""

import itertools
import random

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from mexitrain_env import Game, Rules
from mexitrain_env.game.rules import ALL_SETS, RULES, SWITCHES

seeds = st.integers(0, 2**32)


def examples(count):
    """The same examples on every run, however long the kernels take to compile."""
    quiet = list(HealthCheck)
    return settings(max_examples=count, derandomize=True, deadline=None, suppress_health_check=quiet)


@st.composite
def any_rules(draw, sets=ALL_SETS, most_rounds=2):
    max_pip = draw(st.sampled_from(sets))
    on = {name for name in SWITCHES if draw(st.booleans())}
    on = {name for name in on if on.isdisjoint(RULES[name].conflicts)}
    fewest, tiles = 1 + ("dealt_engine" in on), (max_pip + 1) * (max_pip + 2) // 2 - 1
    players = draw(st.integers(2, min(8, tiles // fewest)))
    sizes = st.integers(fewest, tiles // players) | st.just(tiles // players)
    has_usual_size = max_pip > 6 or (max_pip == 6 and players <= 4)
    return Rules(
        players,
        max_pip,
        hand_size=draw(st.none() | sizes if has_usual_size else sizes),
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
