"""Q-learning in self-play, on the transitions from each seat's decision to its own next one."""

import itertools

import torch

from mexitrain_env import Batch, BatchStep, Policy, seat_transitions
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import MoveScorer, as_policy, save_rival

STEPS = 200_000  # decisions, over all seats
GAMES = 256  # An update learns from about one transition in each game.
LEARNING_RATE = 3e-3  # It falls in a straight line to 0.
TEMPERATURE = 0.02  # of the softmax that explores, in units of 100 pips


def train(steps: int = STEPS, seed: int = 0) -> Policy:
    torch.manual_seed(seed)
    batch = Batch(num_games=GAMES, seed=seed)  # A Batch raises on an illegal action.
    values, updates = MoveScorer(batch.layout), steps // GAMES
    optimizer = torch.optim.Adam(values.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, updates)

    @torch.no_grad()
    def explore(step: BatchStep) -> torch.Tensor:
        logits = values(torch.from_numpy(step.observation)) / TEMPERATURE
        return torch.distributions.Categorical(logits=logits).sample()

    completed = (rows for rows in seat_transitions(batch, explore) if len(rows.action))
    for rows in itertools.islice(completed, updates):
        with torch.no_grad():
            later = values(torch.from_numpy(rows.next_observation)).amax(1)
            target = torch.from_numpy(rows.reward) + later * torch.from_numpy(~rows.done)
        chosen = values(torch.from_numpy(rows.observation))[range(len(rows.action)), rows.action]
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(chosen, target).backward()
        optimizer.step()
        schedule.step()
    return as_policy(values, name="q_learning")


if __name__ == "__main__":
    policy = train()
    save_rival(policy, "q_learning.safetensors")
    print(evaluate(policy, against="strategist").to_markdown())
