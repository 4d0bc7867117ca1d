"""What kernels need and Numba does not offer, written as Numba intrinsics.

These are bit instructions, arrays on the stack, prefetching, calls by address and SIMD vectors. Each has a
twin in plain Python, which says what it does and runs under NUMBA_DISABLE_JIT=1.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .interpreter import interpreted
from .jit import inline_kernel, kernel
from .table import Array

CACHE_LINE = 64

_ZERO_IS_UNDEFINED = ir.Constant(ir.IntType(1), 1)


def intrinsic(in_python: Callable[..., Any], prefer_literal: bool = False) -> Callable[[Any], Any]:
    """Return Numba's `intrinsic` decorator, or under NUMBA_DISABLE_JIT=1 one that gives `in_python`."""
    if numba.config.DISABLE_JIT:
        return lambda _definition: interpreted(in_python)
    return numba.extending.intrinsic(prefer_literal=prefer_literal)


@intrinsic(lambda mask: (int(mask) % 2**64).bit_count())
def count_bits(_typing: Any, mask: Any) -> Any:
    """Return how many bits are set."""
    return types.int64(types.int64), lambda _context, builder, _sig, args: builder.ctpop(args[0])


@intrinsic(lambda mask: (int(mask) & -int(mask)).bit_length() - 1)
def lowest_bit(_typing: Any, mask: Any) -> Any:
    """Return the position of the lowest set bit of a mask that is not zero."""

    def emit(_context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        return builder.cttz(args[0], _ZERO_IS_UNDEFINED)

    return types.int64(types.int64), emit


@intrinsic(lambda mask: (int(mask) % 2**64).bit_length() - 1)
def highest_bit(_typing: Any, mask: Any) -> Any:
    """Return the position of the highest set bit of a mask that is not zero."""

    def emit(_context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], _ZERO_IS_UNDEFINED))

    return types.int64(types.int64), emit


@intrinsic(np.zeros, prefer_literal=True)
def stack_array(_typing: Any, length: Any, dtype: Any) -> Any:
    """Make an uninitialised array of constant length on the stack. It lives until the kernel returns."""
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
    """View the start of a contiguous array as one record, so that its entries can be set by name."""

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


_LINES_AT_ONCE = 40
_FLOATS_A_LINE = CACHE_LINE // 4


@kernel
def fetch_some(floats: Array, start: int) -> int:
    """Prefetch about as much of an array as the processor can wait for at once. Return where that ends."""
    stop = min(start + _LINES_AT_ONCE * _FLOATS_A_LINE, len(floats))
    for at in range(start, stop, _FLOATS_A_LINE):
        prefetch(floats, at)
    return stop


def record_of(dtype: np.dtype[Any]) -> Any:
    """Return Numba's type for one record of a structured dtype."""
    return numba.from_dtype(dtype)


def array_of(dtype: Any) -> Any:
    """Return Numba's type for a contiguous array with one dimension."""
    return types.Array(numba.from_dtype(np.dtype(dtype)), 1, "C")


class Interface:
    """The argument types of a family of kernels, which return nothing and are called by address.

    A loop that calls by address is compiled once for the whole family, and only the members in use are
    compiled at all. An address holds for one process, so never store or pickle it.

    Args:
        *argument_types: Numba's type for each argument.

    Attributes:
        call: Within a kernel, `call(address, arguments)` runs a member on a tuple of arguments.
    """

    def __init__(self, *argument_types: Any) -> None:
        self._types = argument_types
        self._members: dict[Any, Any] = {}

        def call(_typing: Any, address: Any, arguments: Any) -> Any:
            return types.void(types.int64, types.Tuple(argument_types)), _emit_call_by_address

        self.call: Callable[[int, tuple[Any, ...]], None] = intrinsic(
            lambda address, arguments: self._members[address](*arguments)
        )(call)

    def address_of(self, member: Any) -> int:
        """Return the address of a kernel, which is compiled if it has not been."""
        if numba.config.DISABLE_JIT:
            self._members[id(member)] = member
            return id(member)
        if member not in self._members:
            if numba.config.BOUNDSCHECK:
                callback = _reporting_success(member).callback(types.intp(types.Tuple(self._types)))
            else:
                callback = member.callback(types.void(*self._types))
            self._members.setdefault(member, callback)
        return self._members[member].address


def _reporting_success(member: Any) -> Any:
    """Wrap a kernel to return 1. A `cfunc` that fails a bounds check only prints that, and returns 0."""

    def checked(arguments: tuple[Any, ...]) -> int:
        member(*arguments)
        return 1

    checked.__qualname__ = f"{member.__module__}.{member.__qualname__}"  # Numba names its symbol after this.
    return kernel(checked)


def _emit_call_by_address(context: Any, builder: Any, _sig: Any, args: Any) -> None:
    address, arguments = args
    values = [arguments] if numba.config.BOUNDSCHECK else cgutils.unpack_tuple(builder, arguments)
    function_type = ir.FunctionType(cgutils.voidptr_t, [value.type for value in values])
    result = builder.call(builder.inttoptr(address, function_type.as_pointer()), values)
    if numba.config.BOUNDSCHECK:
        with builder.if_then(cgutils.is_null(builder, result), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))


# Left to itself, LLVM writes an observation's short runs one number at a time. The functions below write a
# whole vector where there is room. That may overwrite what follows the run, so fill arrays front to back.
_LANES = 16


