"""Copies the weights of the torch networks that a rival file can hold into a `Model`."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from torch import nn

from mexitrain_env import MexitrainError, Rules
from mexitrain_env.bots.layouts import layout_at
from mexitrain_env.bots.mlp import MAX_LAYERS, MAX_WIDTH
from mexitrain_env.bots.model import Model
from mexitrain_env.core.table import Array
from mexitrain_env.errors import shown

_COMPILED = "_orig_mod"  # the child in which torch.compile's wrapper keeps the module
_MLP_HIDDEN = "mlp_extractor.policy_net."
_MLP_CRITIC = ("mlp_extractor.value_net.", "value_net.")
_ACTIVATIONS = {
    "None": "tanh",
    "<class 'torch.nn.modules.activation.Tanh'>": "tanh",
    "<class 'torch.nn.modules.activation.ReLU'>": "relu",
}


class NotPlain(MexitrainError):
    """A sound network that a rival file cannot hold. The message says what it has."""


def not_maskable(name: str) -> MexitrainError:
    """Return the error for a model or a zip of any algorithm other than MaskablePPO."""
    return MexitrainError(
        f"{name} is not MaskablePPO, and only MaskablePPO's models and zips play as they are. Write a "
        "function that scores the actions with the loaded model, and wrap it in a mexitrain_env.Policy, with "
        "initial_state= if it is recurrent. A command takes that as module:attribute. "
        "docs/own-network.md has examples"
    )


def unwrapped(network: Any) -> Any:
    """Return the module inside any wrappers of `torch.compile`, DDP and `DataParallel`."""
    if isinstance(network, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(network.module)
    inner = dict(network.named_children()).get(_COMPILED) if isinstance(network, nn.Module) else None
    return network if inner is None else unwrapped(inner)


def uncompiled(state_dict: Mapping[str, Any]) -> dict[str, Any]:
    """Return a state dict with the names that it would have without `torch.compile`."""
    return {name.replace(f"{_COMPILED}.", ""): tensor for name, tensor in state_dict.items()}


def activation_named(activation_fn: Any) -> str:
    """Name SB3's `activation_fn`: a class, that class as a zip's JSON prints it, or None for the default."""
    if str(activation_fn) not in _ACTIVATIONS:
        raise NotPlain("has an activation other than Tanh or ReLU")
    return _ACTIVATIONS[str(activation_fn)]


def model_from_mlp(
    state_dict: Mapping[str, Any],
    activation: str,
    rules: Rules,
    observation: str,
    provenance: Mapping[str, Any],
) -> Model:
    """Return the actor of a stock `MlpPolicy`."""
    weights = uncompiled(state_dict)
    actor = {name: tensor for name, tensor in weights.items() if not name.startswith(_MLP_CRITIC)}
    hidden = (f"{_MLP_HIDDEN}{2 * index}" for index in range(len(_under(_MLP_HIDDEN, actor)) // 2))
    layers = _layers(actor, [*hidden, "action_net"], "MlpPolicy")
    slices = tuple(layout_at(rules, observation).slices)
    return Model("flat_mlp", activation, _as_arrays(layers), slices, rules, observation, dict(provenance))


def model_from_scorer(
    state_dict: Mapping[str, Any], rules: Rules, observation: str, provenance: Mapping[str, Any]
) -> Model:
    """Return a MoveScorer, or the actor of a ScorerPolicy, with any whitening folded into the first layer."""
    state_dict = uncompiled(state_dict)
    tensors = _under("scorer.", state_dict) or _under("mlp_extractor.scorer.", state_dict)
    mean, whitening = tensors.pop("mean", None), tensors.pop("whitening", None)
    prefix = "" if whitening is None else "layers."
    modules = [f"{prefix}{2 * index}" for index in range(max(len(tensors) // 2, 1))]
    layers, columns = _layers(tensors, modules, "ScorerPolicy"), layout_at(rules, observation).columns
    if whitening is not None:
        try:
            weights = layers[0][0] @ whitening.cpu().float()
            layers[0] = weights, layers[0][1] - weights @ mean.cpu().float()
        except (RuntimeError, AttributeError):
            raise MexitrainError("its whitening does not fit its first layer") from None
    return Model("move_scorer", "relu", _as_arrays(layers), columns, rules, None, dict(provenance))


def _under(prefix: str, tensors: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _layers(tensors: Mapping[str, Any], modules: list[str], policy: str) -> list[tuple[Any, Any]]:
    names = [(f"{module}.weight", f"{module}.bias") for module in modules]
    if strange := set(tensors).symmetric_difference(itertools.chain(*names)):
        raise MexitrainError(f"its weights are not those of a stock {policy}: see {shown(min(strange))}")
    if len(names) > MAX_LAYERS or any(tensors[bias].numel() > MAX_WIDTH for _, bias in names):
        raise NotPlain(f"has more than {MAX_LAYERS - 1} hidden layers, or one wider than {MAX_WIDTH}")
    return [(tensors[weight].cpu().float(), tensors[bias].cpu().float()) for weight, bias in names]


def _as_arrays(layers: Iterable[tuple[Any, Any]]) -> tuple[tuple[Array, Array], ...]:
    return tuple(
        (np.array(weights.numpy(force=True), order="C"), np.array(biases.numpy(force=True)))
        for weights, biases in layers
    )
