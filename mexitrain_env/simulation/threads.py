"""Sharing a kernel's work among threads.

These are plain Python threads over kernels that release the GIL. Numba's own thread pools can
deadlock after a fork, or clash with the OpenMP that torch loads.
"""

from __future__ import annotations

import functools
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from ..game.checks import check_integer

MAX_THREADS = 256

# Parts shrink to this fraction of a thread's share, so that the threads finish nearly together.
_FINEST = 8


def check_threads(threads: int | None) -> int:
    """None means one for each core that this process may use."""
    if threads is not None:
        return check_integer("threads", threads, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def parallel_for(work: Callable[[int, int], object], count: int, threads: int) -> None:
    """Call `work(start, stop)` on consecutive parts of `range(count)`."""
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
    """Several for each thread, so that one which is held up leaves its work to the others."""
    start = 0
    while start < count:
        size = max((count - start) // (2 * threads), count // (_FINEST * threads), 1)
        yield start, min(start + size, count)
        start += size


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, because a fork does not bring its parent's threads along."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="mexitrain")
