"""Named scenarios for each tabletop rule, and for their meetings with others."""

import numpy as np
import pytest

from mexitrain_env import Batch, Game, Rules
from mexitrain_env.encoding.feature_names import FEATURES
from mexitrain_env.encoding.observations import OBSERVERS
from mexitrain_env.game.notation import full_set
from tests.core.position import after, options, position, tiles
from tests.core.test_house_rules import dead_five
from tests.game.probes import features_of


def engine_at(place, **rules):
    """Round 1 for three seats with two tiles each, and the engine, 5-5, at that place in the deal."""
    deal = [tile for tile in full_set(6) if tile != (5, 5)]
    deal.insert(place, (5, 5))
    return Game(Rules(3, 6, 2, dealt_engine=True, **rules), deals=[deal], only_round=1)


def first_turn(*hands, **more):
    return position(*hands, first_turn=True, own_train_first=True, **more)


def feature(game, name):
    """Its value for the mover's first legal move."""
    return features_of(game.view(game.seat))[0, FEATURES.index(name)]


class TestDealtEngine:
    @pytest.mark.parametrize(
        ("place", "starter", "hand_sizes", "boneyard"),
        [
            (0, 0, [1, 2, 2], 22),
            (5, 2, [2, 2, 1], 22),
            (6, 1, [2, 2, 2], 21),
            (10, 2, [3, 4, 3], 17),
            (27, 1, [9, 9, 9], 0),
        ],
    )
    def test_whoever_is_dealt_it_or_draws_it_lays_it_and_starts(self, place, starter, hand_sizes, boneyard):
        view = engine_at(place).view(0)
        assert (view.to_move, view.engine_laid_by) == (starter, starter)
        assert (view.hand_sizes, view.boneyard) == (hand_sizes, boneyard)

    def test_the_seats_draw_in_turn_from_the_rounds_own_seat_and_keep_what_they_draw(self):
        assert engine_at(10).hand(1) == tiles("3-3 3-0 2-0 1-1")

    def test_none_of_it_is_a_move_opens_a_train_or_asks_for_a_knock(self):
        for view in (engine_at(0, knock=True).view(0), engine_at(10).view(0)):
            assert (view.history, view.open_trains, view.phase) == ([], [], "turn")
            assert view.to_dict()["evidence"]["draws"] == [0, 0, 0]


class TestOwnTrainFirst:
    def test_a_first_turn_is_played_at_home_and_the_second_anywhere(self):
        game = first_turn("12-5 12-4", "12-1 9-9", markers=[1])
        assert options(game) == "0: 12-4@0 12-5@0"
        assert options(after(game, "12-5@0")) == "1: 12-1@1"
        assert options(after(game, "12-1@1")) == "0: 12-4@m"

    def test_a_doubles_fresh_turn_is_part_of_the_first(self):
        game = first_turn("3-3 12-4", "1-1", trains={0: "12-3"}, free_doubles=True)
        assert options(after(game, "3-3@0")) == "0: draw"

    def test_a_double_that_needs_a_cover_comes_first_wherever_it_lies(self):
        game = first_turn("3-3 9-9", "12-1 3-2", trains={0: "12-3"}, boneyard="8-8 ...")
        assert options(after(game, "3-3@0 draw pass")) == "1: 3-2@0"

    def test_a_draw_in_it_says_nothing_of_the_other_trains_numbers(self):
        game = after(first_turn("12-4 9-9", "1-1", trains={0: "12-3"}, boneyard="8-8 ..."), "draw pass")
        bounds = game.view(1).to_dict()["evidence"]["may_hold"][0]
        assert (bounds[3], bounds[12]) == (0, 3)

    @pytest.mark.parametrize("first", [False, True])
    def test_the_features_know_that_a_rival_cannot_shed_in_its_first_turn(self, first):
        game = position("12-5 9-9", "12-1 1-1", own_train_first=True, first_turn=first)
        assert (feature(game, "next_can_shed") == 0) == first

    def test_a_table_is_not_blocked_by_it(self):
        game = first_turn("12-4", "1-1", trains={0: "12-3", 1: "12-2"}, boneyard="")
        assert options(after(game, "pass pass")) == "0: 12-4@m"


class TestCoverLastDouble:
    def last_double(self, boneyard, **more):
        game = position(
            "3-3", "3-2 1-1", trains={"m": "12-3"}, boneyard=boneyard, cover_last_double=True, **more
        )
        return after(game, "3-3@m")

    def test_a_drawn_cover_must_be_played_and_goes_out(self):
        game = self.last_double("3-1 ...", knock=True)
        assert (options(game), game.hand(0)) == ("0: draw", [])
        assert options(after(game, "draw")) == "0: 3-1@m"
        assert after(game, "3-1@m").scores == [[0, 7]]

    def test_otherwise_the_train_opens_and_the_double_still_needs_its_cover(self):
        game = after(self.last_double("8-8 ...", knock=True), "draw pass")
        assert (options(game), game.view(0).open_trains) == ("1: 3-2@m", [0])

    @pytest.mark.parametrize(("boneyard", "goes_out"), [("...", 0), ("", 1)])
    def test_the_features_know_whether_the_double_goes_out(self, boneyard, goes_out):
        game = position("3-3", "1-1", trains={"m": "12-3"}, boneyard=boneyard, cover_last_double=True)
        assert feature(game, "goes_out") == goes_out

    def test_all_that_is_made_of_an_empty_hand_is_finite(self):
        game = self.last_double("...")
        batch = Batch(game.rules, 1, skip_forced=False)
        batch.reset(games=[game])
        observations = [game.view(seat).observe(kind)[0] for seat in (0, 1) for kind in OBSERVERS]
        assert all(np.isfinite(array).all() for array in [batch.state(), *observations])

    def test_with_an_empty_boneyard_you_are_out(self):
        assert self.last_double("").scores == [[0, 7]]

    @pytest.mark.parametrize("strict", [False, True])
    def test_a_dead_double_goes_out_unless_doubles_are_strict(self, strict):
        game = dead_five("5-5", "6-2", cover_last_double=True, strict_doubles=strict)
        assert after(game, "5-5@m").over != strict


class TestFreeDoubles:
    def test_a_double_gives_a_fresh_turn_anywhere(self):
        game = after(position("3-3 3-1 12-4", "1-1", trains={"m": "12-3"}, free_doubles=True), "3-3@m")
        assert (options(game), game.view(0).pending_double) == ("0: 12-4@0 3-1@m", None)

    def test_it_blocks_nobody(self):
        game = position("3-3 9-9", "12-1", trains={"m": "12-3"}, boneyard="8-8 ...", free_doubles=True)
        assert options(after(game, "3-3@m draw pass")) == "1: 12-1@0 12-1@1"
