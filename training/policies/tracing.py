"""Any torch network as an ONNX model."""

from __future__ import annotations

import contextlib
import copy
import io
import logging
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from mexitrain_env.bots.model import Normalizer
from mexitrain_env.core.table import Array

from .torch_policy import TorchPolicy


def traced(policy: TorchPolicy, observations: Array) -> Any:
    """The model of a float32 copy of the network, from raw observations to scores."""
    twin = copy.deepcopy(policy.forward)
    whole = _Whole(twin.module, twin.statistics and twin.statistics.now()).cpu().float()
    for part in whole.modules():
        part.training = False
    with _quietly():
        program: Any = torch.onnx.export(
            whole,
            (torch.from_numpy(observations),),
            input_names=["inputs"],
            output_names=["scores"],
            # With a named Dim, a module that calls len() on its input is fixed at the example's size.
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
            dynamo=True,
        )
    return program.model_proto


class _Whole(nn.Module):
    def __init__(self, network: nn.Module, normalizer: Normalizer | None) -> None:
        super().__init__()
        self.network, self.clip = network, float(normalizer.clip[0]) if normalizer else None
        if normalizer is not None:
            self.mean, self.spread = (
                nn.Buffer(torch.tensor(part)) for part in (normalizer.mean, normalizer.spread)
            )

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if self.clip is not None:
            inputs = ((inputs - self.mean) / self.spread).clamp(-self.clip, self.clip)
        return self.network(inputs)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of much that might be wrong. The result is checked instead."""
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
