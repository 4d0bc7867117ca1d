import itertools
import json
import os

import pytest
from hypothesis import given

from mexitrain_env import Game, MexitrainError, Rules
from mexitrain_env.files import MAX_TEXT_BYTES
from tests.core.strategies import any_rules, examples, finish, played, seeds
from tests.game.probes import refused
from tests.support import DATA

FIXTURE = DATA / "formats" / "record-v1.json"
TEXT = FIXTURE.read_text()
RECORD = json.loads(TEXT)


def load(tmp_path, content):
    path = tmp_path / "game.json"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Game.load(path)


def test_the_first_format_always_loads_and_its_seed_deals_the_same_last_round():
    game = Game.load(FIXTURE)
    assert [[str(move) for _, move in moves] for moves in game.history] == RECORD["moves"]
    assert (game.round, game.scores) == (1, [[10, 0, 8]])
    while game.round == 1:
        game.play(min(game.legal_moves(), key=str))
    assert " ".join(map(str, game.hand(0))) == "5-3 3-1 2-2 2-1 1-0"


def test_a_record_under_the_tabletop_rules_always_loads():
    game = Game.load(DATA / "formats" / "record-v1-tabletop.json")
    assert game.rules == Rules.tabletop(players=3, max_pip=6, rounds=2, cover_last_double=True)
    assert (game.scores, " ".join(map(str, game.legal_moves()))) == ([[18, 7, 15]], "2-0@0 5-1@1 5-1@m")


@examples(20)
@given(any_rules(most_rounds=3), seeds)
def test_a_record_replays_exactly_and_goes_on_as_the_game_would(rules, seed):
    game = played(rules, seed, moves=seed % 200)
    again = Game.from_record(json.loads(json.dumps(game.to_record())))
    assert again.view(0) == game.view(0)
    assert finish(again) == finish(game)


@pytest.mark.parametrize("options", [{"only_round": 3}, {"seed": 2**63 - 1}, {"seed": 2**70}, {}])
def test_any_game_saves_under_a_name_with_spaces_and_accents(tmp_path, options):
    game, path = Game(Rules(), **options), tmp_path / "mes parties" / "año nuevo é.json"
    game.play(game.legal_moves()[0])
    game.save(str(path))
    assert Game.load(path).to_record() == game.to_record()
    assert os.listdir(path.parent) == [path.name]


def test_the_longest_real_record_is_far_inside_the_limit(tmp_path):
    played(Rules(8, 18, hand_size=23)).save(tmp_path / "long.json")
    assert (tmp_path / "long.json").stat().st_size < MAX_TEXT_BYTES / 10
    assert len(Game.load(tmp_path / "long.json").scores) == 19


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_record_as_editors_save_it(tmp_path, encoding, line_end):
    assert load(tmp_path, TEXT.replace("\n", line_end).encode(encoding)).to_record() == RECORD


@pytest.mark.parametrize("spelling", ["{1}|{0}", "{0}:{1}", " [{0}, {1}] ", None])
def test_a_record_as_people_type_it(spelling):
    def respell(tile):
        numbers = [int(number) for number in tile.split("-")]
        return spelling.format(*numbers) if spelling else numbers

    typed = RECORD | {
        "format": " Mexitrain Record",
        "rules": {name.upper().replace("_", " "): value for name, value in RECORD["rules"].items()},
        "deals": [list(map(respell, deal)) for deal in RECORD["deals"]],
        "moves": [[move.upper().replace("@", " @ ") for move in moves] for moves in RECORD["moves"]],
    }
    assert Game.from_record({f" {key.title()} ": value for key, value in typed.items()}).to_record() == RECORD


