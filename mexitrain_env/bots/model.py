"""A trained network as plain arrays, with the statistics that scale its observations."""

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
    """Scales an observation to `(x - mean) / spread`, held within `clip` of 0. The arrays are float32."""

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
        """The arrays, under their names in a file."""
        return {f"normalizer.{name}": array for name, array in vars(self).items()}

    def __call__(self, observations: Array) -> Array:
        return np.clip((observations - self.mean) / self.spread, -self.clip[0], self.clip[0])


ARCHITECTURES = ("move_scorer", "flat_mlp")
ACTIVATIONS = ("relu", "tanh")


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """A multi-layer perceptron, and a description of what it reads. A rival file holds one.

    Attributes:
        architecture: A "move_scorer" turns one legal move's features into a score, and plays at any table.
            A "flat_mlp" turns a whole observation into a score for each action, and plays only with the
            players and the set of its `rules`.
        activation: The function between the layers, "relu" or "tanh".
        layers: Each layer's float32 weights (outputs, inputs) and biases (outputs,).
        features: The names of a move scorer's features, or of the slices of a flat MLP's observation.
        rules: The rules that it was trained under.
        observation: The observation that a flat MLP reads. It is None for a move scorer.
        provenance: How it was trained, in JSON types.
        normalizer: What scales the whole observation before the network reads it. With one, a move scorer
            too plays only with its own players and set.

    Raises:
        MexitrainError: If the layers do not fit each other or what they read, or are not finite.
    """

    architecture: str
    activation: str
    layers: tuple[tuple[Array, Array], ...]
    features: tuple[str, ...]
    rules: Rules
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
        """Build a model from its `tensors`, and from the fields other than `layers` and `normalizer`."""
        own, scaling = dict(tensors), [f"normalizer.{field.name}" for field in dataclasses.fields(Normalizer)]
        normalizer = Normalizer(*map(own.pop, scaling)) if own.keys() >= set(scaling) else None
        names = [(f"layers.{index}.weight", f"layers.{index}.bias") for index in range(len(own) // 2)]
        if {name for pair in names for name in pair} != set(own):
            raise MexitrainError("its tensors must be named layers.0.weight, layers.0.bias and so on")
        layers = tuple((own[weight], own[bias]) for weight, bias in names)
        return cls(layers=layers, normalizer=normalizer, **fields)

    @property
    def tensors(self) -> dict[str, Array]:
        """The weights and any normalizer, under their names in a file."""
        return {
            f"layers.{index}.{part}": np.ascontiguousarray(array)
            for index, layer in enumerate(self.layers)
            for part, array in zip(("weight", "bias"), layer, strict=True)
        } | (self.normalizer.tensors if self.normalizer else {})

    @functools.cached_property
    def layout(self) -> Layout | None:
        """The layout of the observation that it reads. It is None for a move scorer with no normalizer."""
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
        """A SHA-256 of everything that decides its moves, so a checkpoint and its exports share it."""
        reads = [self.architecture, self.activation, self.features, self.observation]
        return digest(reads, self.tensors)

    def describe(self) -> dict[str, Any]:
        """Return what an export says about it. The provenance is left out, as it can name local paths."""
        return {
            "export_version": 2 if self.normalizer else 1,  # A host must know that it changes the inputs.
            "architecture": self.architecture,
            "activation": self.activation,
            "features": list(self.features),
            "observation": self.observation,
            "rules": self.rules.to_dict(),
            "checksum": self.checksum,
        }

    def check_table(self, rules: Rules) -> None:
        """Refuse a table that this model cannot read."""
        if self.layout is not None:
            check_fit(self.layout, rules)

    def _check_normalizer(self, size: int) -> None:
        layout = self.layout
        if not (layout and layout.size == size and (self.observation or self.features == layout.columns)):
            raise MexitrainError("its normalizer is not for the observation that it reads")

    def _ends(self) -> tuple[int, int]:
        """Return how many inputs and outputs the network must have."""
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
    """Return a SHA-256 of some JSON data and some named arrays."""
    checksum = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        checksum.update(f"{name} {tensor.dtype} {tensor.shape}".encode())
        checksum.update(tensor.tobytes())
    return checksum.hexdigest()
