"""Named scenarios for each house rule, and for each meeting of two."""

from tests.core.position import after, options, position, tiles
from tests.core.test_rules import EVERY_OTHER_FIVE

# With these on the table, the 0-0 of a double-6 set is dead. Train 0 ends in 0.
EVERY_OTHER_BLANK = {0: "6-0 0-1 1-2 2-0 0-3 3-4 4-0", 1: "6-5 5-0"}


def chain(*hands, **more):
    return position(*hands, first_turn=True, opening_chain=True, **more)


def dead_five(*hands, **more):
    return position(*hands, trains=EVERY_OTHER_FIVE, max_pip=6, **more)


class TestDoubleBlank50:
    def test_it_scores_50_in_a_hand(self):
        assert after(position("12-5", "0-0 1-0", double_blank_50=True), "12-5@0").scores == [[0, 51]]

    def test_it_scores_nothing_on_the_table(self):
        game = position("0-0", "1-0", trains={0: "12-0"}, double_blank_50=True)
        assert after(game, "0-0@0").scores == [[0, 1]]


class TestKnock:
    def test_you_are_asked_straight_after_the_play_that_leaves_one_tile(self):
        game = after(position("12-5 5-4", "12-1", knock=True), "12-5@0")
        assert options(game) == "0: knock pass"
        assert (after(game, "knock").seat, game.hand(0)) == (1, tiles("5-4"))

    def test_nobody_is_asked_with_two_tiles_left_or_none_or_without_the_rule(self):
        assert after(position("12-5 5-4 1-0", "12-1", knock=True), "12-5@0").seat == 1
        assert after(position("12-5", "12-1", knock=True), "12-5@0").over
        assert after(position("12-5 5-4", "12-1"), "12-5@0").seat == 1

    def test_silence_costs_a_tile_and_opens_no_train(self):
        game = after(position("12-5 5-4", "12-1", boneyard="12-9 ...", knock=True), "12-5@0 pass")
        assert (game.hand(0), options(game)) == (tiles("12-9 5-4"), "1: 12-1@1 12-1@m")

    def test_you_are_asked_with_an_empty_boneyard_too_and_silence_is_free(self):
        game = after(position("12-5 5-4", "12-1", boneyard="", knock=True), "12-5@0")
        assert options(game) == "0: knock pass"
        assert after(game, "pass").hand(0) == tiles("5-4")

    def test_silence_is_not_a_pass_that_blocks_the_round(self):
        trains = {0: "12-7", 1: "12-8"}
        game = position("12-5 1-0", "2-0", trains=trains, markers=[0, 1], boneyard="", knock=True)
        assert options(after(game, "12-5@m pass")) == "1: pass"

    def test_you_are_asked_every_time(self):
        game = after(position("12-5 1-0", "12-1 9-9 8-8", boneyard="5-4 ...", knock=True), "12-5@0 knock")
        assert options(after(game, "12-1@1 draw 5-4@0")) == "0: knock pass"

    def test_a_doubles_extra_turn_resumes_and_the_penalty_is_not_its_draw(self):
        game = position("3-3 1-0", "1-1", trains={0: "12-3"}, boneyard="9-9 ...", knock=True)
        assert options(after(game, "3-3@0 pass")) == "0: draw"

    def test_the_penalty_tile_can_cover_the_double(self):
        game = position("3-3 1-0", "1-1", trains={0: "12-3"}, boneyard="9-3 ...", knock=True)
        assert options(after(game, "3-3@0 pass")) == "0: 3-9@0"


