"""The second half of compiling: from the pieces of an entry kernel to machine code that can be called."""

from __future__ import annotations

import contextlib
import ctypes
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm
from numba import _dynfunc
from numba.core.registry import cpu_target

from . import optimiser

WRAPPER = "called_from_python"

_BITCODE_OF_HALF_A_SECOND = 150_000


class Piece(NamedTuple):
    """One kernel for one list of argument types, as LLVM code without that of the kernels that it calls."""

    symbol: str
    result: Any
    bitcode: bytes
    callees: list[str]


def machine_code(symbol: str, pieces: Iterable[Piece]) -> bytes:
    """Ctrl-C cannot stop a call to LLVM, so a long one is made in a process that can be killed."""
    bitcodes, cpu = [piece.bitcode for piece in pieces], {"opt": 3}
    cpu_target.target_context.codegen()._customize_tm_options(cpu)
    if sum(map(len, bitcodes)) > _BITCODE_OF_HALF_A_SECOND and sys.executable:
        # Whatever goes wrong there will go right here, or else raise its own error.
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            return subprocess.run(
                [sys.executable, "-S", "-P", optimiser.__file__],
                input=pickle.dumps((symbol, bitcodes, cpu)),
                env=os.environ | {"PYTHONPATH": str(Path(llvmlite.__file__).parent.parent)},
                start_new_session=True,  # What Ctrl-C means is for this process to say.
                capture_output=True,
                check=True,
            ).stdout
    return optimiser.machine_code(symbol, bitcodes, cpu)


class Loaded:
    """Machine code in this process's memory, where it stays for as long as this object does."""

    def __init__(self, code: bytes, constants: list[Any]) -> None:
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self._environment = _dynfunc.Environment({})
        self._environment.consts.extend(constants)
        slot = self._engine.get_global_value_address(optimiser.ENVIRONMENT)
        ctypes.c_void_p.from_address(slot).value = id(self._environment)

    def address(self, symbol: str) -> int:
        return self._engine.get_function_address(symbol)

    def function(self, name: str) -> Callable[..., Any]:
        address = self.address(WRAPPER)
        return _dynfunc.make_function(sys.modules[__name__], name, "", address, self._environment, self)
