"""Counting the usable cores, and sharing a kernel's work among threads.

These are plain Python threads over kernels that release the GIL. Numba's own thread pools can
deadlock after a fork, or clash with the OpenMP that torch loads.
"""

from __future__ import annotations

import contextlib
import functools
import math
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from ..game.checks import check_integer
from .memory import cgroup_folders

MAX_THREADS = 256

# Parts shrink to this fraction of a thread's share, so that the threads finish nearly together.
_FINEST = 8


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


def parallel_for(work: Callable[[int, int], object], count: int, threads: int) -> None:
    """Call `work(start, stop)` on consecutive parts of `range(count)`, on up to `threads` threads.

    It returns, or raises a part's exception, only when no thread is still working.
    """
    threads = min(threads, count)
    if threads <= 1:
        work(0, count)
        return
    work(0, 0)  # Any compiling is done here, where Ctrl-C can stop it.
    waiting = deque(_parts(count, threads))

    def take_parts() -> None:
        while True:
            try:
                start, stop = waiting.popleft()
            except IndexError:
                return
            work(start, stop)

    others = [_pool(os.getpid()).submit(take_parts) for _ in range(threads - 1)]
    try:
        take_parts()
    finally:
        waiting.clear()
        # A thread that has not even woken has nothing left to do, and is not waited for.
        errors = [other.exception() for other in others if not other.cancel()]
    for error in errors:
        if error is not None:
            raise error


def _parts(count: int, threads: int) -> Iterator[tuple[int, int]]:
    """Split the range into several parts a thread, so that the others can take over a slow one's work."""
    start = 0
    while start < count:
        size = max((count - start) // (2 * threads), count // (_FINEST * threads), 1)
        yield start, min(start + size, count)
        start += size


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Return this process's thread pool. A forked child needs its own, since threads do not survive."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="mexitrain")
