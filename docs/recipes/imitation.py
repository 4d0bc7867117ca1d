"""Imitate the champion. The student plays, and the teacher scores the positions that it reaches (DAgger)."""

import torch

from mexitrain_env import Batch, Policy
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import MoveScorer, as_policy, save_rival

STEPS = 100_000  # decisions, over all seats
GAMES = 256  # An update learns from one decision in each game.
LEARNING_RATE = 1e-2  # It falls in a straight line to 0.


def train(steps: int = STEPS, seed: int = 0) -> Policy:
    torch.manual_seed(seed)
    batch = Batch(num_games=GAMES, seed=seed, observation="features")  # A Batch raises on an illegal action.
    student, updates = MoveScorer(batch.layout), steps // GAMES
    optimizer = torch.optim.Adam(student.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, updates)

    step = batch.reset()
    for _ in range(updates):
        scores = student(torch.from_numpy(step.observation))
        taught = torch.from_numpy(batch.scores("champion")).softmax(1)  # A network's scores are logits.
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, taught).backward()
        optimizer.step()
        schedule.step()
        step = batch.step(scores.argmax(1))
    return as_policy(student, name="imitation")


if __name__ == "__main__":
    policy = train()
    save_rival(policy, "imitation.safetensors")
    print(evaluate(policy, against="strategist").to_markdown())
