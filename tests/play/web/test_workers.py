"""A user's bot in the server: one that is slow, raises, cheats, remembers or samples."""

import asyncio
import itertools
import threading

import httpx
import numpy as np
import pytest

from mexitrain_env import Game, MexitrainError, Policy, Rules, View, load_bot
from mexitrain_env.bots.seat import SeatedBot
from mexitrain_env.play.web import workers
from mexitrain_env.play.web.service import EXAMPLE_REQUEST

from .web import SECRET_PATH, Faulty, Thoughtful, get, new_client, refusal, seated, send_step

GAME = Game(Rules(players=2), 3)


def asking(rival):
    return {"url": "http://localhost/v1/move", "json": EXAMPLE_REQUEST | {"rival": rival}}


class Held:
    """It thinks until it is let go."""

    def __init__(self):
        self.thinking, self.let_go = threading.Event(), threading.Event()

    def __deepcopy__(self, memo):
        return self

    def choose(self, view):
        self.thinking.set()
        assert self.let_go.wait(30)
        return view.legal_moves()[0]


def together(client, scenario):
    async def run():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(client.app)) as sender:
            await asyncio.wait_for(scenario(sender), 30)

    asyncio.run(run())


def test_the_service_passes_on_uncertainty_and_belief():
    answer = new_client(sage=Thoughtful()).post(**asking("sage")).json()
    moves = list(map(str, View.from_dict(EXAMPLE_REQUEST["view"]).legal_moves()))
    assert answer == {
        "move": moves[0],
        "ranking": [
            {"move": moves[0], "score": 0},
            {"move": moves[1], "score": -1, "uncertainty": 0.5},
            {"move": moves[2], "score": -2, "uncertainty": 0.5},
        ],
        "meaning": "Pips against the best.",
        "belief": "Seat 1 has no 9.",
    }


@pytest.mark.parametrize(
    ("fault", "told", "logged"),
    [
        ("raises", "raised FileNotFoundError", SECRET_PATH),
        ("exits", "raised SystemExit", SECRET_PATH),
        ("cheats", "gave no legal answer", "Legal: "),
    ],
)
def test_a_fault_is_told_without_paths_or_tiles_and_loses_no_game(caplog, monkeypatch, fault, told, logged):
    client = new_client(mine=Faulty(fault))
    frame = client.post("/page/records", json=seated(GAME, "mine", None)).json()
    for response in (client.post(**asking("mine")), send_step(client, frame)):
        assert refusal(response, 502) == f"the rival mine {told}. The server's log has the details"
    assert logged in caplog.text
    monkeypatch.setattr(Faulty, "choose", lambda self, view: view.legal_moves()[0])
    assert send_step(client, frame).json()["step"] == 1


def test_a_refused_table_shows_no_path(caplog):
    client = new_client(mine=Faulty("refuses"))
    for response in (client.post(**asking("mine")), client.post("/page/games", json={})):
        assert refusal(response).endswith("mine does not play under these rules. The server's log says why")
    assert SECRET_PATH in caplog.text


def test_a_slow_bot_holds_up_no_other_and_a_full_queue_is_refused_at_once():
    held = Held()

    async def scenario(sender):
        first = asyncio.create_task(sender.post(**asking("slow")))
        await asyncio.to_thread(held.thinking.wait, 30)
        more = [asyncio.create_task(sender.post(**asking("slow"))) for _ in range(3)]
        refused = await next(asyncio.as_completed(more))
        assert (
            "busy, with 2 requests waiting" in refusal(refused, 429) and refused.headers["retry-after"] == "1"
        )
        others = [sender.post(**asking(rival)) for rival in ["sage", *["champion"] * 20]]
        assert {response.status_code for response in await asyncio.gather(*others)} == {200}
        assert not first.done()
        held.let_go.set()
        assert sorted(each.status_code for each in await asyncio.gather(first, *more)) == [200, 200, 200, 429]

    together(new_client(slow=held, sage=Thoughtful(), max_queue=2), scenario)


