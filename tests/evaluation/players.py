"""Users' bots, as the tests need them."""

import numpy as np

from mexitrain_env import Policy, Rules

SHORT = Rules(rounds=2)


class Wrapped:
    """Another bot's moves, made through `choose`."""

    def __init__(self, bot):
        self.choose, self.reseed = bot.choose, bot.reseed


class FirstMove:
    def choose(self, view):
        return view.legal_moves()[0]


def counting_policy(**options):
    """A recurrent policy whose move depends on how many decisions it has made."""

    def rotate(_observations, masks, count):
        return (np.arange(masks.shape[1]) + 7 * count) % 11.0, count + 1

    return Policy(rotate, "basic", initial_state=np.zeros(1, np.float32), **options)
