import random
import re
from pathlib import Path

import pytest

from mexitrain_env import MexitrainError, View, load_bot
from mexitrain_env.play.position import read_position
from tests.render.test_text import POSITION
from tests.support import ROOT, TABLES, positions

EXAMPLE = re.search(r"```toml\n(.*?)```", (ROOT / "docs" / "terminal.md").read_text(), re.DOTALL)[1]
TYPED = """\
engine = 5
hand = "6-6 3-0 4-1"
trains = ["5-2", ""]
mexican = "5-3 3-3"
open_trains = [1]
hand_sizes = [3, 6]
totals = [7, 0]
rules = { max_pip = 6 }
"""


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        path = tmp_path / "mi posición.toml"
        path.write_bytes(text.encode(encoding))
        return read_position(path)

    return read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_typed_position_is_the_view(read, encoding):
    assert read(TYPED.replace("\n", "\r\n"), encoding) == View.from_dict(POSITION)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"6-6 3-0 4-1"', '" 6:6,0|3 ;\\t[4, 1] "'),
        ('"6-6 3-0 4-1"', '"[6|6][3|0] (1,4)"'),
        ('"6-6 3-0 4-1"', '"6 - 6  3 \u2013 0 4/1"'),
        ('"6-6 3-0 4-1"', '["6-6", [3, 0], "1|4"]'),
        ('"5-3 3-3"', '"3-5 3-3"'),
        ("engine = 5", "round = 1"),
        ("engine = 5", "ENGINE = 5e0\nRound = 1\nseat = 0"),
        ("hand_sizes", '" Hand Sizes "'),
        ("max_pip = 6", "Max-Pip = 6, players = 2"),
    ],
)
def test_other_ways_to_write_it(read, old, new):
    assert read(TYPED.replace(old, new)) == View.from_dict(POSITION)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("engine = 5\n", "", "engine: is missing"),
        ("engine = 5", "engine = 7", "engine: 7 is not in a double-6 set"),
        ("engine = 5", "engine = 5\nround = 2", "round: counted from 0, the engine 5 is round 1, not 2"),
        ("engine", "engin", "unknown key 'engin'. Did you mean 'engine'?"),
        ("3-0", "3 0", "hand[1]: '3' is not a tile"),
        ("3-0 4-1", "3-0-4-1", "hand[1]: '3-0-4-1' is not a tile"),
        ("3-0", "3-3", "hand: 3-3 appears twice"),
        ("3-0", "7-0", "hand: 7-0 is not in a double-6 set"),
        ("5-2", "4-2", "trains[0]: 4-2 does not match the open end"),
        ("[3, 6]", "[4, 6]", "hand_sizes: gives seat 0 4 tiles"),
        ("[3, 6]", "[3]", "hand_sizes: lists 1 seats: players must be"),
        ('""]', '"", "5-3"]', "trains: has 3 entries for 2 players"),
        ('"5-3 3-3"', '"' + "5-3 " * 100_000 + '"', "mexican: List should have at most 190 items"),
        ('"5-3 3-3"', "5-3", "is not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_names_the_file_the_key_and_the_cause(read, old, new, reason):
    with pytest.raises(MexitrainError, match=re.escape(f"mi posición.toml: {reason}")):
        read(TYPED.replace(old, new))


@pytest.mark.parametrize("pasted", ["mexican =\u00a0''", "mexican = \u201c\u201d"])
def test_text_from_a_word_processor_is_named_as_the_cause(read, pasted):
    with pytest.raises(MexitrainError, match=r"line 4.*curly quotes or no-break spaces"):
        read(TYPED.replace('mexican = "5-3 3-3"', pasted))


def test_a_slip_of_one_key_gives_a_view_or_our_own_error(read):
    rng, refused = random.Random(0), 0
    for _ in range(300):
        place = rng.randrange(len(TYPED))
        try:
            view = read(TYPED[:place] + rng.choice('0123456789-|:,[]" x') + TYPED[place + 1 :])
        except MexitrainError:
            refused += 1
        else:
            assert View.from_dict(view.to_dict()) == view
    assert 0 < refused < 300


@pytest.mark.parametrize("rules", TABLES)
def test_any_view_in_toml_is_a_position(read, rules):
    tomli_w = pytest.importorskip("tomli_w")

    def without_nulls(data):
        return {key: value for key, value in data.items() if value is not None}

    for view in [game.view(game.seat) for game in positions(rules, seed=1)][::10]:
        data = without_nulls(view.to_dict() | {"rules": without_nulls(rules.to_dict())})
        assert read(tomli_w.dumps(data)) == view


@pytest.mark.parametrize("bot", ["champion", "strategist"])
def test_the_example_in_the_help_is_ranked_as_the_bot_ranks_it(cli, bot):
    Path("position.toml").write_text(
        "\n".join(line for line in cli("hint", "--help").splitlines() if " = " in line)
    )
    output = cli("hint", "position.toml", "--bot", bot)
    ranking = [str(move) for move, _ in load_bot(bot).rank(read_position("position.toml"))]
    rows = [line.split() for line in output.split("would choose")[1].splitlines()[1:5]]
    assert sorted(ranking) == ["3-11@m", "3-8@m", "9-4@0", "9-9@0"]
    assert [move for move, _ in rows] == ranking
    if bot == "champion":
        assert sum(float(share.strip("<%")) for _, share in rows) == pytest.approx(100, abs=3)
        assert "not a chance of winning" in " ".join(output.split())


def test_the_grandmasters_hint_is_in_plain_words(cli):
    Path("position.toml").write_text(EXAMPLE)
    rows = cli("hint", "position.toml", "--bot", "grandmaster:budget=5000").split("would choose")[1]
    best, *others = [row.split(maxsplit=1)[1] for row in rows.splitlines()[1:5]]
    assert best == "best"
    assert all(re.fullmatch(r"about as good|(about|perhaps) \d+ pips? worse", other) for other in others)


def test_a_temperature_flattens_the_percentages(cli):
    Path("position.toml").write_text(EXAMPLE)
    assert cli("hint", "position.toml", "--temperature", 1e6).count(" 25%") == 4


def test_there_is_no_hint_off_turn(cli):
    Path("position.toml").write_text(TYPED + "to_move = 1")
    assert "it is seat 1's turn" in cli("hint", "position.toml", status=1)


def test_the_example_in_the_manual_reads(read):
    view = read(EXAMPLE)
    assert (view.ends, view.rules.knock) == ({0: 9, 1: 8, 2: 12, 3: 2, "m": 3}, True)