def test_two_tabs_that_wait_for_one_bot_make_one_move():
    held = Held()
    client = new_client(slow=held)
    frame = client.post("/page/records", json=seated(GAME, "slow", None)).json()

    async def scenario(sender):
        url = f"http://localhost/page/games/{frame['game']}/steps"
        both = asyncio.gather(*(sender.post(url, json={"step": 0, "tab": tab}) for tab in "ab"))
        await asyncio.to_thread(held.thinking.wait, 30)
        held.let_go.set()
        assert sorted(response.status_code for response in await both) == [200, 409]

    together(client, scenario)
    assert get(client, frame).json()["step"] == 1


def test_a_bot_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(workers, "TIMEOUT_SECONDS", 0.01)
    held = Held()
    assert "gave no answer" in refusal(new_client(slow=held).post(**asking("slow")), 504)
    held.let_go.set()


def play_out(client, frame, after_each=lambda frame: None):
    """Finish a match, in which the person makes the first legal move, and return its game."""
    while not frame["over"]:
        frame = send_step(client, frame, frame["legal"][0]["move"] if frame["legal"] else None).json()
        after_each(frame)
    return Game.from_record(get(client, frame, "/record").json())


@pytest.mark.slow
@pytest.mark.parametrize("given", ["class", "object"])
def test_no_object_sees_two_seats_or_matches_or_requests(given):
    shown = []

    class Remembers:
        def __init__(self):
            self.seen = set()

        def choose(self, view):
            self.seen.add((view.rules.rounds, view.seat))
            shown.append(frozenset(self.seen))
            return view.legal_moves()[0]

    def ask_for_a_hint(frame):
        if frame["legal"]:
            assert get(client, frame, "/hint", step=frame["step"], adviser="mine").status_code == 200

    client = new_client(mine=Remembers if given == "class" else Remembers())
    for rounds in (1, 2):
        game = Game(Rules(players=3, max_pip=6, hand_size=3, rounds=rounds), 1)
        play_out(
            client,
            client.post("/page/records", json=seated(game, "mine", "mine", None)).json(),
            ask_for_a_hint,
        )
    for seat in (0, 1):
        view = EXAMPLE_REQUEST["view"] | {"seat": seat}
        assert client.post("/v1/move", json={"view": view, "rival": "mine"}).status_code == 200
    assert set(shown) == {
        frozenset([each]) for each in [*itertools.product((1, 2), range(3)), (None, 0), (None, 1)]
    }


def test_an_object_that_cannot_be_copied_is_refused_at_the_start():
    locked = Faulty(threading.Lock())
    with pytest.raises(MexitrainError, match="Give its class"):
        new_client(mine=locked)


def counting(observations, masks, state):
    """Its preference turns with each decision that it has made in the match."""
    return np.cos(np.arange(masks.shape[1]) * (state + 1)), state + 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["recurrent", "sampling"])
def test_a_bot_plays_and_advises_as_its_seat_would_also_across_restarts(kind):
    if kind == "recurrent":
        bot = Policy(counting, initial_state=np.zeros(1), reset_state="match")
    else:
        bot = load_bot("greedy", temperature=5.0)
    game, client = Game(Rules(players=3, max_pip=6, rounds=2), 2), new_client(mine=bot)
    hints = []

    def hint_and_sometimes_restart(frame):
        if frame["legal"]:
            hints.append(get(client, frame, "/hint", step=frame["step"], adviser="mine").json()["moves"][0])
        if frame["step"] % 7 == 0:
            client.store.close()

    record = seated(game, "mine", "mine", None)
    for sitter in record["seating"][:2]:
        sitter["temperature"] = bot.temperature or None
    frame = client.post("/page/records", json=record).json()
    played = play_out(client, frame, hint_and_sometimes_restart)
    seats, advised = [SeatedBot(bot, seat) for seat in range(3)], []
    while not game.over:
        if game.seat == 2:
            advised.append(str(seats[2].advise(game).moves[0][0]))
        game.play(game.legal_moves()[0] if game.seat == 2 else seats[game.seat].choose(game))
    assert played.history == game.history and [hint["move"] for hint in hints] == advised


def test_the_service_refuses_a_recurrent_bot_and_says_why():
    client = new_client(mine=Policy(counting, initial_state=np.zeros(1)))
    assert "mine is recurrent, and the move service keeps no state" in refusal(client.post(**asking("mine")))
