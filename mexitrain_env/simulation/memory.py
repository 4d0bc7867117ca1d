"""The check that work fits in memory, made before it is allocated."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..errors import MexitrainError, shown

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

# The files that hold a cgroup's limit and usage, and the statistic for its file cache, in v2 and in v1.
_CGROUP_NAMES = [
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
]

# Of a limit on address space, this much is left for the compiler and for threads' stacks.
_HEADROOM = 400 * 2**20


def check_memory(count: int, bytes_each: int, unit: str = "games", processes: int = 1) -> None:
    """Refuse work that would not fit in free memory, a container's limit, `ulimit -v` or `ulimit -d`.

    Args:
        count: How many items this process is about to allocate.
        bytes_each: The size of one item.
        unit: What the message calls the items, in the plural.
        processes: How many processes on this machine will each allocate as much, such as the local ranks
            of a training run. They share the machine and the container, but each has its own `ulimit`.

    Raises:
        MexitrainError: If the items do not fit. The message says how many would.
    """
    free, limit = min(_free_bytes(processes))
    if count * bytes_each > free:
        free = max(free, 0)
        raise MexitrainError(
            f"{shown(count)} {unit} do not fit in memory: each needs {bytes_each:,} bytes, and "
            f"{free / 2**30:.1f} GiB is free{limit}. Use at most {free // bytes_each:,} {unit}"
        )


def cgroup_folders(controller: str) -> Iterator[Path]:
    """Yield the folder of each Linux cgroup that may limit this process, from its own up to the root.

    Args:
        controller: The resource, `"memory"` or `"cpu"`.
    """
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # Version 2 names no controllers.
            root, own = _CGROUPS / controller if controllers else _CGROUPS, Path(group.lstrip("/"))
            yield from (root / path for path in (own, *own.parents))


def _free_bytes(processes: int) -> Iterator[tuple[int, str]]:
    """Yield what one process may allocate under each limit, with the limit's words for a message."""
    import psutil  # A single env never needs it.

    shared = f" for each of {processes} processes" if processes > 1 else ""
    yield psutil.virtual_memory().available // processes, shared
    if not psutil.LINUX:
        return
    process = psutil.Process()
    used = process.memory_info()
    for resource, taken, flag in [(psutil.RLIMIT_AS, used.vms, "v"), (psutil.RLIMIT_DATA, used.data, "d")]:
        if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
            yield limit - taken - _HEADROOM, f" under ulimit -{flag}"
    for free in _free_in_cgroups():
        yield free // processes, f"{shared} under the container's limit"


def _free_in_cgroups() -> Iterator[int]:
    """Yield what each memory cgroup has left, counting the file cache that it can drop."""
    for folder in cgroup_folders("memory"):
        for limit, usage, cache in _CGROUP_NAMES:
            with contextlib.suppress(OSError, ValueError):  # The file is missing, or the limit is "max".
                free = int((folder / limit).read_text()) - int((folder / usage).read_text())
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield free + int(statistics.get(cache, 0))
