"""Recurrent PPO in plain torch. A GRU remembers the round so far, and the critic sees every hand."""

from typing import NamedTuple

import gymnasium
import torch
from torch import Tensor, nn

from mexitrain_env import Policy
from mexitrain_env.evaluation import evaluate
from mexitrain_training.policies import as_policy, save_rival

ENV_ID = "mexitrain_env:MexicanTrain-v0"
STEPS = 2_000_000  # The agent's decisions.
GAMES, LENGTH = 512, 32  # An update learns from LENGTH decisions in each game.
MINIBATCHES = 16  # Each holds whole sequences, so that gradients flow back through time.
UNITS = 64
LEARNING_RATE = 3e-3  # This and the entropy weight fall in a straight line.
FIRST_ENTROPY_WEIGHT, LAST_ENTROPY_WEIGHT = 0.15, 0.04
GAE_LAMBDA, CLIP = 0.7, 0.2
ILLEGAL = -1e4


class Whiten(nn.Module):
    """A fixed map that decorrelates its inputs, many of which nearly repeat each other."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        scale = sample.std(0).clamp(min=0.1)
        variances, axes = torch.linalg.eigh(torch.cov((sample / scale).T))
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("matrix", axes * (variances + 0.1).rsqrt() / scale[:, None])

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs - self.mean) @ self.matrix


class Actor(nn.Module):
    """Scores each legal move from its features and from a GRU's memory of the earlier decisions."""

    def __init__(self, envs: gymnasium.vector.VectorEnv, observations: Tensor, memory: bool) -> None:
        super().__init__()
        self.moves, self.shape = envs.layout.slices["moves"], envs.layout.shapes["moves"]
        self.memory = memory
        self.register_buffer("is_pass", torch.arange(self.shape[0]) == self.shape[0] - 2)
        _, rows = self.legal_rows(observations)
        self.encode = nn.Sequential(Whiten(rows), nn.Linear(self.shape[1], UNITS), nn.ReLU())
        self.gru, self.recall = nn.GRUCell(UNITS, UNITS), nn.Linear(UNITS, UNITS, bias=False)
        self.mix, self.head = nn.Linear(UNITS, UNITS), nn.Linear(UNITS, 1)
        nn.init.zeros_(self.head.weight)

    def legal_rows(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Return a mask of the legal moves, and their rows of features. The other rows are all zero."""
        moves = observations[:, self.moves].reshape(-1, *self.shape)
        legal = moves[:, :, 0] > 0
        # A round can end before the agent has any choice. The action `pass` then collects its reward.
        legal = legal | (~legal.any(1, keepdim=True) & self.is_pass)
        return legal, moves[legal]

    def unroll(self, legal: Tensor, rows: Tensor, state: Tensor, done: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scores for sequences of decisions, shaped (time, games, actions), and the last state."""
        codes, decision = self.encode(rows), legal.flatten(0, 1).nonzero()[:, 0]
        sums = codes.new_zeros(done.numel(), UNITS).scatter_add(0, decision[:, None].expand_as(codes), codes)
        states = []
        for time, summary in enumerate(sums.unflatten(0, done.shape) / legal.sum(2, keepdim=True)):
            states.append(self.gru(summary, state * self.memory))
            state = states[-1] * ~done[time, :, None]  # Each round begins from the initial state, zero.
        scores = self.head((self.mix(codes) + self.recall(torch.cat(states))[decision]).relu())
        return torch.full_like(legal, ILLEGAL, dtype=rows.dtype).masked_scatter(legal, scores), state

    def forward(self, observations: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Make one decision in each game. This is the form that `as_policy` and `save_rival` take."""
        legal, rows = self.legal_rows(observations)
        scores, state = self.unroll(legal[None], rows, state, torch.zeros_like(legal[None, :, 0]))
        return scores[0], state


class Rollout(NamedTuple):
    """Each is shaped (time, games, ...), except `rows`, which has one row for each legal move."""

    legal: Tensor
    rows: Tensor
    critic_inputs: Tensor
    actions: Tensor
    log_probs: Tensor
    rewards: Tensor
    done: Tensor


def critic_inputs(envs: gymnasium.vector.VectorEnv, legal: Tensor, rows: Tensor) -> Tensor:
    mean_rows = torch.segment_reduce(rows, "mean", lengths=legal.sum(1))
    return torch.cat([torch.from_numpy(envs.state()), mean_rows], 1)


@torch.no_grad()
def play(
    envs: gymnasium.vector.VectorEnv, actor: Actor, observations: Tensor, state: Tensor
) -> tuple[Rollout, Tensor, Tensor]:
    """Return a rollout, and the observations and the state that follow it."""
    steps, going_on = [], torch.zeros(1, GAMES, dtype=torch.bool)
    for _ in range(LENGTH):
        legal, rows = actor.legal_rows(observations)
        inputs = critic_inputs(envs, legal, rows)
        scores, state = actor.unroll(legal[None], rows, state, going_on)
        log_probs = scores.log_softmax(2)
        actions = torch.multinomial(log_probs[0].exp(), 1)[None]
        observations, rewards, done = map(torch.from_numpy, envs.step(actions.flatten().numpy())[:3])
        state = state * ~done[:, None]
        chosen = log_probs.gather(2, actions)[..., 0]
        steps.append((legal[None], rows, inputs[None], actions, chosen, rewards[None].float(), done[None]))
    return Rollout(*map(torch.cat, zip(*steps, strict=True))), observations, state


def advantages(rollout: Rollout, values: Tensor, last_values: Tensor) -> Tensor:
    """Generalized advantage estimation, with no discount."""
    result, ahead = torch.zeros_like(values), last_values
    for time in reversed(range(LENGTH)):
        result[time] = rollout.rewards[time] + ahead * ~rollout.done[time] - values[time]
        ahead = values[time] + GAE_LAMBDA * result[time]
    return result


def train(steps: int = STEPS, seed: int = 0, memory: bool = True) -> Policy:
    """Train against three strategists. With `memory=False`, the GRU's state is cleared at every step."""
    torch.manual_seed(seed)
    options = {"observation": "features", "autoreset_mode": "SameStep", "on_illegal": "raise"}
    envs = gymnasium.make_vec(ENV_ID, GAMES, opponents="strategist", **options).unwrapped
    info = envs.reset(seed=seed * GAMES)[1]
    for _ in range(2 * LENGTH):  # Random moves spread the games out, which gives positions to whiten by.
        observations, *_, info = envs.step(
            torch.multinomial(torch.tensor(info["action_mask"]) * 1.0, 1)[:, 0]
        )
    observations, state = torch.from_numpy(observations), torch.zeros(GAMES, UNITS)
    actor = Actor(envs, observations, memory)
    sample = critic_inputs(envs, *actor.legal_rows(observations))
    layers = nn.Linear(sample.shape[1], UNITS), nn.ReLU(), nn.Linear(UNITS, UNITS), nn.ReLU()
    critic = nn.Sequential(Whiten(sample), *layers, nn.Linear(UNITS, 1), nn.Flatten(-2))
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], betas=(0.9, 0.99), fused=True)

    for step in range(0, steps, GAMES * LENGTH):
        left = 1 - step / steps
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        entropy_weight = FIRST_ENTROPY_WEIGHT * left + LAST_ENTROPY_WEIGHT * (1 - left)

        first_state = state
        rollout, observations, state = play(envs, actor, observations, state)
        with torch.no_grad():
            values = critic(rollout.critic_inputs)
            last_values = critic(critic_inputs(envs, *actor.legal_rows(observations)))
        advantage = advantages(rollout, values, last_values)
        targets, advantage = values + advantage, (advantage - advantage.mean()) / (advantage.std() + 1e-8)

        game_of_row = rollout.legal.nonzero()[:, 1]
        for part in range(MINIBATCHES):
            games = slice(part, None, MINIBATCHES)
            rows = rollout.rows[game_of_row % MINIBATCHES == part]
            scores, _ = actor.unroll(
                rollout.legal[:, games], rows, first_state[games], rollout.done[:, games]
            )
            log_probs, gain = scores.log_softmax(2), advantage[:, games]
            ratio = (
                log_probs.gather(2, rollout.actions[:, games])[..., 0] - rollout.log_probs[:, games]
            ).exp()
            loss = -torch.minimum(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain).mean()
            loss += entropy_weight * (scores.softmax(2) * log_probs).sum(2).mean()
            loss += nn.functional.mse_loss(critic(rollout.critic_inputs[:, games]), targets[:, games])
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(actor.parameters(), 1.0)
            optimizer.step()
    return as_policy(actor, "features", name="recurrent_ppo", initial_state=torch.zeros(UNITS))


if __name__ == "__main__":
    policy = train()
    print(evaluate(policy, against="strategist").to_markdown())
    save_rival(policy, "recurrent_ppo.onnx")

    # As an opponent, the policy gets a state of its own for each seat of each game.
    envs = gymnasium.make_vec(ENV_ID, 64, opponents=policy)
    _, info = envs.reset(seed=0)
    envs.step(info["action_mask"].argmax(axis=1))