class TestOpeningChain:
    def test_it_goes_on_along_your_own_train_only(self):
        game = after(chain("12-5 5-4 12-3 9-9", "12-1"), "12-5@0")
        assert options(game) == "0: 5-4@0 pass"

    def test_passing_ends_it_and_opens_nothing(self):
        assert options(after(chain("12-5 5-4 9-9", "12-1 5-1"), "12-5@0 pass")) == "1: 12-1@1 12-1@m"

    def test_pass_is_offered_when_nothing_else_is_and_draw_never(self):
        assert options(after(chain("12-5 9-9", "12-1"), "12-5@0")) == "0: pass"

    def test_a_play_elsewhere_ends_the_turn(self):
        assert after(chain("12-5 5-4 12-3", "12-1"), "12-5@m").seat == 1

    def test_a_drawn_tile_starts_one(self):
        assert options(after(chain("5-4 9-9", "12-1", boneyard="12-5 ..."), "draw 12-5@0")) == "0: 5-4@0 pass"

    def test_every_seat_has_one_but_only_on_its_first_turn(self):
        game = after(chain("12-5 5-4 4-3 9-9", "12-1 1-2 8-8"), "12-5@0 pass 12-1@1")
        assert options(game) == "1: 1-2@1 pass"
        assert after(game, "pass 5-4@0").seat == 1

    def test_a_first_turn_spent_elsewhere_is_gone(self):
        game = after(chain("12-5 12-4 4-3 9-9", "12-1 8-8"), "12-5@m 12-1@1 pass")
        assert after(game, "12-4@0").seat == 1

    def test_a_double_must_be_covered_and_then_the_chain_goes_on(self):
        game = after(chain("12-5 5-5 5-4 4-3 9-9", "12-1"), "12-5@0 5-5@0")
        assert options(game) == "0: 5-4@0"
        assert options(after(game, "5-4@0")) == "0: 4-3@0 pass"

    def test_a_double_has_its_draw_and_its_real_pass(self):
        game = after(chain("12-5 5-5 9-9", "5-1 1-1", boneyard="8-8 ..."), "12-5@0 5-5@0 draw pass")
        assert (options(game), game.view(0).open_trains) == ("1: 5-1@0", [0])

    def test_a_dead_double_gives_an_ordinary_turn_and_the_chain_can_go_on(self):
        game = after(dead_five("5-5 6-1 1-0 0-0", "1-1", first_turn=True, opening_chain=True), "5-5@m")
        assert options(game) == "0: 6-1@0"
        assert options(after(game, "6-1@0")) == "0: 1-0@0 pass"

    def test_you_can_go_out_in_it(self):
        assert after(chain("12-5 5-4", "12-1"), "12-5@0 5-4@0").scores == [[0, 13]]


class TestStrictDoubles:
    def test_a_dead_double_blocks_every_train_until_the_round_is_blocked(self):
        game = after(dead_five("5-5 6-1", "6-2", boneyard="6-3", strict_doubles=True), "5-5@m")
        assert (options(game), game.view(0).open_trains) == ("0: draw", [])
        assert options(after(game, "draw pass")) == "1: pass"
        assert after(game, "pass").scores == [[16, 8]]

    def test_markers_stay_as_they_are(self):
        game = after(dead_five("5-5 6-1", "6-2", markers=[1], strict_doubles=True), "5-5@m")
        assert (game.view(0).open_trains, game.view(0).pending_double) == ([1], "m")

    def test_a_live_double_is_covered_as_usual(self):
        game = position("3-3 3-2 9-9", "12-1", trains={"m": "12-3"}, strict_doubles=True)
        assert options(after(game, "3-3@m 3-2@m")) == "1: 12-1@1"

    def test_a_dead_double_as_the_last_tile_still_goes_out(self):
        assert after(dead_five("5-5", "6-2", strict_doubles=True), "5-5@m").scores == [[0, 8]]


class TestTwoAtOnce:
    def test_knock_and_chain_the_chain_resumes_after_a_knock(self):
        game = after(chain("12-5 5-4", "12-1", knock=True), "12-5@0")
        assert options(game) == "0: knock pass"
        assert options(after(game, "knock")) == "0: 5-4@0 pass"

    def test_knock_and_chain_a_penalty_tile_can_extend_the_chain(self):
        game = after(chain("12-5 9-9", "12-1", boneyard="5-4 ...", knock=True), "12-5@0 pass")
        assert options(game) == "0: 5-4@0 pass"
        assert options(after(game, "5-4@0")) == "0: knock pass"

    def test_knock_and_strict_the_dead_double_still_blocks_after_the_knock(self):
        game = after(dead_five("5-5 6-1", "6-2", boneyard="", knock=True, strict_doubles=True), "5-5@m")
        assert options(game) == "0: knock pass"
        assert after(game, "knock pass pass").scores == [[7, 8]]

    def test_knock_and_double_blank_the_penalty_tile_can_cost_50(self):
        game = position("12-5 1-0", "12-1", boneyard="0-0 ...", knock=True, double_blank_50=True)
        assert after(game, "12-5@0 pass 12-1@1").scores == [[51, 0]]

    def test_chain_and_strict_a_dead_double_ends_the_chain_with_a_real_pass(self):
        game = chain("0-0 6-1", "6-2", trains=EVERY_OTHER_BLANK, boneyard="", max_pip=6, strict_doubles=True)
        assert options(after(game, "0-0@0")) == "0: pass"
        assert (options(after(game, "pass")), game.view(0).open_trains) == ("1: pass", [0])

    def test_chain_and_double_blank_a_seat_that_never_moved_scores_its_50(self):
        game = chain("12-5 5-4", "0-0", double_blank_50=True)
        assert after(game, "12-5@0 5-4@0").scores == [[0, 50]]

    def test_strict_and_double_blank_a_block_leaves_the_50_in_the_hand(self):
        game = dead_five("5-5 0-0", "6-2", boneyard="", strict_doubles=True, double_blank_50=True)
        assert (after(game, "5-5@m pass pass").scores, game.winners) == ([[50, 8]], [1])
