"""The networks that kernels do not run."""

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
    """A policy that may know the one `layout` that it reads, and then refuses any other table."""

    def __init__(self, function: Callable[[Array, Array], Any], reads: Layout | str, name: str) -> None:
        super().__init__(function, reads.observation if isinstance(reads, Layout) else reads, name)
        self.layout = reads if isinstance(reads, Layout) else None

    def check_table(self, rules: Rules) -> None:
        try:
            if self.layout is not None:
                check_fit(self.layout, rules)
        except MexitrainError as error:
            raise MexitrainError(f"{self.name}: {error}") from None


class NormalizedModel(NetworkPolicy):
    """A rival that has a normalizer, which the kernels know nothing of. NumPy runs it."""

    score_meaning = "The network's logits: it prefers a move with a higher one."

    def __init__(self, name: str, rival: Model, layout: Layout) -> None:
        super().__init__(functools.partial(_run_rival, rival, layout), layout, name)
        self.model, self.checksum, self.trained_for = rival, rival.checksum, rival.rules


def bot_of(name: str, model: Model) -> Bot:
    """Return the player for a model. It records the model's rules."""
    bot = NormalizedModel(name, model, model.layout) if model.normalizer and model.layout else None
    player = bot or CompiledBot(name, model)
    player.observation, player.recorded_rules = model.reads, model.rules
    return player


def shipped_bot(name: str) -> Bot:
    """Load `easy`, `medium` or `champion`. They play under any rules, so they record none."""
    from .model_file import read_rival  # It is slow to import, and heuristic bots never need it.

    with resources.as_file(resources.files("mexitrain_checkpoints") / f"{name}.safetensors") as path:
        player = bot_of(name, read_rival(path))
    player.recorded_rules = None
    return player


def _run_rival(rival: Model, layout: Layout, observations: Array, masks: Array) -> Array:
    values, legal = rival.normalizer(observations) if rival.normalizer else observations, masks != 0
    if rival.architecture == "move_scorer":
        values = values[:, layout.slices["moves"]].reshape(*legal.shape, -1)[legal]
    for index, (weights, biases) in enumerate(rival.layers):
        if index:
            values = np.tanh(values) if rival.activation == "tanh" else np.maximum(values, 0)
        values = values @ weights.T + biases
    if rival.architecture == "flat_mlp":
        return values
    scores = np.zeros(legal.shape, np.float32)
    scores[legal] = values[:, 0]
    return scores
