"""A live network as a file that plays without torch."""

from __future__ import annotations

import dataclasses
import importlib.util
import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mexitrain_env import MexitrainError, Rules, View
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.decisions import Views
from mexitrain_env.bots.faults import FAULTS, describe_fault
from mexitrain_env.bots.layouts import rules_of
from mexitrain_env.bots.model import Model
from mexitrain_env.bots.network_policy import bot_of
from mexitrain_env.bots.onnx import MAX_ONNX_BYTES, parse_onnx
from mexitrain_env.core.table import Array
from mexitrain_env.errors import missing_extra, shown
from mexitrain_env.files import PathLike, write_atomically
from mexitrain_env.game.rules import rules_with

from ..export.formats import BY_SUFFIX, only_as_onnx, write_rival
from ..export.onnx_model import any_network_model
from ..sb3.weights import NotPlain, rival_from_scorer
from .move_scorer import MoveScorer
from .positions import sample_views
from .torch_policy import TorchPolicy
from .tracing import traced

_EXAMPLE_ROWS = 5  # The exporter is shown a batch of a size that is not among those checked.
_CHECKED_BATCHES = (1, 2, 13, 240)
_STRIDE = 7  # so that the positions span several matches


def save_rival(
    network: Any,
    path: PathLike,
    observation: str | None = None,
    name: str | None = None,
    *,
    normalizer: Any = None,
    rules: Rules | None = None,
) -> None:
    """Write what `as_policy` takes, or what it gave, as a file for `load_bot`.

    Any network can be written as `.onnx`. A MoveScorer, a ScorerPolicy or a stock MlpPolicy can also be
    `.safetensors`, or `.js` for JavaScript. `rules` are those that it was trained on; by default, the
    usual ones for its table. Nothing is written unless it scores real positions as the network does.
    """
    chosen = BY_SUFFIX.get(Path(path).suffix.lower()) if isinstance(path, str | os.PathLike) else None
    if chosen is None:
        raise MexitrainError(f"the path must end in one of {', '.join(BY_SUFFIX)}, not {shown(path)}")
    if not isinstance(network, TorchPolicy):
        network = TorchPolicy(network, observation, name, normalizer)
    elif observation not in (None, network.observation) or normalizer is not None:
        raise MexitrainError(
            f"{network.name}: is a policy already. Give observation and normalizer to as_policy"
        )
    write_network(network, path, chosen, rules)


def write_network(policy: TorchPolicy, path: PathLike, chosen: str, rules: Rules | None = None) -> str:
    """Return the checksum of the rival that was written."""
    module = policy.forward.module
    if rules is None and policy.layout:
        rules = rules_of(policy.layout)
    elif rules is None and isinstance(module, MoveScorer):
        rules = module.rules
    rules = rules_with(rules)
    try:
        policy.check_table(rules)
    except MexitrainError as error:
        raise MexitrainError(f"{error}. save_rival takes the table as rules=") from error
    check = _Check(policy, sample_views(rules, sum(_CHECKED_BATCHES), _STRIDE))
    try:
        rival = _plain_rival(policy, rules)
        if difference := check.difference(bot_of(str(path), rival)):
            raise NotPlain(f"does more than its layers do: alone they give {difference}")
    except MexitrainError as error:
        if chosen != "onnx":
            raise only_as_onnx(f"{policy.name}: {error}", chosen) from None
        content, checksum = _any_network(policy, rules, str(path), check)
        write_atomically(path, content)
        return checksum
    write_rival(rival, path, chosen)
    return rival.checksum


def _plain_rival(policy: TorchPolicy, rules: Rules) -> Model:
    module, statistics = policy.forward.module, policy.forward.statistics
    if type(module) is MoveScorer:
        rival = rival_from_scorer(module.state_dict(), rules, policy.observation, {})
    elif policy.forward.is_model:
        rival = module.to_rival(rules)  # type: ignore[operator]
    else:
        raise NotPlain("is not a MoveScorer, a ScorerPolicy or an MlpPolicy")
    return dataclasses.replace(rival, normalizer=statistics and statistics.now())


def _any_network(policy: TorchPolicy, rules: Rules, path: str, check: _Check) -> tuple[bytes, str]:
    if not all(map(importlib.util.find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise missing_extra("Exporting a torch network", "train")
    _check_size(path, 4 * sum(weights.numel() for weights in policy.forward.module.parameters()))
    example = Views(check.views[:_EXAMPLE_ROWS]).observe(policy.observation)[0]
    try:
        content = any_network_model(traced(policy, example), policy.observation, rules)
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
        "torch.export takes: no TorchScript, no chance, and no Python branch on the values or the number of "
        "its rows. As it is, commands can play it as module:attribute, where as_policy made that attribute"
    )


class _Check:
    """The live network's scores for real positions, in batches of several sizes."""

    def __init__(self, policy: TorchPolicy, views: list[View]) -> None:
        self.views, remaining = views, iter(views)
        self._batches = [Views(list(itertools.islice(remaining, size))) for size in _CHECKED_BATCHES]
        self._expected = self._scores(policy)
        kinds = [
            weights.dtype for weights in policy.forward.module.parameters() if weights.is_floating_point()
        ]
        self._tolerance = max([1e-3, *(16 * torch.finfo(kind).eps for kind in kinds)])

    def difference(self, exported: Bot) -> str | None:
        """In words, if it is more than rounding."""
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
        return np.concatenate([player.score(batch) for batch in self._batches])
