import copy
import json
import pickle

import pytest
from hypothesis import given

from mexitrain_env import Game, Rules, View
from mexitrain_env.game.rules import TINY_SETS
from tests.core.position import after, position, tiles
from tests.core.strategies import any_rules, examples, played, random_play, seeds
from tests.game.probes import all_made_of, refused
from tests.support import ALL_HOUSE_RULES, DATA

# Seat 0 laid 6-5, seat 1 drew and passed, and seat 2 laid 6-3 on the Mexican train.
TYPED = {
    "rules": {"players": 3, "max_pip": 6},
    "seat": 0,
    "round": 0,
    "hand": ["5-4", "5-2", "3-1", "0-0"],
    "trains": [["6-5"], [], []],
    "mexican": ["6-3"],
    "open_trains": [1],
    "hand_sizes": [4, 6, 4],
}
ANY = [9] * 7
HISTORY = [[0, "6-5@0"], [1, "draw"], [1, "pass"], [2, "6-3@m"]]
AT_HOME = {"dealt_engine": True, "own_train_first": True, "cover_last_double": True}


def rules(**settings):
    return {"rules": TYPED["rules"] | settings}


def test_what_a_view_shows():
    game = position("3-3 9-1", "12-1", "2-2 4-4", trains={"m": "12-3"}, markers=[2], boneyard="8-8 7-7")
    view = after(game, "3-3@m draw").view(1)
    assert (view.seat, view.to_move, view.phase, view.over, view.legal_moves()) == (1, 0, "drawn", False, [])
    assert (view.hand, view.hand_sizes, view.boneyard) == (tiles("12-1"), [2, 1, 2], 1)
    assert view.trains == {0: [], 1: [], 2: [], "m": [(12, 3), (3, 3)]}
    assert (view.ends, view.open_trains, view.pending_double) == ({0: 12, 1: 12, 2: 12, "m": 3}, [2], "m")


def test_a_view_is_a_snapshot():
    game = played(Rules(rounds=2), moves=20)
    view = game.view(game.seat)
    before = view.to_dict()
    *_, game = random_play(game)
    assert view.to_dict() == before
    assert pickle.loads(pickle.dumps(view)) == copy.deepcopy(view) == view != game.view(view.seat)


def test_the_evidence_of_draws_passes_and_choices():
    game = position("6-5 5-4 1-1", "2-0 2-1", "6-3 0-0", max_pip=6, boneyard="4-4 ...")
    evidence = after(game, "6-5@0 draw pass 6-3@m 5-4@0").view(1).to_dict()["evidence"]
    assert evidence["may_hold"][1] == [3, 3, 3, 3, 3, 3, 0]
    assert evidence["declined"] == [[3, 6], [], []]
    assert (evidence["own_streak"], evidence["draws"]) == ([2, 0, 0], [0, 1, 0])


def check_round_trip(view):
    data = view.to_dict()
    assert json.loads(json.dumps(data)) == data
    again = View.from_dict(data)
    assert again.to_dict() == data
    assert all_made_of(again) == all_made_of(view)
    least = {key: data[key] for key in (*TYPED, "to_move", "phase")}
    guessed = View.from_dict(least)
    # The tiles do not always show whether a first turn is over.
    assert guessed.legal_moves() == view.legal_moves() or view.rules.own_train_first
    told = view.to_dict(history=True)
    retraced = View.from_dict(least | {key: told[key] for key in ("history", "totals", "rounds_left")})
    assert retraced.to_dict(history=True) == View.from_dict(told).to_dict(history=True) == told


@pytest.mark.slow
@examples(20)
@given(any_rules(), seeds)
def test_every_real_view_is_accepted_and_gives_the_same_features_and_moves(rules, seed):
    for made, game in enumerate(random_play(Game(rules, seed), seed)):
        if game.over or made % 19 == seed % 19:
            check_round_trip(game.view(game.seat))
            check_round_trip(game.view(made % rules.players))


@pytest.mark.slow
@pytest.mark.parametrize("house_rules", [{}, ALL_HOUSE_RULES, ALL_HOUSE_RULES | AT_HOME])
def test_every_view_of_a_small_match_is_accepted(house_rules):
    for game in random_play(Game(Rules(3, 6, **house_rules), 1)):
        check_round_trip(game.view(game.seat))
    for index in range(7):
        check_round_trip(game.finished_round(index).view(0))


@pytest.mark.parametrize("max_pip", TINY_SETS)
def test_every_view_and_record_of_a_tiny_set_reads_back(max_pip):
    for game in random_play(Game(Rules(2, max_pip, 2, rounds=3, dealt_engine=max_pip % 2 == 1), 1)):
        view = game.view(game.seat)
        check_round_trip(view)
        assert view.sample_game(0).view(view.seat) == view
    assert Game.from_record(game.to_record()).totals == game.totals


