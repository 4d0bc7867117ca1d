"""The routes behind the page: what they show, what they hide, and what they refuse."""

import dataclasses
import json
import math
import random
import re

import pytest

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.files import MAX_TEXT_BYTES
from mexitrain_env.play.reasons import why_not
from tests.support import ALL_HOUSE_RULES, untrained_model

from .web import JSON, game_where, get, new_client, refusal, seated, send_step

SMALL = Rules(players=3, max_pip=6, rounds=3, **ALL_HOUSE_RULES)


@pytest.fixture(scope="module")
def client():
    with new_client(max_games=1000) as client:
        yield client


def load(client, game, **seating):
    response = client.post("/page/records", json=game.to_record(), params={"rivals": "greedy"} | seating)
    assert response.status_code == 200, response.text
    return {key: value for key, value in response.json().items() if key != "seated_by_form"}


def play_through(client, game):
    """Play the page's match and `game` side by side, yielding every frame."""
    frame, bot = load(client, game), load_bot("greedy")
    yield frame
    while frame["waiting_for"] != "nobody":
        move = None if frame["waiting_for"] == "deal" else str(bot.choose(game.view(game.seat)))
        frame = send_step(client, frame, move if frame["waiting_for"] == "person" else None).json()
        if move:
            game.play(move)
        yield frame


def test_a_match_goes_one_move_at_a_time_and_ends_as_the_engine_says(client):
    game = Game(SMALL, 4)
    frames = list(play_through(client, game))
    assert [frame["step"] for frame in frames] == list(range(sum(map(len, game.history)) + 3))
    ends = [frame for frame in frames if frame["to_move"] is None]
    for index, frame in enumerate(ends):
        table = game.finished_round(index)
        assert frame["hands"] == [[list(tile) for tile in table.hand(seat)] for seat in range(3)]
        assert [(event["seat"], event["move"]) for event in frame["log"]] == [
            (seat, str(move)) for seat, move in game.history[index]
        ]
    assert [frame["engine"] for frame in ends] == frames[-1]["engines"] == [6, 5, 4]
    assert (frames[-1]["scores"], frames[-1]["winners"]) == (game.scores, game.winners)
    assert get(client, frames[-1], "/record").json().items() > game.to_record().items()
    assert "the match is over" in refusal(send_step(client, frames[-1], "draw"))


