"""A strip of floats as one LLVM vector, which becomes as many registers as the processor needs for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from ..core.machine import CACHE_LINE, intrinsic
from ..core.table import Array
from ..encoding.vectors import in_every_lane, lanes_at

# Enough sums side by side to keep the multipliers busy, and few enough for the registers of AVX2 or NEON.
STRIP = 64


def join_weights(parts: Sequence[Array]) -> Array:
    """Begin at a cache line, since loads that straddle two made a network a fifth slower."""
    size = sum(map(len, parts))
    room = np.empty(size + CACHE_LINE, np.float32)
    return np.concatenate(parts, out=room[-room.ctypes.data % CACHE_LINE // room.itemsize :][:size])


def _copy_in_python(source: Array, start: int, target: Array, at: int) -> None:
    target[at : at + STRIP] = source[start : start + STRIP]


def _add_scaled_in_python(strip: Array, factor: float, source: Array, start: int) -> None:
    strip += np.float32(factor) * source[start : start + STRIP]


def _nonzero_in_python(source: Array, start: int) -> int:
    return int(np.packbits(source[start : start + STRIP] != 0, bitorder="little").view("<i8")[0])


@intrinsic(_copy_in_python)
def copy_strip(_typing: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        lanes = builder.load(lanes_at(context, builder, source, args[0], args[1], STRIP), align=4)
        builder.store(lanes, lanes_at(context, builder, target, args[2], args[3], STRIP), align=4)

    return types.void(source, types.int64, target, types.int64), emit


@intrinsic(_add_scaled_in_python)
def add_scaled(_typing: Any, strip: Any, factor: Any, source: Any, start: Any) -> Any:
    """Add a multiple of a strip of the source to a strip of scratch, which LLVM then keeps in registers."""

    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> None:
        sums = lanes_at(context, builder, strip, args[0], ir.IntType(64)(0), STRIP)
        lanes = builder.load(lanes_at(context, builder, source, args[2], args[3], STRIP), align=4)
        products = builder.fmul(in_every_lane(builder, args[1], STRIP), lanes, flags=["contract"])
        builder.store(builder.fadd(builder.load(sums, align=4), products, flags=["contract"]), sums, align=4)

    return types.void(strip, types.float32, source, types.int64), emit


@intrinsic(_nonzero_in_python)
def nonzero_in_strip(_typing: Any, source: Any, start: Any) -> Any:
    """One bit for each float that is not zero."""

    def emit(context: Any, builder: Any, _sig: Any, args: Any) -> Any:
        lanes = builder.load(lanes_at(context, builder, source, args[0], args[1], STRIP), align=4)
        return builder.bitcast(builder.fcmp_unordered("!=", lanes, lanes.type(None)), ir.IntType(STRIP))

    return types.int64(source, types.int64), emit
