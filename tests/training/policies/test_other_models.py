"""A model that cannot play as it is gets a refusal, and the way that the refusal names works."""

import re

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, FrameStackObservation, TransformObservation
from sb3_contrib import MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

from mexitrain_env import Policy, SeatedBot, load_bot
from mexitrain_training.policies import as_policy
from tests.game.probes import refused
from tests.support import ROOT

from .networks import PLANNER, SMALL

MANUAL = {"np": np, "torch": torch, "Policy": Policy, "as_policy": as_policy}
for block in re.findall(
    r"^```python\n(def .*?)^```", (ROOT / "docs/own-network.md").read_text(), re.M | re.S
):
    exec(block, MANUAL)


def make_env():
    return gymnasium.make("mexitrain_env:MexicanTrain-v0", rules=SMALL, opponents="greedy")


def with_dict():
    env = make_env()
    mask_space = gymnasium.spaces.Box(0, 1, (PLANNER.actions,), np.int8)
    space = gymnasium.spaces.Dict(observation=env.observation_space, action_mask=mask_space)
    masks = env.unwrapped.action_masks
    return TransformObservation(env, lambda seen: {"observation": seen, "action_mask": masks()}, space)


def assert_refused(model, advice):
    model.save("model")
    for route in (lambda: load_bot("model.zip", trust=True), lambda: as_policy(model)):
        with refused(f"mexitrain_env.Policy...{advice}"):
            route()


def assert_plays_as(player, envs, predict):
    """Step the model through its own wrappers, and ask the player about the same games."""
    envs.seed(0)
    observation, state, done, compared = envs.reset(), None, [True], 0
    while compared < 40:
        (game,), masks = envs.get_attr("game"), get_action_masks(envs)
        action, state = predict(observation, masks, None if done[0] else state)
        if not game.over:
            view = game.view(game.seat)
            assert SeatedBot(player, game.seat).choose(game) == view.move_of(action[0])
            compared += 1
        observation, _, done, _ = envs.step(action)


def masked_predict(model):
    return lambda observation, masks, _: model.predict(observation, action_masks=masks, deterministic=True)


def best_legal(scores, masks):
    return np.where(masks, scores.detach().numpy(), -np.inf).argmax(1)


@pytest.mark.parametrize(
    ("make", "repeat_first"),
    [
        (lambda: VecFrameStack(DummyVecEnv([make_env]), 3), False),
        (lambda: FrameStackObservation(make_env(), 3), True),
        (lambda: FlattenObservation(FrameStackObservation(make_env(), 3)), True),
    ],
)
def test_stacked_frames(make, repeat_first):
    model = MaskablePPO("MlpPolicy", make(), n_steps=64, seed=0)
    assert_refused(model, "stacked frames...initial_state=")
    player = MANUAL["frame_stacked"](model, 3, PLANNER.size, repeat_first)
    assert_plays_as(player, model.get_env(), masked_predict(model))


def test_a_stack_with_the_size_of_another_observation_is_still_refused():
    env = gymnasium.make(
        "mexitrain_env:MexicanTrain-v0", players=3, max_pip=5, hand_size=4, observation="basic"
    )
    stacked = FlattenObservation(FrameStackObservation(env, 6))
    assert stacked.observation_space.shape == (type(PLANNER)("planner", 3, 5).size,)
    assert_refused(MaskablePPO("MlpPolicy", stacked, n_steps=64), "stacked frames")


def test_a_dict():
    model = MaskablePPO("MultiInputPolicy", with_dict(), n_steps=64, seed=0)
    assert_refused(model, "builds that from (observations, masks)")
    assert_plays_as(MANUAL["dict_policy"](model), model.get_env(), masked_predict(model))


def test_recurrent_ppo():
    options = {"lstm_hidden_size": 8, "n_lstm_layers": 2}
    model = RecurrentPPO("MlpLstmPolicy", make_env(), policy_kwargs=options, seed=0)
    assert_refused(model, "initial_state= if it is recurrent")
    logits = []
    model.policy.action_net.register_forward_hook(lambda _, __, scores: logits.append(scores))

    def predict(observation, masks, state):
        _, state = model.predict(observation, state, deterministic=True)
        return best_legal(logits[-1], masks), state

    assert_plays_as(MANUAL["recurrent_ppo_policy"](model), model.get_env(), predict)


@pytest.mark.parametrize(("algorithm", "settings"), [(PPO, {"n_steps": 64}), (DQN, {"buffer_size": 1})])
def test_another_algorithm(algorithm, settings):
    model = algorithm("MlpPolicy", make_env(), seed=0, **settings)
    assert_refused(model, "own-network.md")
    head, scores = model.q_net if algorithm is DQN else model.policy.action_net, []
    head.register_forward_hook(lambda _, __, output: scores.append(output))

    def predict(observation, masks, _):
        model.predict(observation, deterministic=True)
        return best_legal(scores[-1], masks), None

    assert_plays_as(MANUAL[f"{algorithm.__name__.lower()}_policy"](model), model.get_env(), predict)
