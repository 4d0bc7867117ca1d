"""A saved game keeps its seating, and any player can take a seat or give hints."""

import json
import re
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from mexitrain_env import Game, MexitrainError, Rules, load_bot
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.cli import players
from tests.support import DATA, untrained_model

from .test_hint import TYPED
from .test_play import SAVED, moves_of

TABLE = ["play", "--seed", 3, "--players", 3]
OWN_BOTS = """
import numpy as np
from mexitrain_env import Policy

def count(observations, masks, state):
    state = state + observations[:, :50].sum(axis=1, keepdims=True) + 1
    return np.sin(state * np.arange(masks.shape[1])), state

remembers = Policy(count, "basic", initial_state=np.zeros(1), reset_state="match")

class Last:
    def choose(self, view):
        return view.legal_moves()[-1]

greedy = Last

class Tires(Last):
    moves = 0
    def choose(self, view):
        self.moves += 1
        return super().choose(view) if self.moves < 3 else 1 / 0

class Cheat:
    def choose(self, view):
        return "knock"
"""


@pytest.fixture
def own_bots(cli, monkeypatch):
    Path("own_bots.py").write_text(OWN_BOTS)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("own_bots", None)


def seated(game, *bots):
    """A record with these bots in its seats. None is the person."""
    return game.to_record() | {"seating": [{"name": bot or "You", "rival": bot} for bot in bots]}


def seating(path=SAVED):
    return json.loads(Path(path).read_text())["seating"]


def test_a_resumed_game_has_the_same_rivals_and_seat(cli):
    match = [*TABLE, "--seat", 1, "--against", "Greedy-v1", "--against", "easy"]
    cli(*match, "--save", "whole.json", typed=["1"] * 8)
    assert cli(*match, typed=["1"] * 3).endswith(f"To go on: mexitrain play --resume {SAVED}\n")
    assert seating() == [
        {"name": "greedy", "rival": "greedy"},
        {"name": "You"},
        {"name": "easy", "rival": "easy", "checksum": load_bot("easy").checksum},
    ]
    assert "Seat" not in cli("play", "--resume", SAVED, typed=["1"] * 5)
    assert SAVED.read_text() == Path("whole.json").read_text()
    assert "Step 1 of" in (replay := cli("replay", SAVED, "--all")) and ": greedy (0) " in replay


def test_a_change_of_seating_is_told_and_names_stay(cli):
    record = seated(Game(Rules(players=3), 3), None, "greedy", "easy")
    record["seating"][0]["name"] = "Ana\x1b[2J"
    SAVED.write_text(json.dumps(record))
    output = cli("play", "--resume", SAVED, "--seat", 2, "--against", "medium", "--against", "greedy")
    assert "Seat 0 was played by 'easy', and now goes to 'medium'" in output and "Seat 1 was" not in output
    assert "Ana [2J" in output
    assert [sitter["name"] for sitter in seating()] == ["medium", "greedy", "Ana\x1b[2J"]


def test_an_old_record_says_that_it_names_nobody(cli):
    Game(seed=3).save(SAVED)
    assert "names no players" in cli("play", "--resume", SAVED)
    assert [sitter.get("rival") for sitter in seating()] == [None, "champion", "champion", "champion"]


@pytest.mark.parametrize(
    ("bot", "label"),
    [
        ("runs/v1.2", "v1.2"),
        ("runs/v1.2/rival.safetensors", "v1.2"),
        ("own_bots:Last", "Last"),
        ("own_bots:greedy", "own greedy"),
    ],
)
def test_an_own_rival_must_be_named_again_and_the_printed_command_does(cli, own_bots, bot, label):
    write_model("runs/v1.2/rival.safetensors", untrained_model())
    output = cli(*TABLE, "--against", "easy", "--against", bot, typed=["1"])
    saved = SAVED.read_text()
    refusal = cli("play", "--resume", SAVED, status=1)
    assert f"'{label}' in seat 2" in refusal and "--against easy --against BOT" in refusal
    assert SAVED.read_text() == saved
    assert "was played by" not in cli(*shlex.split(output.split("To go on: mexitrain ")[1]), typed=["1"])
    assert len(moves_of(0)) == 2


