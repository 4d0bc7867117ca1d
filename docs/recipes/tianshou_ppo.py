"""Tianshou's PPO on the single-agent env, against three strategists."""

from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams

from mexitrain_env import Policy
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import MoveScorer, as_policy, save_rival

STEPS = 60_000  # the learner's decisions
GAMES, ROLLOUT = 64, 2048  # An update learns from ROLLOUT decisions, over all games.
LEARNING_RATE = 5e-3  # It falls in a straight line to 0.


class Actor(torch.nn.Module):
    """Tianshou's PPO ignores masks, but a MoveScorer gives an illegal action no chance."""

    def __init__(self) -> None:
        super().__init__()
        self.scorer = MoveScorer()

    def forward(self, observations: np.ndarray, **_: Any) -> tuple[torch.Tensor, None]:
        return self.scorer(torch.as_tensor(observations)), None


class Critic(MoveScorer):
    """A position is worth as much as its best move."""

    def forward(self, observations: Any) -> torch.Tensor:
        return super().forward(torch.as_tensor(observations)).amax(-1)


def make_env() -> gymnasium.Env:
    return gymnasium.make("mexitrain_env:MexicanTrain-v0", opponents="strategist", on_illegal="raise")


def train(steps: int = STEPS, seed: int = 0) -> Policy:
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou shuffles with it.
    envs, actor = DummyVectorEnv([make_env] * GAMES), Actor()
    envs.seed(seed)
    schedule = LRSchedulerFactoryLinear(1, steps, ROLLOUT)
    ppo = PPO(
        policy=DiscreteActorPolicy(actor=actor, action_space=envs.action_space[0]),
        critic=Critic(),
        optim=AdamOptimizerFactory(lr=LEARNING_RATE).with_lr_scheduler_factory(schedule),
        gamma=1.0,
        gae_lambda=0.7,
        ent_coef=0.05,
    )
    ppo.run_training(
        OnPolicyTrainerParams(
            training_collector=Collector(ppo, envs, VectorReplayBuffer(ROLLOUT, GAMES)),
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=ROLLOUT,
            batch_size=256,
            show_progress=False,
        )
    )
    return as_policy(actor.scorer, name="tianshou_ppo")


if __name__ == "__main__":
    policy = train()
    save_rival(policy, "tianshou_ppo.safetensors")
    print(evaluate(policy, against="strategist").to_markdown())
