"""LLVM's work on an entry kernel: join it to its callees, optimise the whole once, and emit machine code.

This file also runs as a program, and so imports nothing of ours.
"""

from __future__ import annotations

import pickle
import sys
from typing import Any

import llvmlite.binding as llvm

ENVIRONMENT = "numba_environment"


def hide_all_but(symbol: str, module: Any) -> None:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in (symbol, ENVIRONMENT):
            value.linkage = "internal"


def machine_code(symbol: str, bitcodes: list[bytes], cpu: dict[str, Any]) -> bytes:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(**cpu)
    module, *callees = map(llvm.parse_bitcode, bitcodes)
    for callee in callees:
        module.link_in(callee)
    hide_all_but(symbol, module)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    for value in (*module.functions, *module.global_variables):
        # LLVM ends the process when it cannot find a name, and Numba's runtime is not always loaded.
        if value.is_declaration and value.name.startswith(("NRT_", "_ZN", ".numba.unresolved")):
            raise TypeError(f"{symbol} needs {value.name}: kernels cannot allocate or call in a circle")
        if value.name.startswith("numba.dynamic.globals"):
            raise TypeError(f"{symbol} holds an address, which cannot be cached: pass large arrays to it")
    return machine.emit_object(module)


if __name__ == "__main__":
    sys.stdout.buffer.write(machine_code(*pickle.load(sys.stdin.buffer)))
