"""The native SB3 VecEnv, against SB3's DummyVecEnv over single envs."""

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecCheckNan, VecNormalize

from mexitrain_env import IllegalMove, MexitrainError
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.envs.support import ENV_ID, NO_CHOICE, pick, same


@pytest.mark.parametrize(
    "keywords",
    [
        {"opponents": ["random", "greedy", "strategist"]},
        {"opponent_pool": ["random", "greedy"], "rules": NO_CHOICE, "episode": "match", "reward": "win"},
    ],
)
def test_same_trajectories_and_episode_reports(keywords):
    native = MexicanTrainVecEnv(4, seed=3, threads=2, **keywords)
    dummy = make_vec_env(ENV_ID, 4, seed=3, env_kwargs=keywords)
    rng, episodes = np.random.default_rng(0), 0
    for _ in range(2):
        assert same(native.reset(), dummy.reset())
        for _ in range(40):
            masks = get_action_masks(native)
            assert same(masks, get_action_masks(dummy))
            actions = pick(masks, rng)
            (*ours, infos), (*theirs, their_infos) = native.step(actions), dummy.step(actions)
            assert same(ours, theirs)
            for info, their_info, done in zip(infos, their_infos, ours[2], strict=True):
                if done:
                    episode, their_episode = info.pop("episode"), their_info.pop("episode")
                    assert episode == pytest.approx(their_episode | {"t": episode["t"]}, abs=1e-5)
                    episodes += 1
                assert same(info, their_info if done else {})
    assert episodes > 10


@pytest.mark.filterwarnings("error")
def test_it_works_under_sb3s_wrappers_and_maskable_evaluation():
    envs = VecNormalize(
        VecCheckNan(MexicanTrainVecEnv(4, opponents="greedy", reward="win"), raise_exception=True)
    )
    assert is_masking_supported(envs)
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1, seed=0).learn(64)
    returns, _ = evaluate_policy(model, envs, n_eval_episodes=40, return_episode_rewards=True)
    assert {0, 1} <= set(returns) <= {0, 0.5, 1}


def test_the_vec_env_methods():
    envs = MexicanTrainVecEnv(3, seed=0, players=2, max_pip=6, render_mode="rgb_array")
    first = envs.reset()
    assert not same(envs.reset(), first)
    envs.seed(0)
    assert same(envs.reset(), first)
    assert same(envs.env_method("action_masks", indices=[2, 0]), envs.action_masks()[[2, 0]])
    assert envs.get_attr("rules", 1) == [envs.rules] and not envs.has_attr("nothing")
    height, width, _ = envs.get_images()[0].shape
    assert envs.render().shape == (2 * height, 2 * width, 3)
    with pytest.raises(AttributeError, match="not nothing"):
        envs.env_method("nothing")
    with pytest.raises(MexitrainError, match="seat cannot be set"):
        envs.set_attr("seat", 0)


def test_human_mode_prints_each_reset_and_step(capsys):
    envs = MexicanTrainVecEnv(1, seed=0, render_mode="human")
    envs.reset()
    first = capsys.readouterr().out
    envs.step(envs.action_masks().argmax(1))
    assert "" != first != capsys.readouterr().out != ""


def test_illegal_actions_raise_by_default():
    envs = MexicanTrainVecEnv(2, seed=0)
    envs.reset()
    with pytest.raises(IllegalMove, match="game 0: action 67"):
        envs.step(np.array([67, 67]))
