"""The decorators that make a function a kernel. `compiler/` does the work."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from .compiler.dispatcher import Kernel
from .compiler.interpreter import interpreted

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use. A kernel releases the GIL, and cannot allocate: see `machine.scratch`."""
    return _declare(function)


def inline_kernel(function: Function) -> Function:
    """A short kernel on a hot path, which is worth copying into every caller."""
    return _declare(function, forceinline=True)


def float_kernel(function: Function) -> Function:
    """A kernel whose float sums may be fused and reordered, which lets them use vector units."""
    return _declare(function, fastmath=dict.fromkeys(("reassoc", "contract", "nsz", "nnan"), True))


def _declare(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return cast(Function, interpreted(function))
    # Without Numba's runtime there is no reference counting, which costs more than most rules do.
    options = {"nopython": True, "_nrt": False, "error_model": "numpy", **options}
    return cast(Function, Kernel(function, options))
