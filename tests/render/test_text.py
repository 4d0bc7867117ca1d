import re

import click
import pytest

from mexitrain_env import Game, MexitrainError, Rules, Tile, View
from mexitrain_env.render.text import WIDTH, render_text
from tests.core.position import after, position
from tests.support import TABLES, TABLETOP_TABLES, positions

POSITION = {
    "rules": {"players": 2, "max_pip": 6},
    "seat": 0,
    "round": 1,
    "hand": ["6-6", "3-0", "4-1"],
    "trains": [["5-2"], []],
    "mexican": ["5-3", "3-3"],
    "open_trains": [1],
    "hand_sizes": [3, 6],
    "totals": [7, 0],
}

PICTURE = """\
Round 2 of 7, 15 tiles in the boneyard
+-------+
|       +-- Seat 0       end 2  [5|2]
| [5|5] +-- Seat 1  OPEN end 5
|       +-- Mexican OPEN end 3  [5|3] [3|3] << COVER
+-------+
         Score Tiles
> Seat 0     7     3  [6|6] [4|1] [3|0]
  Seat 1     0     6  # # # # # #

Seat 0 to cover the 3-3 on the Mexican train"""


def tiles_in(text):
    return [Tile(int(near), int(far)) for near, far in re.findall(r"\[(\d+)\|(\d+)\]", text)]


def test_a_small_table():
    view = View.from_dict(POSITION)
    assert render_text(view, colour=False) == PICTURE
    assert render_text(view) != click.unstyle(render_text(view)) == PICTURE


@pytest.mark.parametrize("rules", [*TABLES, TABLETOP_TABLES[-1], Rules(players=2, max_pip=18, hand_size=94)])
def test_it_shows_every_tile_that_it_may_and_no_other_within_80_columns(rules):
    names = ["a/long/path/to/some\x1b[2J\nrival"] * rules.players
    for step, game in enumerate(positions(rules, seed=1)):
        if step % 7:
            continue
        view, hands = game.view(1), [game.hand(seat) for seat in range(rules.players)]
        table = [Tile(view.engine, view.engine), *(tile for train in view.trains.values() for tile in train)]
        for given, face_up in [(None, hands[1]), (hands, [tile for hand in hands for tile in hand])]:
            text = render_text(view, given, colour=False, names=names)
            assert sorted(tiles_in(text)) == sorted(table + face_up)
            assert text.count("OPEN") == len(view.open_trains) + 1
            assert ("COVER" in text) == (view.pending_double is not None)
            assert all(
                len(line) <= WIDTH and line.isascii() and line.isprintable() for line in text.split("\n")
            )


@pytest.mark.parametrize(
    ("name", "drawn", "as_wide"),
    [
        ("李小龍", "李小龍", "xxxxxx"),
        ("Zoe\u0308", "Zoe\u0308", "xxx"),
        ("李" * 10, ".." + "李" * 6, "x" * 14),
    ],
)
def test_names_are_lined_up_by_the_columns_that_they_take(name, drawn, as_wide):
    view = Game(Rules(players=2), seed=0).view(0)
    plain = render_text(view, colour=False, names=[as_wide, "Al"])
    assert render_text(view, colour=False, names=[name, "Al"]) == plain.replace(as_wide, drawn)


def test_the_tabletop_rules_show_in_the_last_line():
    def last_line(game):
        return render_text(game.view(1), colour=False).splitlines()[-1]

    game = position("12-3 3-3", "12-1 9-9", own_train_first=True, cover_last_double=True, first_turn=True)
    assert last_line(game) == "Seat 0 to move (own train only)"
    assert last_line(after(game, "12-3@0 12-1@1")) == "Seat 0 to move"
    assert last_line(after(game, "3-3@0")) == "Seat 0 to cover the 3-3 on train 0"


def test_a_finished_round_says_how_it_ended():
    endings = set()
    for seed in range(30):
        *_, game = positions(Rules(max_pip=6, hand_size=6, strict_doubles=True), seed)
        out = [seat for seat in range(4) if not game.hand(seat)]
        ending = render_text(game.view(0), colour=False).splitlines()[-1]
        assert ending == (f"Seat {out[0]} went out" if out else "The round is blocked")
        endings.add(bool(out))
    assert endings == {True, False}


def test_a_view_prints_only_its_own_hand_and_a_game_prints_them_all():
    assert str(View.from_dict(POSITION)) == PICTURE
    game = Game(Rules(players=2, max_pip=3, hand_size=3), seed=0)
    assert tiles_in(str(game.view(1))) == [(3, 3), *game.hand(1)]
    assert tiles_in(str(game)) == [(3, 3), *game.hand(0), *game.hand(1)]


def test_nobody_is_asked_to_cover_a_double_that_no_tile_can():
    data = {"rules": {"players": 2, "max_pip": 3, "hand_size": 2, "strict_doubles": True}, "seat": 0}
    data |= {"round": 0, "hand": ["3-1"], "mexican": ["3-0", "0-0"], "hand_sizes": [1, 2]}
    live, dead = (View.from_dict(data | {"trains": [["3-2", "2-0", *more], []]}) for more in ([], ["0-1"]))
    assert str(live).endswith("Seat 0 to cover the 0-0 on the Mexican train")
    assert str(dead).endswith("Seat 0 to move; no tile is left to cover the 0-0 on the Mexican train")


def test_it_needs_a_hand_and_a_name_for_each_seat():
    view = Game(seed=0).view(0)
    with pytest.raises(MexitrainError, match="hands has 1 entries for 4 players"):
        render_text(view, [view.hand])
    with pytest.raises(MexitrainError, match="names has 2 entries"):
        render_text(view, names=["a", "b"])
