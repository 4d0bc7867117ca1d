import math

import numpy as np
import pytest
from scipy import stats

from mexitrain_env import Game, MexitrainError, Policy, Rules, load_bot
from mexitrain_env.bots.chooser import as_bot
from mexitrain_env.bots.decisions import Views
from mexitrain_env.bots.sampling import pick_index
from mexitrain_env.bots.seat import SeatedBot
from mexitrain_env.evaluation.arena import Arena
from tests.support import positions

RULES = Rules(players=3, max_pip=9, rounds=2)


def by_action(observations, masks):
    return np.broadcast_to(np.sin(np.arange(masks.shape[1])), masks.shape)


class RanksLikeGreedy:
    def choose(self, view):
        return load_bot("greedy").choose(view)

    def rank(self, view):
        return load_bot("greedy").rank(view)


def scores_of(bot, seed=0, threads=1, deals=range(8)):
    return Arena([bot, *[load_bot("greedy")] * 2], RULES, seed, threads).play(deals).scores


@pytest.mark.parametrize(
    "bot", [load_bot("greedy"), load_bot("random"), Policy(by_action), as_bot(RanksLikeGreedy)], ids=repr
)
def test_moves_follow_the_softmax_of_the_scores(bot):
    view = next(game.view(game.seat) for game in positions(RULES, 3) if len(game.legal_moves()) > 3)
    bot = bot.with_temperature(4)
    bot.reseed(0)
    moves, scores = zip(*bot.rank(view), strict=True)
    chances = np.exp(np.array(scores) / 4) / np.exp(np.array(scores) / 4).sum()
    chosen = [bot.choose(view) for _ in range(600)]
    assert stats.chisquare([chosen.count(move) for move in moves], 600 * chances).pvalue > 0.001
    assert bot.probabilities(Views([view]))[0, list(map(view.action_of, moves))] == pytest.approx(chances)


def test_a_compiled_bot_and_a_batched_one_with_its_scores_draw_the_same_moves():
    class Batched(Policy):
        def decide(self, decisions):
            scores = load_bot("strategist").score(decisions)
            return self._pick(decisions, scores, scores > -np.inf)

    compiled = scores_of(load_bot("strategist", temperature=20))
    assert np.array_equal(compiled, scores_of(Batched(by_action, temperature=20)))
    assert not np.array_equal(compiled, scores_of(load_bot("strategist")))


@pytest.mark.parametrize("bot", [load_bot("strategist"), Policy(by_action)], ids=repr)
def test_one_seed_gives_one_result_on_any_threads_and_in_any_batch(bot):
    whole = scores_of(bot.with_temperature(5), deals=range(200))
    assert np.array_equal(whole, scores_of(bot.with_temperature(5), threads=3, deals=range(200)))
    assert np.array_equal(whole[-6:], scores_of(bot.with_temperature(5), deals=range(198, 200)))


def test_a_seated_bot_samples_from_the_games_seed_even_after_a_resume():
    def play(temperature, resume):
        game, bot = Game(RULES, 1), load_bot("greedy", temperature=temperature)
        seats = [SeatedBot(bot, seat) for seat in range(3)]
        while not game.over:
            game.play((SeatedBot(bot, game.seat) if resume else seats[game.seat]).choose(game))
        return game.history

    assert play(5, resume=False) == play(5, resume=True) != play(0, resume=False)


def test_extreme_scores_and_temperatures_still_give_a_best_move():
    for draw in (0.0, 0.5, 1 - 2**-53):
        assert pick_index(np.array([-np.inf, np.inf, 0.0]), 1.0, draw) == 1
        assert pick_index(np.array([-1e308, 1e308, 0.0]), 5e-324, draw) == 1


@pytest.mark.parametrize("temperature", [-1, math.nan, math.inf, "hot", True])
def test_a_bad_temperature_names_the_bot(temperature):
    with pytest.raises(MexitrainError, match="mine: temperature must be a finite number"):
        Policy(by_action, name="mine", temperature=temperature)
    with pytest.raises(MexitrainError, match="greedy-v1: temperature"):
        load_bot("greedy", temperature=temperature)


def test_a_bot_without_scores_takes_no_temperature(tmp_path, monkeypatch):
    class First:
        def choose(self, view):
            return view.legal_moves()[0]

    monkeypatch.chdir(tmp_path)
    with pytest.raises(MexitrainError, match=r"First: .*a temperature needs scores"):
        as_bot(First).with_temperature(1)
    with pytest.raises(MexitrainError, match=r"mine.*a temperature needs scores"):
        scores_of(Policy(lambda observations, masks: masks.argmax(axis=1), name="mine", temperature=1))
