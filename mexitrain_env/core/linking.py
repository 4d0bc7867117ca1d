"""Calling a kernel by its address, so that a loop is compiled once for every kernel that it may call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types

from .machine import intrinsic

_interpreted: dict[int, Callable[..., None]] = {}


def record_of(dtype: np.dtype[Any]) -> Any:
    return numba.from_dtype(dtype)


def array_of(dtype: Any) -> Any:
    return types.Array(numba.from_dtype(np.dtype(dtype)), 1, "C")


class Interface:
    """The argument types that some kernels share. None of them returns anything.

    In a kernel, `call(address, arguments)` runs one of them on a tuple. An address holds for this
    process only: never store or pickle it.
    """

    def __init__(self, *argument_types: Any) -> None:
        self._types = argument_types

        def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
            convention = context.call_conv
            function_type = convention.get_function_type(types.none, argument_types)
            function = builder.inttoptr(args[0], function_type.as_pointer())
            values = [builder.extract_value(args[1], index) for index in range(len(argument_types))]
            status, _ = convention.call_function(builder, function, types.none, argument_types, values)
            with builder.if_then(status.is_error, likely=False):  # Only bounds checks raise.
                convention.return_status_propagate(builder, status)

        def call(_typing: Any, address: Any, arguments: Any) -> Any:
            return types.void(types.int64, types.Tuple(argument_types)), emit

        def call_in_python(address: int, arguments: tuple[Any, ...]) -> None:
            _interpreted[address](*arguments)

        self.call: Callable[[int, tuple[Any, ...]], None] = intrinsic(call_in_python)(call)
        self._addresses: dict[Any, int] = {}

    def address_of(self, kernel: Any) -> int:
        """Compile a kernel, if that has not been done, and say where it is."""
        if numba.config.DISABLE_JIT:
            _interpreted[id(kernel)] = kernel
            return id(kernel)
        if kernel not in self._addresses:
            self._addresses[kernel] = kernel.address(self._types)
        return self._addresses[kernel]
