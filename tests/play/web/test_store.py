"""Matches on disk: what comes back, who may see it, the limits, and what goes wrong."""

import errno
import json
import os
import random
import shutil
import stat

import pytest

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.play.web import store
from mexitrain_env.play.web.page_routes import COOKIE
from tests.support import DATA

from .web import game_where, get, new_client, refusal, seated, send_step

SHORT = {"rules": {"players": 2, "max_pip": 6, "hand_size": 2, "rounds": 3}, "rivals": ["greedy"]}
FINISHED = game_where(Rules(players=2, max_pip=6, rounds=1), lambda game: game.over).to_record()


def visitor(folder, token="ana", **options):
    client = new_client(folder=folder, **options)
    client.cookies[COOKIE] = token
    return client


def restarted(client, **options):
    client.store.close()
    return visitor(client.store.folder, **options)


@pytest.fixture
def client(tmp_path):
    return visitor(tmp_path / "matches")


def start(client, **asked):
    return client.post("/page/games", json=SHORT | asked).json()


def step(client, frame):
    return send_step(client, frame, frame["legal"][0]["move"] if frame["legal"] else None)


def file_of(client, frame):
    (path,) = client.store.folder.glob(f"*/{frame['game']}.json")
    return path


def listed(client):
    return [entry["game"] for entry in client.get("/page/games").json()]


@pytest.mark.slow
def test_every_step_is_on_disk_as_an_ordinary_record_and_comes_back_the_same(client):
    frame, waits = start(client, name="Ana"), set()
    while not frame["over"]:
        client.store.close()
        assert get(client, frame).json() == frame
        assert Game.load(file_of(client, frame)).scores == frame["scores"]
        waits.add(frame["waiting_for"])
        frame = step(client, frame).json()
    assert waits == {"person", "rival", "deal"}
    assert get(restarted(client), frame).json() == frame


def test_the_stored_folder_opens(tmp_path):
    shutil.copytree(DATA / "formats" / "match-v1", tmp_path / "matches")
    client = visitor(tmp_path / "matches")
    frames = {entry["game"][0]: get(client, entry).json() for entry in client.get("/page/games").json()}
    assert {key: (frame["waiting_for"], frame["engine"], frame["step"]) for key, frame in frames.items()} == {
        "a": ("person", 5, 38),
        "b": ("deal", 6, 28),
    }
    for frame in frames.values():
        assert (frame["names"], frame["person"]) == (["Champion", "Ana", "Greedy"], 1)
        assert step(client, frame).status_code == 200


def test_a_browser_sees_and_deletes_only_its_own_matches(client):
    first, second = start(client), start(client)
    client.post("/page/records", json=FINISHED)
    os.utime(file_of(client, second), (1, 1))
    assert listed(client) == [first["game"], second["game"]]

    for other in ("ben", ""):
        client.cookies[COOKIE] = other
        assert listed(client) == []
        for response in (get(client, first), get(client, first, "/record", reveal=True), step(client, first)):
            assert "no such match for this browser" in refusal(response, 404)
        client.delete(f"/page/games/{first['game']}")
    client.cookies[COOKIE] = "ana"
    assert get(client, first).json() == first
    client.delete(f"/page/games/{first['game']}")
    refusal(get(client, first), 404)
    assert listed(client) == [second["game"]]


def test_each_browser_gets_its_own_token_and_keeps_it():
    one, other = new_client(), new_client()
    tokens = [client.get("/page/options").cookies[COOKIE] for client in (one, other, one)]
    assert tokens[0] == tokens[2] != tokens[1]


def test_a_browser_without_cookies_can_play_but_has_no_list():
    client = new_client()
    assert step(client, start(client)).status_code == 200 and listed(client) == []


def test_a_key_or_a_token_is_never_a_path(client, tmp_path):
    client.cookies[COOKIE] = "../elsewhere"
    start(client)
    assert [path.name for path in tmp_path.iterdir()] == ["matches"]
    for key in ("..%5Cserver", "server.lock", "x" * 5000):
        refusal(client.get(f"/page/games/{key}"), 404)
        refusal(client.delete(f"/page/games/{key}"), 404)


def test_only_the_user_can_read_the_files(client):
    step(client, start(client))
    for path in (client.store.folder, *client.store.folder.rglob("*")):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)


def test_idle_finished_and_surplus_matches_leave_memory_and_come_back(tmp_path, monkeypatch):
    def in_memory():
        return [path.stem for path in client.store._sessions]

    client = visitor(tmp_path, max_games=2)
    frames = [start(client) for _ in range(3)]
    assert client.post("/page/records", json=FINISHED).status_code == 200
    assert in_memory() == [frame["game"] for frame in frames[1:]]
    monkeypatch.setattr(store, "IDLE_SECONDS", 0)
    assert step(client, frames[0]).json()["step"] == 1
    assert in_memory() == [frames[0]["game"]]


