import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from mexitrain_env import Game, Rules
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.cli import play
from mexitrain_env.game.record import Sitter
from mexitrain_env.play.terminal import session
from mexitrain_env.play.terminal.saving import SavedGame
from tests.render.test_text import tiles_in
from tests.support import untrained_model

SAVED = Path("mexitrain-game.json")
# Seat 0 starts with the 12-5 and the 12-7.
OPENING = ["play", "--seed", 3, "--against", "greedy"]
SMALL = [*OPENING, "--max-pip", 6, "--players", 3, "--quick", "--knock", "--opening-chain"]
TO_THE_END = ["1"] * 300


def moves_of(seat, path=SAVED):
    return [str(move) for steps in Game.load(path).history for mover, move in steps if mover == seat]


def test_a_whole_match(cli):
    output = cli(*SMALL, typed=TO_THE_END)
    game = Game.load(SAVED)
    assert game.over
    assert game.rules == Rules(players=3, max_pip=6, rounds=4, knock=True, opening_chain=True)
    rows = [line.split() for line in output.splitlines()[-7:-2]]
    assert [row[0] for row in rows] == ["6-6", "5-5", "4-4", "3-3", "Total"]
    assert [list(map(int, row[1:])) for row in rows] == [*game.scores, game.totals]
    assert f"({game.winners[0]})" in output.splitlines()[-2]
    assert "You take the" in output


def test_it_says_which_rules_are_on_and_who_laid_the_engine(cli):
    output = cli(*OPENING, "--tabletop", "--max-pip", 6, "--rounds", 2, typed=TO_THE_END)
    game = Game.load(SAVED)
    assert game.over and output.startswith("Opening chain: Lay a whole chain")
    layers = re.findall(r"\((\d)\) laid the engine", output)
    assert layers == [str(moves[0][0]) for moves in game.history]


def test_the_draw_for_the_engine_is_told_again_after_a_resume(cli):
    rules = Rules(dealt_engine=True)
    seed = next(seed for seed in range(99) if Game(rules, seed).view(0).boneyard < 25)
    for output in (cli("play", "--dealt-engine", "--seed", seed), cli("play", "--resume", SAVED)):
        view = Game(rules, seed).view(0)
        told = [int(count) for count in re.findall(r"\) drew (\d+) tile", output)]
        assert told == [held - 15 + (seat == view.to_move) for seat, held in enumerate(view.hand_sizes)]
        assert "Nobody was dealt the 12-12" in output


def test_a_tiny_set(cli):
    cli("play", "--players", 2, "--max-pip", 3, "--hand-size", 3, typed=["hint", *TO_THE_END])
    assert Game.load(SAVED).over


@pytest.mark.slow
def test_the_printed_command_resumes_the_same_match(cli):
    cli(*SMALL, "--seat", 1, "--save", "whole.json", typed=TO_THE_END)
    output = cli(*SMALL, "--seat", 1, "--save", "mi año/a.json", typed=[*["1"] * 9, "quit"])
    assert len(moves_of(1, "mi año/a.json")) == 9
    cli(*shlex.split(output.split("To go on: mexitrain ")[1]), typed=TO_THE_END)
    assert Path("mi año/a.json").read_text() == Path("whole.json").read_text()
    assert "Match over" in cli("play", "--resume", "whole.json")


@pytest.mark.parametrize("typed", ["2", "12-7@0", " 7 | 12 @ 0 "])
def test_ways_to_type_a_move_and_the_end_of_input_saves(cli, typed):
    cli(*OPENING, typed=[typed])
    assert moves_of(0) == ["12-7@0"]


def test_a_tile_alone_is_enough_when_it_fits_one_train(cli):
    cli(*OPENING, typed=["12-5@0", "10-5"])
    assert moves_of(0) == ["12-5@0", "5-10@0"]


@pytest.mark.parametrize(
    ("typed", "reply"),
    [
        ("", "You have a choice"),
        ("5", "Type a number from 1 to 4"),
        ("banana", "'banana' is not a move"),
        ("12-5", "Type 12-5@0 or 12-5@m"),
        ("12-1", "is not in your hand"),
        ("3-3", "cannot be played. No train ends in 3."),
        ("12-5@1", "train 1 is closed"),
        ("draw", "must play"),
        ("HINT", "champion would choose 12-"),
        ("rules", "No optional rule is on"),
        ("scores", "Total"),
        ("help", "rank the legal moves"),
    ],
)
def test_a_command_or_a_mistake_makes_no_move(cli, typed, reply):
    assert reply in cli(*OPENING, typed=[typed, "1"])
    assert moves_of(0) == ["12-5@0"]


def test_enter_makes_a_forced_move_and_no_other(cli):
    cli(*SMALL, typed=["", "1"] * 10)
    made, game = moves_of(0), Game.load(SAVED)
    assert 10 < len(made) < 20
    assert not game.over


