"""The first half of compiling: Numba types one kernel, and turns it into LLVM code that only names its callees."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba.core import cgutils, compiler, funcdesc, imputils, lowering, typed_passes
from numba.core.compiler_machinery import LoweringPass, PassManager, register_pass
from numba.core.environment import Environment
from numba.core.registry import cpu_target

from .native import ENVIRONMENT, WRAPPER, Piece, hide_all_but, simplify


def lower(symbol: str, function: Callable[..., Any], arguments: tuple[Any, ...], options: Any) -> Piece:
    flags = compiler.Flags()
    cpu_target.options.parse_as_flags(flags, options)
    library = _Library()
    pipeline = _Pipeline(cpu_target.typing_context, _context(), library, arguments, None, flags, {})
    description = pipeline.compile_extra(function)
    library.module.get_function(description.mangled_name).name = symbol
    return library.piece(symbol, description.restype)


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
        simplify(self.module)
        return Piece(symbol, result, self.module.as_bitcode(), sorted(self.callees))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lower(LoweringPass):
    _name = "mexitrain_lowering"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        context = state.targetctx
        state.cr = funcdesc.PythonFunctionDescriptor.from_specialized_function(
            state.func_ir,
            state.typemap,
            state.return_type,
            state.calltypes,
            mangler=context.mangler,
            inline=state.flags.forceinline,
            noalias=False,
            abi_tags=[state.flags.get_mangle_string()],
        )
        with context.push_code_library(state.library):
            lowering.Lower(context, state.library, state.cr, state.func_ir, state.metadata).lower()
        return True


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = PassManager("kernel")
        passes.passes += compiler.DefaultPassBuilder.define_untyped_pipeline(self.state).passes
        passes.passes += compiler.DefaultPassBuilder.define_typed_pipeline(self.state).passes
        passes.add_pass(typed_passes.IRLegalization)
        passes.add_pass(_Lower)
        passes.finalize()
        return [passes]