@pytest.mark.slow
def test_no_answer_depends_on_a_hidden_tile_or_the_seed(client):
    """At every position, a twin with other hidden tiles and another seed gets the very same answers."""

    def answers(game):
        frame = load(client, game)
        if frame["waiting_for"] == "deal":
            frame = send_step(client, frame).json()
        responses = [
            get(client, frame),
            get(client, frame, step=frame["step"] // 2),
            get(client, frame, step=frame["step"] + 1),
            get(client, frame, "/hint", step=frame["step"]),
            get(client, frame, "/why-not", step=frame["step"], tile="3-2"),
            get(client, frame, "/record"),
            send_step(client, frame, "0-0@7"),
        ]
        texts = [json.dumps(frame), *(response.text for response in responses)]
        return [text.replace(frame["game"], "") for text in texts]

    game, bot, differed = Game(dataclasses.replace(SMALL, rounds=2), 7), load_bot("greedy"), 0
    while not game.over:
        twin = game.resample(0, seed=differed)
        differed += twin.hand(1) != game.hand(1)
        assert answers(twin) == answers(game)
        game.play(bot.choose(game.view(game.seat)))
    assert differed > 10


@pytest.mark.slow
def test_earlier_steps_are_as_they_were_and_show_opponents_hands_only_after_the_match(client):
    def table(frame, *also):
        return {key: frame[key] for key in frame.keys() - {"latest", "waiting_for", "over", "legal", *also}}

    seen = []
    for frame in play_through(client, Game(SMALL, 5)):
        assert (frame["hands"] is None) == (frame["to_move"] is not None)
        # What a step answers is what the test above has shown to hide the tiles.
        assert frame == get(client, frame).json()
        seen.append(frame)
        if frame["waiting_for"] == "deal":
            assert [table(get(client, frame, step=old["step"]).json()) for old in seen] == list(
                map(table, seen)
            )
    for old in seen:
        again = get(client, old, step=old["step"]).json()
        assert table(again, "hands") == table(old, "hands")
        assert [len(hand) for hand in again["hands"]] == old["hand_sizes"]


def test_an_unfinished_record_must_be_asked_for_knowingly(client):
    game = game_where(SMALL, lambda game: game.round == 1)
    frame = load(client, game)
    assert "reveals every hidden tile" in refusal(get(client, frame, "/record"))
    assert get(client, frame, "/record", reveal=True).json().items() > game.to_record().items()


@pytest.mark.parametrize(("phase", "kind"), [("drawn", "pass"), ("chain", "stop"), ("knock", "silence")])
def test_the_log_tells_the_three_passes_apart(client, phase, kind):
    def may_pass(game):
        return game.seat == 0 and game.view(0).phase == phase and "pass" in map(str, game.legal_moves())

    frame = send_step(client, load(client, game_where(SMALL, may_pass)), "pass").json()
    assert frame["log"][-1]["kind"] == kind


def test_a_record_of_one_round_keeps_its_engine(client):
    frame = load(client, Game(Rules(), 0, only_round=5))
    assert (frame["engines"], frame["engine"], frame["to_move"]) == ([7], 7, 1)


def test_the_hint_is_the_champions_ranking(client):
    game = game_where(Rules(), lambda game: game.seat == 0 and len(game.legal_moves()) > 3)
    frame = load(client, game)
    hints = get(client, frame, "/hint", step=frame["step"]).json()["moves"]
    assert [hint["move"] for hint in hints] == [
        str(move) for move, _ in load_bot("champion").rank(game.view(0))
    ]
    odds = [math.exp(score) for _, score in load_bot("champion").rank(game.view(0))]
    assert hints[0]["figure"] == f"{odds[0] / sum(odds):.0%}"


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        (Rules(), r"No train ends in \d+ or \d+\."),
        (Rules(), r"Greedy B's train is closed\."),
        (Rules(), r"The (\d+)-\1 on the Mexican train must be covered first\."),
        (Rules(own_train_first=True), r"[^.]*first turn[^.]*\."),
    ],
)
def test_it_says_why_a_tile_cannot_be_played(client, rules, reason):
    def tile_with_it(game):
        view, names = game.view(0), ["You", "Greedy A", "Greedy B", "Greedy C"]
        fitting = {move.tile.high_first() for move in view.legal_moves() if move.tile}
        others = [tile for tile in view.hand if tile not in fitting and game.seat == 0 and not game.over]
        return next((tile for tile in others if re.fullmatch(reason, why_not(view, tile, names))), None)

    game = game_where(rules, tile_with_it)
    frame = load(client, game)
    answer = get(client, frame, "/why-not", step=frame["step"], tile=str(tile_with_it(game)))
    assert re.fullmatch(reason, answer.json())


def test_a_repeated_or_illegal_move_changes_nothing(client):
    frame = load(client, Game(Rules(), 0))
    assert "is illegal" in refusal(send_step(client, frame, "knock"))
    assert "it is your turn" in refusal(send_step(client, frame))
    assert get(client, frame).json() == frame
    after = send_step(client, frame, frame["legal"][0]["move"]).json()
    for move in (frame["legal"][0]["move"], None):
        assert "already reached the server" in refusal(send_step(client, frame, move), 409)
    assert "in another tab" in refusal(send_step(client, frame, tab="two"), 409)
    assert "no longer where" in refusal(send_step(client, frame | {"step": 7}), 409)
    assert get(client, frame).json() == after