def test_rivals_tiles_stay_hidden(cli):
    shown = {tile.high_first() for tile in tiles_in(cli(*OPENING, typed=["1"] * 3))}
    game = Game.load(SAVED)
    assert shown >= set(game.hand(0))
    assert not shown & {tile for seat in (1, 2, 3) for tile in game.hand(seat)}


def test_an_unrelated_file_is_never_replaced(cli):
    SAVED.write_text("notes")
    assert "mexitrain-game-2.json" in cli(*OPENING)
    assert "mexitrain-game-3.json" in cli(*OPENING)
    assert "already exists" in cli(*OPENING, "--save", SAVED, status=1)
    assert "already exists" in cli("play", "--resume", "mexitrain-game-2.json", "--save", SAVED, status=1)
    assert "is not valid JSON" in cli("play", "--resume", SAVED, status=1)
    assert SAVED.read_text() == "notes"


def test_a_file_that_changes_during_the_game_is_left_alone(tmp_path):
    path, game = tmp_path / "a.json", Game(Rules(players=2), 0)
    saved = SavedGame(path, None, [Sitter(name="You"), Sitter(name="easy", rival="easy")])
    saved.save(game)
    path.write_text("another terminal's game")
    saved.save(game)
    assert path.read_text() == "another terminal's game"
    assert Game.load(tmp_path / "a-2.json").to_record() == game.to_record()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--temperature", -1], "temperature"),
        (["--seat", 4], "--seat must be a whole number from 0 to 3"),
        (["--against", "easy", "--against", "greedy"], "given 2 times at a table of 4"),
        (["--against", "gredy"], "Did you mean 'greedy'?"),
        (["--against", "flat.safetensors", "--players", 3], "but this table has 3 players"),
        (["--resume", "old.json", "--knock"], "Leave out --knock"),
        (["--resume", "old.json", "--tabletop"], "Leave out --tabletop"),
        (["--save", "old.json/a.json"], "cannot be written"),
    ],
)
def test_bad_options_are_refused_before_the_game_starts(cli, options, reason):
    write_model("flat.safetensors", untrained_model(observation="basic"))
    Game(seed=0).save("old.json")
    assert reason in cli("play", *options, status=1)
    assert sorted(os.listdir()) == ["flat.safetensors", "old.json"]


def test_the_game_is_on_disk_before_each_question_and_rivals_keep_their_pace(cli, monkeypatch):
    on_disk, pauses = [], []

    def answer(_question):
        on_disk.append(sum(map(len, Game.load(SAVED).history)))
        return "1" if len(on_disk) < 2 else "quit"

    monkeypatch.setattr(session, "_ask", answer)
    monkeypatch.setattr(session, "time", SimpleNamespace(sleep=pauses.append))
    monkeypatch.setattr(play, "sys", SimpleNamespace(stdout=SimpleNamespace(isatty=lambda: True)))
    cli(*OPENING, "--pace", 250)
    made = len(Game.load(SAVED).history[0])
    assert on_disk == [0, made] and pauses == [0.25] * (made - 1) != []


def test_the_seed_decides_a_random_rivals_moves_too(cli):
    for name in ("a.json", "b.json"):
        cli("play", "--seed", 3, "--against", "random", "--save", name, typed=["1"] * 10)
    assert Path("a.json").read_text() == Path("b.json").read_text()


def test_ctrl_c_while_a_rival_thinks_saves(cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(CompiledBot, "choose", interrupted)
    assert "Saved. To go on" in cli(*OPENING, typed=["1"])
    assert moves_of(0) == ["12-5@0"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_at_the_prompt_saves_with_no_extra_installed(tmp_path):
    program = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # A test run in the background ignores it.
sys.modules.update(dict.fromkeys(["torch", "fastapi", "uvicorn"]))
from mexitrain_env.cli.main import main
main(["play", "--seed", "3"])
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, text=True, **pipes) as process:
        print("1", file=process.stdin, flush=True)
        for _ in range(2):
            assert any(line.startswith("Moves:") for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert "Saved. To go on" in process.stdout.read()
    assert (process.returncode, moves_of(0, tmp_path / SAVED)) == (0, ["12-5@0"])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
def test_closing_the_terminal_while_an_opponent_pauses_keeps_the_last_move(tmp_path):
    program = """
import fcntl, signal, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # A test run under nohup ignores it.
from mexitrain_env.cli.main import main
main(["play", "--seed", "3", "--against", "greedy", "--pace", "60000"])
"""
    ours, theirs = os.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **streams) as process:
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal:
            assert any(b"or: hint" in line for line in terminal)
            terminal.write(b"1\n")
            while not moves_of(0, tmp_path / SAVED):
                assert process.poll() is None
                time.sleep(0.05)
        assert b"Traceback" not in process.communicate(timeout=50)[1]
    assert os.listdir(tmp_path) == [SAVED.name] and moves_of(0, tmp_path / SAVED) == ["12-5@0"]
