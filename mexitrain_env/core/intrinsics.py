"""What kernels need from the machine and Numba does not offer: bit instructions and stack memory.

Calling a kernel by its address, so that a loop is compiled once for every kernel that it may call.

Vector stores: of a whole record, and of an observation's short runs where there is room for them.

A whole vector may overwrite what follows the run, so fill an array from front to back. Left to
itself, LLVM writes runs this short one number at a time, which made them most of a step's cost.

A strip of floats as one LLVM vector, which becomes as many registers as the processor needs for it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .compiler.interpreter import interpreted
from .jit import inline_kernel
from .table import Array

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
def stack_array(_typing: Any, length: Any, dtype: Any) -> Any:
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


# Enough sums side by side to keep the multipliers busy, and few enough for the registers of AVX2 or NEON.
LANES = 64


def join_weights(parts: Sequence[Array]) -> Array:
    """Begin at a cache line, since loads that straddle two made a network a fifth slower."""
    size = sum(map(len, parts))
    room = np.empty(size + CACHE_LINE, np.float32)
    return np.concatenate(parts, out=room[-room.ctypes.data % CACHE_LINE // room.itemsize :][:size])


def _copy_vector_in_python(source: Array, start: int, target: Array, at: int) -> None:
    target[at : at + LANES] = source[start : start + LANES]


def _add_scaled_in_python(strip: Array, factor: float, source: Array, start: int) -> None:
    strip += np.float32(factor) * source[start : start + LANES]


def _nonzero_in_python(source: Array, start: int) -> int:
    return int(np.packbits(source[start : start + LANES] != 0, bitorder="little").view("<i8")[0])


@intrinsic(_copy_vector_in_python)
def copy_vector(_typing: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        lanes = builder.load(lanes_at(context, builder, source, args[0], args[1], LANES), align=4)
        builder.store(lanes, lanes_at(context, builder, target, args[2], args[3], LANES), align=4)

    return types.void(source, types.int64, target, types.int64), emit


@intrinsic(_add_scaled_in_python)
def add_scaled(_typing: Any, strip: Any, factor: Any, source: Any, start: Any) -> Any:
    """Add a multiple of a strip of the source to a strip of scratch, which LLVM then keeps in registers."""

    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        sums = lanes_at(context, builder, strip, args[0], ir.IntType(64)(0), LANES)
        lanes = builder.load(lanes_at(context, builder, source, args[2], args[3], LANES), align=4)
        products = builder.fmul(in_every_lane(builder, args[1], LANES), lanes, flags=["contract"])
        builder.store(builder.fadd(builder.load(sums, align=4), products, flags=["contract"]), sums, align=4)

    return types.void(strip, types.float32, source, types.int64), emit


@intrinsic(_nonzero_in_python)
def nonzero_lanes(_typing: Any, source: Any, start: Any) -> Any:
    """One bit for each float that is not zero."""

    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        lanes = builder.load(lanes_at(context, builder, source, args[0], args[1], LANES), align=4)
        return builder.bitcast(builder.fcmp_unordered("!=", lanes, lanes.type(None)), ir.IntType(LANES))

    return types.int64(source, types.int64), emit
