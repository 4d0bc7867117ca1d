import csv
import json
import pickle

import numpy as np
import pytest

from mexitrain_env import Game, MexitrainError, Policy, Rules, load_bot
from mexitrain_env.evaluation import evaluate, learning_curve, tournament
from tests.support import DATA, TABLETOP_TABLES

from .players import SHORT, FirstMove, counting_policy

SMALL = ("--rounds", 2, "--matches", 8)
PLAYERS = {
    "compiled": lambda: "greedy",
    "sampling": lambda: load_bot("easy", temperature=1),
    "policy": lambda: Policy(lambda observations, masks: masks.argmax(axis=1)),
    "recurrent": counting_policy,
    "object": FirstMove,
}


@pytest.mark.parametrize("kind", PLAYERS)
def test_each_row_describes_its_game_and_the_rows_add_up_to_the_result(kind):
    result = evaluate(PLAYERS[kind](), "random", rules=SHORT, matches=12, keep_games=True)
    assert result == evaluate(PLAYERS[kind](), "random", rules=SHORT, matches=12)
    assert [(row["deal"], row["seat"]) for row in result.rows] == [divmod(match, 4) for match in range(12)]
    for row, game in zip(result.rows, result.games, strict=True):
        own, totals = game.totals[row["seat"]], np.array(game.totals)
        assert game.over and row["pips_per_round"] == own / 2
        assert row["margin"] == pytest.approx(((totals.sum() - own) / 3 - own) / 2)
        assert row["place"] == (totals < own).sum() + ((totals == own).sum() + 1) / 2
        assert row["win"] == (row["seat"] in game.winners) / len(game.winners)
    assert np.mean([row["margin"] for row in result.rows]) == pytest.approx(result.margin)
    assert json.loads(json.dumps(result.rows)) == result.rows


def test_games_are_a_sequence_that_survives_pickling():
    result = pickle.loads(pickle.dumps(evaluate("greedy", rules=SHORT, matches=60, keep_games=True)))
    assert result.games[-1].history == result.games[58:][1].history != result.games[0].history
    with pytest.raises(IndexError):
        result.games[60]


def test_rows_name_their_line_up(run_folder):
    settings = {"rules": SHORT, "matches": 4, "keep_games": True}
    rated = tournament(["greedy", "random"], **settings)
    assert [(row["bot"], row["against"]) for row in rated.rows[::4]] == list(rated.cross_table)
    assert rated.games[4].history == rated.cross_table["random-v1", "greedy-v1"].games[0].history
    curve = learning_curve(run_folder, baseline="greedy", **settings)
    assert [row["steps"] for row in curve.rows[::4]] == [1000, 2000, 30000]
    assert {row["bot"] for row in curve.last.baseline.rows} == {"greedy-v1"}


def test_matches_that_were_not_kept_say_how_to_keep_them():
    with pytest.raises(MexitrainError, match="keep_games=True"):
        len(evaluate("greedy", rules=SHORT, matches=4).rows)


@pytest.mark.parametrize("rules", [SHORT, *TABLETOP_TABLES[1:3], Rules(8, 18, rounds=2, knock=True)], ids=str)
def test_saved_records_are_the_kept_games(rules, folder):
    result = evaluate("greedy", "random", baseline="random", rules=rules, matches=9, keep_games=True)
    result.save_games("games")
    with open("games/matches.csv") as file:
        rows = list(csv.DictReader(file))
    games = [*result.games, *result.baseline.games]
    assert len(list(folder.glob("games/*.json"))) == len(games)
    for row, game in zip(rows, games, strict=True):
        assert Game.load(f"games/{row['record']}").to_record() == game.to_record()
    assert [float(row["margin"]) for row in rows] == [
        row["margin"] for row in result.rows + result.baseline.rows
    ]


def test_games_replace_earlier_games_and_nothing_else(cli, folder):
    cli("eval", "greedy", *SMALL, "--games", "games")
    (folder / "games/notes.json").write_text("mine")
    cli("eval", "easy", "--rounds", 1, "--matches", 4, "--games", "games")
    names = [f"game-00000{number}.json" for number in range(4)]
    assert sorted(path.name for path in (folder / "games").iterdir()) == [*names, "matches.csv", "notes.json"]
    cli("replay", "games/game-000003.json")

    for name in ("game-000007.json", "matches.csv"):
        (folder / "games" / name).write_text("mine")
        assert name in cli("eval", "greedy", "--matches", 900_000_000, "--games", "games", status=1).stderr
        assert (folder / "games" / name).read_text() == "mine"
        cli("eval", "greedy", *SMALL, "--games", "games", "--force")
        assert Game.load("games/game-000007.json").over


def test_stored_games_still_open():
    with open(DATA / "formats/games-v1/matches.csv") as file:
        rows = list(csv.DictReader(file))
    totals = [Game.load(DATA / "formats/games-v1" / row["record"]).totals[int(row["seat"])] for row in rows]
    assert totals == [2 * float(row["pips_per_round"]) for row in rows] and len(rows) == 2


def test_a_saved_game_names_its_players_and_is_reviewed_for_the_measured_one(cli, folder):
    against = "greedy,easy:temperature=1,random"
    cli(
        "eval",
        "champion",
        "--against",
        against,
        "--baseline",
        "medium",
        "--rounds",
        1,
        "--matches",
        4,
        "--games",
        "g",
    )
    for row in csv.DictReader((folder / "g" / "matches.csv").read_text().splitlines()):
        seating, seat = json.loads((folder / "g" / row["record"]).read_text())["seating"], int(row["seat"])
        measured, *others = seating[seat:] + seating[:seat]
        assert measured == {"name": row["bot"]} and others[1]["temperature"] == 1
        assert [other["rival"] for other in others] == ["greedy-v1", "easy", "random-v1"]
    content = (record := folder / "g" / "game-000002.json").read_bytes()
    assert "champion (2) made" in cli("replay", record, "--review", "--budget", "2e3").stdout
    cli("play", "--resume", record, "--against", "easy")
    assert record.read_bytes() == content