@pytest.mark.parametrize(
    ("written", "seed"),
    [
        *((form, 10**6) for form in ("1000000", "1e6", "1000000.0", '"1e6"', '" 1E+6 "', '"1_000_000"')),
        ('"9.007199254740993e15"', 2**53 + 1),
    ],
)
def test_spellings_of_a_count(tmp_path, written, seed):
    text = json.dumps(RECORD | {"checksum": None}).replace(json.dumps(RECORD["seed"]), written)
    assert load(tmp_path, text).to_record()["seed"] == str(seed)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": "mexitrain-rival"}, "is not a mexitrain record file"),
        ({"version": 2, "new_key": 1}, "has format version 2, and this release reads up to 1. Upgrade"),
        ({"version": 0}, "version: should be greater than or equal to 1"),
        ({"move": []}, "unknown key 'move'. Did you mean 'moves'?"),
        ({"seed": "1,000"}, "seed: '1,000' can be read two ways"),
        ({"seed": 1.2345678901234568e18}, "seed: ...has lost digits. Write it in quotes"),
        ({"seed": None}, "deals: there are 2 for 3 rounds"),
        ({"rules": {"players": 9}}, "rules: players must be a whole number from 2 to 8"),
        ({"deals": RECORD["deals"][::-1]}, "deals[0]: it must not have 6-6 and is missing 5-5"),
        ({"moves": [["knock"]]}, "moves[0][0]: knock is illegal for seat 0"),
        ({"moves": [[7]]}, "moves[0][0]: 7 is not a move"),
        ({"moves": [RECORD["moves"][0][:-1], ["draw"]]}, "moves[1][0]: the round before has not ended"),
        ({"moves": [[*RECORD["moves"][0], "draw"]]}, "the round has already ended"),
        ({"moves": [["pass"] * 10_001]}, "moves[0]: ...at most 10000 items"),
        ({"scores": [[0, 0, 0]]}, "scores: the moves give ... The record has been altered"),
    ],
)
def test_a_bad_record_names_the_file_the_key_and_the_cause(tmp_path, change, reason):
    with refused(f"game.json: ...{reason}"):
        load(tmp_path, json.dumps(RECORD | change))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b" \r\n", "is empty"),
        (TEXT[:200], "is not valid JSON...line"),
        (TEXT.replace('"version": 1', '"version": 1, "version": 1'), "the key 'version' is given twice"),
        ('{"format": "é"}'.encode("cp1252"), "is not text in UTF-8 or UTF-16. Save it as UTF-8"),
        ("[]", "is not a mexitrain record file"),
        ("[" * 18 + "]" * 18, "it nests deeper than 16 levels"),
        ("[" * 10**6, "it nests deeper than 16 levels"),
        ("9" * 10**6, "is not valid JSON: it has a number of over 100 digits"),
        (TEXT + " " * MAX_TEXT_BYTES, "is over the limit of 2,000,000 bytes"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_says_why(tmp_path, content, reason):
    with refused(f"game.json: ...{reason}"):
        load(tmp_path, content)


def test_a_bad_path_says_why_and_loses_nothing(tmp_path):
    game = Game.load(FIXTURE)
    with refused("nowhere.json: cannot be read: No such file"):
        Game.load(tmp_path / "nowhere.json")
    (tmp_path / "folder").mkdir()
    with refused("folder: cannot be written"):
        game.save(tmp_path / "folder")
    for path in (None, 1, "a\0b"):
        for method in (Game.load, game.save):
            with refused("is not a path"):
                method(path)
    assert os.listdir(tmp_path) == ["folder"]


def test_a_full_disk_leaves_the_old_record_whole(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    load(tmp_path, TEXT)
    monkeypatch.setattr(os, "fsync", full)
    with refused("cannot be written: No space left on device"):
        Game(seed=0).save(tmp_path / "game.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == [TEXT]


@pytest.mark.slow
def test_no_flipped_bit_loads_as_another_game(tmp_path):
    game, path = Game(Rules(players=2, max_pip=6, rounds=3), seed=1234567), tmp_path / "game.json"
    for _ in range(5):
        game.play(game.legal_moves()[0])
    game.save(path)
    content, refused = path.read_bytes(), 0
    for place, bit in itertools.product(range(len(content)), (0, 1, 5)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1 << bit]) + content[place + 1 :])
        try:
            assert Game.load(path).to_record() == game.to_record()
        except MexitrainError:
            refused += 1
    assert refused > len(content)
