"""Sharing work among threads.

These are plain Python threads over kernels that release the GIL. Numba's own thread pools can deadlock
after a fork, or clash with the OpenMP that torch loads. A `ThreadPoolExecutor` can deadlock too, because
Ctrl-C may leave one of its locks held. Here no helper thread ever waits for a lock that the caller takes.
"""

from __future__ import annotations

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from queue import SimpleQueue
from typing import Any

# Parts shrink to this fraction of a thread's share, so that the threads finish nearly together.
_FINEST = 8


def parallel_for(work: Callable[[int, int], object], count: int, threads: int) -> None:
    """Call `work(start, stop)` on consecutive parts of `range(count)`, on up to `threads` threads.

    Like `call_each`, it returns or raises only when no thread is still working.
    """
    threads = min(threads, count)
    if threads <= 1:
        work(0, count)
        return
    work(0, 0)  # Any compiling is done here, where Ctrl-C can stop it.
    call_each(work, _parts(count, threads), threads)


def call_each(work: Callable[..., object], calls: Iterable[tuple[Any, ...]], threads: int) -> None:
    """Call `work(*arguments)` for each item of `calls`, on up to `threads` threads, including this one.

    It returns, or raises a call's exception, only when no thread is still working.
    """
    if threads <= 1:
        for arguments in calls:
            work(*arguments)
        return
    waiting, errors = deque(calls), list[BaseException]()
    # A helper holds its lock while it works. Once the caller has the lock, that helper will not begin.
    locks = [threading.RLock() for _ in range(min(threads, len(waiting)) - 1)]

    def take_calls() -> None:
        while not errors:
            try:
                arguments = waiting.popleft()
            except IndexError:
                return
            work(*arguments)

    def help_out(lock: threading.RLock) -> None:
        if lock.acquire(blocking=False):
            try:
                take_calls()
            except BaseException as error:
                errors.append(error)
            lock.release()

    def wait_for_helpers() -> None:
        waiting.clear()
        for lock in locks:
            lock.acquire()

    try:
        _helpers(os.getpid()).start([functools.partial(help_out, lock) for lock in locks])
        take_calls()
        wait_for_helpers()  # This is inside the `try`, so that we wait again if Ctrl-C cuts it short.
    except BaseException:
        wait_for_helpers()
        raise
    if errors:
        raise errors[0]


def _parts(count: int, threads: int) -> Iterator[tuple[int, int]]:
    """Split the range into several parts a thread, so that the others can take over a slow one's work."""
    start = 0
    while start < count:
        size = max((count - start) // (2 * threads), count // (_FINEST * threads), 1)
        yield start, min(start + size, count)
        start += size


class _Helpers:
    """A pool of daemon threads, which grows until it has one for each job in a call of `start`."""

    def __init__(self) -> None:
        self._jobs, self._count = SimpleQueue[Callable[[], None]](), 0

    def start(self, jobs: list[Callable[[], None]]) -> None:
        while self._count < len(jobs):
            threading.Thread(target=self._serve, name="mexitrain", daemon=True).start()
            self._count += 1
        for job in jobs:
            self._jobs.put(job)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()


@functools.cache
def _helpers(_process: int) -> _Helpers:
    """Return this process's helpers. A forked child needs its own, since threads do not survive."""
    return _Helpers()
