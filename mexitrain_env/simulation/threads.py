"""Counting the usable cores, and checking a `threads` argument."""

from __future__ import annotations

import contextlib
import math
import os

from ..game.checks import check_integer
from .memory import cgroup_folders

MAX_THREADS = 256


def cpu_count() -> int:
    """Return how many cores this process may use, given its affinity and any container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for folder in cgroup_folders("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # cgroups v2, and v1
            with contextlib.suppress(OSError, ValueError):  # The file is missing, or the quota is "max".
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    cores = min(cores, math.ceil(quota / period))
    return cores


def check_threads(threads: int | None) -> int:
    """Return the number of threads that a `threads` argument asks for. `None` means one for each core.

    Raises:
        MexitrainError: If it is not a whole number from 1 to `MAX_THREADS`.
    """
    if threads is None:
        return min(cpu_count(), MAX_THREADS)
    return check_integer("threads", threads, 1, MAX_THREADS)