def test_the_default_table_and_its_names(client):
    frame = client.post("/page/games", json={}).json()
    assert frame["names"] == ["You", "Easy", "Medium", "Champion"] and len(frame["engines"]) == 13
    asked = {"name": " Ana ", "rivals": ["greedy", "easy"], "rules": {"players": 4}}
    assert client.post("/page/games", json=asked).json()["names"] == ["Ana", "Greedy A", "Easy", "Greedy B"]


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"rules": {"players": 9}}, "players must be"),
        ({"rules": {"players": 8, "max_pip": 6}}, "Give a hand_size"),
        ({"rivals": ["./runs/quick"]}, "rivals: unknown rival"),
        ({"name": "x" * 41}, "name:"),
        ({"name": "\ud800"}, "name:"),
        ({"seed": 1}, "unknown key 'seed'"),
    ],
)
def test_a_bad_new_game_is_refused(client, asked, reason):
    assert reason in refusal(client.post("/page/games", content=json.dumps(asked), headers=JSON))


def test_a_bad_query_gets_one_line(client):
    frame = load(client, Game(SMALL, 0))
    assert "step" in refusal(get(client, frame, step="first"))
    assert "step must be" in refusal(get(client, frame, step=-1))
    assert "unknown key" in refusal(client.post("/page/records?seat=1", json={}))


def test_a_bot_that_cannot_play_at_a_table_is_refused_or_can_be_replaced(tmp_path):
    write_model(tmp_path / "flat.safetensors", untrained_model(observation="basic"))
    client = new_client([str(tmp_path / "flat.safetensors")])
    assert client.post("/page/games", json={}).json()["names"][1] == "flat A"
    reason = "flat: it reads the observation of 4 players"
    assert reason in refusal(client.post("/page/games", json={"rules": {"players": 3}}))
    frame = client.post("/page/records", json=seated(Game(Rules(players=2), 0), "flat", None)).json()
    assert reason in refusal(send_step(client, frame), 502)


@pytest.mark.parametrize("max_pip", [2, 5])
def test_a_tiny_set_plays_to_its_end(client, max_pip):
    game = Game(Rules(players=2, max_pip=max_pip, hand_size=2, dealt_engine=True), 0)
    *_, last = play_through(client, game)
    assert last["scores"] == game.scores and len(game.scores) == max_pip + 1


def test_a_record_saved_between_rounds_opens_at_the_end_of_the_round(client):
    game = game_where(SMALL, lambda game: game.round == 1)
    frame = load(client, game)
    assert (frame["waiting_for"], frame["engine"], frame["scores"]) == ("deal", 6, game.scores)
    assert send_step(client, frame).json()["hand"] == list(map(list, game.hand(0)))


def test_a_damaged_record_gets_one_line(client):
    record = game_where(SMALL, lambda game: game.over).to_record()
    whole = json.dumps(record).encode()
    damaged = {
        b"": "is empty",
        whole[:200]: "is not valid JSON",
        b"\x89PNG\r\n\x1a\n": "is not text",
        b'{"name": "other"}': "is not a mexitrain record",
        json.dumps(record | {"version": 99}).encode(): "Upgrade mexitrain",
        json.dumps(record | {"moves": [["knock"]]}).encode(): "moves[0][0]",
    }
    for body, reason in damaged.items():
        assert reason in refusal(client.post("/page/records", content=body, headers=JSON))
    refusal(client.post("/page/records", content=whole.ljust(MAX_TEXT_BYTES + 1), headers=JSON), 413)

    rng, refused = random.Random(0), 0
    for _ in range(150):
        flipped = bytearray(whole)
        flipped[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        response = client.post("/page/records", content=bytes(flipped), headers=JSON)
        if response.status_code == 200:  # Such as a letter that changed its case.
            assert response.json()["scores"] == record["scores"]
        else:
            refused += bool(refusal(response))
    assert refused > 100
