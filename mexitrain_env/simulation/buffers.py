"""Reusing large arrays once their last holder has dropped them."""

from __future__ import annotations

import math
import weakref
from collections import deque
from typing import Any

import numpy as np

from ..core.table import Array

_KEPT = 2  # A caller holds one step's array while the next is written.
_FEWEST_FLOATS = 1 << 14  # The allocator reuses smaller arrays by itself.


class BufferPool:
    """Hands out float32 arrays of one shape, and reuses the memory of those that nobody holds.

    Fresh memory costs page faults, which for a large batch take longer than the step itself.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape, self._size = shape, math.prod(shape)
        # Plain weak references: a `weakref.finalize` callback would swallow a Ctrl-C that arrived in it.
        self._lent: deque[tuple[Array, weakref.ref[Array]]] = deque(maxlen=_KEPT)

    def take(self) -> Array:
        """Return an uninitialised array that shares its memory with no live array, view or tensor."""
        if self._size < _FEWEST_FLOATS:
            return np.empty(self._shape, np.float32)
        for index, (storage, borrower) in enumerate(self._lent):  # noqa: B007
            if borrower() is None:
                del self._lent[index]
                break
        else:
            storage = np.empty(self._size, np.float32)
        # Behind a memoryview, this array is the base of every view taken from it, and so outlives them all.
        array = np.frombuffer(storage.data, np.float32)
        self._lent.append((storage, weakref.ref(array)))
        return array.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return BufferPool, (self._shape,)
