"""Starting a run from the policy that a recipe's `init` names."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np
import torch

from mexitrain_env.bots.loading import load_model, names_code
from mexitrain_env.bots.model import Model
from mexitrain_env.encoding.feature_names import FEATURE_GROUPS
from mexitrain_env.encoding.observations import OBSERVERS
from mexitrain_env.errors import MexitrainError

from .config import Recipe, SB3Recipe

_WARM_UP_SHARE = 0.2
_LONGEST_WARM_UP = 400_000


def load_init(recipe: Recipe) -> Model | None:
    """Return the recipe's starting policy, if it has one, with its inputs in the trainer's order.

    Raises:
        MexitrainError: If the policy cannot be loaded, or has another shape than the recipe's network.
    """
    if recipe.init is None:
        return None
    if names_code(recipe.init):
        raise MexitrainError(
            f"init: {recipe.init} names code. Write its network as a rival file, and give that"
        )
    try:
        rival = load_model(recipe.init)
    except MexitrainError as error:
        raise MexitrainError(f"init: {error}") from None
    try:
        return _fitted(rival, recipe)
    except MexitrainError as error:
        raise MexitrainError(f"init: {recipe.init} does not fit this recipe: {error}") from None


@contextlib.contextmanager
def warming_up(policy: Iterable[torch.Tensor], recipe: Recipe, steps: int) -> Iterator[None]:
    """Scale down the change that the update in this block makes to a policy that came from `init`.

    The critic starts from nothing, so its first advantages are noise. The policy is frozen for the first
    half of the warm-up, so that the critic can catch up. Its updates then grow to their full size.
    """
    warm_up = min(_WARM_UP_SHARE * recipe.steps, _LONGEST_WARM_UP)
    held = [(weights, weights.detach().clone()) for weights in policy if recipe.init and steps < warm_up]
    yield
    for weights, before in held:
        weights.data.copy_(before.lerp(weights.data, max(2 * steps / warm_up - 1, 0)))


def _fitted(rival: Model, recipe: Recipe) -> Model:
    reads_observation = isinstance(recipe, SB3Recipe) and recipe.sb3.policy == "mlp"
    if reads_observation != (rival.architecture == "flat_mlp"):
        raise MexitrainError(
            'it scores one move at a time. Use trainer = "selfplay"'
            if reads_observation
            else 'it reads a whole observation. Use trainer = "sb3" with sb3.policy = "mlp"'
        )
    if rival.normalizer is not None:
        raise MexitrainError("it rescales its observation, as VecNormalize does, and recipes do not")
    if rival.activation != (activation := "tanh" if reads_observation else "relu"):
        raise MexitrainError(
            f"it uses {rival.activation}, and this trainer builds networks with {activation}"
        )

    changes = []
    if (hidden := [len(biases) for _, biases in rival.layers[:-1]]) != recipe.network.hidden:
        changes.append(f"network.hidden = {hidden}")
    features = rival.features
    if not isinstance(recipe, SB3Recipe):
        features = recipe.network.features
        if set(rival.features) != set(features):
            changes.append(_settings_to_read(set(rival.features)))
    elif reads_observation:
        rival.check_table(recipe.rules.to_rules())
        if rival.observation != recipe.sb3.observation:
            changes.append(f"sb3.observation = {rival.observation!r}")
    elif not set(rival.features) <= set(features := OBSERVERS[recipe.sb3.observation].columns):
        changes.append("sb3.observation = 'features'")
    if changes:
        raise MexitrainError(f"it has another shape. Set {', and '.join(changes)}")

    if features == rival.features:
        return rival
    (weights, biases), *later = rival.layers
    reordered = np.zeros((len(biases), len(features)), np.float32)  # A feature that is new to it weighs 0.
    reordered[:, [features.index(name) for name in rival.features]] = weights
    return dataclasses.replace(rival, layers=((reordered, biases), *later), features=features)


def _settings_to_read(features: set[str]) -> str:
    groups = {name: members for name, members in FEATURE_GROUPS.items() if features & set(members)}
    without = [name for members in groups.values() for name in members if name not in features]
    return f"network.reads = {list(groups)}, and network.without = {without}"
