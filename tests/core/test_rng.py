"""The shuffle. Its seeds are fixed, so the statistics below are the same on every run."""

import numpy as np
from scipy import stats

from mexitrain_env import Game, Rules
from mexitrain_env.core.rng import SEED_LIMIT, randint, uniform


def test_every_tile_is_as_likely_in_every_place_over_neighbouring_seeds():
    decks = np.array([Game(Rules(max_pip=6), seed).state.deck for seed in range(3000)])
    counts = np.array([(decks == tile).sum(axis=0) for tile in decks[0]])
    assert 0.001 < stats.chi2_contingency(counts).pvalue < 0.999


def test_the_extremes_stay_in_range():
    assert (randint(0, 190), randint(SEED_LIMIT - 1, 190)) == (0, 189)
    assert uniform(0) == 0 < 0.999 < uniform(SEED_LIMIT - 1) < 1
