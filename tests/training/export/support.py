"""Positions and rivals for the export tests."""

import functools
import itertools

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.game.rules import SWITCHES
from tests.support import TABLES, TABLETOP_TABLES, untrained_model

# Hands this large exhaust the chain search's budget, which both languages must spend alike.
LARGE_HANDS = Rules(players=2, max_pip=18, hand_size=40)
# Here trains open without a draw.
NO_BONEYARD = Rules(players=3, max_pip=6, hand_size=9)
# A new switch joins these by itself, so the tests fail if it changes play and JavaScript does not know how.
EACH_SWITCH = [Rules(players=3, max_pip=6, **{name: True}) for name in SWITCHES]
EVERY_TABLE = [*TABLES, *TABLETOP_TABLES, *EACH_SWITCH]

RIVALS = {
    "move_scorer": untrained_model(),
    "some_features": untrained_model(features=("pips_shed", "legal", "hurried_gain", "chain_loss")),
    "basic": untrained_model(observation="basic", rules=TABLES[1]),
    "planner": untrained_model(observation="planner", rules=TABLES[2]),
}


@functools.cache
def views_of(rules, count, with_a_choice=False):
    """The mover's views through whole matches, in which sensible and random play take turns."""

    def all_views():
        for seed in itertools.count():
            game, bots = Game(rules, seed), [load_bot("strategist"), load_bot("random", seed=seed)]
            while not game.over:
                view = game.view(game.seat)
                if not with_a_choice or len(view.legal_moves()) > 1:
                    yield view
                game.play(bots[game.round % 2].choose(view))

    return list(itertools.islice(all_views(), count))


def views_for(rival, count):
    """Views from every table at which a rival can play."""
    if rival.layout:
        return views_of(rival.rules, count)
    unusual = [*views_of(LARGE_HANDS, 30), *views_of(NO_BONEYARD, 60)]
    return [*unusual, *(view for rules in EVERY_TABLE for view in views_of(rules, count // len(EVERY_TABLE)))]
