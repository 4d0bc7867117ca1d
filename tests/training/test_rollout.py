import numpy as np
import pytest
import torch

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.simulation.episodes import picked_round
from mexitrain_training.recipe_files import load_recipe
from mexitrain_training.selfplay import rollout as rollouts
from mexitrain_training.selfplay.matchmaking import Matchmaker
from mexitrain_training.selfplay.minibatches import minibatches
from mexitrain_training.selfplay.networks import ActorCritic
from mexitrain_training.selfplay.rollout import DECISION, LEARNER, advantages_of, play_rounds
from mexitrain_training.selfplay.trainer import ppo_loss


def setup(*overrides, rounds=40):
    recipe = load_recipe("selfplay", overrides)
    torch.manual_seed(0)
    model, matchmaker = (
        ActorCritic(recipe.network),
        Matchmaker(recipe, list(map(load_bot, recipe.opponents.bots))),
    )
    model.scorer.layers[-1].weight.data *= 100  # So that the moves' chances differ.
    return recipe, model, matchmaker.roster(model.to_rival(Rules())), matchmaker.draw_rounds(rounds, seed=3)


def test_each_seats_decisions_link_up_and_end_in_its_own_margin():
    _, _, roster, rounds = setup("opponents={current=1, bots={greedy=1}}", "rules.knock=true")
    decisions, greedy, index = play_rounds(roster, rounds, 1).decisions, load_bot("greedy"), 0
    for lineup, seed in zip(rounds.lineups, rounds.seeds.tolist(), strict=True):
        game, made = Game(Rules(knock=True), seed, only_round=picked_round(seed, 13)), {}
        while not game.over:
            moves = game.legal_moves()
            if lineup[game.seat] != LEARNER or len(moves) == 1:
                game.play(greedy.choose(game.view(game.seat)))
                continue
            assert decisions["moves"][index] == len(moves)
            made.setdefault(game.seat, []).append(index)
            game.play(moves[decisions["chosen"][index]])
            index += 1
        for seat, own in made.items():
            margin = (sum(game.totals) - game.totals[seat]) / 3 - game.totals[seat]
            assert decisions["to_next"][own].tolist() == [*np.diff(own), 0]
            assert decisions["reward"][own] == pytest.approx([0] * (len(own) - 1) + [margin / 100], abs=1e-6)
    assert index == len(decisions) > 500


def test_advantages_follow_each_seats_own_decisions():
    decisions = np.zeros(4, DECISION)
    decisions["to_next"], decisions["reward"] = [3, 1, 0, 0], [0, 0, -1, 2]
    values = np.array([1, 0.5, 0, 1.5], np.float32)
    assert advantages_of(decisions, values, 0.5).tolist() == [0.5 + 0.25, -0.5 - 0.5, -1, 0.5]


def test_the_compiled_policy_is_the_one_that_torch_updates():
    _, model, roster, rounds = setup("selfplay.varied_tables=1")
    rollout = play_rounds(roster, rounds, 1)
    zeros = np.zeros(len(rollout.decisions), np.float32)
    assert np.isfinite(rollout.critic_features).all()
    assert rollout.decisions["log_probability"].std() > 0.3
    for batch in minibatches(rollout, zeros, zeros, 3, torch.device("cpu")):
        assert len(batch.advantage) > 100
        assert ppo_loss(model, batch, 1e-3, 0)[1]["train/clip_fraction"] == 0


def test_moves_are_sampled_with_the_chances_that_are_recorded():
    _, _, roster, rounds = setup(rounds=400)
    decisions = play_rounds(roster, rounds, 1).decisions
    pairs = decisions[decisions["moves"] == 2]
    chance, took_first = np.exp(pairs["log_probability"]), pairs["chosen"] == 0
    chance_of_first = np.where(took_first, chance, 1 - chance)
    likely = chance_of_first > 0.5
    assert took_first[likely].mean() == pytest.approx(chance_of_first[likely].mean(), abs=0.03)


def test_neither_threads_nor_a_full_buffer_change_a_rollout(monkeypatch):
    _, _, roster, rounds = setup("selfplay.varied_tables=0.5")
    whole = play_rounds(roster, rounds, 1)
    np.testing.assert_equal(play_rounds(roster, rounds, 3), whole)
    monkeypatch.setattr(rollouts, "MOVES_PER_ROUND", 0)
    monkeypatch.setattr(rollouts, "_MOVES_IN_ANY_ROUND", 1500)
    assert len(whole.move_features) > 1500
    np.testing.assert_equal(play_rounds(roster, rounds, 1), whole)


def test_opponents_are_drawn_by_their_weights_and_one_seat_always_learns():
    recipe = load_recipe(
        "selfplay", ["opponents={current=0, snapshots=1, bots={greedy=3}}", "selfplay.snapshots_kept=2"]
    )
    matchmaker, rival = (
        Matchmaker(recipe, [load_bot("greedy")]),
        ActorCritic(recipe.network).to_rival(Rules()),
    )
    for _ in range(3):
        matchmaker.remember(rival, update=0)
    seats = matchmaker.draw_rounds(4000, seed=0).lineups[:, :4]
    assert ((seats == LEARNER).sum(axis=1) == 1).all()
    assert np.bincount(seats.ravel())[1:] / 12_000 == pytest.approx([0.125, 0.125, 0.75], abs=0.02)
