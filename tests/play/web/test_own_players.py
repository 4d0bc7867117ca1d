"""A user's player in the server: one that is slow, one that raises and one that cheats."""

import asyncio
import threading

import httpx
import pytest

from mexitrain_env import Game, Rules, View
from mexitrain_env.play.web import rivals
from mexitrain_env.play.web.service import EXAMPLE_REQUEST

from .web import SECRET_PATH, Faulty, Thoughtful, get, new_client, refusal, seated, send_step

GAME = Game(Rules(players=2), 3)


def asking(rival):
    return {"url": "http://localhost/v1/move", "json": EXAMPLE_REQUEST | {"rival": rival}}


class Held:
    """It thinks until it is let go."""

    def __init__(self):
        self.thinking, self.let_go = threading.Event(), threading.Event()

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
def test_a_fault_is_told_without_paths_or_tiles_and_loses_no_game(caplog, fault, told, logged):
    player = Faulty(fault)
    client = new_client(mine=player)
    frame = client.post("/page/records", json=seated(GAME, "mine", None)).json()
    for response in (client.post(**asking("mine")), send_step(client, frame)):
        assert refusal(response, 502) == f"the rival mine {told}. The server's log has the details"
    assert logged in caplog.text
    player.fault = None
    assert send_step(client, frame).json()["step"] == 1


def test_a_refused_table_shows_no_path(caplog):
    client = new_client(mine=Faulty("refuses"))
    for response in (client.post(**asking("mine")), client.post("/page/games", json={})):
        assert refusal(response).endswith("mine does not play under these rules. The server's log says why")
    assert SECRET_PATH in caplog.text


def test_a_slow_rival_holds_up_no_other_and_a_full_queue_is_refused_at_once():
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


def test_two_tabs_that_wait_for_one_rival_make_one_move():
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


def test_a_rival_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(rivals, "PATIENCE_SECONDS", 0.01)
    held = Held()
    assert "gave no answer" in refusal(new_client(slow=held).post(**asking("slow")), 504)
    held.let_go.set()


def test_each_seat_gets_its_own_instance_of_a_class():
    movers = {}

    class Loyal:
        def choose(self, view):
            movers.setdefault(id(self), set()).add(view.seat)
            return view.legal_moves()[0]

    client = new_client(mine=Loyal)
    frame = client.post("/page/records", json=seated(Game(Rules(players=3), 1), "mine", "mine", None)).json()
    while frame["waiting_for"] == "rival":
        frame = send_step(client, frame).json()
    assert sorted(map(list, movers.values())) == [[0], [1]]
