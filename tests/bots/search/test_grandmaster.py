import itertools
import pickle
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mexitrain_env import Batch, Game, MexitrainError, Rules, View, load_bot
from mexitrain_env.bots.search import (
    BUDGET,
    MAX_BUDGET,
    Grandmaster,
    Worlds,
    inferred_worlds,
    search,
    uniform_worlds,
)
from mexitrain_env.bots.search.opponent_models import OpponentModel, model_bot
from mexitrain_env.bots.search.posterior import Posterior
from mexitrain_env.bots.search.rollouts import roll_out
from mexitrain_env.evaluation import evaluate
from mexitrain_env.game.notation import encode_move
from tests.support import TABLES, TABLETOP_TABLES, positions

QUICK = 25_000


def close_calls(rules, opponents="strategist"):
    """Positions in which the champion's best two moves are close, so that there is a search."""
    champion = load_bot("champion")
    for seed in itertools.count():
        for game in positions(rules, seed, opponents):
            ranked = champion.rank(game.view(game.seat))
            if len(ranked) > 1 and ranked[0][1] - ranked[1][1] < 1:
                yield game.clone()


def margin(game, seat):
    return (sum(game.totals) - game.rules.players * game.totals[seat]) / (game.rules.players - 1)


def views(count, rules=None):
    return [game.view(game.seat) for game in itertools.islice(close_calls(rules or Rules()), 0, 3 * count, 3)]


def test_resampling_the_hidden_tiles_never_changes_its_move():
    grandmaster = Grandmaster(budget=QUICK)
    for game in itertools.islice(close_calls(Rules()), 2, 14, 3):
        twin, seat = game.resample(game.seat, seed=1), game.seat
        assert twin.hand((seat + 1) % 4) != game.hand((seat + 1) % 4)
        described = View.from_dict(game.view(seat).to_dict(history=True))
        assert (
            grandmaster.rank(game.view(seat))
            == grandmaster.rank(twin.view(seat))
            == grandmaster.rank(described)
        )


def test_the_view_and_the_seed_decide_the_move_on_any_number_of_threads():
    grandmaster, asked = Grandmaster(seed=3, budget=QUICK), views(5)
    alone = list(map(grandmaster.rank, asked))
    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(pickle.loads(pickle.dumps(grandmaster)).rank, asked[::-1], timeout=120))
            == alone[::-1]
        )
    assert list(map(Grandmaster(seed=4, budget=QUICK).rank, asked)) != alone


def test_it_shares_waiting_decisions_among_the_threads_that_it_is_given(monkeypatch):
    def scores(threads):
        batch = Batch(num_games=4, seed=0, threads=threads)
        batch.reset()
        return batch.scores(Grandmaster(budget=2000))

    def search_in_pairs(*arguments, **settings):
        pair.wait(timeout=60)
        return search(*arguments, **settings)

    alone, pair = scores(1), threading.Barrier(2)
    monkeypatch.setattr("mexitrain_env.bots.search.grandmaster.search", search_in_pairs)
    assert np.array_equal(scores(2), alone)


def test_a_users_sampler_is_only_called_on_the_users_thread():
    def sampler(view, seed):
        callers.add(threading.current_thread())
        return uniform_worlds(view, seed)

    batch, callers = Batch(num_games=16, seed=0, threads=2), set()
    batch.reset()
    batch.scores(Grandmaster(sampler, budget=2000))
    assert callers == {threading.current_thread()}


def test_it_is_a_built_in_bot_that_the_arena_seats():
    assert (load_bot("grandmaster").seed, load_bot("Grandmaster", seed=5).seed) == (0, 5)
    rules = Rules(2, 6, rounds=1)
    one, two = (
        evaluate(Grandmaster(budget=2000), "random", rules=rules, matches=8, threads=n) for n in (1, 2)
    )
    assert one.margin == two.margin


@pytest.mark.parametrize("rules", [*TABLES, *TABLETOP_TABLES, Rules(2, 18, 94), Rules(2, 3, 3)], ids=str)
def test_it_ranks_every_legal_move_at_any_table_however_the_opponents_play(rules):
    game = next(itertools.islice(close_calls(rules, "random"), 4, None))
    for view in (game.view(game.seat), View.from_dict(game.view(game.seat).to_dict())):
        found = search(view, budget=QUICK)
        assert sorted(map(str, view.legal_moves())) == sorted(str(candidate.move) for candidate in found)
        assert found[0].pips == 0 > found[1].pips >= found[-1].pips > -np.inf


@pytest.mark.parametrize(
    "rules", [Rules(4, 6, 6, knock=True), Rules.tabletop(players=3, max_pip=6, hand_size=9)], ids=str
)
def test_a_rollout_is_the_round_that_the_bots_would_play(rules):
    """Once the boneyard is empty, nothing is left to chance."""
    games = (game for game in close_calls(rules) if not game.view(0).boneyard)
    for game in itertools.islice(games, 5):
        seat, moves = game.seat, game.legal_moves()
        worlds = Worlds(
            game.view(seat),
            game.state.hands[None],
            np.zeros((1, rules.players), np.int8),
            (OpponentModel("greedy"),),
            0,
        )
        margins, _ = roll_out(worlds, np.array(list(map(encode_move, moves))), 0)
        for move, rolled in zip(moves, margins[0], strict=True):
            twin = game.clone()
            twin.play(move)
            while not twin.over:
                twin.play(
                    model_bot("champion" if twin.seat == seat else "greedy").choose(twin.view(twin.seat))
                )
            assert margin(twin, seat) == pytest.approx(rolled)


