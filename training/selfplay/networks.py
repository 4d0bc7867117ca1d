"""The move scorer, and the critic that helps to train it."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import nn

from mexitrain_env import Rules
from mexitrain_env.bots.model import Model
from mexitrain_env.encoding.critic import CRITIC_WIDTH, WIDTH_WITHOUT_RIVALS
from mexitrain_env.encoding.feature_names import FEATURES

from ..recipe import ScorerNetwork
from ..torch_state import Layers, layers_of, load_layers, mlp, to_array

# These keep rare features, and nearly redundant ones, from being blown up into noise.
_SMALLEST_SPREAD = 0.1
_SHRINKAGE = 0.1


class WhitenedMLP(nn.Module):
    """An MLP on some columns of its input, decorrelated by a fixed map that folds into its first layer.

    Many features nearly repeat each other, and what tells moves apart is in their small differences.
    """

    mean: torch.Tensor
    whitening: torch.Tensor

    def __init__(self, columns: Sequence[int], hidden: Sequence[int]) -> None:
        super().__init__()
        self.columns = list(columns)
        # No wider than it must be, so that a feature added later does not change a checkpoint's shapes.
        self.width = width = max(columns) + 1
        self.layers = mlp(len(columns), hidden)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("whitening", torch.eye(width)[self.columns])

    def whiten(self, sample: torch.Tensor) -> None:
        used = sample[:, self.columns].double()
        spread = used.std(0).clamp(min=_SMALLEST_SPREAD)
        sizes, directions = torch.linalg.eigh(torch.atleast_2d(torch.cov((used / spread).T)))
        inverse_root = directions * (sizes + _SHRINKAGE).rsqrt() @ directions.T
        self.mean[:] = sample[:, : self.width].mean(0)
        self.whitening[:, self.columns] = (inverse_root / spread).to(self.whitening)

    def first_layer(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The weights and biases that act on the raw input."""
        weights = self.layers.get_parameter("0.weight") @ self.whitening
        return weights, self.layers.get_parameter("0.bias") - weights @ self.mean

    def load_layers(self, layers: Layers) -> None:
        """Compute what these layers do on the raw columns, by undoing the whitening in the first."""
        weights, biases = (torch.tensor(array).double() for array in layers[0])
        whitening, mean = (tensor[..., self.columns].double().cpu() for tensor in (self.whitening, self.mean))
        first = torch.linalg.solve(whitening, weights, left=False), biases + weights @ mean
        load_layers(self.layers, ((to_array(first[0]), to_array(first[1])), *layers[1:]))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.layers[1:](nn.functional.linear(rows[:, : self.width], *self.first_layer())).squeeze(-1)


class ActorCritic(nn.Module):
    def __init__(self, settings: ScorerNetwork) -> None:
        super().__init__()
        self._features = settings.features
        self.scorer = WhitenedMLP([FEATURES.index(name) for name in self._features], settings.hidden)
        seen = range(CRITIC_WIDTH if settings.critic_sees_hands else WIDTH_WITHOUT_RIVALS)
        self.critic = WhitenedMLP(seen, settings.critic_hidden)

    def forward(
        self, move_features: torch.Tensor, critic_features: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """A score for each move, and a value for each decision."""
        return self.scorer(move_features), self.critic(critic_features)

    def to_rival(self, rules: Rules) -> Model:
        weights, biases = self.scorer.first_layer()
        first = (to_array(weights[:, self.scorer.columns]), to_array(biases))
        return Model(
            "move_scorer", "relu", (first, *layers_of(self.scorer.layers)[1:]), self._features, rules
        )
