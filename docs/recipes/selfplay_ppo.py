"""PPO in plain torch. One network plays every seat, and its critic sees every hand."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mexitrain_env import Batch, BatchStep, Policy
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import as_policy, save_rival

STEPS = 4_000_000  # decisions, over all seats
GAMES, LENGTH = 256, 64  # An update learns from LENGTH decisions in each game.
MINIBATCHES = 16
EPISODE = "round"  # or "match"
LEARNING_RATE = 4e-3  # It falls in a straight line to 0.
FIRST_ENTROPY_WEIGHT, LAST_ENTROPY_WEIGHT = 0.2, 0.06
GAE_LAMBDA, CLIP = 0.7, 0.2
NEAR_CERTAIN = -0.01  # A move with a higher log probability has almost no gradient, so the actor skips it.


class WhitenedMLP(nn.Module):
    """An MLP with one output. Its inputs are strongly correlated, so a fixed linear map whitens them."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        spread = sample.std(0).clamp(min=0.1)
        sizes, directions = torch.linalg.eigh(torch.cov((sample / spread).T))
        self.mean = nn.Buffer(sample.mean(0))
        self.whitening = nn.Buffer(directions * (sizes + 0.1).rsqrt() @ directions.T / spread)
        self.first, last = nn.Linear(sample.shape[1], 64), nn.Linear(64, 1)
        self.rest = nn.Sequential(nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), last)
        nn.init.zeros_(last.weight)

    def forward(self, rows: Tensor) -> Tensor:
        weights = self.first.weight @ self.whitening  # Cheaper than whitening every row.
        return self.rest(nn.functional.linear(rows, weights, self.first.bias - weights @ self.mean))[:, 0]


class Actor(nn.Module):
    """Maps whole observations to a score for each action, as `as_policy` and `save_rival` require."""

    def __init__(self, scorer: nn.Module, batch: Batch) -> None:
        super().__init__()
        self.scorer, self.moves, self.shape = (
            scorer,
            batch.layout.slices["moves"],
            batch.layout.shapes["moves"],
        )

    def forward(self, observations: Tensor) -> Tensor:
        moves = observations[:, self.moves].reshape(-1, *self.shape)
        legal = moves[:, :, 0] > 0
        return by_action(legal, self.scorer(moves[legal]))


class Decisions(NamedTuple):
    """One step of every game."""

    legal: Tensor  # (games, actions)
    rows: Tensor  # (the legal moves of all games, features): a twentieth of the observations
    state: Tensor  # (games, the critic's inputs)
    seat: Tensor  # (games,)
    action: Tensor  # (games, 1)
    log_prob: Tensor  # (games,)
    rewards: Tensor  # (games, players)
    done: Tensor  # (games,)


def by_action(legal: Tensor, scores: Tensor) -> Tensor:
    return torch.full_like(legal, -1e4, dtype=scores.dtype).masked_scatter(legal, scores)


def read(batch: Batch, step: BatchStep) -> tuple[Tensor, Tensor, Tensor]:
    """Return the masks, the legal moves' feature rows, and the critic's input: the state and the mean row."""
    moves = step.observation[:, batch.layout.slices["moves"]].reshape(-1, *batch.layout.shapes["moves"])
    legal, rows = torch.from_numpy(step.action_mask != 0), torch.from_numpy(moves[step.action_mask != 0])
    mean_rows = torch.segment_reduce(rows, "mean", lengths=legal.sum(1))
    return legal, rows, torch.cat([torch.from_numpy(batch.state()), mean_rows], 1)


