"""What the tests of the server and the page share."""

import contextlib
import subprocess
import tempfile
import threading
import weakref
from pathlib import Path

from fastapi.testclient import TestClient

from mexitrain_env import Game, load_bot
from mexitrain_env.bots.bot import Advice, ViewBot
from mexitrain_env.bots.chooser import as_bot
from mexitrain_env.play.registry import MAX_QUEUE, Registry
from mexitrain_env.play.web.server import create_app
from mexitrain_env.play.web.store import MatchStore

JSON = {"content-type": "application/json"}
SECRET_PATH = "/srv/private/weights.bin"


class Faulty:
    def __init__(self, fault):
        self.fault = fault

    def check_table(self, rules):
        if self.fault == "refuses":
            raise FileNotFoundError(SECRET_PATH)

    def choose(self, view):
        if self.fault in ("raises", "exits"):
            raise (FileNotFoundError if self.fault == "raises" else SystemExit)(SECRET_PATH)
        return "knock" if self.fault == "cheats" else view.legal_moves()[0]


class Thoughtful(ViewBot):
    name = "thoughtful"

    def score_moves(self, view, moves):
        return [-float(place) for place in range(len(moves))]

    def advise(self, view):
        moves = self.rank(view)
        return Advice(moves, "Pips against the best.", [None, *[0.5] * (len(moves) - 1)], "Seat 1 has no 9.")


def registry_with(**players):
    """These objects, on offer under these names."""
    return Registry(list(players), lambda names: [as_bot(players[name]) for name in names])


def new_client(rivals=(), max_games=100, host_names=(), max_queue=MAX_QUEUE, folder=None, **players):
    """The app, called in this process. Without a `folder`, its matches go to one that lasts as long as it."""
    registry = registry_with(**players) if players else Registry(rivals)
    temporary = tempfile.TemporaryDirectory()
    store = MatchStore(folder or Path(temporary.name), registry, max_games)
    client = TestClient(create_app(registry, store, host_names, max_queue), base_url="http://localhost")
    client.store = store
    weakref.finalize(client.app, temporary.cleanup)
    return client


def send_step(client, frame, move=None, tab="one"):
    asked = {"step": frame["step"], "move": move, "tab": tab}
    return client.post(f"/page/games/{frame['game']}/steps", json=asked)


def get(client, frame, part="", **query):
    return client.get(f"/page/games/{frame['game']}{part}", params=query)


def seated(game, *rivals):
    """A game's record, with these rivals in its seats and the person in the place of None."""
    seating = [{"name": rival, "rival": rival} if rival else {"name": "You"} for rival in rivals]
    return game.to_record() | {"seating": seating}


@contextlib.contextmanager
def running(command, **options):
    """A process with piped text streams. It is killed at the end, or if it hangs, which ends any read."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes, **options) as process:
        watchdog = threading.Timer(300, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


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
