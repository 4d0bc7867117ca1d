"""Turns a network into a player: a compiled one where kernels can run it, and otherwise a `Policy`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from importlib import resources
from typing import Any

import numpy as np

from ..core.table import Array
from ..encoding.layout import Layout
from ..errors import MexitrainError
from ..game.rules import Rules
from .bot import Bot
from .compiled import CompiledBot
from .layouts import check_fit
from .model import Model
from .policy import Policy


class NetworkPolicy(Policy):
    """A `Policy` whose function, `forward`, is a network that can be exported.

    `reads` is the name of its observation, or its layout. Given a layout, it refuses any other table.
    """

    def __init__(self, forward: Callable[..., Any], reads: Layout | str, name: str, **options: Any) -> None:
        super().__init__(forward, reads.observation if isinstance(reads, Layout) else reads, name, **options)
        self.forward, self.layout = forward, reads if isinstance(reads, Layout) else None

    def check_table(self, rules: Rules) -> None:
        try:
            if self.layout is not None:
                check_fit(self.layout, rules)
        except MexitrainError as error:
            raise MexitrainError(f"{self.name}: {error}") from None


def bot_of(name: str, model: Model) -> Bot:
    """Return the player for a model. It records the model's rules."""
    player: Bot
    if model.normalizer and model.layout:  # Kernels do not apply a normalizer, so NumPy runs this one.
        player = NetworkPolicy(functools.partial(_run_model, model, model.layout), model.layout, name)
        player.model, player.checksum = model, model.checksum
        player.score_meaning = "The network's logits: it prefers a move with a higher one."
    else:
        player = CompiledBot(name, model)
    player.observation, player.recorded_rules = model.reads, model.rules
    return player


def shipped_file(name: str) -> Any:
    """Return the package resource that holds `easy`, `medium` or `champion`."""
    return resources.files("mexitrain_checkpoints") / f"{name}.safetensors"


def shipped_bot(name: str) -> Bot:
    """Load `easy`, `medium` or `champion`. They play under any rules, so they record none."""
    from .model_file import read_model  # It is slow to import, and heuristic bots never need it.

    with resources.as_file(shipped_file(name)) as path:
        player = bot_of(name, read_model(path))
    player.recorded_rules = None
    return player


def _run_model(model: Model, layout: Layout, observations: Array, masks: Array) -> Array:
    values, legal = model.normalizer(observations) if model.normalizer else observations, masks != 0
    if model.architecture == "move_scorer":
        values = values[:, layout.slices["moves"]].reshape(*legal.shape, -1)[legal]
    for index, (weights, biases) in enumerate(model.layers):
        if index:
            values = np.tanh(values) if model.activation == "tanh" else np.maximum(values, 0)
        values = values @ weights.T + biases
    if model.architecture == "flat_mlp":
        return values
    scores = np.zeros(legal.shape, np.float32)
    scores[legal] = values[:, 0]
    return scores
