"""What the tests of the server and the page share."""

from fastapi.testclient import TestClient

from mexitrain_env import Game, load_bot
from mexitrain_env.play.offer import Offer
from mexitrain_env.play.web.server import create_app

JSON = {"content-type": "application/json"}


def new_client(rivals=(), max_games=100, host_names=()):
    """The app, called in this process."""
    return TestClient(create_app(Offer(rivals), max_games, host_names), base_url="http://localhost")


def refusal(response, status=422):
    """The reason, which must be one line."""
    assert response.status_code == status, response.text
    reason = response.json()["detail"]
    assert isinstance(reason, str) and "\n" not in reason
    return reason


def game_where(rules, wanted):
    """The first game between greedy bots that comes to a position for which `wanted(game)` holds."""
    bot = load_bot("greedy")
    for seed in range(200):
        game = Game(rules, seed)
        while not wanted(game) and not game.over:
            game.play(bot.choose(game.view(game.seat)))
        if wanted(game):
            return game
    raise AssertionError("no game came to such a position")
