"""One named scenario for each rule and ruling of the base game, in the order of docs/rules.md."""

import pytest

from mexitrain_env import Game, Rules
from mexitrain_env.game.notation import full_set
from tests.core.position import after, options, position, tiles
from tests.core.strategies import played, random_play

# With these on the table, the 5-5 of a double-6 set is dead. The Mexican train ends in 5.
EVERY_OTHER_FIVE = {"m": "6-5 5-4 4-3 3-5 5-2 2-1 1-5", 1: "6-0 0-5"}


@pytest.mark.parametrize(("max_pip", "size"), [(6, 28), (9, 55), (12, 91), (15, 136), (18, 190)])
def test_a_deal_is_the_whole_set_but_the_engine(max_pip, size):
    deal = Game(Rules(max_pip=max_pip), seed=0, only_round=2).to_record()["deals"][0]
    assert len(set(deal)) == len(deal) == size - 1
    assert set(map(str, full_set(max_pip))) - set(deal) == {f"{max_pip - 2}-{max_pip - 2}"}


@pytest.mark.parametrize(
    ("max_pip", "sizes"),
    [
        *((max_pip, [15, 15, 15, 12, 12, 10, 10]) for max_pip in (12, 15, 18)),
        (9, [10, 10, 10, 7, 7, 5, 5]),
        (6, [5, 5, 5]),
    ],
)
def test_usual_hand_sizes(max_pip, sizes):
    for players, size in enumerate(sizes, start=2):
        assert Game(Rules(players, max_pip), seed=0).view(0).hand_sizes == [size] * players


def test_hands_come_off_the_deal_in_order_and_the_boneyard_is_drawn_from_the_front():
    game = Game(Rules(2, 6, hand_size=2, rounds=1), deals=[full_set(6)[:-1]])
    assert (game.hand(0), game.hand(1)) == (tiles("1-0 0-0"), tiles("2-0 1-1"))
    after(game, "draw pass draw")
    assert (game.hand(0), game.hand(1)) == (tiles("2-1 1-0 0-0"), tiles("2-2 2-0 1-1"))


def test_the_largest_hand_size_leaves_no_boneyard():
    game = Game(Rules(3, 6, hand_size=9, rounds=1), deals=[full_set(6)[:-1]])
    assert (game.view(0).boneyard, options(game)) == (0, "0: pass")


def test_a_hand_of_one_can_end_the_round_with_the_first_move():
    game = after(Game(Rules(2, 6, hand_size=1, rounds=1), deals=[full_set(6)[-2::-1]]), "6-5@m")
    assert (game.over, game.scores) == (True, [[0, 10]])


@pytest.mark.parametrize(("rules", "last"), [(Rules(), 0), (Rules(rounds=4), 9), (Rules(3, 6), 0)])
def test_engines_run_down_from_the_top_and_the_lead_goes_round_the_table(rules, last):
    openings = {}
    for game in random_play(Game(rules, seed=1)):
        openings.setdefault(game.round, game.view(game.seat))
    assert [view.engine for view in openings.values()] == list(range(rules.max_pip, last - 1, -1))
    for number, view in openings.items():
        assert view.to_move == number % rules.players
        assert (view.open_trains, view.pending_double) == ([], None)
        assert set(view.ends.values()) == {view.engine}
        assert view.hand_sizes == [rules.tiles_each] * rules.players
    assert len(game.scores) == len(openings)


def test_you_may_play_on_your_own_train_the_mexican_and_open_ones():
    assert options(position("12-5 3-1", "1-1", "2-2", markers=[2])) == "0: 12-5@0 12-5@2 12-5@m"


def test_either_end_of_a_tile_may_match():
    game = position("5-3 3-1 9-9", "1-1", trains={0: "12-3"})
    assert options(game) == "0: 3-1@0 3-5@0"
    assert after(game, "3-5@0").view(0).ends[0] == 5


def test_one_tile_a_turn_and_play_goes_up_the_seats_and_round():
    game = position("12-5 5-4 4-3", "12-1 1-1", "12-2 2-2")
    assert [after(game, move).seat for move in ("12-5@0", "12-1@1", "12-2@2")] == [1, 2, 0]


def test_who_can_play_must():
    assert options(position("12-5 1-0", "1-1", trains={0: "12-3"})) == "0: 12-5@m"


def test_a_drawn_tile_that_fits_must_be_played():
    game = position("1-0", "1-1", boneyard="12-7 ...")
    assert options(game) == "0: draw"
    assert options(after(game, "draw")) == "0: 12-7@0 12-7@m"
    assert after(game, "12-7@m").view(0).open_trains == []


def test_one_draw_a_turn_then_a_pass_that_opens_the_train():
    game = after(position("1-0", "12-1 1-1", boneyard="7-7 ..."), "draw")
    assert options(game) == "0: pass"
    assert options(after(game, "pass")) == "1: 12-1@0 12-1@1 12-1@m"


def test_with_an_empty_boneyard_you_pass_without_drawing():
    game = position("1-0", "12-1 1-1", boneyard="")
    assert options(game) == "0: pass"
    assert after(game, "pass").view(0).open_trains == [0]


