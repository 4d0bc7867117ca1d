"""Ctrl-C while Numba works. Raised just anywhere, it can be lost in a destructor or leave Numba broken."""

from __future__ import annotations

import contextlib
import functools
import signal
import threading
from collections.abc import Callable, Iterator

_waiting: list[Callable[[], object]] = []


@contextlib.contextmanager
def held() -> Iterator[None]:
    """Keep Ctrl-C waiting until the next `deliver`, or the end."""
    handler = signal.getsignal(signal.SIGINT)
    if not (callable(handler) and _on_main_thread()):
        yield
        return
    signal.signal(signal.SIGINT, lambda *details: _waiting.append(functools.partial(handler, *details)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        deliver()


def deliver() -> None:
    while _waiting and _on_main_thread():
        _waiting.pop()()


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
