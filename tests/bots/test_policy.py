"""A function of observations and masks is a full player."""

import re
import sys
import tracemalloc

import numpy as np
import pytest

from mexitrain_env import Batch, Game, IllegalMove, MexitrainError, Policy, Rules, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.encoding.observations import OBSERVERS
from mexitrain_env.evaluation import BotFailed, evaluate, tournament
from tests.envs.support import gym_steps, make, make_vec, same, vector_steps
from tests.game.probes import refused
from tests.support import TABLES, positions, untrained_model

SHORT = Rules(rounds=2)


def as_function(rival):
    """A flat rival's network, in NumPy."""

    def network(observations, _masks):
        for index, (weights, biases) in enumerate(rival.layers):
            observations = (np.tanh(observations) if index else observations) @ weights.T + biases
        return observations

    return network


@pytest.mark.parametrize("kind", OBSERVERS)
def test_a_policy_plays_as_the_same_network_does_in_compiled_code(kind):
    rival = untrained_model(observation=kind)
    bot, policy = CompiledBot("mine", rival), Policy(as_function(rival), kind, name="mine")
    for game in positions(Rules(), 3):
        view = game.view(game.seat)
        assert policy.choose(view) == bot.choose(view)
        assert dict(policy.rank(view)) == pytest.approx(dict(bot.rank(view)), abs=1e-4)
    assert evaluate(policy, "greedy", rules=SHORT, matches=8).overall == (
        evaluate(bot, "greedy", rules=SHORT, matches=8).overall
    )
    runs = []
    for opponent in (policy, bot):
        envs = make_vec(6, None, opponent_pool=[opponent, "random"], autoreset_mode="SameStep", threads=2)
        runs.append([envs.reset(seed=0), *vector_steps(envs, 20)])
    assert same(*runs)


def test_actions_serve_as_well_as_scores_in_a_tournament():
    first = Policy(lambda _, masks: masks.argmax(axis=1), name="first")
    level = Policy(lambda _, masks: np.full(masks.shape, -np.inf), name="level")
    rated = tournament([first, level], rules=SHORT, matches=8)
    assert rated.ratings["level"].value == 0
    view = Game(seed=1).view(0)
    assert first.rank(view) == [(move, float(move == view.legal_moves()[0])) for move in view.legal_moves()]
    assert np.isfinite([score for _, score in level.rank(view)]).all()


def test_it_is_called_once_for_all_the_games_that_wait_and_never_for_a_forced_move():
    sizes = []

    def first(observations, masks):
        assert (observations.dtype, masks.dtype, observations.shape[1]) == (np.float32, np.int8, 328)
        assert masks.sum(axis=1).min() > 1
        sizes.append(len(masks))
        actions = masks.argmax(axis=1)
        observations[:], masks[:] = 0, 0  # They are its own.
        return actions

    policy = Policy(first, "basic")
    assert policy.name == "first"
    envs = make_vec(256, policy)
    envs.reset(seed=0)
    vector_steps(envs, 3)
    assert max(sizes) > 200 and len(sizes) < 100
    sizes.clear()
    evaluate("greedy", policy, rules=Rules(rounds=1), matches=256)
    assert max(sizes) == 256 and len(sizes) < 100