def test_what_is_left_out_is_worked_out():
    view = View.from_dict(TYPED)
    assert (view.to_move, view.phase, view.boneyard, view.rounds_left) == (0, "turn", 11, 6)
    assert (view.totals, view.pending_double, view.to_dict()["turn"]) == ([0, 0, 0], None, 3)
    assert View.from_dict(TYPED | {"mexican": ["6-3", "3-3"], "hand_sizes": [4, 6, 3]}).pending_double == "m"


def test_a_seat_that_has_only_played_elsewhere_is_past_its_first_turn():
    view = View.from_dict(TYPED | {"trains": [[], [], []], "mexican": ["6-5", "5-3"]})
    assert view.to_dict()["turn"] == 3


@pytest.mark.parametrize(
    ("change", "turn"),
    [
        ({"trains": [[], [], []], "mexican": [], "open_trains": [], "hand_sizes": [4, 5, 5]}, 0),
        ({"trains": [[], [], ["6-5"]], "mexican": [], "open_trains": []}, 1),
        ({"trains": [[], [], ["6-5"]], "mexican": []}, 2),
        ({"trains": [[], [], ["6-5"]]}, 5),
        ({"mexican": []}, 5),
    ],
)
def test_under_the_tabletop_rules_the_turn_is_guessed_from_who_has_moved(change, turn):
    view = View.from_dict(TYPED | rules(tabletop=True) | change)
    assert (view.to_dict()["turn"], view.first_turn) == (turn, turn < 3)


@pytest.mark.parametrize("name", ["view-v1.json", "view-v1-history.json"])
def test_stored_views_always_open_whole(name):
    data = json.loads((DATA / "formats" / name).read_text())
    assert View.from_dict(data).to_dict(history="history" in data) == data


def test_a_history_is_written_only_on_request_and_may_be_typed_loosely():
    view = View.from_dict(
        TYPED | {"History": [["0", "5|6 @ 0"], [1, "Draw"], [1, " pass"], [2, "3:6@Mexican"]]}
    )
    assert view.to_dict(history=True) == view.to_dict() | {"history": HISTORY}
    assert "history" not in view.to_dict() and view.to_dict()["evidence"]["may_hold"][1][6] == 0
    with refused("this view has no history"):
        View.from_dict(TYPED).to_dict(history=True)