@torch.no_grad()
def play(batch: Batch, step: BatchStep, scorer: nn.Module) -> tuple[list[Decisions], BatchStep]:
    rollout = []
    for _ in range(LENGTH):
        (legal, rows, state), seat = read(batch, step), torch.from_numpy(step.seat)
        scores = scorer(rows)
        gumbel_noise = -torch.empty_like(scores).exponential_().log()  # It samples from the softmax.
        action = by_action(legal, scores + gumbel_noise).argmax(1, keepdim=True)
        log_prob = by_action(legal, scores).log_softmax(1).gather(1, action)[:, 0]
        step = batch.step(action[:, 0])
        rewards, done = torch.from_numpy(step.rewards), torch.from_numpy(step.done)
        rollout.append(Decisions(legal, rows, state, seat, action, log_prob, rewards, done))
    return rollout, step


def advantages(rollout: list[Decisions], values: Tensor) -> Tensor:
    """Return GAE along each seat's own decisions. It is 0 where the rollout ends before the seat's next."""
    games, result = torch.arange(values.shape[1]), torch.zeros_like(values)
    ahead = torch.full_like(rollout[0].rewards, torch.nan)  # each seat's return from here, once known
    for time, now in reversed(list(enumerate(rollout))):
        ahead[now.done] = 0
        ahead += now.rewards  # In a match, rounds are also paid before the episode ends.
        result[time] = (ahead[games, now.seat] - values[time]).nan_to_num(0)
        ahead[games, now.seat] = values[time] + GAE_LAMBDA * result[time]
    return result


def actor_loss(scorer: nn.Module, part: Decisions, advantage: Tensor, entropy_weight: float) -> Tensor:
    in_doubt = part.log_prob < NEAR_CERTAIN
    rows = part.rows[in_doubt.repeat_interleave(part.legal.sum(1))]
    log_probs = by_action(part.legal[in_doubt], scorer(rows)).log_softmax(1)
    ratio = (log_probs.gather(1, part.action[in_doubt])[:, 0] - part.log_prob[in_doubt]).exp()
    gain = torch.minimum(ratio * advantage[in_doubt], ratio.clamp(1 - CLIP, 1 + CLIP) * advantage[in_doubt])
    entropy = -(log_probs.softmax(1) * log_probs).sum()
    return -(gain.sum() + entropy_weight * entropy) / len(advantage)


def train(steps: int = STEPS, seed: int = 0) -> Policy:
    torch.manual_seed(seed)
    batch = Batch(num_games=GAMES, seed=seed, observation="features", episode=EPISODE)
    step, sample = batch.reset(), []
    for _ in range(LENGTH):  # Collect inputs to fit the whitening to. Nothing learns from these moves.
        sample.append(read(batch, step)[1:])
        step = batch.step(batch.scores("strategist").argmax(1))
    scorer, critic = (WhitenedMLP(torch.cat(inputs)) for inputs in zip(*sample, strict=True))
    optimizer = torch.optim.Adam([*scorer.parameters(), *critic.parameters()], betas=(0.9, 0.99), fused=True)

    for done in range(0, steps, GAMES * LENGTH):
        left = 1 - done / steps
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        entropy_weight = FIRST_ENTROPY_WEIGHT * left + LAST_ENTROPY_WEIGHT * (1 - left)

        rollout, step = play(batch, step, scorer)
        with torch.no_grad():
            values = torch.stack([critic(now.state) for now in rollout])
        advantage = advantages(rollout, values)
        targets, advantage = values + advantage, (advantage - advantage.mean()) / (advantage.std() + 1e-8)

        for times in torch.randperm(LENGTH).chunk(MINIBATCHES):
            part = Decisions(*map(torch.cat, zip(*(rollout[time] for time in times), strict=True)))
            loss = actor_loss(scorer, part, advantage[times].flatten(), entropy_weight)
            loss += nn.functional.mse_loss(critic(part.state), targets[times].flatten())
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(scorer.parameters(), 1.0)
            optimizer.step()
    return as_policy(Actor(scorer, batch), "features", name="selfplay_ppo")


if __name__ == "__main__":
    policy = train()
    save_rival(policy, "selfplay_ppo.onnx")
    print(evaluate(policy, against="strategist").to_markdown())
