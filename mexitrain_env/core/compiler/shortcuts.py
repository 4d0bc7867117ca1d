"""Shorter LLVM code for the few operations that make up most of a kernel. Numba writes all the rest.

Numba's general forms take several times as many instructions, which are slow to write out, and slow
for LLVM to optimise away.
"""

from __future__ import annotations

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering, typing
from numba.core.registry import cpu_target
from numba.cpython.builtins import do_minmax

_EXTREMES: dict[Any, Any] = {min: operator.lt, max: operator.gt}
_INDEX = ir.IntType(64)
_SIGNED_RANGES = (types.range_state32_type, types.range_state64_type)
_SIGNED_COUNTERS = (types.range_iter32_type, types.range_iter64_type)
_ITEMS, _ITEM_SIZE, _DATA, _SHAPE, _STRIDES = range(2, 7)  # The places in Numba's structure for an array.


def _extreme(function: Any, arguments: Any) -> Any:
    """The comparison for `min` or `max` of some numbers. Numba would compile a function for each."""
    if len(arguments) > 1 and all(isinstance(kind, types.Number) for kind in arguments):
        return _EXTREMES.get(getattr(function, "typing_key", None))
    return None


class _Typing:
    """Numba's typing context with a memory. Without one it tries every form of `+` at every `+`."""

    def __init__(self) -> None:
        self._known: dict[Any, Any] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(cpu_target.typing_context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        if _extreme(function, arguments):
            return typing.signature(self.unify_types(*map(types.unliteral, arguments)), *arguments)
        key = function, tuple(arguments), tuple(dict(keywords).items())
        if self._known.get(key) is None:
            self._known[key] = cpu_target.typing_context.resolve_function_type(function, arguments, keywords)
        return self._known[key]


TYPING = _Typing()


class Lower(lowering.Lower):
    def lower_assign(self, result: Any, statement: Any) -> Any:
        if isinstance(result, types.Dispatcher):
            return self.context.get_dummy_value()  # Its type says which kernel it is.
        return super().lower_assign(result, statement)

    def lower_expr(self, result: Any, expr: Any) -> Any:
        subject = self.typeof(expr.value.name) if expr.op in ("getattr", "getiter", "iternext") else None
        if (
            expr.op == "getattr"
            and isinstance(subject, types.Record)
            and isinstance(result, types.NestedArray)
        ):
            return self._field_array(self.loadvar(expr.value.name), subject.offset(expr.attr), result)
        if expr.op == "getiter" and subject in _SIGNED_RANGES:
            return self._start_counting(self.loadvar(expr.value.name), result)
        if expr.op == "iternext" and subject in _SIGNED_COUNTERS:
            return self._count(self.loadvar(expr.value.name), result)
        return super().lower_expr(result, expr)

    def lower_call(self, result: Any, expr: Any) -> Any:
        kinds = [self.typeof(argument.name) for argument in expr.args]
        if not (comparison := _extreme(self.typeof(expr.func.name), kinds)):
            return super().lower_call(result, expr)
        kind = self.fndesc.calltypes[expr].return_type
        values = [self._cast_var(argument, kind) for argument in expr.args]
        value = do_minmax(self.context, self.builder, [kind] * len(values), values, comparison)
        return self.context.cast(self.builder, value, kind, result)

    def lower_binop(self, result: Any, expr: Any, operation: Any) -> Any:
        signature = self.fndesc.calltypes[expr]
        if operation is operator.pow or not all(isinstance(kind, types.Number) for kind in signature.args):
            return super().lower_binop(result, expr, operation)
        function = TYPING.resolve_value_type(operation)
        emit = self.context.get_function(function, TYPING.resolve_function_type(function, signature.args, {}))
        value = emit(self.builder, list(map(self._cast_var, (expr.lhs, expr.rhs), signature.args)))
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_getitem(self, result: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (item := self._item(array, index)) is None:
            return super().lower_getitem(result, expr, array, index, signature)
        kind = signature.return_type
        if isinstance(kind, types.Array):
            value = self._row(self.loadvar(array.name), self.typeof(array.name).ndim, item, kind)
        else:
            value = self.context.unpack_value(self.builder, kind, item)
        return self.context.cast(self.builder, value, kind, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        is_number = isinstance(self.typeof(value.name), types.Number | types.Boolean)
        if not is_number or (item := self._item(array, index, whole_rows=False)) is None:
            return super().lower_setitem(array, index, value, signature)
        kind = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, kind, self._cast_var(value, kind), item)

    def post_block(self, block: Any) -> None:
        """A loop over seats, numbers or tiles ends before a copy that is unrolled four times could start."""
        super().post_block(block)
        label = next(label for label, other in self.blocks.items() if other is block)
        goes_back = any(target <= label for target in block.terminator.get_targets())
        if goes_back and not self.flags.fastmath:
            hints = [
                self.module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
                self.module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(1)]),
            ]
            loop = self.module.add_metadata([str(label), *hints])
            loop.operands = (loop, *hints)  # LLVM knows a loop's hints by their naming themselves.
            self.builder.block.terminator.set_metadata("llvm.loop", loop)

    def _item(self, array: Any, index: Any, whole_rows: bool = True) -> Any:
        """A pointer to an item or a row of a contiguous array, or None for any other kind of indexing."""
        kind, index_kind, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(index_kind, types.BaseTuple)
        places = list(index_kind) if is_tuple else [index_kind]
        is_plain = isinstance(kind, types.Array) and kind.layout == "C" and kind.aligned
        if not (is_plain and places and all(isinstance(place, types.Integer) for place in places)):
            return None
        if len(places) < kind.ndim and not whole_rows:
            return None
        structure, given = self.loadvar(array.name), self.loadvar(index.name)
        offset = None
        for axis in range(kind.ndim):
            length = builder.extract_value(structure, [_SHAPE, axis])
            offset = builder.mul(offset, length) if axis else None
            if axis < len(places):
                place = builder.extract_value(given, axis) if is_tuple else given
                place = self._place(place, places[axis], length)
                offset = builder.add(offset, place) if axis else place
        return builder.gep(builder.extract_value(structure, _DATA), [offset])

    def _place(self, place: Any, kind: Any, length: Any) -> Any:
        """Only a constant index may count from the end. Testing each for its sign costs 7% of a step."""
        builder = self.builder
        place = self.context.cast(builder, place, kind, types.int64)
        if getattr(kind, "literal_value", 0) < 0:
            place = builder.add(place, length)
        if self.context.enable_boundscheck:
            cgutils.do_boundscheck(self.context, builder, place, length)
        return place

    def _row(self, array: Any, dimensions: int, data: Any, kind: Any) -> Any:
        builder, items = self.builder, _INDEX(1)
        parts: dict[Any, Any] = {_DATA: data, _ITEM_SIZE: builder.extract_value(array, _ITEM_SIZE)}
        for axis, whole_axis in enumerate(range(dimensions - kind.ndim, dimensions)):
            for part in (_SHAPE, _STRIDES):
                parts[part, axis] = builder.extract_value(array, [part, whole_axis])
            items = builder.mul(items, parts[_SHAPE, axis])
        return self._structure(kind, parts | {_ITEMS: items})

    def _field_array(self, record: Any, offset: int, kind: Any) -> Any:
        known = [None, None, kind.nitems, kind.strides[-1], None, kind.shape, kind.strides]
        data = cgutils.get_record_member(self.builder, record, offset, self.context.get_data_type(kind.dtype))
        return self.builder.insert_value(self.context.get_value_type(kind)(known), data, _DATA)

    def _start_counting(self, numbers: Any, kind: Any) -> Any:
        start, stop, step = (self.builder.extract_value(numbers, place) for place in range(3))
        slot = cgutils.alloca_once_value(self.builder, start)
        return self._structure(kind, {0: slot, 1: stop, 2: step})

    def _count(self, counter: Any, kind: Any) -> Any:
        builder = self.builder
        slot, stop, step = (builder.extract_value(counter, place) for place in range(3))
        number = builder.load(slot)
        builder.store(builder.add(number, step, flags=["nsw"]), slot)
        below, above = (builder.icmp_signed(test, number, stop) for test in "<>")
        goes_on = builder.select(builder.icmp_signed(">", step, step.type(0)), below, above)
        return self._structure(kind, {0: number, 1: goes_on})

    def _structure(self, kind: Any, parts: dict[Any, Any]) -> Any:
        structure = self.context.get_value_type(kind)(None)
        for place, value in parts.items():
            structure = self.builder.insert_value(structure, value, place)
        return structure
