"""POST /v1/move, and the documents that describe it."""

import asyncio
import dataclasses
import itertools
import json
import re

import httpx
import jsonschema
import pytest

from mexitrain_env import Game, Policy, Rules, View, load_bot
from mexitrain_env.bots.loading import BUILT_IN
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.bots.search import Grandmaster
from mexitrain_env.game.view_parsing import Evidence, ViewSchema
from mexitrain_env.play.web.guard import MAX_BODY_BYTES
from mexitrain_env.play.web.service import EXAMPLE_REQUEST, view_schema
from tests.support import ROOT, TABLES, positions, untrained_model

from .web import JSON, game_where, new_client, refusal

VIEW = EXAMPLE_REQUEST["view"]


@pytest.fixture(scope="module")
def client():
    with new_client() as client:
        yield client


def ask(client, view=VIEW, rival="champion"):
    return client.post("/v1/move", content=json.dumps({"view": view, "rival": rival}), headers=JSON)


@pytest.mark.parametrize("rival", ["greedy", "strategist", "champion"])
def test_it_moves_and_ranks_as_the_bot_does(client, rival):
    bot = load_bot(rival)
    for rules in TABLES[:3]:
        for game in itertools.islice(positions(rules, seed=1), 0, None, 4):
            view = game.view(game.seat)
            answer = ask(client, view.to_dict(), rival).json()
            assert answer["move"] == str(bot.choose(view))
            assert [entry["move"] for entry in answer["ranking"]] == [str(move) for move, _ in bot.rank(view)]


def test_it_keeps_nothing_between_requests(client):
    first = ask(client)
    ask(client, Game(Rules(), 3).view(0).to_dict())
    assert ask(client).content == first.content
    assert "set-cookie" not in first.headers


def test_the_move_of_random_varies_and_heads_its_ranking(client):
    answers = [ask(client, rival=" Random-V1 ").json() for _ in range(40)]
    assert {answer["move"] for answer in answers} == set(map(str, View.from_dict(VIEW).legal_moves()))
    assert all(answer["move"] == answer["ranking"][0]["move"] for answer in answers)


def test_a_score_that_json_cannot_hold_is_null(tmp_path):
    rival = untrained_model()
    overflowing = tuple((abs(weights) * 1e20, biases) for weights, biases in rival.layers)
    write_model(tmp_path / "loud.safetensors", dataclasses.replace(rival, layers=overflowing))
    ranking = ask(new_client([str(tmp_path / "loud.safetensors")]), rival="loud").json()["ranking"]
    assert [entry["score"] for entry in ranking] == [None] * 3


def test_a_rival_that_reads_the_history_asks_for_it():
    def first_legal(observations, masks):
        return masks.argmax(axis=1)

    client = new_client(mine=Policy(first_legal, "history"))
    game = game_where(Rules.tabletop(), lambda game: len(game.history[0]) > 9 and len(game.legal_moves()) > 1)
    view = game.view(game.seat)
    assert ask(client, view.to_dict(history=True), "mine").json()["move"] in map(str, view.legal_moves())
    assert "history" in refusal(ask(client, view.to_dict(), "mine"))


@pytest.mark.slow
def test_the_grandmaster_answers_as_it_advises():
    player = Grandmaster(budget=5000)
    game = game_where(Rules(), lambda game: len(game.history[0]) > 20 and len(game.legal_moves()) > 2)
    view = game.view(game.seat)
    answer = ask(new_client(quick=player), view.to_dict(history=True), "quick").json()
    advice = player.advise(view)
    assert (answer["move"], answer["belief"]) == (str(player.choose(view)), advice.belief)
    assert [(each["score"], each.get("uncertainty")) for each in answer["ranking"]] == [
        (pips, error) for (_, pips), error in zip(advice.moves, advice.errors, strict=True)
    ]


