"""What kernels need from the machine and Numba does not offer: bit instructions and stack memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .compiler.interpreter import interpreted

CACHE_LINE = 64

_ZERO_IS_UNDEFINED = ir.Constant(ir.IntType(1), 1)


def intrinsic(in_python: Callable[..., Any], prefer_literal: bool = False) -> Callable[[Any], Any]:
    """Numba's `intrinsic`, with a twin that does the same in Python, for NUMBA_DISABLE_JIT=1."""
    if numba.config.DISABLE_JIT:
        return lambda _definition: interpreted(in_python)
    return numba.extending.intrinsic(prefer_literal=prefer_literal)


@intrinsic(lambda mask: (int(mask) % 2**64).bit_count())
def count_bits(_typing: Any, mask: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _context, builder, _sig, args: builder.ctpop(args[0])


@intrinsic(lambda mask: (int(mask) & -int(mask)).bit_length() - 1)
def lowest_bit(_typing: Any, mask: Any) -> Any:
    """The position of the lowest set bit of a mask that is not zero."""

    def emit(_context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        return builder.cttz(args[0], _ZERO_IS_UNDEFINED)

    return types.int64(types.int64), emit


@intrinsic(lambda mask: (int(mask) % 2**64).bit_length() - 1)
def highest_bit(_typing: Any, mask: Any) -> Any:
    """The position of the highest set bit of a mask that is not zero."""

    def emit(_context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], _ZERO_IS_UNDEFINED))

    return types.int64(types.int64), emit


@intrinsic(np.zeros, prefer_literal=True)
def scratch(_typing: Any, length: Any, dtype: Any) -> Any:
    """An uninitialised array of constant length on the stack. It dies with the kernel: never return it."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, _sig: Any, _args: Any) -> Any:
        item_type = context.get_data_type(array_type.dtype)
        item_size = context.get_abi_sizeof(item_type)
        with builder.goto_entry_block():  # Numba's `alloca_once` would clear the first item, byte by byte.
            data = builder.alloca(item_type, size=length.literal_value)
        data.align = 64
        array = context.make_array(array_type)(context, builder)
        shape, strides = ([cgutils.intp_t(n)] for n in (length.literal_value, item_size))
        layout = {"shape": shape, "strides": strides, "itemsize": item_size}
        context.populate_array(array, data=data, meminfo=None, **layout)
        return array._getvalue()

    return array_type(length, dtype), emit


def _as_record_in_python(array: Any, dtype: Any) -> Any:
    """The array may be shorter than the record, if only the first fields are used."""
    return np.lib.stride_tricks.as_strided(array, (dtype.itemsize // array.itemsize,)).view(dtype)[0]


@intrinsic(_as_record_in_python)
def as_record(_typing: Any, array: Any, dtype: Any) -> Any:
    """The start of a contiguous array, seen as one record, so that its entries can be set by name."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        data = context.make_array(sig.args[0])(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(sig.return_type))

    return dtype.dtype(array, dtype), emit


@intrinsic(lambda _array, _index: None)
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Begin to fetch an item of a contiguous array into the cache. An index out of range does no harm."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> None:
        data = context.make_array(sig.args[0])(context, builder, args[0]).data
        item = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        how = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, into the nearest cache, as data
        kind = ir.FunctionType(ir.VoidType(), [item.type, *(flag.type for flag in how)])
        fetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for offset in range(0, context.get_abi_sizeof(context.get_data_type(array.dtype)), CACHE_LINE):
            builder.call(fetch, [builder.gep(item, [cgutils.intp_t(offset)]), *how])

    return types.void(array, types.int64), emit
