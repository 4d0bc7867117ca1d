"""The statistics that a network's observations were scaled by in training.

A trained policy as plain arrays.
"""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.table import Array
from ..encoding.feature_names import FEATURES, PLANNER_FEATURES
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..errors import MexitrainError, shown
from ..game.checks import check_choice
from ..game.rules import Rules
from .layouts import check_fit, layout_at
from .mlp import MAX_LAYERS, MAX_WIDTH


@dataclasses.dataclass(frozen=True, eq=False)
class Normalizer:
    """What SB3's VecNormalize does to an observation. All three are float32."""

    mean: Array  # (size,)
    spread: Array  # (size,)
    clip: Array  # (1,)

    def __post_init__(self) -> None:
        arrays = self.tensors.values()
        if (
            (self.mean.ndim, self.spread.shape, self.clip.shape) != (1, self.mean.shape, (1,))
            or not all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays)
            or not ((self.spread > 0).all() and self.clip[0] > 0)
        ):
            raise MexitrainError(
                "its normalizer must have a finite mean and a positive spread for each number of the "
                "observation, and a positive clip"
            )

    @property
    def tensors(self) -> dict[str, Array]:
        return {f"normalizer.{name}": array for name, array in vars(self).items()}

    def __call__(self, observations: Array) -> Array:
        return np.clip((observations - self.mean) / self.spread, -self.clip[0], self.clip[0])


ARCHITECTURES = ("move_scorer", "flat_mlp")
ACTIVATIONS = ("relu", "tanh")


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """A multi-layer perceptron, and what it reads.

    A "move_scorer" turns one legal move's named `features` into a score, and plays at any table.
    A "flat_mlp" turns a whole `observation`, whose slices `features` names, into a score for each
    action, and needs the number of players and the set of its `rules`. So does either with a `normalizer`,
    which scales the whole observation before the network reads it or its rows.
    """

    architecture: str
    activation: str
    layers: tuple[tuple[Array, Array], ...]  # float32 weights (outputs, inputs) and biases (outputs,)
    features: tuple[str, ...]
    rules: Rules  # that it was trained on
    observation: str | None = None
    provenance: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    normalizer: Normalizer | None = None

    def __post_init__(self) -> None:
        check_choice("architecture", self.architecture, ARCHITECTURES)
        check_choice("activation", self.activation, ACTIVATIONS)
        if not 1 <= len(self.layers) <= MAX_LAYERS:
            raise MexitrainError(f"it has {len(self.layers)} layers, and a rival may have 1 to {MAX_LAYERS}")
        width, outputs = self._ends()
        for index, (weights, biases) in enumerate(self.layers):
            if biases.ndim != 1 or weights.shape != (len(biases), width) or not 1 <= len(biases) <= MAX_WIDTH:
                raise MexitrainError(
                    f"layer {index} has shape {weights.shape}, "
                    f"but needs {width} inputs and 1 to {MAX_WIDTH} outputs"
                )
            if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in (weights, biases)):
                raise MexitrainError(f"layer {index} must hold finite float32 numbers")
            width = len(biases)
        if width != outputs:
            raise MexitrainError(f"its last layer has {width} outputs, but needs {outputs}")
        if self.normalizer is not None:
            self._check_normalizer(len(self.normalizer.mean))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Array], **fields: Any) -> Model:
        """Reverse `tensors`, given the fields other than `layers` and `normalizer`."""
        own, scaling = dict(tensors), [f"normalizer.{field.name}" for field in dataclasses.fields(Normalizer)]
        normalizer = Normalizer(*map(own.pop, scaling)) if own.keys() >= set(scaling) else None
        names = [(f"layers.{index}.weight", f"layers.{index}.bias") for index in range(len(own) // 2)]
        if {name for pair in names for name in pair} != set(own):
            raise MexitrainError("its tensors must be named layers.0.weight, layers.0.bias and so on")
        layers = tuple((own[weight], own[bias]) for weight, bias in names)
        return cls(layers=layers, normalizer=normalizer, **fields)

    @property
    def tensors(self) -> dict[str, Array]:
        return {
            f"layers.{index}.{part}": np.ascontiguousarray(array)
            for index, layer in enumerate(self.layers)
            for part, array in zip(("weight", "bias"), layer, strict=True)
        } | (self.normalizer.tensors if self.normalizer else {})

    @functools.cached_property
    def layout(self) -> Layout | None:
        """Of the whole observation that it reads. A move scorer with no normalizer reads none."""
        if self.observation:
            return layout_at(self.rules, self.observation)
        layouts = (layout_at(self.rules, observation) for observation in OBSERVERS)
        size = len(self.normalizer.mean) if self.normalizer else None
        return next((layout for layout in layouts if layout.size == size), None)

    @property
    def reads(self) -> str:
        """The name of the observation that it reads, or of the smallest one that holds its features."""
        if self.layout is not None:
            return self.layout.observation
        return "planner" if set(self.features) <= set(PLANNER_FEATURES) else "features"

    @functools.cached_property
    def checksum(self) -> str:
        """A SHA-256 of all that decides its moves: equal for a checkpoint and its export."""
        reads = [self.architecture, self.activation, self.features, self.observation]
        return digest(reads, self.tensors)

    def check_table(self, rules: Rules) -> None:
        """Refuse a table that this rival cannot read."""
        if self.layout is not None:
            check_fit(self.layout, rules)

    def _check_normalizer(self, size: int) -> None:
        layout = self.layout
        fits = layout and layout.size == size and layout == layout_at(self.rules, layout.observation)
        if not (layout and fits and (self.observation or self.features == layout.columns)):
            raise MexitrainError("its normalizer is not for the observation that it reads")

    def _ends(self) -> tuple[int, int]:
        """How many inputs and outputs the network must have."""
        if self.architecture == "flat_mlp":
            observation = check_choice("observation", self.observation, OBSERVERS)
            layout = layout_at(self.rules, observation)
            if self.features != tuple(layout.slices):
                raise MexitrainError(
                    f"it reads another version of the {observation} observation. Upgrade mexitrain"
                )
            return layout.size, layout.actions
        if self.observation is not None:
            raise MexitrainError(
                f"a move scorer reads no observation, but it names {shown(self.observation)}"
            )
        for name in self.features:
            if name not in FEATURES:
                raise MexitrainError(
                    f"it reads the feature {shown(name)}, which this release lacks. Upgrade mexitrain"
                )
        if len(set(self.features)) < len(self.features):
            raise MexitrainError("it names a feature twice")
        return len(self.features), 1


def digest(description: Any, tensors: Mapping[str, Array]) -> str:
    checksum = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        checksum.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        checksum.update(tensor.tobytes())
    return checksum.hexdigest()
