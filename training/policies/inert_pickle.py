"""Reads the data in a pickle without running any of its code.

Every class or function that the pickle names is replaced by a stand-in, which only keeps what it is given.
"""

from __future__ import annotations

import io
import pickle
import pickletools
from typing import Any

import numpy as np

from mexitrain_env.core.table import Array


class StandIn:
    """Takes the place of a pickled object. It has the name of that object's class, and its attributes."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any, **_keywords: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __getattr__(self, name: str) -> Any:
        if isinstance(self.state, dict) and name in self.state:
            return self.state[name]
        raise AttributeError(name)

    def __call__(self, *_arguments: Any) -> StandIn:
        return StandIn()

    def _ignore(self, *_arguments: Any) -> None:
        """A pickle fills a container, such as an OrderedDict, through these methods."""

    __setitem__ = append = extend = _ignore


class _Unpickler(pickle.Unpickler):
    def find_class(self, _module: str, name: str) -> type:
        return type(name, (StandIn,), {})


def read_inert(content: bytes) -> Any:
    """Return a pickle's content, with a `StandIn` for each object. Damaged content can raise any error."""
    for opcode, argument, _ in pickletools.genops(content):
        # The unpickler would allocate a table as long as the index.
        if opcode.name.endswith("PUT") and int(argument or 0) > len(content):
            raise pickle.UnpicklingError
    return _Unpickler(io.BytesIO(content)).load()


def floats_in(value: Any) -> Array:
    """Return a number or an array of floats, or the stand-in for either, as a flat float64 array."""
    if not isinstance(value, StandIn):
        return np.array(value, np.float64).ravel()
    # Each of the ways in which NumPy pickles numbers gives their type and their bytes.
    parts = [*value.arguments, *(value.state or ())]
    kind = next(part for part in parts if type(part).__name__ == "dtype")
    data = [part for part in parts if isinstance(part, bytes | bytearray)][-1]
    order = ">" if kind.state[1] == ">" else "<"
    return np.frombuffer(data, order + {"f4": "f4", "f8": "f8"}[kind.arguments[0]]).astype(np.float64)
