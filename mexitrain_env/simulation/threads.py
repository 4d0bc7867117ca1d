"""Sharing a kernel's work among threads.

These are plain Python threads over kernels that release the GIL. Numba's own thread pools can
deadlock after a fork, or clash with the OpenMP that torch loads.
"""

from __future__ import annotations

import functools
import itertools
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from ..game.checks import check_integer

MAX_THREADS = 256

# More than one, so that a thread which is held up leaves its work to the others.
_PARTS_PER_THREAD = 4


def check_threads(threads: int | None) -> int:
    """None means one for each core that this process may use."""
    if threads is not None:
        return check_integer("threads", threads, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def run_in_parts(work: Callable[[int, int], object], count: int, threads: int) -> None:
    """Call `work(start, stop)` on consecutive parts of `range(count)`."""
    threads = min(threads, count)
    if threads <= 1:
        work(0, count)
        return
    work(0, 0)  # Any compiling is done here, where Ctrl-C can stop it.
    parts = min(threads * _PARTS_PER_THREAD, count)
    waiting = deque(itertools.pairwise(count * part // parts for part in range(parts + 1)))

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
        wait(others)
    for other in others:
        other.result()


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, because a fork does not bring its parent's threads along."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="mexitrain")
