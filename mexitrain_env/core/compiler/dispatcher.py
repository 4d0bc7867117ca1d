"""A kernel as Python and other kernels see it. It does no more work than the caller needs."""

from __future__ import annotations

import contextlib
import functools
import gc
import re
from collections.abc import Callable, Iterator
from typing import Any

from numba import types
from numba.core import typing
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from . import cache, interrupts, lowering, native
from .fingerprint import digest, fingerprint

Types = tuple[Any, ...]

_pieces: dict[str, native.Piece] = {}
_entries: dict[str, native.Loaded] = {}


class Kernel(CPUDispatcher):
    """Only an entry, a kernel that is called from Python or by address, becomes machine code."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options)
        self._templates: dict[Types, Any] = {}

    def __repr__(self) -> str:
        return f"<kernel {self.__qualname__}>"

    def __reduce__(self) -> str:
        return self.__qualname__

    def address(self, arguments: Types) -> int:
        with global_compiler_lock:
            return self._entry(arguments, from_python=False).address(self._symbol(arguments))

    def compile(self, arguments: Types) -> Callable[..., Any]:
        """Numba calls this when Python first passes arguments of these types."""
        with global_compiler_lock:
            if arguments not in self.overloads:
                function = self._entry(_widened(arguments), from_python=True).function(self.__name__)
                self._insert([argument._code for argument in arguments], function, False)
                self.overloads[arguments] = function
            return self.overloads[arguments]

    def get_call_template(self, arguments: Types, keywords: dict[str, Any]) -> tuple[Any, ...]:
        """Numba calls this to type a call from another kernel."""
        parameters, arguments = self.fold_argument_types(arguments, keywords)
        wide = _widened(arguments)
        if wide not in self._templates:
            piece = self._piece(wide)
            self.targetctx.insert_func_defn([(lowering.call_of(piece), (self, wide), wide)])
            signature = typing.signature(piece.result, *wide)
            self._templates[wide] = typing.make_concrete_template(self.__name__, self.__name__, [signature])
        return self._templates[wide], parameters, arguments, {}

    def get_overload(self, arguments: Types) -> Any:
        return self, tuple(arguments)

    def _make_finalizer(self) -> Callable[[], None]:
        return lambda: None

    def _compilation_chain_init_hook(self) -> None:
        """Numba would search every installed package for extensions, even with nothing to compile."""

    @functools.cached_property
    def _identity(self) -> str:
        return digest(fingerprint(self.py_func), self.targetoptions)

    def _symbol(self, arguments: Types) -> str:
        kinds = [getattr(getattr(kind, "dispatcher", None), "_identity", kind.name) for kind in arguments]
        return f"{re.sub('[^A-Za-z0-9_]', '', self.__name__)}_{digest(self._identity, kinds)}"

    def _piece(self, arguments: Types) -> native.Piece:
        symbol = self._symbol(arguments)
        if not _recall(symbol):
            with self._compiling_counter:
                _pieces[symbol] = lowering.lower(symbol, self.py_func, arguments, self.targetoptions)
            cache.save(f"{symbol}.piece", _pieces[symbol])
            interrupts.deliver()
        return _pieces[symbol]

    def _entry(self, arguments: Types, from_python: bool) -> native.Loaded:
        name = f"{self._symbol(arguments)}.{'python' if from_python else 'linked'}"
        if name not in _entries:
            if (stored := cache.load(name)) is None:
                with cache.compiling(name):
                    if (stored := cache.load(name)) is None:
                        cache.announce()
                        stored = self._build(arguments, from_python)
                        cache.save(name, stored)
            _entries[name] = native.Loaded(*stored)
        return _entries[name]

    def _build(self, arguments: Types, from_python: bool) -> tuple[bytes, list[Any]]:
        with interrupts.held(), _no_garbage_collection():
            piece = self._piece(arguments)
            top, constants = lowering.python_wrapper(piece, arguments) if from_python else (piece, [])
        return native.machine_code(top.symbol, _with_callees(top, {}).values()), constants


def _widened(arguments: Types) -> Types:
    """Numba would compile a kernel again for each constant, and each size of integer, that it is given."""
    return tuple(map(_wide, arguments))


def _wide(kind: Any) -> Any:
    if isinstance(kind, types.Integer):
        return types.uint64 if types.unliteral(kind) == types.uint64 else types.int64
    return types.boolean if isinstance(kind, types.Boolean) else kind


def _recall(symbol: str) -> bool:
    """Are a piece and all its callees in memory, once what the cache has of them has been read?"""
    if symbol not in _pieces:
        piece = cache.load(f"{symbol}.piece")
        if piece is not None and all(map(_recall, piece.callees)):
            _pieces[symbol] = piece
    return symbol in _pieces


def _with_callees(piece: native.Piece, found: dict[str, native.Piece]) -> dict[str, native.Piece]:
    if piece.symbol not in found:
        found[piece.symbol] = piece
        for callee in piece.callees:
            _with_callees(_pieces[callee], found)
    return found


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Numba makes millions of small objects, which Python would otherwise keep searching for cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