def test_a_finished_game_has_no_move(client):
    game = game_where(Rules(rounds=1), lambda game: game.over)
    assert "view.phase: the game is over" in refusal(ask(client, game.view(game.seat).to_dict()))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"hand": ["6-1", "1-6", "4-4", "3-0"]}, "hand: 1-6 appears twice"),
        ({"hand": ["6-1", "6-2", "4-4", "3-0"]}, "hand: 6-2 appears twice: it is also in trains[1]"),
        ({"hand": ["6-1", "7-3", "4-4", "3-0"]}, "hand: 7-3 is not in a double-6 set"),
        ({"hand": ["6-1", "\ud800"]}, "view.hand[1]"),
        ({"trains": [["5-4"], []]}, "trains[0]: 5-4 does not match"),
        ({"hand_sizes": [5, 4]}, "hand_sizes: gives seat 0 5 tiles"),
        ({"hand_sizes": [4, 40]}, "hand_sizes: the hands and the table"),
        ({"boneyard": 3}, "boneyard: the other counts leave 17"),
        ({"seat": 10**30}, "view.seat"),
        ({"round": float("nan")}, "view.round"),
        ({"to_move": 1}, "view.to_move: it is seat 1's turn"),
        ({"version": 99}, "Upgrade mexitrain"),
        ({"hands": []}, "Did you mean 'hand'?"),
    ],
)
def test_a_view_that_cannot_be_played_is_refused_by_its_field(client, change, reason):
    assert reason in refusal(ask(client, VIEW | change))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"", "is empty"),
        (b'{"view": {', "is not valid JSON"),
        (b"\xff\xfe\xfd", "is not text"),
        (b"[" * 30_000, "nests deeper"),
        (b"[]", "should be a table"),
        (b"{}", "view: is missing"),
        (b'{"view": 1, "view": 2}', "given twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_body_gets_one_line(client, body, reason):
    assert reason in refusal(client.post("/v1/move", content=body, headers=JSON))


def test_the_size_limit_is_exact(client):
    body = json.dumps(EXAMPLE_REQUEST).ljust(MAX_BODY_BYTES)
    assert client.post("/v1/move", content=body, headers=JSON).status_code == 200
    assert "65,536 bytes" in refusal(client.post("/v1/move", content=body + " ", headers=JSON), 413)


@pytest.mark.parametrize(("headers", "most_read"), [({"content-length": "10000000"}, 0), ({}, 66)])
def test_a_large_body_is_refused_without_being_read_to_its_end(client, headers, most_read):
    read = []

    async def chunks():
        for index in range(10_000):
            read.append(index)
            yield b"x" * 1000

    async def send():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(client.app)) as sender:
            return await sender.post("http://localhost/v1/move", content=chunks(), headers=JSON | headers)

    refusal(asyncio.run(send()), 413)
    assert len(read) == most_read


def test_a_tiny_set_is_played(client):
    view = Game(Rules(players=2, max_pip=3, hand_size=4, rounds=1), 0).view(0)
    for name in ("greedy", "strategist", "champion"):
        assert ask(client, view.to_dict(), name).json()["move"] == str(load_bot(name).choose(view))


def test_rivals_come_from_start_up_and_never_from_a_request(client, tmp_path):
    path = tmp_path / "flat.safetensors"
    write_model(path, untrained_model(observation="basic"))
    assert "rival: unknown rival" in refusal(ask(client, rival=str(path)))
    assert "Did you mean 'champion'?" in refusal(ask(client, rival="champoin"))

    wider = new_client([str(path), f"Mine={path}"])
    listed = {entry["name"]: entry["checksum"] for entry in wider.get("/v1/rivals").json()}
    assert list(listed) == [*BUILT_IN, "flat", "Mine"]
    assert listed["Mine"] == load_bot(path).checksum and listed["greedy"] is None
    view = Game(Rules(), 0).view(0)
    assert ask(wider, view.to_dict(), "mine").json()["move"] == str(load_bot(path).choose(view))
    wrong_table = refusal(ask(wider, VIEW, "mine"))
    assert wrong_table.startswith("view.rules: Mine: it reads") and str(tmp_path) not in wrong_table


def test_the_openapi_document_has_the_public_routes_alone_and_fits_them(client):
    document = client.get("/openapi.json").json()
    assert set(document["paths"]) == {"/v1/move", "/v1/rivals", "/v1/view.schema.json"}
    operation = document["paths"]["/v1/move"]["post"]

    def check(value, part):
        schema = part["content"]["application/json"]["schema"]
        jsonschema.validate(value, schema | {"components": document["components"]})

    example = operation["requestBody"]["content"]["application/json"]["example"]
    check(example, operation["requestBody"])
    check(client.post("/v1/move", json=example).json(), operation["responses"]["200"])
    check(client.post("/v1/move", json={}).json(), operation["responses"]["422"])
    with pytest.raises(jsonschema.ValidationError):
        check({"view": {}}, operation["requestBody"])


def test_real_views_fit_the_served_schema(client):
    schema = client.get("/v1/view.schema.json").json()
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for rules in TABLES:
        for turn, game in enumerate(positions(rules, seed=2)):
            if turn % 20 == 0:
                validator.validate(game.view(0).to_dict())
    assert not validator.is_valid(VIEW | {"seat": 8})
    assert not validator.is_valid({key: value for key, value in VIEW.items() if key != "hand"})


def test_the_copy_of_the_schema_is_in_step():
    copy = json.loads((ROOT / "docs" / "view.schema.json").read_text())
    assert copy == view_schema(), "run: python -m tests.play.web.test_service"


def test_the_docs_list_every_field_of_a_view():
    page = (ROOT / "docs" / "move-service.md").read_text()
    fields = [*ViewSchema.model_fields, *Evidence.model_fields]
    assert [field for field in fields if not re.search(rf"^- .*`{field}`", page, re.MULTILINE)] == []


def test_the_docs_show_a_real_request_and_its_answer(client):
    page = (ROOT / "docs" / "move-service.md").read_text()
    request, answer = re.search(r"-d '(.*?)'.*?```json(.*?)```", page, re.DOTALL).groups()
    assert client.post("/v1/move", content=request, headers=JSON).json() == json.loads(answer)


if __name__ == "__main__":
    (ROOT / "docs" / "view.schema.json").write_text(json.dumps(view_schema(), indent=2) + "\n")