@inline_kernel
def write_flags(mask: int, count: int, out: Array, at: int) -> int:
    """Write a mask's lowest `count` bits as 0s and 1s, and return where they end."""
    if count <= _LANES and at + _LANES <= len(out):
        _store_flags(mask, out, at)
    else:
        _write_flags_singly(mask, count, out, at)
    return at + count


@kernel
def _write_flags_singly(mask: int, count: int, out: Array, at: int) -> None:
    """Kept apart, because a copy of this loop in every caller would be slow to compile."""
    flags = out[at:]
    for bit in range(count):
        flags[bit] = mask >> bit & 1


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
    if count <= _LANES <= len(amounts) and at + _LANES <= len(out):
        _store_shortfalls(amounts, np.float32(whole), np.float32(max(whole, 1)), out, at)
    else:
        _write_shortfalls_singly(amounts, count, whole, out[at:])
    return at + count


@kernel
def _write_shortfalls_singly(amounts: Array, count: int, whole: int, out: Array) -> None:
    for index in range(count):
        out[index] = np.float32(max(whole - amounts[index], 0)) / np.float32(max(whole, 1))


def _lanes_at(context: Any, builder: Any, array_type: Any, array: Any, at: Any, count: int = _LANES) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), count)
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _in_every_lane(builder: Any, value: Any, count: int = _LANES) -> Any:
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
        one, zero = (_in_every_lane(builder, context.get_constant(out.dtype, flag)) for flag in (1, 0))
        builder.store(builder.select(bits, one, zero), _lanes_at(context, builder, out, *args[1:]), align=1)

    return types.void(types.int64, out, types.int64), emit


@intrinsic(_shortfalls_in_python)
def _store_shortfalls(_typing: Any, amounts: Any, whole: Any, divisor: Any, out: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        wholes, divisors = (_in_every_lane(builder, value) for value in args[1:3])
        loaded = builder.load(_lanes_at(context, builder, amounts, args[0], ir.IntType(64)(0)), align=1)
        short, zero = builder.fsub(wholes, builder.sitofp(loaded, wholes.type)), wholes.type(None)
        shares = builder.fdiv(builder.select(builder.fcmp_ordered(">", short, zero), short, zero), divisors)
        builder.store(shares, _lanes_at(context, builder, out, *args[3:]), align=1)

    return types.void(amounts, types.float32, types.float32, out, types.int64), emit


def _copy_in_python(source: Any, target: Any) -> None:
    for name in source.dtype.names:
        target[name] = source[name]


@intrinsic(_copy_in_python)
def copy_record(_typing: Any, source: Any, target: Any) -> Any:
    """Copy a whole record."""

    def emit(_context: Any, builder: Any, _sig: Any, args: Any) -> None:
        cgutils.raw_memcpy(builder, args[1], args[0], cgutils.intp_t(source.size), 1)

    return types.void(source, source), emit


# The floats in one of a network's SIMD vectors: enough to keep the multipliers busy, and few enough to
# stay in the registers of AVX2 or NEON.
LANES = 64


def join_weights(parts: Sequence[Array]) -> Array:
    """Concatenate float32 arrays at the start of a cache line. Loads that straddle two lines are slower."""
    size = sum(map(len, parts))
    room = np.empty(size + CACHE_LINE, np.float32)
    return np.concatenate(parts, out=room[-room.ctypes.data % CACHE_LINE // room.itemsize :][:size])


def _copy_vector_in_python(source: Array, start: int, target: Array, at: int) -> None:
    target[at : at + LANES] = source[start : start + LANES]


def _add_scaled_in_python(vector: Array, factor: float, source: Array, start: int) -> None:
    vector += np.float32(factor) * source[start : start + LANES]


def _nonzero_in_python(source: Array, start: int) -> int:
    return int(np.packbits(source[start : start + LANES] != 0, bitorder="little").view("<i8")[0])


@intrinsic(_copy_vector_in_python)
def copy_vector(_typing: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    """Copy LANES floats from `source[start:]` to `target[at:]`."""

    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        lanes = builder.load(_lanes_at(context, builder, source, args[0], args[1], LANES), align=4)
        builder.store(lanes, _lanes_at(context, builder, target, args[2], args[3], LANES), align=4)

    return types.void(source, types.int64, target, types.int64), emit


@intrinsic(_add_scaled_in_python)
def add_scaled(_typing: Any, vector: Any, factor: Any, source: Any, start: Any) -> Any:
    """Add `factor * source[start : start + LANES]` to a stack array, which LLVM keeps in registers."""

    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        sums = _lanes_at(context, builder, vector, args[0], ir.IntType(64)(0), LANES)
        lanes = builder.load(_lanes_at(context, builder, source, args[2], args[3], LANES), align=4)
        products = builder.fmul(_in_every_lane(builder, args[1], LANES), lanes, flags=["contract"])
        builder.store(builder.fadd(builder.load(sums, align=4), products, flags=["contract"]), sums, align=4)

    return types.void(vector, types.float32, source, types.int64), emit


@intrinsic(_nonzero_in_python)
def nonzero_lanes(_typing: Any, source: Any, start: Any) -> Any:
    """Return one bit for each float of `source[start : start + LANES]` that is not zero."""

    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        lanes = builder.load(_lanes_at(context, builder, source, args[0], args[1], LANES), align=4)
        return builder.bitcast(builder.fcmp_unordered("!=", lanes, lanes.type(None)), ir.IntType(LANES))

    return types.int64(source, types.int64), emit
