"""The networks' building blocks, and their conversion to plain arrays so that checkpoints need no pickle."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import torch
from torch import nn

from mexitrain_env.core.table import Array

Layers: TypeAlias = tuple[tuple[Array, Array], ...]  # weights and biases, as a `Model` has them

# These keep whitening from amplifying rare features, and nearly redundant ones, into noise.
_SMALLEST_SPREAD = 0.1
_SHRINKAGE = 0.1


def mlp(inputs: int, hidden: Iterable[int]) -> nn.Sequential:
    """Build linear layers with ReLU between them, and one output that starts near zero."""
    layers: list[nn.Module] = []
    for width in hidden:
        layers += [nn.Linear(inputs, width), nn.ReLU(inplace=True)]
        inputs = width
    last = nn.Linear(inputs, 1)
    last.weight.data *= 0.1
    return nn.Sequential(*layers, last)


class WhitenedMLP(nn.Module):
    """An MLP whose inputs are decorrelated by a fixed linear map (ZCA whitening).

    Many features nearly repeat each other, and what tells moves apart lies in their small differences.
    The map folds into the first layer, so it costs nothing for each row.

    Args:
        columns: The columns of the input that the network reads.
        hidden: The widths of the hidden layers.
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
        """Fit the map to a sample of at least two input rows."""
        used = sample[:, self.columns].double()
        spread = used.std(0).clamp(min=_SMALLEST_SPREAD)
        sizes, directions = torch.linalg.eigh(torch.atleast_2d(torch.cov((used / spread).T)))
        inverse_root = directions * (sizes + _SHRINKAGE).rsqrt() @ directions.T
        self.mean[:] = sample[:, : self.width].mean(0)
        self.whitening[:, self.columns] = (inverse_root / spread).to(self.whitening)

    def plain_layers(self) -> Layers:
        """Return layers that compute the same function from the raw columns."""
        weights, biases = self._first_layer()
        later = [layer for layer in list(self.layers)[1:] if isinstance(layer, nn.Linear)]
        pairs = [(weights[:, self.columns], biases), *((layer.weight, layer.bias) for layer in later)]
        return tuple((to_array(weights), to_array(biases)) for weights, biases in pairs)

    def load_plain_layers(self, layers: Layers) -> None:
        """Reverse `plain_layers`, by undoing the whitening in the first layer."""
        weights, biases = (torch.tensor(array).double() for array in layers[0])
        whitening, mean = (tensor[..., self.columns].double().cpu() for tensor in (self.whitening, self.mean))
        first = torch.linalg.solve(whitening, weights, left=False), biases + weights @ mean
        load_layers(self.layers, ((to_array(first[0]), to_array(first[1])), *layers[1:]))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        """Return one number for each row."""
        values = nn.functional.linear(rows[:, : self.width], *self._first_layer())
        for layer in list(self.layers)[1:]:
            values = layer(values)
        return values.squeeze(-1)

    def _first_layer(self) -> tuple[torch.Tensor, torch.Tensor]:
        weights = self.layers.get_parameter("0.weight") @ self.whitening
        return weights, self.layers.get_parameter("0.bias") - weights @ self.mean


def to_array(tensor: torch.Tensor) -> Array:
    """Return a NumPy copy of a tensor on any device."""
    return tensor.detach().cpu().numpy().copy()


def load_layers(network: nn.Module, layers: Layers) -> None:
    """Copy weights and biases into a network's linear layers, in order."""
    linear = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    for layer, (weights, biases) in zip(linear, layers, strict=True):
        layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})


def state_arrays(model: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Array]:
    """Return copies of a model's and its optimiser's tensors, by name."""
    arrays = {f"model.{name}": to_array(tensor) for name, tensor in model.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        arrays |= {f"optimiser.{index}.{name}": to_array(tensor) for name, tensor in state.items()}
    return arrays


def load_arrays(model: nn.Module, optimiser: torch.optim.Optimizer, arrays: Mapping[str, Array]) -> None:
    """Reverse `state_arrays`."""
    weights, whole = {}, optimiser.state_dict()
    for key, array in arrays.items():
        kind, _, name = key.partition(".")
        if kind == "model":
            weights[name] = torch.tensor(array)
        elif kind == "optimiser":
            index, _, part = name.partition(".")
            whole["state"].setdefault(int(index), {})[part] = torch.tensor(array)
    model.load_state_dict(weights)
    optimiser.load_state_dict(whole)
