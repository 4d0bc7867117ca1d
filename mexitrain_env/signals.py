"""Stopping on Ctrl-C, SIGTERM or a hang-up without losing work.

The first signal raises KeyboardInterrupt: at once, or inside `deferred()` at the next call of `check()`.
A second Ctrl-C ends the process without waiting for anything to be saved.
"""

from __future__ import annotations

import contextlib
import dataclasses
import signal
import threading
import time
from collections.abc import Callable, Iterator

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SAME_PRESS = 0.05  # seconds. `timeout` and other wrappers deliver one signal twice.


@dataclasses.dataclass
class _Stop:
    signal: int | None = None
    time: float = 0.0
    deferred: bool = False


_stop = _Stop()


def requested() -> bool:
    """Return whether a signal has asked the process to stop."""
    return _stop.signal is not None


def exit_status() -> int:
    """Return the status that a shell gives for the signal, such as 130 for Ctrl-C."""
    return 128 + (_stop.signal or signal.SIGINT)


def check() -> None:
    """Raise KeyboardInterrupt if a stop has been requested. Call this wherever it is safe to stop."""
    if requested():
        raise KeyboardInterrupt


def interrupt(number: int, _frame: object) -> None:
    """Handle one of the signals."""
    if not requested():
        _stop.signal, _stop.time = number, time.monotonic()
        if not _stop.deferred:
            raise KeyboardInterrupt
    elif number == signal.SIGINT and time.monotonic() - _stop.time > _SAME_PRESS:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


@contextlib.contextmanager
def handling_signals() -> Iterator[None]:
    """Install the handler for a block. A signal that is ignored, as under `nohup`, stays ignored."""
    if not _on_main_thread() or interrupt in map(signal.getsignal, _SIGNALS):
        yield
        return
    usual = {number: signal.getsignal(number) for number in _SIGNALS}
    for number, handler in usual.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        _stop.signal = None


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """Let only `check()` raise within a block, so that a signal cannot land in the middle of its work."""
    if not _on_main_thread():  # Signals are only ever handled there.
        yield
        return
    before, _stop.deferred = _stop.deferred, True
    try:
        yield
    finally:
        _stop.deferred = before


@contextlib.contextmanager
def saving_if_stopped(save: Callable[[], object]) -> Iterator[None]:
    """Call `save` if the block raises, and let no first signal interrupt that call."""
    try:
        yield
    except BaseException:
        with deferred():
            save()
        raise


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