def test_a_view_as_people_type_it():
    typed = {
        " Rules": {"PLAYERS": "3", "max pip": 6},
        "Seat": "0",
        "phase": " Turn ",
        "round": 0.0,
        "HAND": ["4|5", "5:2", [1, 3], " 0 - 0 "],
        "trains": [["5-6"], [], []],
        "Mexican ": [[3, 6]],
        "Open Trains": [" 1"],
        "hand-sizes": [4, "6", "4e0"],
    }
    assert View.from_dict(typed) == View.from_dict(TYPED)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": 2}, "version: this release reads views up to version 1. Upgrade"),
        ({"hands": []}, "unknown key 'hands'. Did you mean 'hand'?"),
        ({"seat": 3}, "seat: there is no seat 3"),
        ({"to_move": -1}, "to_move: should be greater than or equal to 0"),
        ({"phase": "over?"}, "phase: should be 'turn'"),
        ({"round": 7}, "round: rounds run from 0 to 6"),
        ({"rounds_left": 7}, "rounds_left: at most 6"),
        ({"hand": ["5-4", "5-2", "3-1", "x"]}, "hand[3]: 'x' is not a tile"),
        ({"hand": ["5-4", "5-2", "3-1", "7-0"]}, "hand: 7-0 is not in a double-6 set"),
        ({"hand": ["5-4", "5-2", "3-1", "4-5"]}, "hand: 4-5 appears twice"),
        ({"hand": ["5-4", "5-2", "3-1", "6-6"]}, "hand: 6-6 appears twice: it is also in the hub"),
        ({"hand": ["0-0"] * 10**5}, "hand: ...at most 190 items"),
        ({"mexican": ["6-5"]}, "mexican: 6-5 appears twice: it is also in trains[0]"),
        ({"mexican": ["4-3"]}, "mexican: 4-3 does not match the open end, which is 6"),
        ({"trains": [["6-5"], []]}, "trains: has 2 entries for 3 players"),
        ({"trains": [["6-5", "5-5"], ["6-1", "1-1"], []]}, "trains: trains [0, 1] each end in an uncovered"),
        ({"trains": [["6-5"], [], ["6-1", "1-1"]]}, "open_trains: seat 2 cannot leave an uncovered double"),
        ({"pending_double": "m"}, "pending_double: no train ends in a live double"),
        ({"pending_double": "x"}, "pending_double: 'x' is not a train"),
        ({"open_trains": [1, 1]}, "open_trains: lists a seat twice"),
        ({"open_trains": [1, 2]}, "open_trains: a train opens only after a draw"),
        ({"hand_sizes": [5, 6, 4]}, "hand_sizes: gives seat 0 5 tiles, but hand lists 4"),
        ({"hand_sizes": [4, 10, 0]}, "hand_sizes: a seat with no tiles has ended the round"),
        ({"hand_sizes": [4, 11, 11]}, "hand_sizes: the hands and the table have 1 more tiles than the set"),
        ({"hand_sizes": [4, 4, 4]}, "hand_sizes: ...the boneyard would be larger than it began"),
        ({"hand_sizes": [4, 9, 1]}, "hand_sizes: ...need 4 from the boneyard, which has lost 1"),
        (rules(hand_size=9), "hand_sizes: each seat was dealt 9 tiles"),
        ({"boneyard": 12}, "boneyard: the other counts leave 11 tiles, not 12"),
        ({"totals": [0, 5, 0]}, "totals: 0 finished rounds cannot score so much"),
        ({"turn": 4}, "turn: turn 4 of this round is seat 1's, not 0's"),
        ({"turn": 0}, "turn: seat 1 has moved before its first turn"),
        ({"phase": "drawn"}, "phase: after a draw only the tile just drawn can fit"),
        ({"phase": "drawn", "hand_sizes": [4, 5, 4], "open_trains": []}, "phase: 'drawn' needs a tile"),
        ({"phase": "knock"} | rules(knock=True), "phase: 'knock' needs ... one tile"),
        ({"phase": "chain"}, "phase: 'chain' needs the opening_chain rule"),
        ({"phase": "chain", "turn": 3} | rules(opening_chain=True), "turn: an opening chain comes only"),
        ({"phase": "over"}, "phase: 'over' needs the mover to be out, or a blocked table"),
        (
            rules(own_train_first=True) | {"turn": 0, "open_trains": [], "hand_sizes": [4, 5, 5]},
            "the Mexican train",
        ),
        (rules(cover_last_double=True) | {"hand_sizes": [4, 6, 0]}, "hand_sizes: a seat with no tiles"),
        ({"history": []}, "history: leads to trains [[], [], []], but the view has [['6-5'], [], []]"),
        ({"history": HISTORY[1:]}, "history[0]: it is seat 0's move there, not seat 1's"),
        ({"history": [HISTORY[0], *HISTORY[2:]]}, "history[1]: seat 1 cannot make the move pass there"),
        ({"history": [[0, "6-5@1"]]}, "history[0]: seat 0 cannot make the move 6-5@1 there"),
        ({"history": [[5, "draw"]]}, "history[0]: there is no seat 5"),
        ({"history": [[0, "6-5"]]}, "history[0][1]: '6-5' is not a move"),
        ({"history": ["6-5@0"]}, "history[0]: should be a valid tuple"),
        ({"history": HISTORY * 10**4}, "history: ...at most"),
        ({"history": [*HISTORY, [0, "draw"]]}, "history: leads to hand_sizes [5, 6, 4]"),
        ({"history": HISTORY, "turn": 6}, "history: leads to turn 3, but the view has 6"),
        (
            {"history": HISTORY, "evidence": {"draws": [0, 0, 0]}},
            "history: leads to evidence.draws [0, 1, 0]",
        ),
        (
            {"history": HISTORY, "seat": 1, "to_move": 0, "hand": ["6-0", "5-0", "4-0", "3-0", "2-0", "1-0"]},
            "history: its draws and passes do not fit the hand",
        ),
        ({"evidence": {"draws": [0, 1]}}, "evidence.draws: has 2 entries for 3 players"),
        ({"evidence": {"draws": [0, 2, 0]}}, "evidence.draws: they add up to 2"),
        ({"evidence": {"own_streak": [2, 0, 0]}}, "evidence.own_streak[0]: that train has only 1"),
        ({"evidence": {"declined": [[7], [], []]}}, "evidence.declined[0]: has a number beyond the set"),
        ({"evidence": {"may_hold": [ANY, ANY, [9]]}}, "evidence.may_hold[2]: needs 7 entries"),
        (
            {"evidence": {"may_hold": [[1] * 7, ANY, ANY]}},
            "may_hold[0]: allows 1 tiles with a 5, but hand has 2",
        ),
        (
            {"evidence": {"may_hold": [ANY, [9, 9, *[0] * 5], ANY]}},
            "may_hold[1]: leaves too few unseen tiles",
        ),
        (
            {"hand_sizes": [4, 11, 10], "evidence": {"may_hold": [ANY, [0, *ANY[1:]], [0, *ANY[1:]]]}},
            "evidence.may_hold: leaves 0 places for the 6 unseen tiles with a 0",
        ),
    ],
)
def test_a_view_that_cannot_be_real_is_refused_naming_the_field(change, reason):
    with refused(f"view: ...{reason}"):
        View.from_dict(TYPED | change)


@pytest.mark.parametrize("key", ["seat", "round", "hand", "trains", "hand_sizes"])
def test_a_missing_field_is_named(key):
    with refused(f"view: {key}: is missing"):
        View.from_dict({name: value for name, value in TYPED.items() if name != key})


def test_a_value_too_deep_to_print_is_refused_like_any_other():
    deep = []
    for _ in range(10**4):
        deep = [deep]
    with refused("hand[0]: ... is not a tile"):
        View.from_dict(TYPED | {"hand": deep})
