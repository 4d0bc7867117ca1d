"""Reading users' files within stated limits, and writing files without losing what was there."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import re
import stat
import tomllib
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from .errors import MexitrainError, shown

PathLike: TypeAlias = str | os.PathLike[str]

MAX_TEXT_BYTES = 2_000_000
MAX_NESTING = 16
MAX_DIGITS = 100

# A glob for the temporary file that `write_atomically` leaves behind if its process is killed.
HALF_WRITTEN = f".{'[0-9a-f]' * 32}.partial"

_HEAD_BYTES = 65_536

# A string that is never closed matches too, so the search never backtracks.
_TOML_STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}'''
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r"""|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*'?|#.*"""
)
_TOML_DEEP_KEY = re.compile(rf"(?:\.[\w \t-]++){{{MAX_NESTING}}}")


def read_bytes(path: PathLike, limit: int) -> bytes:
    """Read a file, and raise a MexitrainError if it is unreadable, empty or over `limit` bytes."""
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
    """Read a JSON file in UTF-8 or UTF-16. Any fault raises a MexitrainError that names the file."""
    return parse_json(read_bytes(path, MAX_TEXT_BYTES), str(path))


def read_toml(path: PathLike) -> dict[str, Any]:
    """Read a TOML file in UTF-8 or UTF-16. Any fault raises a MexitrainError that names the file."""
    return parse_toml(_decode(read_bytes(path, MAX_TEXT_BYTES), str(path)), str(path))


def parse_json(content: bytes, source: str) -> Any:
    """Parse JSON, refusing repeated keys and deep nesting. `source` names the content in errors."""
    text = _decode(content, source)
    try:
        return _shallow(json.loads(text, object_pairs_hook=_without_repeats, parse_int=_short_integer))
    except (ValueError, RecursionError) as error:
        raise _unreadable(source, "JSON", text, error) from None


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Parse TOML, refusing deep nesting. `source` names the text in errors."""
    try:
        # tomllib needs memory in proportion to the square of a dotted key's length, so look first.
        if _TOML_DEEP_KEY.search(_TOML_STRING_OR_COMMENT.sub("_", text)):
            raise RecursionError
        return _shallow(tomllib.loads(text, parse_float=_float_or_text))
    except (ValueError, RecursionError) as error:
        raise _unreadable(source, "TOML", text, error) from None


def write_atomically(path: PathLike, content: bytes) -> None:
    """Write a file so that a crash leaves either the whole new content or the old one.

    The file keeps its permissions, missing folders are made, and a symbolic link is followed.
    A pipe or a device cannot be replaced, so it is written to.

    Raises:
        MexitrainError: If the file cannot be written.
    """
    with _writing(path):
        target, old = _destination(path)
        if target is None:
            with open(path, "ab") as stream:
                stream.write(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = _temporary_name(target.parent)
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
    """Raise now, before long work, if `write_atomically` would refuse this path. No file is left behind."""
    with _writing(path):
        if target := _destination(path)[0]:
            # On Windows, `tempfile` takes a denied write for a name clash, and retries for hours.
            probe = _temporary_name(next(folder for folder in target.parents if folder.exists()))
            probe.touch(exist_ok=False)
            probe.unlink()


def check_output(
    path: PathLike,
    *,
    force: bool = False,
    sources: Iterable[PathLike] = (),
    is_earlier_output: Callable[[bytes], object] | None = None,
) -> None:
    """Check, before a command does its work, that writing its output to `path` would lose nothing.

    Args:
        path: Where the output will go. A pipe, a device or an empty file holds nothing to lose.
        force: Whether the user gave `--force`, which allows any file but a source to be replaced.
        sources: The files that the command reads.
        is_earlier_output: Given the first 64 kB of the file at `path`, says whether it is an earlier output
            of the same kind, which may be replaced. Without it, any existing file needs `force`.

    Raises:
        MexitrainError: If the path cannot be written, or holds a file that must be kept.
    """
    check_writable(path)
    with _writing(path):
        target, old = _destination(path)
        if target is None or old is None:
            return
        if any(os.path.exists(source) and target.samefile(source) for source in sources):
            raise MexitrainError(f"{path}: is the file being read. Choose another name for the output")
        if force or not old.st_size:
            return
        fault = "already exists"
        if is_earlier_output:
            with open(target, "rb") as file:
                if is_earlier_output(file.read(_HEAD_BYTES)):
                    return
            fault += ", and is not an earlier output of this kind"
    raise MexitrainError(f"{path}: {fault}. Choose another name, or add --force to replace it")


def _temporary_name(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.partial"


@contextlib.contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    _check_path(path)
    try:
        yield
    except OSError as error:
        fix = "Free some space or choose" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Choose"
        raise MexitrainError(f"{path}: cannot be written: {error.strerror}. {fix} another place") from None


def _destination(path: PathLike) -> tuple[Path | None, os.stat_result | None]:
    """Return the regular file to write, or None for a stream, and the status of what is there now."""
    target = Path(os.path.realpath(path))
    try:
        old = os.stat(Path(path))
    except FileNotFoundError:
        return target, None
    if stat.S_ISDIR(old.st_mode):
        raise OSError(errno.EISDIR, "It is a folder")
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "It is write-protected")
    # These names stand for a file that is already open, as after `> log`. Replacing it would detach it.
    is_open = os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"))
    return (target if stat.S_ISREG(old.st_mode) and not is_open else None), old


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    """Copy the owner and the mode, as far as this user and this file system allow."""
    if hasattr(os, "chown"):
        for owner in ((-1, old.st_gid), (old.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(path, *owner)
    with contextlib.suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))


def _check_path(path: Any) -> None:
    """Refuse what is not a path. `open` would take a number as a file descriptor, and close it."""
    with contextlib.suppress(TypeError, UnicodeError):
        if b"\0" not in os.fsencode(path):
            return
    raise MexitrainError(f"{shown(path)} is not a path. Give a file's name")


def _decode(content: bytes, source: str) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise MexitrainError(f"{source}: is not text in UTF-8 or UTF-16. Save it as UTF-8") from None


def _unreadable(source: str, language: str, text: str, error: Exception) -> MexitrainError:
    reason = f"it nests deeper than {MAX_NESTING} levels" if isinstance(error, RecursionError) else error
    if re.search("[\u00a0\u2018\u2019\u201c\u201d]", text):  # Word processors and web pages put these in.
        reason = f"{reason}. It has curly quotes or no-break spaces, so retype those as plain ones"
    return MexitrainError(f"{source}: is not valid {language}: {reason}")


def _short_integer(digits: str) -> int:
    if len(digits) > MAX_DIGITS:
        raise ValueError(f"it has a number of over {MAX_DIGITS} digits")
    return int(digits)


def _float_or_text(number: str) -> float | str:
    """Keep a number such as 100.000 as text, so that a whole number's schema can ask which was meant."""
    return number if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number) else float(number)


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
