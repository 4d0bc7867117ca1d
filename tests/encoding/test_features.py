"""Each feature's meaning and scale, worked out on paper. Stored rivals rely on both for good."""

import math

import pytest
from hypothesis import given

from mexitrain_env import Game
from mexitrain_env.encoding.feature_names import FEATURE_LIMIT, FEATURES
from tests.core.position import after, position
from tests.core.strategies import any_rules, examples, random_play, seeds
from tests.core.test_rules import EVERY_OTHER_FIVE
from tests.game.probes import features_of

# With double-12, the units of one tile's score, of a hand's score, and of unseen tiles with a number.
TILE, HAND, UNSEEN = 1 / 12, 1 / 60, 1 / 6


def check(game, move, **expected):
    view = game.view(game.seat)
    row = features_of(view)[[str(legal) for legal in view.legal_moves()].index(move)]
    assert {name: row[FEATURES.index(name)] for name in expected} == pytest.approx(expected, abs=1e-5)


def holds(tiles, showing, unseen):
    """The chance that a hand of that many unseen tiles has one of those that show a number."""
    return 1 - math.comb(unseen - showing, tiles) / math.comb(unseen, tiles)


def either(*chances):
    return 1 - math.prod(1 - chance for chance in chances)


def midgame():
    """The chain is 12-5 5-5 5-3 3-1. Seat 1 is next and open, seat 2 leads, and 78 tiles are unseen."""
    hands = "12-5 5-5 5-3 3-1 9-8 8-2 7-7 10-6", "11-11 11-0 6-0", "2-1 4-4"
    return position(*hands, trains={"m": "12-9", 1: "12-10", 2: "12-4 4-0"}, markers=[1])


def test_a_spare_tile_on_the_mexican_train():
    game, move = midgame(), "9-8@m"
    check(game, move, legal=1, on_own=0, on_mexican=1, on_rival=0, knocks=0, closes_train=0, is_double=0)
    check(game, move, pips_shed=17 * TILE, keeps_chain=1, chain_loss=0, far_unseen=11 * UNSEEN)
    check(game, move, chain_tiles=4 / 5, chain_pips=39 * HAND, chain_turns=3 / 5, chain_ends_in_double=0)
    check(game, move, chain_pips_1=17 * TILE, chain_pips_3=39 * HAND, chain_pips_in_time=17 * HAND)
    check(game, move, goes_out=0, all_in_chain=0, turns_to_go_out=6 / 8, chain_fits_shared=0)
    check(
        game, move, tail_unseen=12 * UNSEEN, tail_bridges=5 / 3, own_end_tiles=1 / 2, own_end_recovery=6 / 8
    )
    check(game, move, can_play_next=1, numbers_held=9 / 13, spare_numbers=5 / 13, spare_links=0)
    # The spares are 8-2 and 10-6, which fit, and 7-7, which 12 unseen tiles could let out.
    check(game, move, spare_tiles=3 / 4, spare_pips=40 * HAND, spares_that_fit=2 / 2, spare_doubles=1)
    check(game, move, stranded_doubles=1, heaviest_spare=16 * TILE, heaviest_fitting_spare=16 * TILE)
    check(game, move, spare_wait=4 / 16, spare_wait_pips=14 * 4 / 16 * TILE, worst_spare_wait=4 / 16)
    check(game, move, far_double_unseen=1, far_spares=1 / 2, far_chain_tiles=0, near_unseen=11 * UNSEEN)
    check(game, move, far_repeated=0, near_repeated=0, owner_tiles=0, owner_holds_far=0, draw_covers=0)


def test_a_chain_tile_on_the_own_train():
    game, move = midgame(), "12-5@0"
    check(
        game, move, on_own=1, on_mexican=0, keeps_chain=1, chain_loss=0, chain_tiles=3 / 5, chain_turns=2 / 5
    )
    check(game, move, chain_pips_1=18 * TILE, own_end_tiles=2 / 2, far_chain_tiles=2 / 2, far_double_unseen=0)
    check(game, move, spare_links=1 / 3, spare_run_tiles=2 / 3, spare_run_pips=27 * HAND)


def test_a_chain_tile_played_elsewhere():
    game = position("12-5 5-3 12-1", "2-2", trains={"m": "12-3", 1: "12-6 6-5"}, markers=[1])
    # 12-5 5-3 is worth 40 + 25; what is left is 12-5, worth 20 + 17.
    check(game, "3-5@m", keeps_chain=0, chain_loss=28 / 64, far_repeated=1, chain_fits_shared=1 / 3)
    check(game, "12-1@0", keeps_chain=0, chain_loss=(65 - 33) / 64, chain_tiles=0, spares_that_fit=2 / 2)
    check(position("12-5 1-1", "2-2", markers=[1]), "12-5@m", near_repeated=1, can_play_next=0)


def test_in_a_hurry_early_pips_count_most():
    soon = (19 * 4 + (12 + 10) * 3 + 6 * 2) / 5  # Each tile's pips and 2, by the turns left of 5.
    check(midgame(), "9-8@m", hurried_pips=soon * HAND, hurried_risk=(79 - soon) * HAND, hurried_tiles=4 / 5)
    check(midgame(), "9-8@m", hurried_gain=0)
    check(midgame(), "12-5@0", hurried_gain=(((12 + 10) * 4 + 6 * 3) / 5 - soon) * TILE)


