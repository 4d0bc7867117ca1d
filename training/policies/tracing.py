"""Any torch network as an ONNX model."""

from __future__ import annotations

import contextlib
import copy
import io
import logging
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import nn

from mexitrain_env.bots.normalizer import Normalizer
from mexitrain_env.core.table import Array

from .torch_policy import TorchPolicy

_NAMES: dict[str, Any] = {"input_names": ["inputs"], "output_names": ["scores"]}


def _by_export(network: nn.Module, example: torch.Tensor) -> Any:
    rows = ({0: torch.export.Dim.DYNAMIC},)
    program: Any = torch.onnx.export(network, (example,), dynamo=True, dynamic_shapes=rows, **_NAMES)
    return program.model_proto


def _by_tracing(network: nn.Module, example: torch.Tensor) -> Any:
    import onnx

    file: Any = io.BytesIO()
    rows = {"inputs": {0: "rows"}, "scores": {0: "rows"}}
    torch.onnx.export(network, (example,), file, dynamo=False, dynamic_axes=rows, **_NAMES)
    return onnx.load_model_from_string(file.getvalue())


# Torch's present exporter, and then its deprecated one, which takes some networks that the other cannot.
Exporter = Callable[[nn.Module, torch.Tensor], Any]
EXPORTERS: tuple[Exporter, ...] = (_by_export, _by_tracing)


def traced(policy: TorchPolicy, observations: Array, exporter: Exporter) -> Any:
    """The model of a float32 copy of the network, from raw observations to scores."""
    twin = copy.deepcopy(policy.forward)
    whole = _Whole(twin.module, twin.statistics and twin.statistics.now()).cpu().float()
    for part in whole.modules():
        part.training = False
    with _quietly():
        return exporter(whole, torch.from_numpy(observations))


class _Whole(nn.Module):
    def __init__(self, network: nn.Module, normalizer: Normalizer | None) -> None:
        super().__init__()
        self.network, self.clip = network, normalizer and float(normalizer.clip[0])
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
    """The exporters warn of much that might be wrong. The result is checked instead."""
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