@pytest.mark.parametrize("play", ["3-2@0", "3-3@0"])
def test_playing_on_your_own_train_closes_it_with_a_double_too(play):
    game = position("3-2 3-3 9-9", "1-1", trains={0: "12-3"}, markers=[0])
    assert after(game, play).view(0).open_trains == []


def test_nothing_else_closes_a_train():
    game = position("12-5 9-9", "12-1 1-1", markers=[0])
    assert after(game, "12-5@m 12-1@0").view(0).open_trains == [0]


def test_a_double_gives_another_turn_in_which_it_must_be_covered():
    game = after(position("3-3 3-2 12-5 9-9", "1-1", trains={"m": "12-3"}), "3-3@m")
    assert options(game) == "0: 3-2@m"
    assert (after(game, "3-2@m").seat, game.view(0).pending_double) == (1, None)


def test_the_turn_after_a_double_has_its_own_draw():
    game = position("9-9 8-8", "1-1", trains={"m": "12-3"}, boneyard="3-3 3-2 ...")
    assert options(after(game, "draw 3-3@m")) == "0: draw"
    assert options(after(game, "draw")) == "0: 3-2@m"


def test_an_uncovered_double_passes_from_seat_to_seat_and_opens_their_trains():
    game = position("3-3 12-5", "12-1 1-1", "12-2 3-2 8-8", trains={0: "12-3"}, boneyard="9-9 12-9 ...")
    after(game, "3-3@0 draw pass draw pass")
    assert (options(game), game.view(0).open_trains) == ("2: 3-2@0", [0, 1])
    assert options(after(game, "3-2@0")) == "0: 12-5@1 12-5@m"


def test_a_dead_double_gives_another_turn_and_needs_no_cover():
    game = after(position("5-5 6-1 0-0", "1-1", trains=EVERY_OTHER_FIVE, max_pip=6), "5-5@m")
    assert (options(game), game.view(0).pending_double) == ("0: 6-1@0", None)


@pytest.mark.parametrize(("rival", "boneyard"), [("5-0", "..."), ("1-1", "5-0 ...")])
def test_a_double_is_live_while_one_cover_is_off_the_table(rival, boneyard):
    game = position("5-5 6-1", rival, trains={"m": EVERY_OTHER_FIVE["m"]}, boneyard=boneyard, max_pip=6)
    assert options(after(game, "5-5@m")) == "0: draw"


def test_the_last_tile_ends_the_round_at_once_and_everyone_scores_their_pips():
    game = after(position("12-5", "12-1 0-0", "6-6 3-2"), "12-5@m")
    assert (game.over, game.scores, game.winners) == (True, [[0, 13, 17]], [0])


def test_a_last_double_needs_no_cover():
    game = after(position("3-3", "3-1", trains={"m": "12-3"}), "3-3@m")
    assert (game.over, game.scores) == (True, [[0, 4]])


def test_a_round_is_blocked_only_once_every_train_is_open():
    game = position("1-0", "2-0", "3-0", boneyard="")
    assert [after(game, "pass").over for _ in range(3)] == [False, False, True]
    assert (game.scores, game.winners) == ([[1, 2, 3]], [0])


def test_a_pass_can_unblock_the_table():
    game = after(position("1-0", "3-2 9-9", trains={0: "12-3"}, markers=[1], boneyard=""), "pass")
    assert options(game) == "1: 3-2@0"


def test_a_round_is_not_blocked_while_a_later_seat_can_play():
    game = position("1-0", "2-0", "12-3 9-9", markers=[0, 1, 2], boneyard="")
    assert options(after(game, "pass pass")) == "2: 12-3@0 12-3@1 12-3@2 12-3@m"


def test_a_round_is_not_blocked_while_there_is_a_tile_to_draw():
    game = after(position("1-0", "2-0", markers=[0, 1], boneyard="3-0 4-0"), "draw pass")
    assert options(game) == "1: draw"
    assert after(game, "draw pass").scores == [[4, 6]]


def test_a_block_is_found_only_after_a_pass():
    game = after(
        position("12-5 1-0", "2-0", trains={0: "12-7", 1: "12-8"}, markers=[0, 1], boneyard=""), "12-5@m"
    )
    assert options(game) == "1: pass"
    assert after(game, "pass").over


def test_seats_tied_for_the_lowest_total_share_the_win():
    assert after(position("3-1", "9-9", "2-2", boneyard=""), "pass pass pass").winners == [0, 2]


def test_going_out_ties_with_a_hand_worth_nothing():
    assert after(position("12-5", "0-0", "1-0"), "12-5@0").winners == [0, 1]


def test_the_lowest_total_wins_the_match_whoever_won_the_last_round():
    upsets = 0
    for seed in range(10):
        game = played(Rules(3, 6), seed)
        totals = [sum(column) for column in zip(*game.scores, strict=True)]
        assert game.totals == totals
        assert game.winners == [seat for seat in range(3) if totals[seat] == min(totals)]
        upsets += game.scores[-1][game.winners[0]] > min(game.scores[-1])
    assert upsets


def test_nobody_has_won_before_the_end():
    game = played(Rules(3, 6), moves=60)
    assert game.scores and game.winners == []
