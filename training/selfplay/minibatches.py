"""A rollout, cut up for PPO."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from mexitrain_env.core.table import Array

from .rollout import Rollout

# A move that was this certain has next to no gradient. Most are, so the scorer skips them.
_FOREGONE = np.log(0.99)


class Minibatch(NamedTuple):
    # For the critic, every decision:
    critic_features: torch.Tensor  # (decisions, CRITIC_WIDTH)
    value_target: torch.Tensor
    # For the scorer, those that were in doubt:
    move_features: torch.Tensor  # (their legal moves, FEATURE_COUNT)
    decision_of_move: torch.Tensor  # (their legal moves,)
    chosen_move: torch.Tensor  # a row of move_features
    old_log_probability: torch.Tensor
    advantage: torch.Tensor


def minibatches(
    rollout: Rollout, values: Array, advantages: Array, count: int, device: torch.device
) -> Iterator[Minibatch]:
    """Consecutive slices. The rounds are independent already, so a shuffle would only cost a copy."""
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
