"""TorchRL's PPO on the vector env, against three strategists."""

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import ExplorationType, GymWrapper, set_exploration_type
from torchrl.modules import ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from mexitrain_env import Policy
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import MoveScorer, as_policy, save_rival

STEPS = 150_000  # the learner's decisions
GAMES, LENGTH = 256, 16  # An update learns from LENGTH decisions in each game.
MINIBATCHES = 8
LEARNING_RATE = 5e-3  # It falls in a straight line to 0.


class Critic(MoveScorer):
    """A position is worth as much as its best move."""

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return super().forward(observations).amax(-1, keepdim=True)


def train(steps: int = STEPS, seed: int = 0) -> Policy:
    torch.manual_seed(seed)
    envs = gymnasium.make_vec(
        "mexitrain_env:MexicanTrain-v0",
        GAMES,
        opponents="strategist",
        on_illegal="raise",
        autoreset_mode="Disabled",  # TorchRL resets finished games itself.
    )
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(seed)

    scorer = MoveScorer()  # It gives an illegal action no chance, so TorchRL needs no mask.
    actor = ProbabilisticActor(
        TensorDictModule(scorer, ["observation"], ["logits"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    critic = ValueOperator(Critic(), ["observation"])
    gae = GAE(gamma=1.0, lmbda=0.7, value_network=critic, average_gae=True, deactivate_vmap=True)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.05, functional=False)
    updates = steps // (GAMES * LENGTH)
    optimizer = torch.optim.Adam(ppo.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, updates)

    now = env.reset()
    for _ in range(updates):
        with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
            rollout = env.rollout(LENGTH, actor, tensordict=now, auto_reset=False, break_when_any_done=False)
            now = env.maybe_reset(env.step_mdp(rollout[:, -1]))
            decisions = gae(rollout).exclude("next").flatten()
        for rows in torch.randperm(len(decisions)).chunk(MINIBATCHES):
            losses = ppo(decisions[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_entropy"] + losses["loss_critic"]).backward()
            optimizer.step()
        schedule.step()
    return as_policy(scorer, name="torchrl_ppo")


if __name__ == "__main__":
    policy = train()
    save_rival(policy, "torchrl_ppo.safetensors")
    print(evaluate(policy, against="strategist").to_markdown())
