import pickle

import numpy as np
import pytest

from mexitrain_env import IllegalMove, Move, Tile
from mexitrain_env.game.notation import full_set, masks_of, tiles_in
from tests.core.position import after, position
from tests.game.probes import refused

SPELLINGS = [
    "12-5",
    "12|5",
    "12:5",
    "12/5",
    "12,5",
    "[12, 5]",
    "(12,5)",
    " 12 - 05 ",
    "12\u20135",
    "12-5\u00a0",
]


@pytest.mark.parametrize("tile", [*SPELLINGS, [12, 5], (12, 5), [np.int8(12), np.int64(5)], Tile(12, 5)])
def test_spellings_of_a_tile(tile):
    assert repr(Tile.parse(tile)) == "Tile(near=12, far=5)"


@pytest.mark.parametrize(
    "tile",
    ["", "125", "12 5", "1 2-5", "12-5-3", "-1-5", "12.5", "a-b", None, 125, [12], [1.5, 2], [True, 1]],
)
def test_what_is_not_a_tile(tile):
    with refused('is not a tile. Write one as "12-5"'):
        Tile.parse(tile)


@pytest.mark.parametrize("tile", ["19-0", [-1, 2], [2, 10**30]])
def test_a_tile_beyond_every_set(tile):
    with refused("numbers run from 0 to 18"):
        Tile.parse(tile)


@pytest.mark.parametrize("tile", [*SPELLINGS, "5|12"])
@pytest.mark.parametrize("train", ["@m", " @ M ", "@Mexican"])
def test_a_play_is_taken_in_any_spelling_and_kept_in_one(tile, train):
    game = position("12-5 1-1", "2-2")
    game.play(tile + train)
    assert [str(move) for _, move in game.history[0]] == ["12-5@m"]


@pytest.mark.parametrize(("text", "kind"), [("draw", "draw"), (" PASS\n", "pass"), ("K nock", "knock")])
def test_the_words(text, kind):
    assert Move.parse(text) == Move(kind)


@pytest.mark.parametrize(
    "move",
    [
        *["", "12-5", "12-5@", "12-5@8", "12-5@-1", "12-5@10", "12-5@x", "19-5@0", "play", "draw pass"],
        *[None, 3, 1.5, b"draw", ["draw"], Move("play"), Move("fold"), " " * 10**6 + "draw"],
    ],
    ids=lambda move: repr(move)[:20],
)
def test_what_is_not_a_move(move):
    with refused("is not a move. Write one as 12-5@0", IllegalMove):
        Move.parse(move)


def test_every_play_survives_text_and_pickle():
    for near, far in np.ndindex(19, 19):
        for train in [*range(8), "m"]:
            move = Move("play", Tile(near, far), train)
            assert Move.parse(str(move)) == pickle.loads(pickle.dumps(move)) == move


def test_a_tile_on_a_train_points_away_from_the_hub():
    game = after(position("12-5 9-5 1-1", "2-2", opening_chain=True, first_turn=True), "5-12@0 9-5@0")
    assert game.view(0).trains[0] == [(12, 5), (5, 9)]


def test_hands_survive_the_kernels_masks():
    hand = full_set(18)[::-3]
    assert tiles_in(np.array(masks_of(hand, 19))) == hand
