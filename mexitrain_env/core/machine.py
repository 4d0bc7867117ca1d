"""What kernels need from the machine and Numba does not offer: bit instructions and stack memory."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import make_array, populate_array

_ZERO_IS_UNDEFINED = ir.Constant(ir.IntType(1), 1)


@intrinsic
def count_bits(_typing: Any, mask: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.int64), lambda _context, builder, _sig, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_typing: Any, mask: Any) -> Any:
    """The position of the lowest set bit of a mask that is not zero."""

    def emit(_context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        return builder.cttz(args[0], _ZERO_IS_UNDEFINED)

    return types.int64(types.int64), emit


@intrinsic
def highest_bit(_typing: Any, mask: Any) -> Any:
    """The position of the highest set bit of a mask that is not zero."""

    def emit(_context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], _ZERO_IS_UNDEFINED))

    return types.int64(types.int64), emit


@intrinsic(prefer_literal=True)
def scratch(_typing: Any, length: Any, dtype: Any) -> Any:
    """An uninitialised array of constant length on the stack. It dies with the kernel: never return it."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, _sig: Any, _args: Any) -> Any:
        item_type = context.get_data_type(array_type.dtype)
        item_size = context.get_abi_sizeof(item_type)
        data = cgutils.alloca_once(builder, item_type, size=length.literal_value)
        data.align = 64
        array = make_array(array_type)(context, builder)
        shape, strides = ([cgutils.intp_t(n)] for n in (length.literal_value, item_size))
        populate_array(array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None)
        return array._getvalue()

    return array_type(length, dtype), emit


@intrinsic
def as_record(_typing: Any, array: Any, dtype: Any) -> Any:
    """The start of a contiguous array, seen as one record, so that its entries can be set by name."""

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        data = make_array(sig.args[0])(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(sig.return_type))

    return dtype.dtype(array, dtype), emit
