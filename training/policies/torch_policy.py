"""A live torch module or MaskablePPO model as a player."""

from __future__ import annotations

import contextlib
import copy
import itertools
import threading
from collections.abc import Callable, Iterator
from typing import Any, Self

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from mexitrain_env import Game, MexitrainError, Policy, Rules
from mexitrain_env.bots.faults import FAULTS, describe_fault
from mexitrain_env.bots.layouts import in_words, layout_at, layout_of_size
from mexitrain_env.bots.network_policy import NetworkPolicy
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import shown

from ..sb3.statistics import Statistics, looks_raw, statistics_of, warn_of_no_normalizer
from .move_scorer import MoveScorer

# Two threads that each switched a module's mode and put it back could leave it in the wrong one.
_SWITCHING_MODES = threading.RLock()


def as_policy(
    network: Any, observation: str | None = None, name: str | None = None, *, normalizer: Any = None
) -> Policy:
    """A player from a MaskablePPO model, or a module from observations (n, size) to scores (n, actions).

    It plays the best legal action by the live weights: `copy.deepcopy(policy)` is a frozen snapshot. The
    network runs in eval mode with no gradients, on its own device and dtype, and is left as it was found.
    `observation` is "planner" unless the network knows its own. `normalizer` is the VecNormalize that it
    was trained under, or that one's saved file; a model's own env is used when none is given.
    """
    return TorchPolicy(network, observation, name, normalizer)


class TorchPolicy(NetworkPolicy):
    def __init__(self, network: Any, observation: str | None, name: str | None, normalizer: Any) -> None:
        name = type(network).__name__ if name is None else name
        module, layout = _module_in(network)
        is_model = layout is not None
        if is_model and normalizer is None:
            normalizer = getattr(network, "_vec_normalize_env", None)
        statistics = None if normalizer is None else statistics_of(normalizer, layout, observation)
        layout = layout or (statistics and statistics.layout)
        own = module.observation if isinstance(module, MoveScorer) else layout and layout.observation
        for claim in (observation, layout and layout.observation):
            if own and claim not in (None, own):
                raise MexitrainError(f"{name}: reads the {own} observation, not {shown(claim)}")
        self.forward = _Forward(module, statistics, is_model)
        super().__init__(
            self.forward, layout or own or ("planner" if observation is None else observation), name
        )
        self._tried: set[Layout] = set()
        if layout and normalizer is None and _was_normalized(network, layout):
            self.notes = warn_of_no_normalizer(name)

    def check_table(self, rules: Rules) -> None:
        """A plain module does not say what it reads, so it is tried on one position."""
        super().check_table(rules)
        here = layout_at(rules, self.observation)
        if self.layout is not None or here in self._tried:
            return
        game = Game(rules, seed=0)
        observation, mask = game.view(game.seat).observe(self.observation)
        try:
            shape = self.forward(observation[None].repeat(2, 0), mask[None].repeat(2, 0)).shape
        except FAULTS as error:
            raise self._misfit(here, f"raised {describe_fault(error)}") from error
        if shape not in ((2, here.actions), (2,)):
            raise self._misfit(here, f"returned the shape {shape} for 2 observations")
        self._tried.add(here)

    def _misfit(self, here: Layout, fault: str) -> MexitrainError:
        first = next((part for part in self.forward.module.modules() if isinstance(part, nn.Linear)), None)
        built_for = None if first is None else layout_of_size(first.in_features)
        hint = f". Its first layer fits {in_words(built_for)}" if built_for and built_for != here else ""
        return MexitrainError(
            f"the policy {self.name} {fault}. In this game it must turn {in_words(here)}, of shape "
            f"(n, {here.size}), into scores of shape (n, {here.actions}){hint}"
        )


class _Forward:
    """The function of a TorchPolicy."""

    def __init__(self, module: nn.Module, statistics: Statistics | None, is_model: bool) -> None:
        self.module, self.statistics, self.is_model = module, statistics, is_model

    def __call__(self, observations: Array, masks: Array) -> Array:
        if self.statistics is not None:
            observations = self.statistics.now()(observations)
        inputs = torch.from_numpy(observations)
        tensors = itertools.chain(self.module.parameters(), self.module.buffers())
        like = next((tensor for tensor in tensors if tensor.is_floating_point()), inputs)
        with _evaluating(self.module), torch.no_grad():
            scores = self.module(inputs.to(like), *([masks != 0] if self.is_model else []))
        if not isinstance(scores, torch.Tensor):
            raise TypeError(f"its forward returned a {type(scores).__name__}, not one tensor of scores")
        return (scores.float() if scores.dtype == torch.bfloat16 else scores).numpy(force=True)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        with _DetachingCopies():
            return type(self)(*copy.deepcopy((self.module, self.statistics, self.is_model), memo))


class _DetachingCopies(TorchFunctionMode):
    """Torch refuses to copy a tensor that is part of a graph, and an SB3 policy keeps its last logits."""

    def __torch_function__(
        self, function: Callable[..., Any], _types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        if function is torch.Tensor.__deepcopy__ and not arguments[0].is_leaf:
            return arguments[0].detach().clone()
        return function(*arguments, **(keywords or {}))


@contextlib.contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    with _SWITCHING_MODES:
        training = [part for part in module.modules() if part.training]
        for part in training:
            part.training = False
        try:
            yield
        finally:
            for part in training:
                part.training = True


def _module_in(network: Any) -> tuple[nn.Module, Layout | None]:
    """With the layout of an SB3 model's spaces."""
    ancestors = {kind.__name__ for kind in type(network).__mro__}
    if ancestors & {"BaseAlgorithm", "MaskableActorCriticPolicy", "ActorCriticPolicy"}:
        from .sb3_models import Actor

        actor = Actor(network)
        return actor, actor.layout
    if not isinstance(network, nn.Module):
        raise MexitrainError(
            f"the network must be a torch module or a MaskablePPO model, not {shown(network)}. "
            "For a file use load_bot, and for a function mexitrain_env.Policy"
        )
    return network, None


def _was_normalized(model: Any, layout: Layout) -> bool:
    if getattr(model, "_last_original_obs", None) is None:
        return False
    return model._last_obs is None or not looks_raw(model._last_obs, layout)
