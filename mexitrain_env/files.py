"""Reading files as people save them, and writing files so that a crash loses nothing."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import stat
import tempfile
import tomllib
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from .errors import MexitrainError, shown

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 2_000_000
MAX_NESTING = 16
MAX_DIGITS = 100

# The name of a file that `write_atomically` was killed in the middle of.
HALF_WRITTEN = f".{'[0-9a-f]' * 32}.partial"


def read_bytes(path: PathLike, limit: int) -> bytes:
    _check_path(path)
    try:
        with open(path, "rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise MexitrainError(f"{path}: cannot be read: {error.strerror}. Check the path") from None
    if len(content) > limit:
        raise MexitrainError(f"{path}: is over the limit of {limit:,} bytes. Is it the right file?")
    if not content.strip():
        raise MexitrainError(f"{path}: is empty. Is it the right file?")
    return content


def read_json(path: PathLike) -> Any:
    return parse_json(read_bytes(path, MAX_TEXT_BYTES), str(path))


def read_toml(path: PathLike) -> dict[str, Any]:
    return parse_toml(_decode(read_bytes(path, MAX_TEXT_BYTES), str(path)), str(path))


def parse_json(content: bytes, source: str) -> Any:
    """`source` says in messages where the content came from."""
    text = _decode(content, source)
    try:
        return _shallow(json.loads(text, object_pairs_hook=_without_repeats, parse_int=_short_integer))
    except (ValueError, RecursionError) as error:
        raise _unreadable(source, "JSON", error) from None


def parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return _shallow(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise _unreadable(source, "TOML", error) from None


def write_atomically(path: PathLike, content: bytes) -> None:
    """Afterwards the file is either whole and new, or as it was before. It keeps its permissions.

    A symbolic link is followed. A pipe or a device cannot be replaced, so it is written to.
    """
    with _writing(path):
        target, old = _destination(path)
        if target is None:
            with open(path, "ab") as stream:
                stream.write(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.parent / f".{uuid.uuid4().hex}.partial"
        try:
            with open(partial, "wb") as file:
                if old:
                    _copy_permissions(old, partial)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, target)
        finally:
            partial.unlink(missing_ok=True)


def check_writable(path: PathLike) -> None:
    """Refuse now, before long work, what `write_atomically` would refuse after it. Nothing is left behind."""
    with _writing(path):
        if target := _destination(path)[0]:
            tempfile.TemporaryFile(dir=next(folder for folder in target.parents if folder.exists())).close()


@contextlib.contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    _check_path(path)
    try:
        yield
    except OSError as error:
        fix = "Free some space or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Choose"
        raise MexitrainError(f"{path}: cannot be written: {error.strerror}. {fix} another place") from None


def _destination(path: PathLike) -> tuple[Path | None, os.stat_result | None]:
    """The plain file to make or replace, or None for a stream; and what is there now."""
    target = Path(os.path.realpath(path))
    try:
        old = os.stat(Path(path))
    except FileNotFoundError:
        return target, None
    if stat.S_ISDIR(old.st_mode):
        raise OSError(errno.EISDIR, "It is a folder")
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "It is write-protected")
    # Such a name stands for a file that is already open, as after `> log`, which a new one would not be.
    is_open = os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"))
    return (target if stat.S_ISREG(old.st_mode) and not is_open else None), old


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    """As far as this user and this file system can."""
    if hasattr(os, "chown"):
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(path, *owner)
    with contextlib.suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))


def _check_path(path: Any) -> None:
    """`open` would take a number as a file descriptor, and close it."""
    with contextlib.suppress(TypeError, UnicodeError):
        if b"\0" not in os.fsencode(path):
            return
    raise MexitrainError(f"{shown(path)} is not a path. Give a file's name")


def _decode(content: bytes, source: str) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise MexitrainError(f"{source}: is not text in UTF-8 or UTF-16. Save it as UTF-8") from None


def _unreadable(source: str, language: str, error: Exception) -> MexitrainError:
    reason = f"it nests deeper than {MAX_NESTING} levels" if isinstance(error, RecursionError) else error
    return MexitrainError(f"{source}: is not valid {language}: {reason}")


def _short_integer(digits: str) -> int:
    if len(digits) > MAX_DIGITS:
        raise ValueError(f"it has a number of over {MAX_DIGITS} digits")
    return int(digits)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {shown(key)} is given twice")
        mapping[key] = value
    return mapping


def _shallow(document: Any) -> Any:
    level = [document]
    for _ in range(MAX_NESTING + 1):
        containers = [
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        ]
        level = [item for container in containers for item in container]
    if level:
        raise RecursionError
    return document
