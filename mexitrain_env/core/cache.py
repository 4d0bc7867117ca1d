"""A guard round Numba's on-disk cache.

On its own, that cache misses an edit to a function that a kernel calls, crashes on a damaged file, is
unsafe with two writers and refuses a read-only folder. So each compiled function gets its own folder,
named after everything that its code depends on. One process fills the folder under a lock and seals it
with a checksum, and after that it is only read.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, ClassVar, TypeVar

import filelock
import llvmlite.binding as llvm
import numba
import numpy as np
import platformdirs

from ..errors import MexitrainError

Result = TypeVar("Result")

_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy")  # Their versions stand for their code.
_SETTINGS = ("BOUNDSCHECK", "CPU_NAME", "CPU_FEATURES", "DEBUGINFO_DEFAULT", "ENABLE_AVX", "OPT")
_STOCK_LOCATORS = "UserProvidedCacheLocator,InTreeCacheLocator,UserWideCacheLocator,IPythonCacheLocator"
_SEAL = "checksum"

_filling = threading.Event()
_said: set[str] = set()

# Held for the whole of a compile. A fork waits for it, or the child would inherit Numba's locks held.
lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


def root() -> Path:
    """Return the cache's folder: `MEXITRAIN_CACHE` if that is set, or else the user's cache folder."""
    return Path(os.environ.get("MEXITRAIN_CACHE") or platformdirs.user_cache_dir("mexitrain")).expanduser()


def load_or_compile(kernel: Any, signature: object, build: Callable[[], Result]) -> Result:
    """Run one Numba compilation with its cache in a guarded folder.

    Args:
        kernel: The kernel that is being compiled.
        signature: The types that it is compiled for.
        build: Turns on Numba's caching for the kernel's function, and compiles it.

    Returns:
        What `build` returns.

    Raises:
        MexitrainError: Inside `filling`, if the cache cannot be written.
    """
    folder = root().absolute() / f"{kernel.__name__}-{_key(kernel, signature)}"
    with lock:
        try:
            if not _is_sealed(folder):
                folder.parent.mkdir(parents=True, exist_ok=True)
                with filelock.FileLock(f"{folder}.lock"):
                    if not _is_sealed(folder):  # Another process may have filled it while this one waited.
                        shutil.rmtree(folder, ignore_errors=True)
                        folder.mkdir()
                        _say("compiling the engine once; later runs start at once")
                        result = _build_in(folder, kernel, build)
                        (folder / _SEAL).write_bytes(_checksum(folder))
                        return result
            return _build_in(folder, kernel, build)
        except (OSError, NotImplementedError) as error:  # The second is a file system without locks.
            fix = "set MEXITRAIN_CACHE to a writable folder"
            if _filling.is_set():
                reason = getattr(error, "strerror", error)
                raise MexitrainError(f"{root()}: cannot be written ({reason}); {fix}") from None
        _say(f"compiling the engine on every run, as it cannot write its cache; {fix}")
        with tempfile.TemporaryDirectory() as spare:
            return _build_in(Path(spare), kernel, build)


@contextlib.contextmanager
def filling() -> Iterator[None]:
    """Within a block, print no notes, and make a cache that cannot be written an error."""
    _filling.set()
    try:
        yield
    finally:
        _filling.clear()


class Locator:
    """Gives Numba the folder of the function being compiled, through NUMBA_CACHE_LOCATOR_CLASSES."""

    folders: ClassVar[dict[FunctionType, Path]] = {}

    def __init__(self, folder: Path, file: str) -> None:
        self._folder, self._py_file = folder, file  # Numba names the file in its warnings.

    @classmethod
    def from_function(cls, function: FunctionType, file: str) -> Locator | None:
        """Return the locator of a function, or None if it is not ours."""
        return cls(cls.folders[function], file) if function in cls.folders else None

    def get_cache_path(self) -> str:
        """Return the folder."""
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        """Make the folder."""
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        """Return nothing, since the folder's name already identifies the code."""
        return ""

    get_disambiguator = get_source_stamp


def _build_in(folder: Path, kernel: Any, build: Callable[[], Result]) -> Result:
    usual = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.Locator,{usual or _STOCK_LOCATORS}"
    Locator.folders[kernel.py_func] = folder
    try:
        return build()
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = usual


def _checksum(folder: Path) -> bytes:
    files = sorted(folder.glob("*.nb[ic]"))
    return hashlib.sha256(b"".join([folder.name.encode(), *map(Path.read_bytes, files)])).digest()


def _is_sealed(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return (folder / _SEAL).read_bytes() == _checksum(folder)
    return False


def _say(note: str) -> None:
    if note not in _said and not _filling.is_set():
        _said.add(note)
        print(f"mexitrain: {note}.", file=sys.stderr, flush=True)


def _key(kernel: Any, signature: object) -> str:
    """Hash all that compiled code depends on. Comments, docstrings and the files' paths do not count."""
    cpu = numba.config.CPU_NAME or llvm.get_host_cpu_name()
    features = numba.config.CPU_FEATURES is None and llvm.get_host_cpu_features().flatten()
    versions = sys.implementation.cache_tag, numba.__version__, llvm.llvm_version_info, np.__version__
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    platform = llvm.get_process_triple(), cpu, features, versions, settings
    reached: list[FunctionType] = []
    code = [_describe(kernel, reached)]
    for callee in reached:  # The list grows during this loop.
        digest, named = _fingerprint(callee)
        code.append(digest)
        reached += [other for other in named if other not in reached]
    return _digest(code, signature, platform)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@functools.cache
def _fingerprint(function: FunctionType) -> tuple[str, list[FunctionType]]:
    """Hash a function's code and every value that it names. Also return the functions among those."""
    named: list[FunctionType] = []

    def describe(code: CodeType) -> object:
        constants = [describe(c) if isinstance(c, CodeType) else c for c in code.co_consts]
        values = [function.__globals__.get(name) for name in code.co_names]
        modules = [value for value in values if isinstance(value, ModuleType) and _is_ours(value.__name__)]
        values += [vars(module).get(name) for module in modules for name in code.co_names]
        constants = [None if constant is function.__doc__ else constant for constant in constants]
        return code.co_code, code.co_names, code.co_argcount, _describe([constants, values], named)

    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return _digest(describe(function.__code__), _describe([cells, function.__defaults__], named)), named


def _describe(value: Any, functions: list[FunctionType]) -> object:
    """Turn a value into plain data that is the same in every process, and list the functions in it."""
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    if isinstance(value, tuple | list):
        return getattr(value, "_fields", None), [_describe(item, functions) for item in value]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(function := inspect.unwrap(value), FunctionType):  # Kernels and intrinsics wrap one.
        if _is_ours(function.__module__) and function not in functions:
            functions.append(function)
        return function.__module__, function.__qualname__, getattr(value, "options", None)
    return getattr(value, "_fields", None) or repr(value)  # The class of a named tuple has fields.


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES
