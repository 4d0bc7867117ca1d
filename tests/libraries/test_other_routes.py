"""The ways into each library that docs/libraries.md mentions, and that no recipe takes."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

import mexitrain_env
from mexitrain_env import Game, load_bot

ENV_ID, KEYWORDS = "mexitrain_env:MexicanTrain-v0", {"opponents": "greedy", "on_illegal": "raise"}


@pytest.mark.slow
def test_maskable_ppo_in_worker_processes_saves_a_model_that_plays(tmp_path):
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    train = make_vec_env(ENV_ID, 1, seed=0, env_kwargs=KEYWORDS, vec_env_cls=SubprocVecEnv)
    test = make_vec_env(ENV_ID, 2, seed=100, env_kwargs=KEYWORDS)
    evaluation = MaskableEvalCallback(test, eval_freq=256, n_eval_episodes=4, warn=False)
    try:
        model = MaskablePPO("MlpPolicy", train, n_steps=256, n_epochs=1, seed=0).learn(256, evaluation)
    finally:
        train.close()
    assert len(model.ep_info_buffer) > 5
    assert -1 < evaluation.last_mean_reward < 1
    model.save(tmp_path / "model.zip")
    view = Game(seed=0).view(0)
    assert load_bot(tmp_path / "model.zip").choose(view) in view.legal_moves()


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
@pytest.mark.slow
def test_torchrl_sees_the_score_sheet_and_one_mover_at_a_time():
    from torchrl.envs import MarlGroupMapType, PettingZooWrapper, check_env_specs

    aec = mexitrain_env.env(episode="round", skip_forced=True, on_illegal="raise")
    env = PettingZooWrapper(aec, use_mask=True, group_map=MarlGroupMapType.ALL_IN_ONE_GROUP, seed=0)
    episode, totals = env.rollout(1000), np.array(aec.game.totals)
    assert episode["next", "done"][-1]
    assert (episode["agents", "mask"].sum(1) == 1).all()
    returns = episode["next", "agents", "reward"].sum(0).flatten().tolist()
    assert returns == pytest.approx(((totals.sum() - totals) / 3 - totals) / 100, abs=1e-6)
    for groups in (None, MarlGroupMapType.ALL_IN_ONE_GROUP):
        check_env_specs(PettingZooWrapper(aec, use_mask=True, return_state=True, group_map=groups))


@pytest.mark.slow
def test_tianshous_dqn_explores_within_the_mask():
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net

    env = gymnasium.make(ENV_ID, **KEYWORDS)
    space = spaces.Dict(obs=env.observation_space, mask=spaces.MultiBinary(env.layout.actions))
    masked = TransformObservation(env, lambda obs: {"obs": obs, "mask": env.action_masks()}, space)
    network = Net(state_shape=env.layout.size, action_shape=env.layout.actions)
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_inference=0.5)
    buffer = VectorReplayBuffer(100, 1)
    collector = Collector(policy, DummyVectorEnv([lambda: masked]), buffer, exploration_noise=True)
    collector.collect(n_step=100, reset_before_collect=True)
    steps, _ = buffer.sample(0)
    assert steps.obs.mask[np.arange(100), steps.act].all()
    assert steps.done.sum() > 2
