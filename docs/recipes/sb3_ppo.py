"""Stable-Baselines3's MaskablePPO with ScorerPolicy, against three strategists."""

from sb3_contrib import MaskablePPO

from mexitrain_env import Policy
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import as_policy, save_rival
from mexitrain_training.sb3.buffer import LegalMovesBuffer
from mexitrain_training.sb3.policy import ScorerPolicy
from mexitrain_training.sb3.vec_env import MexicanTrainVecEnv

STEPS = 300_000  # the learner's decisions


def train(steps: int = STEPS, seed: int = 0) -> Policy:
    envs = MexicanTrainVecEnv(128, observation="features", opponents="strategist", on_illegal="raise")
    model = MaskablePPO(
        ScorerPolicy,
        envs,
        rollout_buffer_class=LegalMovesBuffer,  # It stores only the legal moves' rows.
        learning_rate=lambda left: 4e-3 * max(left, 0),
        n_steps=8,
        batch_size=512,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.7,
        ent_coef=0.1,
        seed=seed,
    )
    return as_policy(model.learn(steps), name="sb3_ppo")


if __name__ == "__main__":
    policy = train()
    save_rival(policy, "sb3_ppo.safetensors")
    print(evaluate(policy, against="strategist").to_markdown())
