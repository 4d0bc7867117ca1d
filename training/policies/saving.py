"""Writes a live network as a file that plays without torch."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import importlib.util
import io
import itertools
import logging
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from mexitrain_env import MexitrainError, Rules, View
from mexitrain_env.bots.bot import NAN_SCORES, Bot, BotError
from mexitrain_env.bots.decisions import Views
from mexitrain_env.bots.faults import FAULTS, describe_fault
from mexitrain_env.bots.layouts import rules_of
from mexitrain_env.bots.model import Model, Normalizer
from mexitrain_env.bots.network_policy import NetworkPolicy, bot_of
from mexitrain_env.bots.onnx import MAX_ONNX_BYTES, network_to_onnx, parse_onnx
from mexitrain_env.core.table import Array
from mexitrain_env.errors import missing_extra, shown
from mexitrain_env.files import PathLike, write_atomically
from mexitrain_env.game.rules import rules_with

from ..export.formats import BY_SUFFIX, only_as_onnx, write_rival
from .move_scorer import MoveScorer
from .positions import sample_views
from .torch_policy import TorchPolicy
from .weights import NotPlain, model_from_scorer, unwrapped

_OPSET = 18  # the oldest that torch's exporter writes directly
_EXAMPLE_ROWS = 5  # The exporter is shown a batch of a size that is not among those checked.
_CHECKED_BATCHES = (1, 2, 13, 240)
_CHECKED_STEPS = 4  # of a recurrent network
_STRIDE = 7  # so that the positions span several matches


def save_rival(
    network: Any,
    path: PathLike,
    observation: str | None = None,
    name: str | None = None,
    *,
    normalizer: Any = None,
    rules: Rules | None = None,
    initial_state: Any = None,
    reset_state: str = "round",
) -> None:
    """Write a network as a file for `load_bot`, which plays it without torch.

    Nothing is written unless the file scores real positions as the network does. A file holds no
    temperature, so saving a policy that has one warns you to give it to `load_bot`.

    Args:
        network: What `as_policy` takes, or what it returned.
        path: The file to write, whose suffix chooses the format. Any network can be written as `.onnx`.
            A `MoveScorer`, a `ScorerPolicy` or a stock `MlpPolicy` can also be `.safetensors`, `.js` or
            `.mjs`.
        observation: As for `as_policy`.
        name: The network's name in errors.
        normalizer: As for `as_policy`. The file then holds the statistics.
        rules: The rules that it was trained under, which the file records. The default is those of a
            MaskablePPO model's env, and otherwise the usual ones for the network's table.
        initial_state: As for `as_policy`. The ONNX file then has the state as an input and an output.
        reset_state: As for `as_policy`.

    Raises:
        MexitrainError: If `as_policy` would refuse the network, the format cannot hold it, or its export
            would play differently.
    """
    chosen = BY_SUFFIX.get(Path(path).suffix.lower()) if isinstance(path, str | os.PathLike) else None
    if chosen is None:
        raise MexitrainError(f"the path must end in one of {', '.join(BY_SUFFIX)}, not {shown(path)}")
    if not isinstance(network, TorchPolicy):
        network = TorchPolicy(network, observation, name, normalizer, initial_state, reset_state=reset_state)
    elif (
        observation not in (None, network.observation)
        or reset_state not in ("round", network.reset_state)
        or normalizer is not None
        or initial_state is not None
    ):
        raise MexitrainError(
            f"{network.name}: is a policy already. Give its observation, normalizer and state to as_policy"
        )
    write_network(network, path, chosen, rules)
    if network.temperature:  # Refusing the policy could lose a network that has just been trained.
        warnings.warn(
            f"{path}: holds only the network, and plays its best move. To sample as {network.name} does, "
            f"load it with temperature={network.temperature:g}",
            stacklevel=2,
        )


def write_network(policy: TorchPolicy, path: PathLike, chosen: str, rules: Rules | None = None) -> str:
    """Write a policy's network in the chosen format, and return the checksum of the new player."""
    rules = rules_with(_default_rules(policy) if rules is None else rules)
    try:
        policy.check_table(rules)
    except MexitrainError as error:
        raise MexitrainError(f"{error}. save_rival takes the table as rules=") from error
    check = _Check(policy, sample_views(rules, sum(_CHECKED_BATCHES), _STRIDE))
    try:
        model = _plain_model(policy, rules)
        if difference := check.difference(bot_of(str(path), model)):
            raise NotPlain(f"does more than its layers do: alone they give {difference}")
    except MexitrainError as error:
        if chosen != "onnx":
            raise only_as_onnx(f"{policy.name}: {error}", chosen) from None
        content, checksum = _any_network(policy, rules, str(path), check)
        write_atomically(path, content)
        return checksum
    write_rival(model, path, chosen)
    return model.checksum


