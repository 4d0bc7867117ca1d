"""Refusing, before they are allocated, more games than this process has room for."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..errors import MexitrainError, shown

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

# Of a limit on address space, this much is left for the compiler and for threads' stacks.
_HEADROOM = 400 * 2**20


def check_memory(games: int, per_game: int) -> None:
    free, limit = min(_rooms())
    if games * per_game > free:
        free = max(free, 0)
        raise MexitrainError(
            f"{shown(games)} games do not fit in memory: each needs {per_game:,} bytes, and "
            f"{free / 2**30:.1f} GiB is free{limit}. Use at most {free // per_game:,} games"
        )


def _rooms() -> Iterator[tuple[int, str]]:
    import psutil  # A single env never needs it.

    yield psutil.virtual_memory().available, ""
    if not psutil.LINUX:
        return
    process = psutil.Process()
    used = process.memory_info()
    for resource, taken, flag in [(psutil.RLIMIT_AS, used.vms, "v"), (psutil.RLIMIT_DATA, used.data, "d")]:
        if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
            yield limit - taken - _HEADROOM, f" under ulimit -{flag}"
    for room in _container_rooms():
        yield room, " under the container's limit"


def _container_rooms() -> Iterator[int]:
    """What each memory cgroup round this process has left, counting the file cache that it can drop."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, names = _CGROUPS, ("memory.max", "memory.current", "inactive_file")
        elif "memory" in controllers.split(","):
            root = _CGROUPS / "memory"
            names = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file")
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (root / path for path in (own, *own.parents)):
            with contextlib.suppress(OSError, ValueError):  # It is out of sight, or its limit is "max".
                limit, used = (int((folder / name).read_text()) for name in names[:2])
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield limit - used + int(statistics.get(names[2], 0))
