import re
from pathlib import Path

import pytest
from PIL import Image

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.play.terminal.replay import scenes_of
from tests.render.test_text import tiles_in
from tests.support import TABLES


def played(rules, moves=10_000, **options):
    game, bot = Game(rules, seed=0, **options), load_bot("random", seed=0)
    for _ in range(moves):
        if game.over:
            break
        game.play(bot.choose(game.view(game.seat)))
    return game


@pytest.fixture
def game(cli):
    game = played(Rules(players=2, max_pip=6, rounds=2))
    game.save("game.json")
    return game


def steps_in(output):
    return [int(step) for step in re.findall(r"^Step (\d+) of", output, re.MULTILINE)]


@pytest.mark.parametrize("rules", TABLES)
def test_there_is_a_scene_for_each_deal_and_move_and_rounds_end_face_up(rules):
    game = played(rules, moves=400)
    scenes = list(scenes_of(game, seat=1))
    assert len(scenes) == sum(1 + len(moves) for moves in game.history)
    assert all((hands is None and view.seat == 1) != view.over for view, hands, *_ in scenes)
    totals = [scene.view.totals for scene in scenes if scene.view.over]
    running = [list(map(sum, zip(*game.scores[: end + 1], strict=True))) for end in range(len(game.scores))]
    assert totals == running != []


def test_stepping(cli, game):
    second_deal = len(game.history[0]) + 1
    output = cli("replay", "game.json", typed=["b", "", "", "b", "r", "what", "3", "Q", ""])
    assert steps_in(output) == [0, 0, 1, 2, 1, second_deal, 3]
    assert "not one of the keys" in output
    assert steps_in(cli("replay", "game.json")) == [0]


def test_opening_at_a_step(cli, game):
    output = cli("replay", "game.json", "--step", 5, typed=["b"])
    assert steps_in(output) == [5, 4]
    position = played(game.rules, moves=5)
    assert str(position) in output.split("Step 4 of")[0]


def test_printing_one_round_from_one_seat(cli, game):
    output = cli("replay", "game.json", "--all", "--round", 2, "--seat", 1)
    assert steps_in(output) == list(range(len(game.history[1]) + 1))
    assert len(tiles_in(output.split("Step 1 of")[0])) == 1 + game.rules.tiles_each
    assert output.endswith(f"Winner: Seat {game.winners[0]}\n")


def test_an_unfinished_single_round(cli):
    played(Rules(), moves=2, only_round=3).save("game.json")
    output = cli("replay", "game.json", "--all", "--round", 4)
    assert steps_in(output) == [0, 1, 2]
    assert output.endswith("The match is not finished\n")


@pytest.mark.slow
def test_a_gif_has_a_frame_for_each_step(cli, game):
    Path("a.gif").write_text("old")
    cli("replay", "game.json", "--round", 1, "--gif", "a.gif", "--pace", 200, "--force")
    with Image.open("a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (len(game.history[0]) + 1, 200)
        gif.seek(gif.n_frames - 1)
        assert gif.info["duration"] == 1000


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["game.json", "--gif", "cut.json"], "add --force"),
        (["game.json", "--gif", "game.json", "--force"], "being read"),
        (["game.json", "--round", 3], "from 1 to 2"),
        (["game.json", "--seat", 2], "from 0 to 1"),
        (["game.json", "--step", -1], "--step, for this record, must be a whole number from 0 to"),
        (["game.json", "--step", 999], "from 0 to"),
        (["game.json", "--step", 1, "--review"], "--step and --review show the game in different ways"),
        (["game.json", "--budget", 5], "Add --review"),
        (["cut.json"], "cut.json: is not valid JSON"),
        (["none.json"], "none.json: cannot be read"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(cli, game, arguments, reason):
    record = Path("game.json").read_text()
    Path("cut.json").write_text(record[:200])
    (line,) = cli("replay", *arguments, status=1).splitlines()
    assert reason in line
    assert (Path("game.json").read_text(), Path("cut.json").read_text()) == (record, record[:200])