def _default_rules(policy: TorchPolicy) -> Rules | None:
    module = policy.forward.module
    if policy.layout:
        return policy.recorded_rules or rules_of(policy.layout)
    return module.rules if isinstance(module, MoveScorer) else None


def _plain_model(policy: TorchPolicy, rules: Rules) -> Model:
    module: Any = policy.forward.module
    if type(module) is MoveScorer:
        model = model_from_scorer(module.state_dict(), rules, policy.observation, {})
    elif policy.forward.is_model:
        model = module.to_model(rules)
    else:
        raise NotPlain("is not a MoveScorer, a ScorerPolicy or an MlpPolicy")
    statistics = policy.forward.statistics
    return dataclasses.replace(model, normalizer=statistics and statistics.now())


def _any_network(policy: TorchPolicy, rules: Rules, path: str, check: _Check) -> tuple[bytes, str]:
    """Return the ONNX file of any network, and its checksum."""
    if not all(map(importlib.util.find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise missing_extra("Exporting a torch network", "train")
    _check_size(path, 4 * sum(weights.numel() for weights in policy.forward.module.parameters()))
    example = Views(check.views[:_EXAMPLE_ROWS]).observe(policy.observation)[0]
    state = policy.initial_state
    if state is not None and state.dtype.kind == "f":
        state = state.astype(np.float32)
    try:
        traced = _traced(policy, example, state)
        content = network_to_onnx(traced, policy.observation, rules, state, policy.reset_state)
        exported = parse_onnx(content, "its export", "that was exported")
        difference = check.difference(exported)
    except MexitrainError as error:
        raise _not_exportable(policy, str(error)) from error
    except FAULTS as error:  # The exporter's own error is a page of advice, and its cause is the fault.
        raise _not_exportable(policy, describe_fault(error.__cause__ or error)) from error
    if difference:
        raise _not_exportable(policy, f"its export gives {difference}")
    _check_size(path, len(content))
    return content, str(exported.checksum)


def _check_size(path: str, size: int) -> None:
    if size > MAX_ONNX_BYTES:
        raise MexitrainError(f"{path}: would be over the limit of {MAX_ONNX_BYTES:,} bytes for an ONNX rival")


def _not_exportable(policy: TorchPolicy, fault: str) -> MexitrainError:
    return MexitrainError(
        f"{policy.name}: cannot be written as ONNX: {fault.rstrip('.')}. It must be a module that "
        "torch.export takes: no TorchScript, no randomness, and no Python branch on the values or the number "
        "of its rows. As it is, commands can play it as module:attribute, where as_policy made that attribute"
    )


def _traced(policy: TorchPolicy, observations: Array, state: Array | None) -> Any:
    """Return the ONNX model of a float32 copy of the network, from raw observations to scores."""
    twin = copy.deepcopy(policy.forward)
    whole = _WithNormalizer(twin.module, twin.statistics and twin.statistics.now()).cpu().float()
    _unwrap_parts(whole)
    inputs = {"inputs": observations}
    if state is not None:
        inputs["state"] = np.stack([state] * len(observations))
    whole.eval()
    with _quietly():
        program: Any = torch.onnx.export(
            whole,
            tuple(map(torch.from_numpy, inputs.values())),
            input_names=list(inputs),
            output_names=["scores", "next_state"][: len(inputs)],
            # With a named Dim, a module that calls len() on its input is fixed at the example's size.
            dynamic_shapes=tuple({0: torch.export.Dim.DYNAMIC} for _ in inputs),
            opset_version=_OPSET,
            dynamo=True,
        )
    return program.model_proto


def _unwrap_parts(module: nn.Module) -> None:
    for name, part in list(module.named_children()):
        setattr(module, name, unwrapped(part))
        _unwrap_parts(unwrapped(part))


class _WithNormalizer(nn.Module):
    def __init__(self, network: nn.Module, normalizer: Normalizer | None) -> None:
        super().__init__()
        self.network, self.clip = network, float(normalizer.clip[0]) if normalizer else None
        if normalizer is not None:
            self.mean, self.spread = (
                nn.Buffer(torch.tensor(part)) for part in (normalizer.mean, normalizer.spread)
            )

    def forward(self, inputs: torch.Tensor, state: torch.Tensor | None = None) -> Any:
        if self.clip is not None:
            inputs = ((inputs - self.mean) / self.spread).clamp(-self.clip, self.clip)
        return self.network(inputs) if state is None else self.network(inputs, state)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Silence the exporter, which warns of much that might be wrong. Its result is checked instead."""
    disabled, validates = logging.root.manager.disable, torch.distributions.Distribution._validate_args
    logging.disable()
    torch.distributions.Distribution.set_default_validate_args(False)  # Its checks cannot be exported.
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        logging.disable(disabled)
        torch.distributions.Distribution.set_default_validate_args(validates)


class _Check:
    """Compares an export with the live network on real positions, in batches of several sizes."""

    def __init__(self, policy: TorchPolicy, views: list[View]) -> None:
        self.views, remaining = views, iter(views)
        self._batches = [Views(list(itertools.islice(remaining, size))) for size in _CHECKED_BATCHES]
        self._expected = self._scores(policy)
        kinds = [
            weights.dtype for weights in policy.forward.module.parameters() if weights.is_floating_point()
        ]
        self._tolerance = max([1e-3, *(16 * torch.finfo(kind).eps for kind in kinds)])

    def difference(self, exported: Bot) -> str | None:
        """Describe how the export's scores differ, or return None if it is only by rounding."""
        legal = self._expected > -np.inf
        found, expected = (
            (scores - scores.max(axis=1, keepdims=True))[legal]  # Only differences within a row matter.
            for scores in (self._scores(exported), self._expected)
        )
        sizes = np.abs(self._expected[legal])
        errors = np.abs(found - expected)
        wrong = errors > 1e-4 + self._tolerance * (sizes + np.median(sizes))
        return f"scores that are up to {errors[wrong].max():.3g} from the network's" if wrong.any() else None

    def _scores(self, player: Bot) -> Array:
        if isinstance(player, NetworkPolicy) and (first := player.initial_state) is not None:
            return np.concatenate([row for batch in self._batches for row in _unrolled(player, batch, first)])
        return np.concatenate([player.score(batch) for batch in self._batches])


def _unrolled(policy: NetworkPolicy, batch: Views, initial_state: Array) -> Iterator[Array]:
    """Yield a recurrent network's scores over several steps, in which it carries its own state."""
    observed, state = batch.observe(policy.observation), np.stack([initial_state] * len(batch))
    for step in range(_CHECKED_STEPS):
        observations, masks = (np.roll(part, step, axis=0) for part in observed)
        try:
            scores, new = policy.forward(observations, masks, state)
        except FAULTS as error:
            raise BotError(policy, f"raised {describe_fault(error)}") from error
        if (scores.shape, new.shape) != (masks.shape, state.shape):
            raise BotError(
                policy, f"must return scores of shape {masks.shape} and a state of shape {state.shape}"
            )
        if np.isnan(scores[masks != 0]).any() or np.isnan(new).any():
            raise BotError(policy, NAN_SCORES)
        state = new
        yield np.where(masks != 0, np.nan_to_num(scores).astype(np.float64), -np.inf)
