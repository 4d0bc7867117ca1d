"""One small network that scores each legal move from its row of the observation."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from mexitrain_env import MexitrainError, Rules
from mexitrain_env.bots.layouts import in_words, layout_at, layout_of_size, rules_of
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.encoding.observations import OBSERVERS
from mexitrain_env.errors import shown
from mexitrain_env.game.checks import check_integer

from ..networks import WhitenedMLP
from .positions import sample_views

# The observations that have a row for each action, whose first column says whether it is legal.
WITH_ROWS = tuple(kind for kind, observer in OBSERVERS.items() if observer.columns[:1] == ("legal",))

# Low enough for a softmax to give it nothing. It is finite even in half precision, so 0 times it is 0.
ILLEGAL_SCORE = -1e4

# Mostly the default table, and enough of others that no feature is constant.
_SAMPLE = (
    (Rules(), 1200),
    (Rules(2, 9, knock=True, double_blank_50=True), 200),
    (Rules(7, 15, opening_chain=True, strict_doubles=True), 200),
)


class MoveScorer(nn.Module):
    """A torch module that scores each legal move from that move's row of the observation.

    One small network is shared by all moves, so it plays at any table, and only the legal moves' rows go
    through it. The rows are first decorrelated by a fixed map, so they need no other scaling.

    Args:
        observation: "planner", "features" or "full", or an env's `layout`.
        hidden: The widths of the hidden layers, which have ReLU between them.

    Raises:
        MexitrainError: If the observation has no row for each move, or a width is not a positive integer.
    """

    def __init__(self, observation: str | Layout = "planner", hidden: Sequence[int] = (64, 64)) -> None:
        super().__init__()
        self.observation = observation.observation if isinstance(observation, Layout) else observation
        self.rules = rules_of(observation) if isinstance(observation, Layout) else Rules()  # for its files
        self.scorer = whitened_scorer(self.observation, hidden)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        """Score every action.

        Args:
            observations: Floats of shape (..., size).

        Returns:
            Scores of shape (..., actions). An illegal action scores -10,000.

        Raises:
            MexitrainError: If the observations are of another kind than this scorer reads.
        """
        size = int(observations.shape[-1])
        layout = layout_of_size(size, self.observation)
        if layout is None or layout.observation != self.observation:
            raise MexitrainError(
                f"this MoveScorer reads the {self.observation} observation, but was given "
                f"{in_words(layout) if layout else f'rows of {size} numbers'}. Give both one observation="
            )
        places, rows = legal_rows(observations, layout)
        scores = self.scorer(rows)
        every = scores.new_full((*observations.shape[:-1], layout.actions), ILLEGAL_SCORE)
        return every.index_put(places, scores)


def legal_rows(observations: torch.Tensor, layout: Layout) -> tuple[tuple[torch.Tensor, ...], torch.Tensor]:
    """Return the indices of the legal actions, which are about one in twenty, and their rows."""
    rows = observations[..., layout.slices["moves"]].unflatten(-1, (layout.actions, len(layout.columns)))
    places = (rows[..., 0] > 0).nonzero(as_tuple=True)
    return places, rows[places]


def whitened_scorer(observation: str, hidden: Sequence[int]) -> WhitenedMLP:
    """Build a scorer for an observation's rows, whitened on a fixed sample of positions."""
    if observation not in WITH_ROWS:
        raise MexitrainError(
            f"a move scorer needs an observation with a row for each move, not {shown(observation)}. "
            f"Choose from: {', '.join(WITH_ROWS)}"
        )
    if not isinstance(hidden, Sequence):
        raise MexitrainError(f"hidden must list the layers' widths, such as (64, 64), not {shown(hidden)}")
    widths = [check_integer("a hidden layer's width", width, 1) for width in hidden]
    scorer = WhitenedMLP(range(len(OBSERVERS[observation].columns)), widths)
    scorer.whiten(_sample_rows(observation).to(scorer.mean.device))
    return scorer


@functools.cache
def _sample_rows(observation: str) -> torch.Tensor:
    parts = []
    for rules, count in _SAMPLE:
        observations = np.stack([view.observe(observation)[0] for view in sample_views(rules, count)])
        parts.append(legal_rows(torch.from_numpy(observations), layout_at(rules, observation))[1])
    return torch.cat(parts)
