"""Small networks and models, at a small table."""

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from mexitrain_env import Rules
from mexitrain_env.encoding.layout import Layout
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv
from tests.training.export.support import views_of

SMALL = Rules(players=2, max_pip=6, rounds=3)
PLANNER = Layout("planner", 2, 6)


def own_network(seed=0):
    """It plays otherwise in train mode, and no rival file can hold it."""
    torch.manual_seed(seed)
    layers = [nn.Linear(PLANNER.size, 8), nn.BatchNorm1d(8), nn.GELU(), nn.Dropout()]
    return nn.Sequential(*layers, nn.Linear(8, PLANNER.actions))


def trained_model(policy="MlpPolicy", observation="planner", normalize=None, **policy_kwargs):
    """`normalize` holds the keywords of a VecNormalize."""
    envs = MexicanTrainVecEnv(4, rules=SMALL, observation=observation, opponents="greedy", seed=0)
    envs = envs if normalize is None else VecNormalize(envs, **normalize)
    settings = {"n_steps": 16, "batch_size": 64, "n_epochs": 1, "learning_rate": 0.01, "seed": 0}
    return MaskablePPO(policy, envs, policy_kwargs=policy_kwargs, **settings).learn(64)


def choices():
    return views_of(SMALL, 100, with_a_choice=True)


def observed(views, kind="planner"):
    return map(np.stack, zip(*(view.observe(kind) for view in views), strict=True))


def moves_of(player):
    return [player.choose(view) for view in choices()]


def moves_by_sb3(model, observation="planner"):
    """As in training: through the model's VecNormalize, if it has one."""
    observations, masks = observed(choices(), observation)
    if normalizer := model.get_vec_normalize_env():
        observations = normalizer.normalize_obs(observations)
    actions, _ = model.predict(observations, action_masks=masks != 0, deterministic=True)
    return [view.move_of(action) for view, action in zip(choices(), actions, strict=True)]
