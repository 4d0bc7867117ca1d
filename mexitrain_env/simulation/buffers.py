"""Large arrays that are handed out again once nobody holds them."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np

from ..core.table import Array

_KEPT = 2  # A caller holds one step's array while the next is written.
_FEWEST_FLOATS = 1 << 14  # The allocator itself reuses smaller arrays, and sooner.


class BufferPool:
    """Fresh memory costs page faults, which for a large batch take longer than the step itself."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        # The first is never lent: it shows how many references an idle one has.
        self._arrays: list[Array] = [np.empty(0, np.float32)]

    def take(self) -> Array:
        """An uninitialised float32 array that nothing else refers to. A view or a tensor of it would."""
        if math.prod(self._shape) < _FEWEST_FLOATS:
            return np.empty(self._shape, np.float32)
        idle, *references = (sys.getrefcount(array) for array in self._arrays)
        if idle in references:
            return self._arrays[1 + references.index(idle)].view()
        self._arrays[1:] = [*self._arrays[1:], np.empty(self._shape, np.float32)][-_KEPT:]
        return self._arrays[-1].view()

    def __reduce__(self) -> tuple[Any, ...]:
        return BufferPool, (self._shape,)