def test_a_name_in_a_record_is_never_imported(cli, own_bots):
    SAVED.write_text(json.dumps(seated(Game(Rules(players=2), 3), None, "own_bots:Last")))
    assert "not on offer" in cli("play", "--resume", SAVED, status=1)
    assert "own_bots" not in sys.modules


@pytest.mark.parametrize(
    ("bot", "reason"), [("Tires", "raised ZeroDivisionError"), ("Cheat", "returned 'knock'")]
)
def test_a_rival_that_fails_stops_the_game_and_loses_none_of_it(cli, own_bots, bot, reason):
    output = cli(*TABLE, "--against", f"own_bots:{bot}", typed=["1"] * 20, status=1)
    assert f"own_bots:{bot} {reason}" in output and "Saved. To go on" in output
    assert len(moves_of(1)) == output.count(f"{bot} (1) ") == (2 if bot == "Tires" else 0)
    assert "now goes to 'easy'" in cli("play", "--resume", SAVED, "--against", "easy")


@pytest.mark.slow
@pytest.mark.parametrize(
    "opponents",
    [
        ["--against", "own_bots:remembers"],
        ["--against", "own_bots:remembers", "--temperature", 0.5],
        ["--against", "easy", "--temperature", 5],
        ["--against", "easy:temperature=5"],
    ],
    ids=["recurrent", "both", "sampling", "sampling by name"],
)
def test_recurrent_and_sampling_opponents_go_on_after_a_resume_as_they_would_have(cli, own_bots, opponents):
    match = [*TABLE, "--max-pip", 6, "--rounds", 3, *opponents]
    cli(*match, "--save", "whole.json", typed=["1"] * 99)
    output = cli(*match, typed=["1"] * (len(moves_of(0, "whole.json")) * 2 // 3))
    assert Game.load(SAVED).round > 0
    command = shlex.split(output.split("To go on: mexitrain ")[1])
    assert "was played by" not in cli(*command, typed=["1"] * 99)
    assert SAVED.read_text() == Path("whole.json").read_text() and Game.load(SAVED).over


def test_a_temperature_changes_play_and_is_kept_in_the_seating(cli):
    cli(*TABLE, "--against", "easy", "--save", "best.json", typed=["1"] * 8)
    cli(*TABLE, "--against", "easy", "--temperature", 50, typed=["1"] * 8)
    assert moves_of(1) != moves_of(1, "best.json")
    assert [(sitter["rival"], sitter["temperature"]) for sitter in seating()[1:]] == [("easy", 50)] * 2
    assert "now goes to 'easy'" in cli("play", "--resume", SAVED, "--temperature", 0)


def test_the_grandmasters_settings_are_recorded_and_resumed(cli):
    cli(*TABLE, "--against", "grandmaster:budget=1000000:temperature=0.25")
    before = seating()
    assert before[1] == {"name": "grandmaster", "rival": "grandmaster", "temperature": 0.25, "budget": 10**6}
    assert "now goes to" not in cli("play", "--resume", SAVED) and seating() == before
    assert "now goes to 'grandmaster:temperature=0.25:budget=9'" in cli(
        "play", "--resume", SAVED, "--against", "grandmaster:budget=9"
    )


def test_an_own_bot_that_is_named_again_keeps_its_recorded_temperature(cli):
    write_model("mine.safetensors", untrained_model())
    cli(*TABLE, "--against", "mine.safetensors", "--temperature", 2)
    assert "now goes to" not in cli("play", "--resume", SAVED, "--against", "mine.safetensors")
    assert seating()[1]["temperature"] == 2
    assert "now goes to 'mine'" in cli(
        "play", "--resume", SAVED, "--against", "mine.safetensors:temperature=0"
    )
    assert "Keep one" in cli(*TABLE, "--against", "easy:temperature=2", "--temperature", 1, status=1)


def test_the_stored_record_with_settings_resumes_against_the_same_players(cli):
    shutil.copy(stored := DATA / "formats" / "record-v1-settings.json", SAVED)
    assert "now goes to" not in cli("play", "--resume", SAVED)
    assert seating() == json.loads(stored.read_text())["seating"]


@pytest.mark.parametrize(
    "label", ["easy:temperature=-1", "easy:temperature=x", "own_bots:Last:temperature=1"]
)
def test_a_label_with_a_bad_temperature_or_code_is_refused(cli, own_bots, label):
    SAVED.write_text(json.dumps(seated(Game(Rules(players=2), 3), None, label)))
    assert "not on offer" in cli("play", "--resume", SAVED, status=1)
    assert "own_bots" not in sys.modules


def test_a_recurrent_player_gives_hints_in_a_match_but_not_for_a_typed_position(cli, own_bots):
    output = cli(*TABLE, "--hints-from", "own_bots:remembers", typed=["h", "1", "h", "h"])
    _, second, again = re.findall(r"would choose.*?matter", output, re.DOTALL)
    assert second == again
    Path("position.toml").write_text(TYPED)
    assert "play --hints-from" in cli("hint", "position.toml", "--bot", "own_bots:remembers", status=1)


def test_the_rules_come_from_the_players_files_unless_they_are_given(cli):
    def rules_of(*flags):
        cli("play", *flags)
        rules = Game.load(SAVED).rules
        SAVED.unlink()
        return rules

    knock = Rules(players=3, knock=True)
    write_model("knock.safetensors", untrained_model(rules=knock))
    write_model("plain.safetensors", untrained_model(rules=Rules(players=3)))
    assert rules_of("--against", "knock.safetensors") == knock
    assert rules_of("--against", "knock.safetensors", "--players", 2) == Rules(players=2, knock=True)
    assert rules_of("--against", "knock.safetensors", "--default-rules") == Rules()
    both = ["--against", "knock.safetensors", "--against", "plain.safetensors"]
    assert "trained under different rules" in cli("play", *both, status=1) and not SAVED.exists()
    assert rules_of(*both, "--knock") == knock


def test_escape_codes_in_a_files_name_stay_text(cli):
    name, escaped = "a\x1b]0;title\x07", r"a\x1b]0;title\x07"
    write_model(f"{name}.safetensors", untrained_model(rules=Rules(players=2, max_pip=6)))
    Path("position.toml").write_text(TYPED)
    outputs = [
        cli("play", "--against", f"{name}.safetensors", "--save", f"{name}.json"),
        cli("play", "--hints-from", f"{name}.safetensors", "--seat", 0, typed=["hint"]),
        cli("hint", "position.toml", "--bot", f"{name}.safetensors"),
        cli("hint", f"{name}.toml", status=1),
        cli("replay", f"{name}.json", "--gif", f"{name}.gif"),
    ]
    for output in outputs:
        assert escaped in output and "\x1b" not in output and "\x07" not in output


def test_any_player_gives_hints_and_a_failed_hint_is_only_a_message(cli, own_bots):
    assert "own_bots:Last would choose 12-7@m" in cli(
        "play", "--seed", 3, "--hints-from", "own_bots:Last", typed=["h"]
    )
    output = cli(*TABLE, "--save", "b.json", "--hints-from", "own_bots:Cheat", typed=["h", "1"])
    assert "returned 'knock'" in output and len(moves_of(0, "b.json")) == 1


@pytest.mark.parametrize(
    "command",
    [
        ["play", "--against", "v1.2", "--players", 2],
        ["hint", "position.toml", "--bot", "v1.2"],
        ["serve", "--port", 0, "--rival", "mine=v1.2"],
    ],
    ids=lambda command: command[0],
)
def test_trust_and_a_normalizer_reach_the_zip(cli, monkeypatch, command):
    def refuse(bot, **options):
        raise MexitrainError(f"{bot} {options['trust']} {options['normalizer']}")

    zipfile.ZipFile("v1.2", "w").close()
    Path("position.toml").write_text(TYPED)
    monkeypatch.setattr(players, "load_bot", refuse)
    assert "v1.2 False None" in cli(*command, status=1)
    given = cli(*command, "--trust", "--normalizer", "a.pkl", status=1)
    assert "v1.2 True a.pkl" in given
