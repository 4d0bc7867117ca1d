"""Users' bots, as the tests need them."""

from mexitrain_env import Rules

SHORT = Rules(rounds=2)


class Wrapped:
    """Another bot's moves, made through `choose`."""

    def __init__(self, bot):
        self.choose, self.reseed = bot.choose, bot.reseed


class FirstMove:
    def choose(self, view):
        return view.legal_moves()[0]