def test_memory_stays_flat_as_matches_grow():
    def peak(matches):
        tracemalloc.start()
        policy = Policy(lambda _, masks: masks, "basic")
        evaluate(policy, "greedy", rules=Rules(max_pip=6, rounds=1), matches=matches, threads=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(4)
    assert peak(20_000) < 1.2 * peak(2_000)


def spoil_last(value):
    def function(_observations, masks):
        scores = masks.astype(float)
        scores[-1] = value
        return scores

    return function


FAULTY = [
    (lambda *_: 1 / 0, "raised ZeroDivisionError: .*test_policy.py, line"),
    (
        lambda seen, _: seen @ np.ones((328, 68)),
        r"raised ValueError.*planner observations of shape \(\d+, 1688",
    ),
    (lambda _, masks: masks[:, :-1], r"returned an array of shape \(\d+, 67\)\. Return scores of shape"),
    (lambda _, masks: masks.argmax(axis=1)[:, None], r"returned an array of shape \(\d+, 1\)"),
    (lambda *_: None, "returned None"),
    (lambda _, masks: (masks, masks[:, 0]), r"returned \(array"),
    (spoil_last(np.nan), "returned NaN"),
    (lambda _, masks: np.full(len(masks), np.nan), "returned NaN"),
    (lambda _, masks: masks.argmax(axis=1) + 0.5, "returned actions of type float64"),
    (lambda _, masks: np.full(len(masks), 67), r"returned the illegal action 67\. Its mask allows \["),
    (lambda _, masks: np.full(len(masks), -1), "returned the illegal action -1"),
    (lambda _, masks: np.full(len(masks), 68), "returned the illegal action 68"),
]


@pytest.mark.parametrize(("function", "said"), FAULTY)
def test_a_faulty_policy_is_named_with_its_game_and_the_cause(function, said, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy = Policy(function, name="shaky")
    view = Game(seed=1).view(0)
    for method in (policy.choose, policy.rank):
        with pytest.raises(MexitrainError, match=f"^the policy shaky {said}"):
            method(view)

    with pytest.raises(BotFailed, match=f"^the policy shaky, in seat .*{said}") as failure:
        evaluate(policy, "greedy", rules=SHORT, matches=8)
    assert len(Game.load(failure.value.record).legal_moves()) > 1

    for env in (make(seat=0), make_vec(4, seat=0)):
        env.set_opponents(policy)
        with pytest.raises(
            MexitrainError, match=rf"^game \d: the opponent shaky in seat \d: the policy {said}"
        ):
            env.reset(seed=0)
            list(gym_steps(env))
        with refused("an opponent failed to move. Call reset() before step()"):
            env.step(0)
        env.set_opponents("greedy")
        assert same(env.reset(seed=0), _fresh(env).reset(seed=0))


def _fresh(env):
    return make_vec(4, seat=0) if hasattr(env, "num_envs") else make(seat=0)


def test_the_error_names_the_game_whose_answer_was_bad():
    batch = Batch(num_games=5, seed=0)
    actions = batch.reset().action_mask.argmax(axis=1)
    with refused("game 4: the teacher shaky...returned NaN"):
        batch.scores(Policy(spoil_last(np.nan), name="shaky"))
    batch.step(actions)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: Policy("greedy"), "a Policy needs a function of (observations, masks)"),
        (lambda: Policy(max, "planer"), "Did you mean 'planner'"),
        (lambda: Policy(max, name=3), "a policy's name must be some text"),
        (lambda: Policy(max).choose(Game(seed=0)), "a policy needs a View"),
        (lambda: Policy(max).choose(Game(seed=0).view(1)), "seat 1 has no move to choose"),
        (lambda: evaluate(lambda observations, masks: masks), "Wrap a network or a function...in a Policy"),
        (
            lambda: make(lambda observations, masks: masks),
            "Wrap a network or a function of observations in a Policy",
        ),
    ],
)
def test_bad_arguments(call, said):
    with refused(said):
        call()


@pytest.mark.parametrize("rules", TABLES)
def test_a_view_turns_moves_into_actions_and_back_on_and_off_its_turn(rules):
    for game in positions(rules, 2):
        view, waiting = game.view(game.seat), game.view((game.seat + 1) % rules.players)
        mask = view.observe("basic")[1]
        assert [view.move_of(action) for action in np.flatnonzero(mask)] == view.legal_moves()
        assert [view.action_of(str(move)) for move in view.legal_moves()] == np.flatnonzero(mask).tolist()
        assert waiting.move_of(0).train == waiting.seat
    assert [waiting.action_of(waiting.move_of(action)) for action in range(len(mask))] == [*range(len(mask))]


def test_a_move_with_no_action_and_an_action_with_no_move():
    view = Game(seed=0).view(0)
    assert view.action_of("5-12@m") == view.action_of("12-5@m") == 57
    for move, said in [("3-4@0", "shows 12"), ("12-13@0", "of the set"), ("12-1@4", "no train 4")]:
        with refused(said, IllegalMove):
            view.action_of(move)
    with refused("from 0 to 67, not 68", IllegalMove):
        view.move_of(68)
    with refused("Did you mean 'features'"):
        view.observe("feature")


def test_module_attribute_names_a_policy_or_a_class_everywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "my_players.py").write_text(
        "from mexitrain_env import Policy\n"
        "first = Policy(lambda observations, masks: masks)\n"
        "class First:\n"
        "    def choose(self, view):\n"
        "        return view.legal_moves()[0]\n"
    )
    view, runs = Game(seed=1).view(0), []
    for name in ("my_players:first", "my_players:First"):
        assert (load_bot(name).name, load_bot(name).choose(view)) == (name, view.legal_moves()[0])
        envs = make_vec(3, name)
        runs.append([envs.reset(seed=0), *vector_steps(envs, 15)])
    assert same(*runs)
    with pytest.raises(MexitrainError, match=re.escape("my_players:first: takes no normalizer")):
        load_bot("my_players:first", normalizer="stats.pkl")
