"""The one decorator that compiles kernels, and the cache behind it."""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core.caching import FunctionCache, NullCache

Function = TypeVar("Function", bound=Callable[..., Any])

_CHECK_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK") == "1"


def kernel(function: Function) -> Function:
    """Compile on first use. A kernel releases the GIL, and cannot allocate: see `machine.scratch`."""
    return _compile(function)


def inline_kernel(function: Function) -> Function:
    """A short kernel on a hot path, which is worth copying into every caller."""
    return _compile(function, forceinline=True)


def float_kernel(function: Function) -> Function:
    """A kernel whose float sums may be fused and reordered, which lets them use vector units."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "nnan"})


def _compile(function: Function, **options: Any) -> Function:
    # Without Numba's runtime there is no reference counting, which costs more than most rules do.
    dispatcher = numba.njit(
        function, nogil=True, _nrt=False, no_cfunc_wrapper=True, error_model="numpy", **options
    )
    dispatcher._cache = _LazyCache(function)
    return dispatcher


class _LazyCache(NullCache):
    """Numba's cache, opened on first use, in a folder named after all the source a kernel depends on.

    Numba by itself misses a change to a callee in another file, and fails when it cannot write.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Taken now, so that an edit made while this process runs cannot file old code under a new name.
        self._fingerprint = _fingerprint(function.__module__)

    @functools.cached_property
    def _disk(self) -> Any:
        root = _cache_root()
        if root is None:
            return NullCache()
        users_choice = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(root / self._fingerprint)
        try:
            return FunctionCache(self._function)
        except RuntimeError:
            return NullCache()
        finally:
            numba.config.CACHE_DIR = users_choice

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            compiled = self._disk.load_overload(sig, target_context)
        except Exception:  # A damaged cache file can fail in any way; compiling again is always right.
            compiled = None
            with contextlib.suppress(OSError):
                self._disk.flush()
        if compiled is None:
            _announce_compilation()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        import filelock  # Slow to import, and a warm start never needs it.

        folder = self._disk.cache_path
        if folder is not None:
            # Two processes that save at once can otherwise give two signatures the same file.
            with contextlib.suppress(OSError), filelock.FileLock(Path(folder, "lock"), timeout=60):
                self._disk.save_overload(sig, data)


@functools.cache
def _cache_root() -> Path | None:
    root = Path(os.environ.get("MEXITRAIN_CACHE") or platformdirs.user_cache_dir("mexitrain"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


@functools.cache
def _announce_compilation() -> None:
    note = (
        "once; later runs start at once"
        if _cache_root()
        else "on every run, as it cannot write its cache; set MEXITRAIN_CACHE to a writable folder"
    )
    print(f"mexitrain: compiling the engine {note}.", file=sys.stderr, flush=True)


@functools.cache
def _fingerprint(module: str) -> str:
    """A hash of a module's source and of every module of ours that it imports, however indirectly."""
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            sources[name], imported = _source_and_imports(name)
            waiting += imported
    settings = f"{numba.__version__} {_CHECK_BOUNDS}".encode()
    return hashlib.sha256(b"".join([settings, *sorted(sources.values())])).hexdigest()[:16]


@functools.cache
def _source_and_imports(name: str) -> tuple[bytes, list[str]]:
    module = sys.modules[name]
    source = Path(module.__file__ or "").read_bytes()
    return source, list(_our_imports(source, module.__package__))


def _our_imports(source: bytes, package: str | None) -> Iterator[str]:
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for name in (parent, *(f"{parent}.{alias.name}" for alias in node.names)):
                module = sys.modules.get(name)
                if name.startswith("mexitrain_") and module and not hasattr(module, "__path__"):
                    yield name
