"""Records keep their seating, and a name in one is only ever a label."""

import json
import re
import sys

import pytest

from mexitrain_env import Game, MexitrainError, Rules, load_bot
from tests.support import DATA, ROOT

from .web import get, new_client, refusal, seated, send_step

GAME = Game(Rules(players=3, max_pip=6), 0)


@pytest.fixture(scope="module")
def client():
    with new_client(mine=load_bot("medium")) as client:
        yield client


def load(client, record, **query):
    return client.post("/page/records", json=record, params=query).json()


def test_a_downloaded_match_comes_back_as_it_was_seated(client):
    asked = {"name": "Ana", "rivals": ["Mine", "greedy-v1"], "rules": {"players": 3}}
    record = get(client, client.post("/page/games", json=asked).json(), "/record", reveal=True).json()
    assert record["seating"] == [
        {"name": "Ana"},
        {"name": "mine", "rival": "mine", "checksum": load_bot("medium").checksum},
        {"name": "Greedy", "rival": "greedy"},
    ]
    frame = load(new_client(mine=load_bot("medium")), record, name="Ben", rivals="random")
    assert (frame["names"], frame["waiting_for"]) == (["Ana", "mine", "Greedy"], "person")
    assert "has another network" in load(new_client(mine=load_bot("easy")), record)["vacancies"][1]


def test_the_stored_records_load_with_and_without_a_seating(client):
    old, new = (
        json.loads((DATA / "formats" / name).read_text())
        for name in ("record-v1.json", "record-v1-seating.json")
    )
    frame = load(client, old, name="Ben", rivals="easy")
    assert (frame["names"], frame["seated_by_form"]) == (["Ben", "Easy A", "Easy B"], True)
    frame = load(client, new, name="Ben", rivals="easy")
    assert (frame["names"], frame["person"], frame["vacancies"]) == (["easy", "You", "greedy"], 1, [None] * 3)
    assert frame["hand"] == list(map(list, Game.from_record(new).hand(1)))


def test_a_record_from_the_terminal_finds_the_built_in_bots_that_have_its_settings(client):
    record = json.loads((DATA / "formats" / "record-v1-settings.json").read_text())
    assert all("has other settings" in why for why in load(client, record)["vacancies"][1:])
    frame = load(new_client(["easy:temperature=2", "grandmaster:budget=500"]), record)
    assert frame["rivals"] == [None, "easy:temperature=2", "grandmaster:budget=500"]


def test_an_accent_saved_apart_from_its_letter_is_the_same_name():
    apart, joined = "Zoe\u0308", "Zo\u00eb"
    client = new_client(**{apart: load_bot("easy")})
    frame = load(client, seated(GAME, apart, joined, None))
    assert send_step(client, frame).json()["rivals"] == [joined, joined, None]
    assert client.post("/page/games", json={"rivals": [apart]}).status_code == 200


def test_the_recorded_rivals_make_the_moves(client):
    game = Game(Rules(players=3), 1)
    frame = load(client, seated(game, "greedy", "champion", None))
    while frame["waiting_for"] == "rival":
        game.play(load_bot(["greedy", "champion"][game.seat]).choose(game.view(game.seat)))
        frame = send_step(client, frame).json()
    assert get(client, frame, "/record", reveal=True).json()["moves"] == game.to_record()["moves"] != [[]]


@pytest.mark.parametrize("label", ["planted:Bot", "planted.py:Bot", "champion.safetensors"])
def test_a_name_is_never_loaded_and_its_seat_waits_for_a_choice(client, tmp_path, monkeypatch, label):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "planted.py").write_text("")
    (tmp_path / "champion.safetensors").write_bytes((ROOT / "checkpoints/champion.safetensors").read_bytes())
    record = seated(GAME, label, None, "greedy")
    frame = load(client, record)
    assert frame["vacancies"] == [f"the rival '{label}' is not on offer", None, None]
    assert "a seat has no rival" in refusal(send_step(client, frame), 409)
    assert get(client, frame, "/record", reveal=True).json() == record

    def choose(*rivals):
        return client.post(f"/page/games/{frame['game']}/rivals", json={"rivals": rivals})

    assert "unknown rival" in refusal(choose(label, None, None))
    assert "unknown rival" in refusal(get(client, frame, "/hint", step=0, adviser=label))
    assert "null for your own" in refusal(choose("easy", "easy", None))
    assert "planted" not in sys.modules
    frame = choose("easy", None, None).json()
    assert (frame["rivals"], frame["waiting_for"]) == (["easy", None, "greedy"], "rival")


@pytest.mark.parametrize(
    ("seating", "reason"),
    [
        ([{"name": "Ana"}], "seating: has 1 entries for 3 players"),
        ([{"name": "Ana"}] * 3, "seating: needs one seat with no rival"),
        ([{"name": "a", "rival": "easy"}] * 3, "seating: needs one seat with no rival"),
        ([{"name": " "}] * 3, "seating[0].name"),
        ([{"name": "x" * 41}] * 3, "seating[0].name"),
        ([{"name": "Ana", "path": "runs"}] * 3, "unknown key 'path'"),
    ],
)
def test_a_seating_that_cannot_be_is_refused(seating, reason):
    with pytest.raises(MexitrainError, match=re.escape(reason)):
        Game.from_record(GAME.to_record() | {"seating": seating})
