"""The second half of compiling: LLVM joins an entry kernel to its callees, and optimises the whole once."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
from numba import _dynfunc
from numba.core.registry import cpu_target

WRAPPER = "called_from_python"
ENVIRONMENT = "numba_environment"


class Piece(NamedTuple):
    """One kernel for one list of argument types, as LLVM code without that of the kernels that it calls."""

    symbol: str
    result: Any
    bitcode: bytes
    callees: list[str]


def hide_all_but(symbol: str, module: Any) -> None:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in (symbol, ENVIRONMENT):
            value.linkage = "internal"


def simplify(module: Any) -> None:
    """A quick pass that leaves a fraction of what Numba wrote, for every entry that uses the piece."""
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, _pass_builder())


def machine_code(symbol: str, pieces: Iterable[Piece]) -> bytes:
    module, *others = (llvm.parse_bitcode(piece.bitcode) for piece in pieces)
    for other in others:
        module.link_in(other)
    hide_all_but(symbol, module)
    builder = _pass_builder()
    builder.getModulePassManager().run(module, builder)
    for value in (*module.functions, *module.global_variables):
        # LLVM ends the process when it cannot find a name, and Numba's runtime is not always loaded.
        if value.is_declaration and value.name.startswith(("NRT_", "_ZN", ".numba.unresolved")):
            raise TypeError(f"{symbol} needs {value.name}: kernels cannot allocate or call in a circle")
        if value.name.startswith("numba.dynamic.globals"):
            raise TypeError(f"{symbol} holds an address, which cannot be cached: pass large arrays to it")
    return _codegen()._tm.emit_object(module)


def _codegen() -> Any:
    return cpu_target.target_context.codegen()


def _pass_builder() -> Any:
    return _codegen()._pass_builder(opt=3)


class Loaded:
    """Machine code in this process's memory, where it stays for as long as this object does."""

    def __init__(self, code: bytes, constants: list[Any]) -> None:
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self._environment = _dynfunc.Environment({})
        self._environment.consts.extend(constants)
        slot = self._engine.get_global_value_address(ENVIRONMENT)
        ctypes.c_void_p.from_address(slot).value = id(self._environment)

    def address(self, symbol: str) -> int:
        return self._engine.get_function_address(symbol)

    def function(self, name: str) -> Callable[..., Any]:
        address = self.address(WRAPPER)
        return _dynfunc.make_function(sys.modules[__name__], name, "", address, self._environment, self)
