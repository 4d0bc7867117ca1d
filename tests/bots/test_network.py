"""The compiled network against NumPy."""

import dataclasses
import itertools

import numpy as np
import pytest

from mexitrain_env import Game, Rules
from mexitrain_env.bots.compiled import CompiledBot, PackedBots, score_for_view
from mexitrain_env.bots.mlp import MAX_LAYERS, MAX_WIDTH
from mexitrain_env.encoding.feature_names import FEATURE_COUNT, FEATURES
from mexitrain_env.game.state import NO_LOG
from tests.game.probes import features_of, observation_of, refused
from tests.support import TABLES, positions, untrained_model


def numpy_scores(rival, view):
    if rival.architecture == "move_scorer":
        values, wanted = features_of(view)[:, [FEATURES.index(name) for name in rival.features]], (..., 0)
    else:
        values, mask = observation_of(view, rival.observation)
        wanted = mask == 1
    for index, (weights, biases) in enumerate(rival.layers):
        if index:
            values = np.tanh(values) if rival.activation == "tanh" else np.maximum(values, 0)
        values = values.astype(float) @ weights.T + biases
    return values[wanted]


def compare(rival, rules, every=3):
    bot = CompiledBot("test", rival)
    for game in itertools.islice(positions(rules, seed=3), 0, None, every):
        view = game.view(game.seat)
        expected = dict(zip(view.legal_moves(), numpy_scores(rival, view), strict=True))
        assert dict(bot.rank(view)) == pytest.approx(expected, abs=1e-4)
        assert expected[bot.choose(view)] == pytest.approx(max(expected.values()), abs=1e-4)


@pytest.mark.parametrize("observation", [None, "basic", "planner"])
@pytest.mark.parametrize("rules", TABLES, ids=range(len(TABLES)))
def test_both_architectures_at_every_table(rules, observation):
    compare(untrained_model(1, observation, rules if observation else None), rules)


def test_a_rival_that_reads_some_features_in_its_own_order():
    compare(untrained_model(features=FEATURES[::-7]), Rules())


@pytest.mark.parametrize("activation", ["relu", "tanh"])
@pytest.mark.parametrize("hidden", [[], [1], [3, 7], [MAX_WIDTH, MAX_WIDTH], [5] * (MAX_LAYERS - 1)], ids=str)
def test_every_shape_up_to_the_limits(hidden, activation):
    rng = np.random.default_rng(0)
    layers = tuple(
        (rng.normal(0, inputs**-0.5, (outputs, inputs)).astype("f4"), rng.random(outputs, "f4"))
        for inputs, outputs in itertools.pairwise([FEATURE_COUNT, *hidden, 1])
    )
    compare(dataclasses.replace(untrained_model(), layers=layers, activation=activation), Rules(), every=15)


def test_each_network_of_a_roster_finds_its_own_weights():
    rivals = [untrained_model(1), untrained_model(2, "basic"), untrained_model(3)]
    roster = PackedBots([CompiledBot("greedy-v1"), *(CompiledBot("test", rival) for rival in rivals)])
    view = Game(seed=1).view(0)
    for index, rival in enumerate(rivals, start=1):
        scores = np.zeros(len(view.legal_moves()), np.float32)
        score_for_view(
            roster.records[index:], roster.weights, view.state.tables, view.state.hand, NO_LOG, scores
        )
        assert scores == pytest.approx(numpy_scores(rival, view), abs=1e-4)


@pytest.mark.parametrize("rules", [Rules(players=3), Rules(max_pip=18)])
def test_a_flat_network_refuses_another_table(rules):
    with refused("mine: it reads the observation of 4 players with a double-12 set, but this table has"):
        CompiledBot("mine", untrained_model(observation="basic")).choose(Game(rules, 0).view(0))
