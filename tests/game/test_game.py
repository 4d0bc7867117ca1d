import copy
import pickle
import random

import numpy as np
import pytest

from mexitrain_env import Game, IllegalMove, Rules
from mexitrain_env.game.notation import full_set
from tests.core.position import after, position
from tests.core.strategies import finish, played
from tests.game.probes import refused
from tests.support import ALL_HOUSE_RULES

SMALL = Rules(3, 6, rounds=3, **ALL_HOUSE_RULES)
DEAL = [str(tile) for tile in full_set(6)[:-1]]


def deals_of(game, seed=0):
    return finish(game, seed)["deals"]


def seven_to_cover():
    game = position("7-7 9-9", "12-1 7-3", "2-2", trains={2: "12-7"}, markers=[2], boneyard="8-8 ...")
    return after(game, "7-7@2 draw pass")


@pytest.mark.parametrize(
    ("game", "move", "reason"),
    [
        (seven_to_cover, "12-1@1", "the 7-7 on train 2 must be covered first. Legal: 7-3@2"),
        (lambda: position("12-5", "1-1"), "12-5@1", "train 1 is closed"),
        (lambda: position("12-5", "1-1"), "12-5@2", "there is no train 2 at a table of 2"),
        (lambda: position("12-5", "12-1"), "1-12@0", "it does not hold the 12-1"),
        (lambda: position("12-5", "1-1"), "18-12@0", "it does not hold the 18-12"),
        (lambda: position("12-5 3-1", "1-1"), "3-1@m", "the Mexican train ends in 12"),
        (lambda: position("12-5", "1-1"), "draw", "it has a tile that fits, and must play"),
        (lambda: position("12-5", "1-1"), "pass", "it has a tile that fits, and must play"),
        (lambda: position("3-1", "1-1"), "pass", "it must draw before it passes"),
        (lambda: after(position("3-1", "1-1"), "draw"), "draw", "it has already drawn this turn"),
        (lambda: position("3-1", "1-1", boneyard=""), "draw", "the boneyard is empty"),
        (lambda: position("12-5", "1-1"), "knock", "the knock rule is off"),
        (lambda: position("12-5", "1-1", knock=True), "knock", "straight after a play that leaves one tile"),
        (
            lambda: after(position("12-5 5-4", "1-1", knock=True), "12-5@0"),
            "5-4@0",
            "a knock or a pass comes first",
        ),
        (lambda: in_a_chain(), "12-4@m", "an opening chain goes on its own train only"),
        (lambda: in_a_chain(), "draw", "there is no draw in an opening chain"),
        (
            lambda: position("12-5", "1-1", own_train_first=True, first_turn=True),
            "12-5@m",
            "a first turn is played on one's own train only",
        ),
        (
            lambda: after(position("3-3", "1-1", trains={0: "12-3"}, cover_last_double=True), "3-3@0"),
            "pass",
            "its last tile was a double, so it must draw to cover it",
        ),
        (lambda: played(SMALL), "pass", "the game is over"),
        *((lambda: position("12-5", "1-1"), junk, "is not a move") for junk in (None, 5, 0.5, "", "12-5")),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(game, move, reason):
    game = game()
    before = pickle.dumps(game)
    with refused(reason, IllegalMove):
        game.play(move)
    assert pickle.dumps(game) == before


def in_a_chain():
    return after(position("12-5 12-4", "1-1", opening_chain=True, first_turn=True), "12-5@0")


def test_an_illegal_move_is_a_value_error():
    with pytest.raises(ValueError, match="illegal for seat 0"):
        Game(seed=0).play("knock")


@pytest.mark.parametrize(
    ("deals", "reason"),
    [
        ([DEAL[1:]], "deals[0]: it is missing 0-0"),
        ([["0-1", *DEAL[1:]]], "deals[0]: it repeats 1-0 and is missing 0-0"),
        ([[*DEAL, "6-6"]], "it must not have 6-6...except the engine, 6-6"),
        ([[*DEAL, "7-0"]], "it must not have 7-0...double-6 set"),
        ([[]], "is missing 0-0, 1-0, 1-1, 2-0, 2-1 and 22 more"),
        ([["five", *DEAL[1:]]], "deals[0]: 'five' is not a tile"),
        ([DEAL, DEAL], "there are 2 for 1 rounds"),
        ([], "there are 0 for 1 rounds"),
        (DEAL, "a list of tiles for each round"),
    ],
)
def test_a_bad_deal_says_why(deals, reason):
    with refused(reason):
        Game(Rules(2, 6, rounds=1), deals=deals)


def test_a_deal_must_list_an_engine_that_is_dealt():
    with refused("it is missing 6-6...including the engine"):
        Game(Rules(2, 6, rounds=1, dealt_engine=True), deals=[DEAL])


@pytest.mark.parametrize("seat", [-1, 4, 1.0, True, None, "0"])
@pytest.mark.parametrize("method", [Game.view, Game.hand, Game.resample])
def test_a_bad_seat_says_why(method, seat):
    with refused("seat must be a whole number from 0 to 3"):
        method(Game(seed=0), seat)


@pytest.mark.parametrize("seed", [-1, 0.5, "1", True])
def test_a_bad_seed_says_why(seed):
    with refused("seed must be a whole number of at least 0"):
        Game(seed=seed)


def test_a_seed_gives_the_same_deals_whatever_the_players_do():
    one, other = finish(Game(SMALL, 5), 1), finish(Game(SMALL, np.int64(5)), 2)
    assert one["deals"] == other["deals"] and one["moves"] != other["moves"]


def test_a_seed_gives_the_same_deals_at_any_table_with_that_set():
    assert deals_of(Game(SMALL, 5)) == deals_of(Game(Rules(2, 6, hand_size=3, rounds=3), 5))


def test_different_seeds_differ_however_long_and_so_do_games_without_one():
    seeds = [*range(50), 2**63 - 1, 2**63, 2**64, 2**64 + 1, 10**5000, None, None]
    assert len({tuple(Game(seed=seed).hand(0)) for seed in seeds}) == len(seeds)


def test_global_random_state_is_neither_read_nor_changed():
    records = []
    for seed in (1, 2):
        random.seed(seed)
        np.random.seed(seed)
        records.append(finish(Game(SMALL, 0), 0))
        assert random.random() == random.Random(seed).random()
        assert np.random.rand() == np.random.RandomState(seed).rand()
    assert records[0] == records[1]


def test_a_seed_deals_the_rounds_that_were_not_given():
    assert deals_of(Game(SMALL, 5, deals=[DEAL])) == [DEAL, *deals_of(Game(SMALL, 5))[1:]]


def test_one_round_alone_is_that_round_of_the_match():
    game = Game(SMALL, 5, only_round=1)
    assert (game.round, game.seat, game.view(0).engine, game.view(0).rounds_left) == (1, 1, 5, 0)
    assert deals_of(game) == deals_of(Game(SMALL, 5))[1:2]
    with refused("only_round must be a whole number from 0 to 2"):
        Game(SMALL, only_round=3)


@pytest.mark.parametrize(
    "duplicate",
    [Game.clone, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game, protocol=5))],
    ids=["clone", "copy", "deepcopy", "pickle"],
)
def test_a_copy_goes_on_identically_and_independently(duplicate):
    for moves in range(0, 100, 7):
        game = played(SMALL, 1, moves)
        twin, stray, before = duplicate(game), duplicate(game), (game.to_record(), game.view(0))
        finish(stray, 9)
        assert (game.to_record(), game.view(0)) == before
        assert finish(game, 2) == finish(twin, 2)


def test_writing_to_what_a_game_returns_changes_nothing():
    game = played(SMALL, 1, 60)
    before, view = pickle.dumps(game), game.view(game.seat)
    record = game.to_record()
    for returned in (game.scores[0], game.totals, game.history[0], game.hand(0), game.legal_moves()):
        returned.clear()
    for returned in (view.hand, view.trains["m"], view.totals, record["scores"][0], record["moves"][0]):
        returned.clear()
    assert pickle.dumps(game) == before
    assert view == game.view(game.seat)


def test_a_finished_round_shows_the_hands_behind_its_scores():
    game = played(Rules(3, 6, rounds=3), 1)
    for index in (0, 1, -1):
        ended = game.finished_round(index)
        assert ended.over and ended.history == [game.history[index]]
        assert [sum(tile.pips for tile in ended.hand(seat)) for seat in range(3)] == game.scores[index]
    with refused("no round has finished yet"):
        Game(seed=0).finished_round(0)
    with refused("index must be a whole number from -3 to 2"):
        game.finished_round(3)