def test_at_the_limit_the_oldest_finished_match_goes_and_no_other_kind(client, monkeypatch):
    monkeypatch.setattr(store, "MAX_MATCHES", 4)
    damaged, unfinished = start(client), start(client)
    file_of(client, damaged).write_text(json.dumps(FINISHED | {"seating": [{"name": "a"}] * 2}))
    finished = [client.post("/page/records", json=FINISHED).json() for _ in range(2)]
    for age, frame in enumerate([damaged, unfinished, *finished]):
        os.utime(file_of(client, frame), (age, age))
    start(client)
    assert [get(client, frame).status_code for frame in finished] == [404, 200]
    start(client)
    assert "at most 4 matches" in refusal(client.post("/page/games", json=SHORT), 507)
    assert len(listed(client)) == 4 and step(client, unfinished).status_code == 200


def test_on_a_full_disk_nothing_changes_and_the_match_goes_on_afterwards(client, monkeypatch, caplog):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    frame = start(client)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        change = client.post(f"/page/games/{frame['game']}/rivals", json={"rivals": [None, "easy"]})
        for response in (change, step(client, frame), client.post("/page/games", json=SHORT)):
            assert "disk is full" in refusal(response, 507) and "/" not in response.text
    assert "No space left" in caplog.text
    assert get(client, frame).json() == frame and listed(client) == [frame["game"]]
    assert step(client, frame).json()["step"] == 1


@pytest.mark.slow
def test_a_damaged_file_is_reported_and_kept_and_harms_no_other_match(client):
    whole = client.post("/page/records", json=seated(Game(Rules(2, 6), 0), None, "greedy")).json()
    frame = step(client, client.post("/page/records", json=seated(Game(Rules(2, 6), 1), None, "easy")).json())
    path, rng = file_of(client, frame := frame.json()), random.Random(0)
    content, refused = path.read_bytes(), 0
    contents = [b"", b"\0" * 4096, content[:300], b"[]", json.dumps(FINISHED).encode()]
    for _ in range(60):
        contents.append(flipped := bytearray(content))
        flipped[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    for damaged in contents:
        client.store.close()
        path.write_bytes(damaged)
        response = get(client, frame)
        if response.status_code == 200:  # The flip was in a name, or changed a letter's case.
            assert response.json()["hand"] == frame["hand"]
        else:
            refused += 1
            assert "file is damaged" in refusal(response, 410) and str(path.parent) not in response.text
        assert set(listed(client)) == {whole["game"], frame["game"]} and path.read_bytes() == damaged
    assert refused > 40 and step(client, whole).status_code == 200


def test_a_match_waits_for_a_bot_that_is_no_longer_on_offer(tmp_path):
    client = visitor(tmp_path, mine=load_bot("medium"))
    frame, other = start(client, rivals=["mine"]), start(client)
    client = restarted(client)
    assert get(client, frame).json()["vacancies"] == [None, "the rival 'mine' is not on offer"]
    assert step(client, other).status_code == 200
    client = restarted(client, mine=load_bot("easy"))
    assert "has another network" in get(client, frame).json()["vacancies"][1]
    assert get(restarted(client, mine=load_bot("medium")), frame).json() == frame


@pytest.mark.parametrize(
    ("before", "after"),
    [("easy", "easy:temperature=50"), ("easy:temperature=1", "easy"), ("grandmaster:budget=300", "random")],
)
def test_a_match_waits_for_a_bot_whose_settings_have_changed(tmp_path, before, after):
    client = visitor(tmp_path, mine=load_bot(before))
    frame = start(client, rivals=["mine"])
    client = restarted(client, mine=load_bot(after))
    assert "has other settings" in get(client, frame).json()["vacancies"][1]
    assert get(restarted(client, mine=load_bot(before)), frame).json() == frame


def test_a_match_with_too_many_scores_is_listed_as_damaged(client):
    path = file_of(client, frame := start(client))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"scores": [[0, 0]] * 13}))
    assert listed(client) == [frame["game"]]


def test_a_name_in_a_stored_match_is_never_loaded(client, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "planted.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    frame = start(client)
    path = file_of(client, frame)
    path.write_text(path.read_text().replace('"rival": "greedy"', '"rival": "planted:Bot"'))
    assert get(restarted(client), frame).json()["waiting_for"] == "seating"
    assert not (tmp_path / "ran").exists()


def test_a_half_written_file_is_cleared_and_other_files_are_left_alone(client):
    path = file_of(client, start(client))
    leftover, notes = path.with_name(f".{'0' * 32}.partial"), client.store.folder / "notes.json"
    for each in (leftover, notes):
        each.write_text("{")
    assert len(listed(restarted(client))) == 1
    assert notes.exists() and not leftover.exists()