def test_rollouts_draw_as_fairly_as_a_shuffled_boneyard():
    game = next(close_calls(Rules(2, 6, 4)))
    seat, move, rng = game.seat, game.legal_moves()[0], np.random.default_rng(0)
    played = []
    for _ in range(600):
        twin = game.clone()
        rng.shuffle(twin.state.deck[-game.view(seat).boneyard :])
        twin.play(move)
        while not twin.over:
            twin.play(
                model_bot("champion" if twin.seat == seat else "distilled").choose(twin.view(twin.seat))
            )
        played.append(margin(twin, seat))
    one = Worlds.of(game.view(seat), [game])
    many = Worlds(one.view, one.hand_bits.repeat(6000, 0), one.seat_models.repeat(6000, 0), one.models, 0)
    rolled = roll_out(many, np.array([encode_move(move)]), 0)[0][:, 0]
    assert rolled.std() == pytest.approx(np.std(played), rel=0.15)
    assert abs(rolled.mean() - np.mean(played)) < 3.5 * rolled.std() / 600**0.5


def test_a_sampler_that_knows_the_hands_overrules_the_champion_only_for_the_better():
    overruled = 0
    for game in itertools.islice((g for g in close_calls(Rules(3, 6, 9)) if not g.view(0).boneyard), 12):
        view = game.view(game.seat)
        worlds, usual = Worlds.of(view, [game] * 40), load_bot("champion").choose(view)
        best = search(view, lambda _view, _seed, known=worlds: itertools.repeat(known, 20))[0]
        ours, theirs = roll_out(worlds, np.array([encode_move(best.move), encode_move(usual)]), 0)[0][0]
        assert ours > theirs or best.move == usual
        overruled += best.move != usual
    assert overruled


def test_worlds_go_only_to_moves_that_are_worth_measuring():
    posterior = Posterior(Game(seed=0).view(0), np.array([0.0, -0.1, -0.2, -30.0]))
    close = posterior.worth_measuring(np.arange(4), 0.0)
    assert close.tolist() == [0, 1, 2]
    posterior.update(close, np.tile([[0.0, 20, 5], [0, -20, -35]], (200, 1)))
    assert posterior.worth_measuring(close, 0.1).tolist() == [0, 1]


def test_with_no_evidence_it_plays_as_the_champion():
    for view in views(4):
        for found in (search(view, budget=1), search(view, lambda _view, _seed: [])):
            assert [candidate.move for candidate in found] == [
                move for move, _ in load_bot("champion").rank(view)
            ]


def test_the_distilled_policy_makes_most_of_the_champions_moves():
    asked = [
        g.view(g.seat)
        for seed in range(8)
        for g in positions(Rules(), seed, "champion")
        if len(g.legal_moves()) > 1
    ]
    assert (
        np.mean([model_bot("distilled").choose(v) == model_bot("champion").choose(v) for v in asked]) > 0.78
    )


def test_a_hint_gives_pips_with_errors_and_a_belief():
    grandmaster = Grandmaster(budget=QUICK)
    for view in views(3):
        advice = grandmaster.advise(view)
        assert advice.moves[0][1] == 0 > advice.moves[1][1] >= advice.moves[-1][1]
        assert advice.moves[0][0] == grandmaster.choose(view)
        assert advice.errors[0] is None and min(advice.errors[1:]) > 0
        assert int(re.fullmatch(r"Seat (\d) .*\d+%.*\.", advice.belief)[1]) != view.seat


@pytest.mark.slow
def test_a_hint_measures_the_moves_that_a_decision_dismisses():
    rank = load_bot("champion").rank
    view = next(view for view in views(12) if rank(view)[0][1] - rank(view)[-1][1] > 15)
    brief, full = search(view), search(view, every_move=True)
    assert brief[0].move == full[0].move
    assert brief[-1].worlds == 0 < min(candidate.worlds for candidate in full)
    assert max(load_bot("grandmaster").advise(view).errors[1:]) < brief[-1].error


def test_a_belief_is_true_of_the_worlds():
    game = next(close_calls(Rules()))
    belief = Grandmaster(lambda view, _seed: [Worlds.of(view, [game])]).advise(game.view(game.seat)).belief
    seat, number = map(int, re.match(r"Seat (\d) very likely has no (\d+)", belief).groups())
    assert not any(number in tile for tile in game.hand(seat))


@pytest.mark.parametrize("budget", [MAX_BUDGET + 1, 0, 1.5, "1000", None])
def test_a_budget_outside_the_limits_is_refused(budget):
    for use in (Grandmaster, lambda budget: search(Game(seed=0).view(0), budget=budget)):
        with pytest.raises(MexitrainError, match=f"budget must be a whole number from 1 to {MAX_BUDGET}"):
            use(budget=budget)


def test_a_name_sets_the_budget_and_results_record_it():
    assert load_bot("grandmaster:budget=2000").budget == 2000
    result = evaluate("grandmaster:budget=2000", "random", rules=Rules(2, 6, rounds=1), matches=2)
    assert result.bot.name == "grandmaster:budget=2000"
    assert load_bot("grandmaster").settings == {"budget": BUDGET}
    with pytest.raises(MexitrainError, match="budget must be"):
        load_bot(f"grandmaster:budget={MAX_BUDGET + 1}")


def test_a_sampler_must_give_worlds_for_the_view():
    view, other = views(2)
    assert search(view, uniform_worlds, budget=QUICK)[0].worlds
    for wrong in (
        lambda _v, seed: inferred_worlds(other, seed),
        View.sample_game,
        lambda v, _s: [v.sample_game()],
    ):
        with pytest.raises(MexitrainError, match="must yield Worlds for the view"):
            search(view, wrong)
    with pytest.raises(MexitrainError, match="sampler must be a function"):
        Grandmaster("uniform")
