"""Torch's modules and optimisers as plain arrays, so that checkpoints need no pickle."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import torch
from torch import nn

from mexitrain_env.core.table import Array
from mexitrain_env.errors import MexitrainError

Layers: TypeAlias = tuple[tuple[Array, Array], ...]  # weights and biases, as a `Rival` has them


def pick_device(name: str, local_rank: int = 0) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise MexitrainError('device: torch finds no CUDA device here. Use "cpu" or "auto"')
    return (
        torch.device("cuda", local_rank)
        if name != "cpu" and torch.cuda.is_available()
        else torch.device("cpu")
    )


def to_array(tensor: torch.Tensor) -> Array:
    return tensor.detach().cpu().numpy().copy()


def mlp(inputs: int, hidden: Iterable[int]) -> nn.Sequential:
    """Layers with ReLU between them and one output, which starts near zero."""
    layers: list[nn.Module] = []
    for width in hidden:
        layers += [nn.Linear(inputs, width), nn.ReLU(inplace=True)]
        inputs = width
    last = nn.Linear(inputs, 1)
    last.weight.data *= 0.1
    return nn.Sequential(*layers, last)


def layers_of(network: nn.Sequential) -> Layers:
    return tuple(
        (to_array(layer.weight), to_array(layer.bias)) for layer in network if isinstance(layer, nn.Linear)
    )


def load_layers(network: nn.Module, layers: Layers) -> None:
    """Reverse `layers_of`."""
    linear = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    for layer, (weights, biases) in zip(linear, layers, strict=True):
        layer.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})


def state_arrays(model: nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Array]:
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


def diverged(steps: int) -> MexitrainError:
    return MexitrainError(
        f"the loss became NaN or infinite after {steps:,} steps. Checkpoints saved so far are intact. "
        "Train again with a lower ppo.learning_rate"
    )
