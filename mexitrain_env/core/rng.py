"""Counter-based random numbers: each is a pure function of a seed and an index."""

from __future__ import annotations

import numpy as np

from .jit import kernel

SEED_LIMIT = 1 << 63

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@kernel
def _scramble(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function (Steele, Lea and Flood, 2014)."""
    bits = (bits ^ bits >> np.uint64(30)) * _MIX_1
    bits = (bits ^ bits >> np.uint64(27)) * _MIX_2
    return bits ^ bits >> np.uint64(31)


@kernel
def fold_in(seed: int, index: int) -> int:
    """Return the `index`th number of a seed's stream: 63 random bits, which can seed another stream."""
    bits = _scramble(_scramble(np.uint64(seed) + _GOLDEN) + np.uint64(index + 1) * _GOLDEN)
    return np.int64(bits >> np.uint64(1))  # type: ignore[return-value]


@kernel
def randint(bits: int, limit: int) -> int:
    """Turn 63 random bits into a number from 0 up to, but not including, a limit under 2**20."""
    return (bits >> 20) * limit >> 43


@kernel
def uniform(bits: int) -> float:
    """Turn 63 random bits into a number in [0, 1)."""
    return (bits >> 10) / (1 << 53)
