"""A live torch module or MaskablePPO model as a player."""

from __future__ import annotations

import contextlib
import copy
import itertools
import pickle
import threading
from collections.abc import Callable, Iterator
from typing import Any, Self

import cloudpickle
import numpy as np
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

from .move_scorer import MoveScorer
from .normalizers import Statistics, statistics_of
from .weights import unwrapped

# Two threads that each switched a module's mode and put it back could leave it in the wrong one.
_SWITCHING_MODES = threading.RLock()


def as_policy(
    network: Any,
    observation: str | None = None,
    name: str | None = None,
    *,
    normalizer: Any = None,
    initial_state: Any = None,
    reset_state: str = "round",
    temperature: float = 0.0,
) -> Policy:
    """Make a player from a torch module or a MaskablePPO model.

    The player follows the live weights. A `copy.deepcopy` of it is a frozen snapshot, and so is what a
    worker process receives. The network runs in eval mode without gradients, on its own device and dtype,
    and its mode is restored after each call. The wrappers of `torch.compile` and DDP are removed.

    Args:
        network: A MaskablePPO model, or a module from observations `(n, size)` to scores `(n, actions)`.
            With `initial_state`, it is a module from `(observations, state)` to `(scores, state)`.
        observation: The observation that the network reads. The default is the one that a model or a
            `MoveScorer` was built for, and otherwise `"planner"`.
        name: The player's name in results. The default is the name of the network's class.
        normalizer: The `VecNormalize` or Gymnasium `NormalizeObservation` wrapper that the network was
            trained under, or the path of its pickle. The default is a model's own `VecNormalize`.
        initial_state: The state of a recurrent network for one seat, as an array or a tensor. The module
            gets states of shape `(n, *initial_state.shape)`.
        reset_state: When a seat's state returns to `initial_state`: each `"round"` or each `"match"`.
        temperature: If above 0, the player samples from the softmax of the scores divided by this.

    Returns:
        The player.

    Raises:
        MexitrainError: If the network is of another kind, reads another observation, or was trained on
            normalized observations whose statistics are not given.
    """
    options = {"initial_state": initial_state, "reset_state": reset_state, "temperature": temperature}
    return TorchPolicy(network, observation, name, normalizer, **options)


class TorchPolicy(NetworkPolicy):
    """The player that `as_policy` returns. It takes the same arguments."""

    forward: Forward

    def __init__(
        self,
        network: Any,
        observation: str | None,
        name: str | None,
        normalizer: Any,
        initial_state: Any = None,
        **options: Any,
    ) -> None:
        network = unwrapped(network)
        name = type(network).__name__ if name is None else name
        ancestors = {kind.__name__ for kind in type(network).__mro__}  # by name, as SB3 is slow to import
        is_model = bool(ancestors & {"BaseAlgorithm", "MaskableActorCriticPolicy", "ActorCriticPolicy"})
        if not (is_model or isinstance(network, nn.Module)):
            raise MexitrainError(
                f"the network must be a torch module or a MaskablePPO model, not {shown(network)}. "
                "For a file use load_bot, and for a function mexitrain_env.Policy"
            )
        module, rules = network, None
        layout: Layout | None
        if is_model or "BasePolicy" in ancestors:  # The latter is a part of a model, such as a DQN's q_net.
            from .sb3_models import Actor, training_env

            module = Actor(network) if is_model else network
            if initial_state is not None:
                raise MexitrainError(f"{name}: has no recurrent state. Leave initial_state out")
            rules, layout, statistics = training_env(network, normalizer, name)
        else:
            statistics = None if normalizer is None else statistics_of(normalizer, None, observation)
            layout = statistics and statistics.layout
        own = module.observation if isinstance(module, MoveScorer) else layout and layout.observation
        for claim in (observation, layout and layout.observation):
            if own and claim not in (None, own):
                raise MexitrainError(f"{name}: reads the {own} observation, not {shown(claim)}")
        reads = layout or own or ("planner" if observation is None else observation)
        state = _to_numpy(initial_state) if isinstance(initial_state, torch.Tensor) else initial_state
        super().__init__(Forward(module, statistics, is_model), reads, name, initial_state=state, **options)
        self.recorded_rules = rules
        self._tried: set[Layout] = set()

    def check_table(self, rules: Rules) -> None:
        """Refuse a table that it cannot read. A plain module does not say, so it is tried on a position."""
        super().check_table(rules)
        here = layout_at(rules, self.observation)
        if self.layout is not None or here in self._tried:
            return
        game = Game(rules, seed=0)
        row = list(game.view(game.seat).observe(self.observation))
        row += [] if self.initial_state is None else [self.initial_state]
        try:
            returned = self.forward(*(np.stack([part, part]) for part in row))
        except FAULTS as error:
            raise self._misfit(here, f"raised {describe_fault(error)}") from error
        shape = (returned[0] if self.is_recurrent else returned).shape
        if shape not in ((2, here.actions), (2,)):
            raise self._misfit(here, f"returned the shape {shape} for 2 observations")
        self._tried.add(here)

    def _misfit(self, here: Layout, fault: str) -> MexitrainError:
        parts = list(self.forward.module.modules())
        first = next((part for part in parts if isinstance(part, nn.Linear)), None)
        built_for = None if first is None else layout_of_size(first.in_features, self.observation)
        hint = f". Its first layer fits {in_words(built_for)}" if built_for and built_for != here else ""
        if not self.is_recurrent:
            hint += ". A module of (observations, state) -> (scores, state) needs initial_state="
        return MexitrainError(
            f"the policy {self.name} {fault}. In this game it must turn {in_words(here)}, of shape "
            f"(n, {here.size}), into scores of shape (n, {here.actions}){hint}"
        )


