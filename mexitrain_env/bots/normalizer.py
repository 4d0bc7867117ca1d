"""The statistics that a network's observations were scaled by in training."""

from __future__ import annotations

import dataclasses

import numpy as np

from ..core.table import Array
from ..errors import MexitrainError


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
