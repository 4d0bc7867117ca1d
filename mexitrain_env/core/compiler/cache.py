"""Compiled code on disk. A file is whole and ours, or it counts as missing; none is ever changed."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core.registry import cpu_target

from ...errors import MexitrainError
from .fingerprint import digest

_SHAPERS_OF_CODE = ("lowering", "shortcuts", "optimiser")

_HEARTBEAT_SECONDS = 0.1
_SILENT_BEATS_OF_THE_DEAD = 20

_insisting = threading.Event()
_said: set[str] = set()


def root() -> Path:
    return Path(os.environ.get("MEXITRAIN_CACHE") or platformdirs.user_cache_dir("mexitrain")).expanduser()


@functools.cache
def folder() -> Path:
    """One for each kind of CPU, version of the libraries and way of compiling."""
    cpu = cpu_target.target_context.codegen().magic_tuple()
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
    compiler = [Path(__file__).with_name(f"{name}.py").read_bytes() for name in _SHAPERS_OF_CODE]
    return root().absolute() / digest(cpu, versions, compiler, numba.config.BOUNDSCHECK)


def _checksum(name: str, content: bytes) -> bytes:
    """With the place in it, so that a file copied from another CPU's folder is not taken for ours."""
    return hashlib.sha256(f"{folder().name}/{name}".encode() + content).digest()


def load(name: str) -> Any | None:
    try:
        stored = (folder() / name).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:32], stored[32:]
    return pickle.loads(content) if checksum == _checksum(name, content) else None


def save(name: str, value: object) -> None:
    content = pickle.dumps(value)
    draft = folder() / f"{uuid.uuid4().hex}.draft"
    try:
        draft.write_bytes(_checksum(name, content) + content)
        draft.replace(folder() / name)
    except OSError as error:
        _cannot_write(error)
    finally:
        _remove(draft)


@contextlib.contextmanager
def compiling(name: str) -> Iterator[None]:
    """Wait for any other process that is compiling this, then keep the others waiting.

    The lock is a file that grows while its holder lives, which works on any file system. It only
    saves time: two processes that both hold it write the same thing.
    """
    lock = folder() / f"{name}.lock"
    try:
        folder().mkdir(parents=True, exist_ok=True)
        file = _take(lock)
    except OSError as error:
        _cannot_write(error)
        file = None
    if file is None:
        yield
        return
    done = threading.Event()
    heart = threading.Thread(target=_beat, args=(file, done), daemon=True)
    try:
        heart.start()
        yield
    finally:
        done.set()
        heart.join()
        _remove(lock)


def _take(lock: Path) -> Any:
    beats, silent = None, 0
    while True:
        with contextlib.suppress(FileExistsError):
            return lock.open("xb", buffering=0)
        time.sleep(_HEARTBEAT_SECONDS)
        with contextlib.suppress(FileNotFoundError):
            before, beats = beats, lock.read_bytes()
            silent = silent + 1 if beats == before else 0
            if silent >= _SILENT_BEATS_OF_THE_DEAD:
                lock.unlink()
                silent = 0


def _beat(file: Any, done: threading.Event) -> None:
    with file, contextlib.suppress(OSError):
        while not done.wait(_HEARTBEAT_SECONDS):
            file.write(b".")


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


@contextlib.contextmanager
def insisting() -> Iterator[None]:
    """For a caller whose purpose is to fill the cache: say nothing, and raise if it cannot be written."""
    _insisting.set()
    try:
        yield
    finally:
        _insisting.clear()


def announce() -> None:
    if not _said:
        _say("compiling the engine once; later runs start at once")


def _cannot_write(error: OSError) -> None:
    fix = "set MEXITRAIN_CACHE to a writable folder"
    if _insisting.is_set():
        raise MexitrainError(f"{root()}: cannot be written ({error.strerror}); {fix}")
    _say(f"compiling the engine on every run, as it cannot write its cache; {fix}")


def _say(note: str) -> None:
    if note not in _said and not _insisting.is_set():
        _said.add(note)
        print(f"mexitrain: {note}.", file=sys.stderr, flush=True)
