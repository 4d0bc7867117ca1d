"""Kernels: functions that Numba compiles on first use.

A kernel releases the GIL and checks no bounds. It cannot allocate (see `intrinsics.stack_array`) or call
itself, and it passes arguments to other kernels by position. With NUMBA_DISABLE_JIT=1 it runs as Python.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import inspect
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
from numba import extending, types

from . import cache
from .interpreter import interpreted

Function = TypeVar("Function", bound=Callable[..., Any])
Types = tuple[Any, ...]

_OPTIONS = {
    "_nrt": False,  # No reference counting, which would cost more than most rules do.
    "error_model": "numpy",
    "no_rewrites": True,  # Numba's rewrites serve array expressions, and only slow down compiling here.
    "fastmath": False,  # Unless they are given, Numba copies these two from the first caller.
    "forceinline": False,
}

_interrupts: list[BaseException] = []  # Raised by signal handlers during a compile, and not yet passed on.


def kernel(function: Function) -> Function:
    """Decorate a function as a kernel."""
    return _declare(function)


def inline_kernel(function: Function) -> Function:
    """Decorate a short function on a hot path as a kernel that is copied into every caller."""
    return _declare(function, forceinline=True)


def float_kernel(function: Function) -> Function:
    """Decorate a function as a kernel whose float sums may be fused and reordered, to use SIMD."""
    return _declare(function, fastmath=dict.fromkeys(("reassoc", "contract", "nsz", "nnan"), True))


def _declare(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return cast(Function, interpreted(function))
    return cast(Function, Kernel(function, _OPTIONS | options))


class Kernel(functools.partial[Any]):
    """A function that is compiled separately for Python and for other kernels.

    Python calls a copy that is cached on disk. Other kernels call a copy without the code that unpacks
    Python's objects, which is much quicker to compile, and which is cached as a part of each caller.

    Attributes:
        py_func: The plain Python function.
        options: Its options for `numba.njit`.
        func: The Numba dispatcher that Python calls.
    """

    func: Any
    __qualname__: str

    def __new__(cls, function: Callable[..., Any], options: dict[str, Any]) -> Kernel:
        return super().__new__(cls, numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function))

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func, self.options = function, options
        self.func.compile = functools.partial(self._compile_for_python, self.func.compile)
        extending.type_callable(self)(self._typer)
        extending.lower_builtin(self, types.VarArg(types.Any))(self._emit_call)

    def __repr__(self) -> str:
        return f"<kernel {self.__qualname__}>"

    def __reduce__(self) -> str:
        return self.__qualname__

    def callback(self, signature: Any) -> Any:
        """Compile the kernel as a `numba.cfunc` with this signature, or load that from the cache."""
        declare = numba.cfunc(signature, cache=True, **self.options)
        with cache.lock, _compiling():
            return cache.load_or_compile(self, signature, lambda: declare(self.py_func))

    def _compile_for_python(self, compile_signature: Callable[[Types], Any], arguments: Types) -> Any:
        def build() -> Any:
            self.func.enable_caching()
            return compile_signature(arguments)

        with cache.lock, _compiling():
            return cache.load_or_compile(self, arguments, build)

    @functools.cached_property
    def _callee(self) -> Any:
        return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **self.options)(self.py_func)

    def _signature(self, arguments: Types) -> Any:
        """Compile the copy for other kernels. An array in a record is laid out like any other array."""
        plain = tuple(
            types.Array(kind.dtype, kind.ndim, "C") if isinstance(kind, types.NestedArray) else kind
            for kind in arguments
        )
        if plain not in self._callee.overloads:
            _raise_interrupt()
            self._callee.compile(plain)
        return self._callee.overloads[plain].signature

    def _typer(self, _context: Any) -> Callable[..., Any]:
        def typer(*arguments: Any) -> Any:
            wide = tuple(map(_widened, arguments))
            return self._signature(wide).return_type(*wide)

        typer.pysig = inspect.signature(self.py_func)  # type: ignore[attr-defined]
        return typer

    def _emit_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = context.get_function(numba.typeof(self._callee), self._signature(signature.args))
        return call(builder, values)


def _widened(kind: Any) -> Any:
    """Pass every integer as 64 bits, or Numba would compile a kernel again for each size and constant."""
    if isinstance(kind, types.Integer):
        return types.uint64 if types.unliteral(kind) == types.uint64 else types.int64
    return types.boolean if isinstance(kind, types.Boolean) else kind


@contextlib.contextmanager
def _compiling() -> Iterator[None]:
    """Pause the garbage collector, which would search Numba's many objects in vain, and hold Ctrl-C.

    Python discards an exception that is raised in one of LLVM's callbacks or in a destructor. So whatever
    a signal handler raises is kept until the next kernel is compiled.
    """

    def hold(number: int, frame: Any) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as interrupt:
            _interrupts.append(interrupt)

    numbers = signal.valid_signals() if threading.current_thread() is threading.main_thread() else set()
    handlers: dict[int, Any] = {n: handler for n in numbers if callable(handler := signal.getsignal(n))}
    was_collecting = gc.isenabled()
    gc.disable()
    for number in handlers:
        signal.signal(number, hold)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if was_collecting:
            gc.enable()
        _raise_interrupt()


def _raise_interrupt() -> None:
    if _interrupts and threading.current_thread() is threading.main_thread():
        first, _interrupts[:] = _interrupts[0], []
        raise first
