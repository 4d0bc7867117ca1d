"""The self-play trainer's networks, minibatches and loss."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from mexitrain_env import Rules
from mexitrain_env.bots.model import Model
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.critic import CRITIC_WIDTH, WIDTH_WITHOUT_HANDS
from mexitrain_env.encoding.feature_names import FEATURES

from ..config import SelfPlayNetwork
from ..networks import WhitenedMLP
from .rollout import Rollout

# A move with a higher log probability has next to no gradient, so the scorer skips that decision.
_FOREGONE = np.log(0.99)


class ActorCritic(nn.Module):
    """The move scorer, and the critic that helps to train it."""

    def __init__(self, settings: SelfPlayNetwork) -> None:
        super().__init__()
        self._features = settings.features
        self.scorer = WhitenedMLP([FEATURES.index(name) for name in self._features], settings.hidden)
        seen = range(CRITIC_WIDTH if settings.critic_sees_hands else WIDTH_WITHOUT_HANDS)
        self.critic = WhitenedMLP(seen, settings.critic_hidden)

    def forward(
        self, move_features: torch.Tensor, critic_features: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return a score for each move, and a value for each decision."""
        return self.scorer(move_features), self.critic(critic_features)

    def to_model(self, rules: Rules) -> Model:
        """Return a copy of the scorer that kernels can run and a rival file can hold."""
        return Model("move_scorer", "relu", self.scorer.plain_layers(), self._features, rules)


class Minibatch(NamedTuple):
    """A slice of a rollout. The critic learns from every decision, and the scorer from those in doubt."""

    critic_features: torch.Tensor  # (decisions, CRITIC_WIDTH)
    value_target: torch.Tensor  # (decisions,)
    move_features: torch.Tensor  # (the legal moves of the decisions in doubt, FEATURE_COUNT)
    decision_of_move: torch.Tensor  # (those moves,)
    chosen_move: torch.Tensor  # (decisions in doubt,), each a row of move_features
    old_log_probability: torch.Tensor  # (decisions in doubt,)
    advantage: torch.Tensor  # (decisions in doubt,), standardised over the whole rollout


def minibatches(
    rollout: Rollout, values: Array, advantages: Array, count: int, device: torch.device
) -> Iterator[Minibatch]:
    """Yield `count` consecutive slices. The rounds are independent, so a shuffle would only cost a copy."""
    decisions = rollout.decisions
    first_rows = np.concatenate([[0], np.cumsum(decisions["moves"])])
    scaled = (advantages - advantages.mean()) / (advantages.std() + 1e-8) if len(decisions) else advantages
    for start, end in itertools.pairwise(np.linspace(0, len(decisions), count + 1, dtype=int)):
        part, rows = decisions[start:end], rollout.move_features[first_rows[start] : first_rows[end]]
        in_doubt = part["log_probability"] < _FOREGONE
        moves = part["moves"][in_doubt]
        arrays = (
            rollout.critic_features[start:end],
            values[start:end] + advantages[start:end],
            rows[np.repeat(in_doubt, part["moves"])],
            np.repeat(np.arange(len(moves)), moves),
            np.cumsum(moves) - moves + part["chosen"][in_doubt],
            part["log_probability"][in_doubt],
            scaled[start:end][in_doubt],
        )
        yield Minibatch(*(torch.as_tensor(array, device=device) for array in arrays))


def ppo_loss(
    model: nn.Module, batch: Minibatch, clip_range: float, entropy_weight: float
) -> tuple[torch.Tensor, dict[str, float]]:
    """Return PPO's clipped loss with the value and entropy terms, and its parts for the log."""
    scores, values = model(batch.move_features, batch.critic_features)
    count = max(len(values), 1)

    # A softmax over each decision's own legal moves.
    owner, zeros = batch.decision_of_move, torch.zeros_like(batch.advantage)
    shifted = scores - zeros.scatter_reduce(0, owner, scores.detach(), "amax", include_self=False)[owner]
    log_probabilities = shifted - zeros.index_add(0, owner, shifted.exp()).log()[owner]
    entropy = -(log_probabilities.exp() * log_probabilities).sum() / count

    ratio = (log_probabilities[batch.chosen_move] - batch.old_log_probability).exp()
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    policy_loss = -torch.minimum(ratio * batch.advantage, clipped * batch.advantage).sum() / count
    value_loss = (values - batch.value_target).square().sum() / count

    parts = {
        "train/policy_loss": policy_loss.item(),
        "train/value_loss": value_loss.item(),
        "train/entropy": entropy.item(),
        "train/clip_fraction": (ratio != clipped).sum().item() / count,
    }
    return policy_loss - entropy_weight * entropy + value_loss, parts
