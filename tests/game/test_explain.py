import pytest

from mexitrain_env import Game, Rules
from mexitrain_env.game.explain import deal_in_words, draws_for_engine
from mexitrain_env.game.notation import full_set
from tests.core.strategies import random_play

NAMES = ["You", "Ana", "Bo"]


def engine_at(place):
    """Round 1 of a double-6 game with hands of 5, whose engine lies at this place in the deal."""
    deal = [tile for tile in full_set(6) if tile != (5, 5)]
    deal.insert(place, (5, 5))
    return Game(Rules(3, 6, dealt_engine=True, knock=True), deals=[deal], only_round=1)


@pytest.mark.parametrize(
    ("place", "draws", "ending"),
    [
        (12, [0, 0, 0], "Bo laid the engine."),
        (15, [0, 1, 0], "kept their tiles: Ana drew 1 tile. Ana laid the engine."),
        (19, [1, 2, 2], "Ana drew 2 tiles, Bo drew 2 tiles, You drew 1 tile. Bo laid the engine."),
        (27, [4, 5, 4], "You drew 4 tiles. Ana laid the engine."),
    ],
)
def test_the_draw_for_the_engine_is_told_alike_to_every_seat_all_round(place, draws, ending):
    for game in random_play(engine_at(place)):
        for view in map(game.view, range(3)):
            text = deal_in_words(view, NAMES)
            assert draws_for_engine(view) == draws
            assert text.endswith(ending) and text.startswith("Nobody was dealt the 5-5") == any(draws)


def test_there_is_nothing_to_tell_unless_the_engine_is_dealt():
    view = Game(Rules(players=3), 0).view(0)
    assert deal_in_words(view, NAMES) is None and draws_for_engine(view) == [0, 0, 0]
