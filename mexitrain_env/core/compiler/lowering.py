"""The first half of compiling: Numba turns one kernel into LLVM code, which only names its callees."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import (
    analysis,
    bytecode,
    cgutils,
    compiler,
    funcdesc,
    imputils,
    interpreter,
    ir_utils,
    rewrites,
    ssa,
    typed_passes,
)
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack

from .native import WRAPPER, Piece
from .optimiser import ENVIRONMENT, hide_all_but
from .shortcuts import TYPING, Lower


def lower(symbol: str, function: Callable[..., Any], arguments: tuple[Any, ...], options: Any) -> Piece:
    flags, library = compiler.Flags(), _Library()
    cpu_target.options.parse_as_flags(flags, options)
    state = compiler.CompilerBase(TYPING, _context(), library, arguments, None, flags, {}).state
    with ConfigStack().enter(flags), state.targetctx.push_code_library(library):
        code, typed = _typed_code(function, state)
        description = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            code, typed.typemap, typed.return_type, typed.calltypes, None, flags.forceinline, False, ()
        )
        Lower(state.targetctx, library, description, code, state.metadata).lower()
    library.module.get_function(description.mangled_name).name = symbol
    return library.piece(symbol, description.restype)


def _typed_code(function: Callable[..., Any], state: Any) -> tuple[Any, Any]:
    """Of Numba's two dozen passes, the few that code without objects, closures or generators needs."""
    identity = bytecode.FunctionIdentity.from_function(function)
    state.func_ir = interpreter.Interpreter(identity).interpret(bytecode.ByteCode(identity))
    analysis.dead_branch_prune(state.func_ir, state.args)
    rewrites.rewrite_registry.apply("before-inference", state)
    code = ssa.reconstruct_ssa(state.func_ir)
    code._definitions = ir_utils.build_definitions(code.blocks)
    typed = typed_passes.type_inference_stage(TYPING, state.targetctx, code, state.args, None)
    if isinstance(typed.return_type, types.Array):
        raise TypeError(f"{function.__qualname__} returns an array, which may be one that dies with it")
    code = typed_passes.PreLowerStripPhis()._strip_phi_nodes(code)
    code._definitions = ir_utils.build_definitions(code.blocks)
    return code, typed


def call_of(piece: Piece) -> Callable[..., Any]:
    """What Numba emits where one kernel calls another."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, shape = context.call_conv, (signature.return_type, signature.args)
        callee = cgutils.get_or_insert_function(
            builder.module, convention.get_function_type(*shape), piece.symbol
        )
        context.active_code_library.callees.add(piece.symbol)
        status, result = convention.call_function(builder, callee, *shape, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return imputils.fix_returning_optional(context, builder, signature, status, result)

    return emit


def python_wrapper(piece: Piece, arguments: tuple[Any, ...]) -> tuple[Piece, list[Any]]:
    """Code that unpacks Python's objects for a kernel and packs its result, and the objects that it needs."""
    description = SimpleNamespace(
        llvm_func_name=piece.symbol,
        llvm_cpython_wrapper_name=WRAPPER,
        qualname=piece.symbol,
        env_name=ENVIRONMENT,
        argtypes=arguments,
        restype=piece.result,
    )
    library, environment = _Library(), Environment({})
    library.callees.add(piece.symbol)
    context = _context().subtarget(fndesc=description, environment=environment)
    context.refresh()
    with context.push_code_library(library):
        context.create_cpython_wrapper(library, description, environment, None, release_gil=True)
    return library.piece(WRAPPER, piece.result), environment.consts


def _context() -> Any:
    return cpu_target.target_context.subtarget(get_env_name=lambda _description: ENVIRONMENT)


class _Library:
    """Stands in for Numba's, which would optimise and emit every callee again inside each caller."""

    def __init__(self) -> None:
        self.codegen = cpu_target.target_context.codegen()
        self.module: Any = None
        self.callees: set[str] = set()
        self._helpers: dict[Any, None] = {}

    def create_ir_module(self, name: str) -> Any:
        return self.codegen._create_empty_module(name)

    def add_ir_module(self, module: Any) -> None:
        self.module = llvm.parse_assembly(str(module))

    def add_linking_library(self, helper: Any) -> None:
        self._helpers[helper] = None

    def piece(self, symbol: str, result: Any) -> Piece:
        for helper in self._helpers:
            self.module.link_in(helper._get_module_for_linking(), preserve=True)
        self.module.verify()
        # Numba's names for its helpers are unique only within one process.
        hide_all_but(symbol, self.module)
        # A quick pass leaves a fraction of what Numba wrote, for every entry that uses the piece.
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(self.module, self.codegen._pass_builder())
        return Piece(symbol, result, self.module.as_bitcode(), sorted(self.callees))
