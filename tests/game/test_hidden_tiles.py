"""Resampling, and what it proves: hidden tiles reach no view, observation or bot."""

import itertools
import pickle
from collections import Counter

import pytest
from hypothesis import given
from scipy import stats

from mexitrain_env import Game, Rules
from mexitrain_env.game.notation import full_set
from tests.core.position import after
from tests.core.strategies import any_rules, examples, finish, played, random_play, seeds
from tests.game.probes import all_made_of
from tests.support import ALL_HOUSE_RULES


def check_resample(game, seat, seed):
    twin = game.resample(seat, seed)
    assert pickle.dumps(twin.view(seat)) == pickle.dumps(game.view(seat))
    assert all_made_of(twin.view(seat)) == all_made_of(game.view(seat))
    assert (twin.history, twin.scores, twin.seat) == (game.history, game.scores, game.seat)
    return twin


@pytest.mark.slow
@examples(25)
@given(any_rules(), seeds)
def test_a_resampled_game_looks_the_same_and_its_record_replays(rules, seed):
    stride, game = min(29, rules.set_size // 3), Game(rules, seed)
    for _ in itertools.islice(random_play(game, seed), seed % stride, None, stride):
        twin = check_resample(game, seed % rules.players, seed)
        # A replay refuses any draw or pass by a seat that had a play.
        replayed = Game.from_record(twin.to_record())
        assert all(replayed.view(seat) == twin.view(seat) for seat in range(rules.players))
    check_resample(game, 0, seed)


def test_hidden_tiles_change_nothing_in_any_phase_on_or_off_turn():
    changed = set()
    for seed in range(3):
        for game in random_play(Game(Rules(3, 6, rounds=2, **ALL_HOUSE_RULES), seed), seed):
            for seat in range(3):
                rival = (seat + 1) % 3
                if check_resample(game, seat, seed).hand(rival) != game.hand(rival):
                    changed.add((game.view(seat).phase, seat == game.seat))
    assert changed == set(itertools.product(["turn", "drawn", "chain", "knock"], [False, True]))


def test_a_resample_keeps_which_tiles_the_seat_was_dealt_and_which_it_drew():
    game = played(Rules(2, 6, rounds=1), 34, 27)
    drawers = [0] * 5 + [1] * 5 + [seat for seat, move in game.history[0] if move.kind == "draw"]
    real, other = (one.to_record()["deals"][0] for one in (game, game.resample(0, 1)))
    same = [place for place, seat in enumerate(drawers) if real[place] == other[place] and seat == 0]
    assert len(same) == drawers.count(0) > 6 and real != other


def test_swapping_hidden_tiles_in_the_deal_changes_no_view():
    deal = full_set(12)[-2::-1]
    other = deal[:15] + deal[:14:-1]
    views = [Game(Rules(rounds=1), seed, deals=[tiles]).view(0) for seed, tiles in enumerate([deal, other])]
    assert pickle.dumps(views[0]) == pickle.dumps(views[1])


def test_a_resample_does_not_depend_on_the_true_hidden_tiles():
    for moves in range(0, 120, 10):
        game = played(Rules(knock=True, rounds=2), moves, moves)
        other_world = game.resample(1, seed=1)
        assert other_world.to_record() != game.to_record()
        assert other_world.resample(1, seed=2).to_record() == game.resample(1, seed=2).to_record()


def test_resampling_leaves_the_game_alone_and_deals_later_rounds_afresh():
    game = played(Rules(rounds=2), moves=10)
    before = pickle.dumps(game)
    worlds = [game.clone(), game.resample(0, 1), game.resample(0, 2), game.resample(0)]
    assert pickle.dumps(game) == before
    assert len({tuple(finish(world)["deals"][1]) for world in worlds}) == 4


def test_later_deals_that_were_given_are_hidden_too():
    deals = played(Rules(rounds=2)).to_record()["deals"]
    assert len(Game(Rules(rounds=2), deals=deals).resample(0, 1).to_record()["deals"]) == 1


def test_a_rival_that_passed_gets_no_tile_that_fitted_and_any_other_as_often():
    game = after(Game(Rules(2, 6, rounds=1), deals=[full_set(6)[:-1]]), "draw pass")
    held = Counter(tile for seed in range(300) for tile in game.resample(1, seed).hand(0))
    assert set(held) == set(full_set(5)) - set(game.hand(1))
    assert stats.chisquare(list(held.values())).pvalue > 0.01