class Forward:
    """The function of a `TorchPolicy`: it runs the module on NumPy arrays."""

    def __init__(self, module: nn.Module, statistics: Statistics | None, is_model: bool) -> None:
        self.module, self.statistics, self.is_model = module, statistics, is_model

    def __call__(self, observations: Array, masks: Array, state: Array | None = None) -> Any:
        if self.statistics is not None:
            observations = self.statistics.now()(observations)
        inputs = torch.from_numpy(observations)
        tensors = itertools.chain(self.module.parameters(), self.module.buffers())
        like = next((tensor for tensor in tensors if tensor.is_floating_point()), inputs)
        arguments = [inputs.to(like), *([masks != 0] if self.is_model else [])]
        if state is not None:
            old = torch.from_numpy(state)
            arguments.append(old.to(like if old.is_floating_point() else like.device))
        with _evaluating(self.module), torch.no_grad():
            returned = self.module(*arguments)
        if state is None:
            if not isinstance(returned, torch.Tensor):
                raise TypeError(f"its forward returned a {type(returned).__name__}, not one tensor of scores")
            return _to_numpy(returned)
        is_pair = isinstance(returned, tuple | list) and len(returned) == 2
        if not (is_pair and all(isinstance(part, torch.Tensor) for part in returned)):
            raise TypeError(
                "its forward must return two tensors, (scores, state). Stack an LSTM's two states into one"
            )
        scores, new = returned
        return _to_numpy(scores), _to_numpy(new.to(old.dtype) if new.dtype == arguments[-1].dtype else new)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        with _DetachingCopies():
            return type(self)(*copy.deepcopy((self.module, self.statistics, self.is_model), memo))

    def __reduce__(self) -> tuple[Any, ...]:
        # Sent as tensors, the weights would be shared with a worker, and would change as the learner trains.
        # Cloudpickle also carries a class that the worker cannot import, as SubprocVecEnv itself does.
        twin = copy.deepcopy(self)
        return _from_snapshot, (cloudpickle.dumps((twin.module, twin.statistics, twin.is_model)),)


def _from_snapshot(snapshot: bytes) -> Forward:
    return Forward(*pickle.loads(snapshot))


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
    """Put a module in eval mode, and afterwards give each of its parts the mode that it had."""
    with _SWITCHING_MODES:
        modes = [(part, part.training) for part in module.modules()]
        if not any(mode for _, mode in modes):
            yield
            return
        module.eval()
        try:
            yield
        finally:
            # `train` also sets a part's children, so parents go first.
            for part, mode in modes:
                if part is module or part.training != mode:
                    part.train(mode)


def _to_numpy(tensor: torch.Tensor) -> Array:
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
