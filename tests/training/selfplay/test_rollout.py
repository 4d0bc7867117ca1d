import numpy as np
import pytest
import torch

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.bots.compiled import PackedBots
from mexitrain_env.bots.loading import resolve
from mexitrain_env.simulation.episodes import picked_round
from mexitrain_training.selfplay import rollout as rollouts
from mexitrain_training.selfplay.matchmaking import Matchmaker
from mexitrain_training.selfplay.ppo import ActorCritic, minibatches, ppo_loss
from mexitrain_training.selfplay.rollout import DECISION, LEARNER, advantages_of, play_rounds
from tests.training.tiny import recipe_with


def setup(*overrides, rounds=40):
    recipe = recipe_with("selfplay", overrides)
    torch.manual_seed(0)
    model, matchmaker = (
        ActorCritic(recipe.network),
        Matchmaker(recipe, list(map(load_bot, recipe.opponents.bots))),
    )
    model.scorer.layers[-1].weight.data *= 100  # So that the moves' chances differ.
    matchmaker.set_learner(model.to_model(Rules()), update=1)
    return recipe, model, matchmaker.players(), matchmaker.draw_rounds(rounds, seed=3)


def test_each_seats_decisions_link_up_and_end_in_its_own_margin():
    _, _, players, rounds = setup("opponents={current=1, bots={greedy=1}}", "rules.knock=true")
    decisions, greedy, index = play_rounds(players, rounds, 1).decisions, load_bot("greedy"), 0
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
    _, model, players, rounds = setup("selfplay.varied_tables=1")
    rollout = play_rounds(players, rounds, 1)
    zeros = np.zeros(len(rollout.decisions), np.float32)
    assert np.isfinite(rollout.critic_features).all()
    assert rollout.decisions["log_probability"].std() > 0.3
    for batch in minibatches(rollout, zeros, zeros, 3, torch.device("cpu")):
        assert len(batch.advantage) > 100
        assert ppo_loss(model, batch, 1e-3, 0)[1]["train/clip_fraction"] == 0


def test_moves_are_sampled_with_the_chances_that_are_recorded():
    _, _, players, rounds = setup(rounds=400)
    decisions = play_rounds(players, rounds, 1).decisions
    pairs = decisions[decisions["moves"] == 2]
    chance, took_first = np.exp(pairs["log_probability"]), pairs["chosen"] == 0
    chance_of_first = np.where(took_first, chance, 1 - chance)
    likely = chance_of_first > 0.5
    assert took_first[likely].mean() == pytest.approx(chance_of_first[likely].mean(), abs=0.03)


def test_neither_threads_nor_a_full_buffer_change_a_rollout(monkeypatch):
    _, _, players, rounds = setup("selfplay.varied_tables=0.5")
    whole = play_rounds(players, rounds, 1)
    np.testing.assert_equal(play_rounds(players, rounds, 3), whole)
    monkeypatch.setattr(rollouts, "MOVES_PER_ROUND", 0)
    monkeypatch.setattr(rollouts, "_MOVES_IN_ANY_ROUND", 1500)
    assert len(whole.move_features) > 1500
    np.testing.assert_equal(play_rounds(players, rounds, 1), whole)


def test_opponents_are_drawn_by_their_weights_and_one_seat_always_learns():
    recipe = recipe_with(
        "selfplay", ["opponents={current=0, snapshots=1, bots={greedy=3}}", "selfplay.snapshots_kept=2"]
    )
    matchmaker, rival = (
        Matchmaker(recipe, [load_bot("greedy")]),
        ActorCritic(recipe.network).to_model(Rules()),
    )
    for _ in range(3):
        matchmaker.set_learner(rival, update=0)
    seats = matchmaker.draw_rounds(4000, seed=0).lineups[:, :4]
    assert ((seats == LEARNER).sum(axis=1) == 1).all()
    assert np.bincount(seats.ravel())[1:] / 12_000 == pytest.approx([0.125, 0.125, 0.75], abs=0.02)


class InPython:
    """The greedy bot, as a user's own object."""

    def __init__(self):
        self.greedy = load_bot("greedy")

    def choose(self, view):
        return self.greedy.choose(view)


@pytest.mark.parametrize("table", [[], ["rules.players=2", "rules.max_pip=3", "rules.hand_size=3"]])
def test_an_opponent_that_runs_in_python_gives_the_rollout_of_its_compiled_twin(table):
    recipe, _, players, rounds = setup("opponents={current=1, bots={greedy=1}}", *table, rounds=12)
    compiled = play_rounds(players, rounds, 1)
    in_python = PackedBots([players.players[LEARNER], resolve(InPython)])
    stepped = play_rounds(in_python, rounds, 1, recipe.rules.to_rules())

    def transitions(rollout):
        """In no order, with each decision's return, which follows the links between them."""
        decisions = rollout.decisions
        returns = advantages_of(decisions, np.zeros(len(decisions), np.float32), 0.9)
        rows = np.split(rollout.move_features, decisions["moves"].cumsum()[:-1])
        parts = (decisions["chosen"], decisions["log_probability"], returns, rollout.critic_features)
        return sorted(
            b"".join(map(np.ndarray.tobytes, map(np.asarray, one))) for one in zip(*parts, rows, strict=True)
        )

    assert len(compiled.decisions) > 5 and transitions(stepped) == transitions(compiled)
