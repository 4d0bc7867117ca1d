"""A live network as a file that plays without torch."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mexitrain_env import MexitrainError, Rules, View
from mexitrain_env.bots.faults import FAULTS, describe_fault
from mexitrain_env.bots.layouts import rules_of
from mexitrain_env.bots.network_policy import player_of
from mexitrain_env.bots.onnx_file import MAX_ONNX_BYTES, parse_onnx
from mexitrain_env.bots.player import Player
from mexitrain_env.bots.rival import Rival
from mexitrain_env.core.table import Array
from mexitrain_env.errors import shown
from mexitrain_env.files import PathLike, write_atomically
from mexitrain_env.game.rules import rules_with

from ..export.formats import BY_SUFFIX, write_rival
from ..export.onnx_model import any_network_model, needs_onnx
from ..sb3.weights import NotPlain, rival_from_scorer
from .move_scorer import MoveScorer
from .positions import sample_views
from .torch_policy import TorchPolicy
from .tracing import EXPORTERS, traced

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
    usual ones for its table. Nothing is written unless the result scores real positions as the network does.
    """
    chosen = BY_SUFFIX.get(Path(path).suffix.lower()) if isinstance(path, str | Path) else None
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
    if rules is None and (policy.layout or isinstance(module, MoveScorer)):
        rules = rules_of(policy.layout) if policy.layout else getattr(module, "rules", None)
    rules = rules_with(rules)
    policy.check_table(rules)
    check = _Check(policy, sample_views(rules, sum(_CHECKED_BATCHES), _STRIDE))
    try:
        rival = _plain_rival(policy, rules)
        if difference := check.difference(player_of(str(path), rival)):
            raise NotPlain(f"does more than its layers do: alone they give {difference}")
    except NotPlain as error:
        if chosen != "onnx":
            raise MexitrainError(
                f"{policy.name}: {error}, so it cannot be written as {chosen}. Write it as .onnx, which holds "
                "any network. A page can play that through the move service: see mexitrain serve"
            ) from None
        content, checksum = _any_network(policy, rules, str(path), check)
        write_atomically(path, content)
        return checksum
    write_rival(rival, path, chosen)
    return rival.checksum


def _plain_rival(policy: TorchPolicy, rules: Rules) -> Rival:
    module, statistics = policy.forward.module, policy.forward.statistics
    if type(module) is MoveScorer:
        rival = rival_from_scorer(module.state_dict(), rules, policy.observation, {})
    elif policy.forward.is_model:
        rival = module.to_rival(rules)  # type: ignore[operator]
    else:
        raise NotPlain("is not a MoveScorer, a ScorerPolicy or an MlpPolicy")
    return dataclasses.replace(rival, normalizer=statistics and statistics.now())


def _any_network(policy: TorchPolicy, rules: Rules, path: str, check: _Check) -> tuple[bytes, str]:
    needs_onnx()
    too_large = MexitrainError(
        f"{path}: would be over the limit of {MAX_ONNX_BYTES:,} bytes for an ONNX rival"
    )
    if 4 * sum(weights.numel() for weights in policy.forward.module.parameters()) > MAX_ONNX_BYTES:
        raise too_large
    example = _Views(check.views[:_EXAMPLE_ROWS]).observe(policy.observation)[0]
    faults = []
    for exporter in EXPORTERS:
        try:
            content = any_network_model(traced(policy, example, exporter), policy.observation, rules)
            exported = parse_onnx(content, "its export", "that was exported")
            difference = check.difference(exported)
        except FAULTS as error:
            faults.append(
                describe_fault(error if isinstance(error, MexitrainError) else error.__cause__ or error)
            )
            continue
        if len(content) > MAX_ONNX_BYTES:
            raise too_large
        if not difference:
            return content, str(exported.checksum)
        faults.append(f"its export gives {difference}")
    raise MexitrainError(
        f"{policy.name}: cannot be written as ONNX: {faults[0]}. Its forward must use torch's operations alone, "
        "with no chance and no Python branch on the values or the number of its rows. As it is, commands can "
        "play it as module:attribute, where that attribute comes from as_policy"
    )


class _Check:
    """The live network's scores for real positions, in batches of several sizes."""

    def __init__(self, policy: TorchPolicy, views: list[View]) -> None:
        self.views, remaining = views, iter(views)
        self._batches = [_Views(list(itertools.islice(remaining, size))) for size in _CHECKED_BATCHES]
        self._expected = self._scores(policy)
        kinds = [
            weights.dtype for weights in policy.forward.module.parameters() if weights.is_floating_point()
        ]
        self._tolerance = max([1e-3, *(16 * torch.finfo(kind).eps for kind in kinds)])

    def difference(self, exported: Player) -> str | None:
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

    def _scores(self, player: Player) -> Array:
        return np.concatenate([player.score(batch) for batch in self._batches])


class _Views:
    """Views from one table, as the decisions that a player is asked for."""

    def __init__(self, views: Sequence[View]) -> None:
        self.rules, self._views = views[0].rules, views

    def __len__(self) -> int:
        return len(self._views)

    def observe(self, kind: str) -> tuple[Array, Array]:
        observations, masks = zip(*(view.observe(kind) for view in self._views), strict=True)
        return np.stack(observations), np.stack(masks)

    def views(self) -> Iterator[View]:
        return iter(self._views)
