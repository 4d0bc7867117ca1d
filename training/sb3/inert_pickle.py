"""Reading the data in a pickle while running none of its code.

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
    """For an instance of the class that has this one's name, or the result of calling such a function."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any, **_keywords: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *_arguments: Any) -> StandIn:
        return StandIn()

    def _ignore(self, *_arguments: Any) -> None:
        """A pickle fills a container, such as an OrderedDict, through these methods."""

    __setitem__ = append = extend = _ignore


class _Unpickler(pickle.Unpickler):
    def find_class(self, _module: str, name: str) -> type:
        return type(name, (StandIn,), {})


def read_inert(content: bytes) -> Any:
    """Damaged content can raise any Exception."""
    for opcode, argument, _ in pickletools.genops(content):
        # The unpickler would allocate a table as long as the index.
        if opcode.name.endswith("PUT") and int(argument or 0) > len(content):
            raise pickle.UnpicklingError
    return _Unpickler(io.BytesIO(content)).load()


def floats_in(value: Any) -> Array:
    """The flat float64 array that a Python number, or a stand-in for NumPy's floats, holds."""
    if isinstance(value, int | float):
        return np.array([value], np.float64)
    # Each of the ways in which NumPy pickles numbers gives their type and their bytes.
    parts = [*value.arguments, *(value.state or ())]
    kind = next(part for part in parts if type(part).__name__ == "dtype")
    data = [part for part in parts if isinstance(part, bytes | bytearray)][-1]
    order = ">" if kind.state[1] == ">" else "<"
    return np.frombuffer(data, order + {"f4": "f4", "f8": "f8"}[kind.arguments[0]]).astype(np.float64)
