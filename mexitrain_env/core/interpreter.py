"""Kernels as plain Python, for a debugger, under NUMBA_DISABLE_JIT=1.

NumPy's integers keep their size, so `1 << table.seat` would overflow an int8 where Numba widens it. So an
interpreted kernel gets arrays and records that give Python integers, and that truncate them when stored.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a kernel's Python function so that its integers behave as they do when it is compiled."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(all="ignore"):  # The random numbers overflow on purpose.
            return _widened(
                function(*map(_widened, arguments), **{k: _widened(v) for k, v in keywords.items()})
            )

    call.py_func = function  # type: ignore[attr-defined]
    return call


def _widened(value: Any) -> Any:
    if isinstance(value, np.generic):
        if isinstance(value, np.void):
            return _Record(value)
        return value if isinstance(value, np.uint64 | np.floating) else value.item()
    if type(value) is np.ndarray:
        return value.view(_Array)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_widened, value))
    return value


def _stored(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, _Record):
        return value._fields
    if dtype.kind in "iu" and isinstance(value, int | np.integer):
        return np.uint64(int(value) % 2**64).astype(dtype)
    return value


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, _stored(value, self.dtype))

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))


class _Record:
    _fields: Any
    dtype: Any

    def __init__(self, fields: np.void) -> None:
        vars(self).update(_fields=fields, dtype=fields.dtype)

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self.dtype.names})

    def __getitem__(self, name: str) -> Any:
        if name not in self.dtype.fields:
            raise AttributeError(name)
        return _widened(self._fields[name])

    def __setitem__(self, name: str, value: Any) -> None:
        self._fields[name] = _stored(value, self.dtype[name])

    __getattr__, __setattr__ = __getitem__, __setitem__