def test_what_the_rivals_may_hold_and_play():
    game, move = midgame(), "10-6@1"  # It leaves the ends 6, 0 and, on the Mexican train, 9.
    next_6, next_9, next_10 = holds(3, 12, 78), holds(3, 11, 78), holds(3, 11, 78)
    lead_6, lead_9, lead_10, lead_0 = holds(2, 12, 78), holds(2, 11, 78), holds(2, 11, 78), holds(2, 12, 78)
    check(game, move, on_rival=1, owner_tiles=3 / 8, owner_is_leader=0)
    check(game, move, owner_holds_far=next_6, owner_holds_near=next_10)
    check(game, move, next_holds_far=next_6, leader_holds_far=lead_6, rivals_hold_far=(next_6 + lead_6) / 2)
    check(game, move, nobody_holds_far=1 - either(next_6, lead_6))
    check(game, move, rivals_spare_far=either(next_6 / 2, lead_6 / 2))
    check(game, move, rivals_spare_near=either(next_10 / 2, lead_10 / 2))
    plays = either(next_6, next_9), either(lead_0, lead_6, lead_9)
    check(game, move, next_can_play=plays[0], leader_can_play=plays[1], rivals_can_play=sum(plays) / 2)
    sheds = next_9 / 2, either(lead_6 / 2, lead_9 / 2)
    check(game, move, next_can_shed=sheds[0], leader_can_shed=sheds[1], rivals_can_shed=sum(sheds) / 2)
    check(game, move, fit_survives=1 - either(next_9 / 2, lead_9 / 2))


def test_the_situation():
    game, move = midgame(), "9-8@m"
    check(game, move, hand_tiles=8 / 8, hand_pips=96 * HAND / 2, own_open=0, must_cover=0, opening_turn=0)
    check(game, move, boneyard=73 / 78, boneyard_low=3 / 76, table_share=5 / 91)
    check(game, move, unseen_pips=(1092 - 96 - 87) / 78 * TILE, per_rival=1 / 2, set_size=1)
    check(game, move, knock_rule=0, strict_rule=0, asked_to_knock=0)
    check(game, move, leader_tiles=2 / 8, leader_urgency=1 / 2, leader_distance=2 / 3, leader_train=2 / 8)
    check(game, move, leader_open=0, runner_up_tiles=3 / 8, closed_leader_tiles=2 / 8)
    check(game, move, next_tiles=3 / 8, next_open=1, rivals_tiles=2.5 / 8, rivals_open=1 / 2)


def test_what_the_rivals_have_shown():
    game = position("12-7 12-6 6-9 1-1", "2-0", "12-3 3-2 4-4 5-5", boneyard="8-8 ...")
    after(game, "12-7@m draw pass 12-3@2")  # Seat 1 lacks 12 and 7, and seat 2 declined both.
    move = "12-6@1"
    check(
        game, move, owner_is_leader=1, owner_holds_near=0, leader_open=1, leader_draws=1 / 3, leader_streak=0
    )
    check(game, move, closed_leader_tiles=3 / 8, unbroken_leader_tiles=3 / 8, rivals_streak=1 / 2 / 4)
    # Nine 12s are unseen, among 85 tiles of which seat 1's two are ruled out.
    check(game, move, rivals_spare_near=0.15 * holds(3, 9, 83))


def test_a_double_with_its_cover():
    game = position("7-7 7-2 12-5 5-5", "1-1", trains={"m": "12-7"})
    check(game, "7-7@m", is_double=1, uncovered_double=0, pips_shed=23 * TILE, far_unseen=12 * UNSEEN)
    check(game, "7-7@m", keeps_chain=1, all_in_chain=1, chain_ends_in_double=1, rivals_stalled=0)
    check(position("7-7 7-2", "1-1", trains={0: "12-7"}, markers=[0]), "7-7@0", goes_out=1, closes_train=1)


def test_a_double_without_one():
    game = position("7-7 9-9", "1-1 2-2 3-3", "4-4 5-5", trains={"m": "12-7"})
    first, second = 1 - holds(3, 11, 87), 1 - holds(2, 11, 87)
    check(game, "7-7@m", uncovered_double=1, dead_double=0, pips_shed=14 * TILE, draw_covers=11 / 87)
    check(game, "7-7@m", next_can_play=1 - first, leader_stalled=first * second)
    check(game, "7-7@m", rivals_stalled=(first + first * second) / 2)


@pytest.mark.parametrize("strict", [0, 1])
def test_a_dead_double(strict):
    game = position("5-5 0-0", "1-1", trains=EVERY_OTHER_FIVE, max_pip=6, strict_doubles=bool(strict))
    check(game, "5-5@m", dead_double=1, uncovered_double=strict, strict_rule=strict, leader_stalled=strict)
    check(game, "5-5@m", set_size=1 / 2, pips_shed=10 / 6, draw_covers=0)


def test_the_other_house_rules():
    game = position("12-0 0-0", "1-1", knock=True, opening_chain=True, double_blank_50=True, first_turn=True)
    after(game, "12-0@0")
    check(game, "knock", knocks=1, asked_to_knock=1, knock_rule=1, opening_turn=1, chain_pips=50 * HAND)
    check(game, "pass", legal=1, knocks=0, pips_shed=0, keeps_chain=1)


def test_a_pending_double_and_an_open_train():
    game = after(position("7-7 7-2 1-0", "1-1", trains={"m": "12-7"}, markers=[0], boneyard=""), "7-7@m")
    check(game, "7-2@m", must_cover=1, own_open=1, boneyard=0, boneyard_low=1)


@examples(30)
@given(any_rules(), seeds)
def test_features_are_finite_and_within_the_limit(rules, seed):
    for game in random_play(Game(rules, seed), seed):
        assert (abs(features_of(game.view(game.seat))) <= FEATURE_LIMIT).all()
