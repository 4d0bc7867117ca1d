"""Sharing a kernel's work among threads.

These are plain Python threads over kernels that release the GIL. Numba's own thread pools can
deadlock after a fork, or clash with the OpenMP that torch loads.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from .checks import check_integer

MAX_THREADS = 256


def check_threads(threads: int | None) -> int:
    """None means one for each core that this process may use."""
    if threads is not None:
        return check_integer("threads", threads, 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


def run_in_parts(work: Callable[[int, int], object], count: int, threads: int) -> None:
    """Call `work(start, stop)` on consecutive parts of `range(count)`, one for each thread."""
    parts = max(min(threads, count), 1)
    if parts == 1:
        work(0, count)
        return
    edges = [count * part // parts for part in range(parts + 1)]
    others = [_pool(os.getpid()).submit(work, edges[part], edges[part + 1]) for part in range(1, parts)]
    try:
        work(0, edges[1])
    finally:
        wait(others)
    for other in others:
        other.result()


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, because a fork does not bring its parent's threads along."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="mexitrain")
