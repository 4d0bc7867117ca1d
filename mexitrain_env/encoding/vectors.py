"""Vector stores: of a whole record, and of an observation's short runs where there is room for them.

A whole vector may overwrite what follows the run, so fill an array from front to back. Left to
itself, LLVM writes runs this short one number at a time, which made them most of a step's cost.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..core.jit import inline_kernel
from ..core.machine import intrinsic
from ..core.table import Array

_LANES = 16


@inline_kernel
def write_flags(mask: int, count: int, out: Array, at: int) -> int:
    """Write a mask's lowest `count` bits as 0s and 1s, and return where they end."""
    if count <= _LANES and at + _LANES <= len(out):
        _store_flags(mask, out, at)
    else:
        for bit in range(count):
            out[at + bit] = mask >> bit & 1
    return at + count


@inline_kernel
def write_triangle(masks: Array, rows: int, out: Array, at: int) -> int:
    """Write one bit of the first mask, two of the second, and so on, and return where they end."""
    if rows <= _LANES and at + rows * (rows - 1) // 2 + _LANES <= len(out):
        for row in range(_LANES):  # A fixed count unrolls.
            if row < rows:
                _store_flags(masks[row], out, at + row * (row + 1) // 2)
        return at + rows * (rows + 1) // 2
    for row in range(rows):
        at = write_flags(masks[row], row + 1, out, at)
    return at


@inline_kernel
def write_shortfalls(amounts: Array, count: int, whole: int, out: Array, at: int) -> int:
    """Write by what share of `whole` each int8 amount falls short of it, and return where they end."""
    divisor = np.float32(max(whole, 1))
    if count <= _LANES <= len(amounts) and at + _LANES <= len(out):
        _store_shortfalls(amounts, np.float32(whole), divisor, out, at)
    else:
        for index in range(count):
            out[at + index] = np.float32(max(whole - amounts[index], 0)) / divisor
    return at + count


def lanes_at(context: Any, builder: Any, array_type: Any, array: Any, at: Any, count: int = _LANES) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), count)
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def in_every_lane(builder: Any, value: Any, count: int = _LANES) -> Any:
    lanes = builder.insert_element(ir.VectorType(value.type, count)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), count)(None))


def _flags_in_python(mask: int, out: Array, at: int) -> None:
    out[at : at + _LANES] = mask >> np.arange(_LANES) & 1


def _shortfalls_in_python(amounts: Array, whole: float, divisor: float, out: Array, at: int) -> None:
    out[at : at + _LANES] = np.maximum(whole - amounts[:_LANES], 0) / divisor


@intrinsic(_flags_in_python)
def _store_flags(_typing: Any, mask: Any, out: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        bits = builder.bitcast(
            builder.trunc(args[0], ir.IntType(_LANES)), ir.VectorType(ir.IntType(1), _LANES)
        )
        one, zero = (in_every_lane(builder, context.get_constant(out.dtype, flag)) for flag in (1, 0))
        builder.store(builder.select(bits, one, zero), lanes_at(context, builder, out, *args[1:]), align=1)

    return types.void(types.int64, out, types.int64), emit


@intrinsic(_shortfalls_in_python)
def _store_shortfalls(_typing: Any, amounts: Any, whole: Any, divisor: Any, out: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        wholes, divisors = (in_every_lane(builder, value) for value in args[1:3])
        loaded = builder.load(lanes_at(context, builder, amounts, args[0], ir.IntType(64)(0)), align=1)
        short, zero = builder.fsub(wholes, builder.sitofp(loaded, wholes.type)), wholes.type(None)
        shares = builder.fdiv(builder.select(builder.fcmp_ordered(">", short, zero), short, zero), divisors)
        builder.store(shares, lanes_at(context, builder, out, *args[3:]), align=1)

    return types.void(amounts, types.float32, types.float32, out, types.int64), emit


def _copy_in_python(source: Any, target: Any) -> None:
    for name in source.dtype.names:
        target[name] = source[name]


@intrinsic(_copy_in_python)
def copy_record(_typing: Any, source: Any, target: Any) -> Any:
    """Copy a whole record, which a few vector moves do sooner than a loop could copy the part in use."""

    def emit(_context: Any, builder: Any, _sig: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[1], args[0], cgutils.intp_t(source.size), 1)

    return types.void(source, source), emit
