"""A hash of all that decides what a kernel compiles to: its code, and every value that the code names.

It follows the objects themselves, so it does not matter how they were imported or computed, where the
files are, or whether they have been edited since. A change to a comment compiles nothing again.
"""

from __future__ import annotations

import dis
import enum
import functools
import hashlib
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# The cache's folder is named after the versions of these, so their code need not be read.
_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy", "operator")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@functools.cache
def fingerprint(function: Callable[..., Any]) -> str:
    return _of_function(function, ())


def _of_function(function: Any, path: tuple[int, ...]) -> str:
    codes = list(_nested(function.__code__))
    if any(dis.opmap["IMPORT_NAME"] in code.co_code[::2] for code in codes):
        raise ImportError(f"{function.__qualname__} is compiled, so move its imports to the top of the file")
    names = sorted({name for code in codes for name in code.co_names})
    values = [
        [(code.co_code, code.co_names, code.co_argcount, code.co_varnames) for code in codes],
        [[c for c in code.co_consts if not isinstance(c, CodeType)] for code in codes],
        {name: function.__globals__[name] for name in names if name in function.__globals__},
        [cell.cell_contents for cell in function.__closure__ or ()],
        function.__defaults__,
        function.__kwdefaults__,
    ]
    return digest(_described(values, names, (*path, id(function))))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _described(value: Any, names: list[str], path: tuple[int, ...]) -> object:
    """Plain data that differs if the value does. Of a module or an object, only `names` can matter."""
    if value is None or type(value) in (int, str, bytes, bool, float):
        return value
    if id(value) in path or id(getattr(value, "py_func", None)) in path:
        return "itself"
    inner = functools.partial(_described, names=names, path=(*path, id(value)))
    if hasattr(value, "py_func"):
        return fingerprint(value.py_func), getattr(value, "targetoptions", None)
    if isinstance(value, tuple | list):
        return getattr(value, "_fields", None), [inner(item) for item in value]
    if isinstance(value, dict):
        return [(inner(key), inner(item)) for key, item in value.items()]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray):
        return repr(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, enum.EnumMeta):
        return repr(list(value))
    if hasattr(value, "__wrapped__") and callable(value):  # An intrinsic, for one.
        return inner(inspect.unwrap(value))
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if home is None or home.partition(".")[0] in _LIBRARIES:
        return (home, value.__name__) if isinstance(value, ModuleType | FunctionType) else repr(value)
    if isinstance(value, FunctionType):
        return _of_function(value, path)
    attributes = {name: getattr(value, name) for name in names if hasattr(value, name)}
    return inner(attributes), getattr(value, "_fields", None), _own_repr(value)


def _own_repr(value: Any) -> str | None:
    """Python's default ones hold an address or a path."""
    is_default = type(value).__repr__ in (object.__repr__, ModuleType.__repr__)
    return None if is_default else repr(value)
