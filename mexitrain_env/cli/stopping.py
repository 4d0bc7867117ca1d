"""How a command ends on Ctrl-C or SIGTERM.

The first signal raises KeyboardInterrupt. Python can only do that between bytecodes, and may then wait
for threads that are compiling, so a watchdog ends the process if it is still there after `GRACE` seconds.
A second Ctrl-C is left to the system, which ends it at once.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import ctypes
import dataclasses
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator

import click

GRACE = 1.0

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SAME_PRESS = 0.05  # seconds. `timeout` and other wrappers deliver one signal twice.
_SHOW_CURSOR = "\x1b[?25h"


@dataclasses.dataclass
class _Stop:
    signal: int | None = None
    raised: bool = False  # KeyboardInterrupt comes once, so that it cannot break into the saving.
    last_act: Callable[[], object] | None = None


_stop = _Stop()


def requested() -> bool:
    return _stop.signal is not None


def exit_status() -> int:
    """As shells give it: 130 for Ctrl-C, and 143 for SIGTERM."""
    return 128 + (_stop.signal or signal.SIGINT)


def interrupt(number: int, _frame: object) -> None:
    """The handler of both signals."""
    _stop.signal = _stop.signal or number
    if not _stop.raised:
        _stop.raised = True
        raise KeyboardInterrupt


@contextlib.contextmanager
def handling_signals() -> Iterator[None]:
    """A signal that is being ignored, as Ctrl-C is by a script's background job, stays ignored."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual_hook, usual = sys.unraisablehook, {number: signal.getsignal(number) for number in _SIGNALS}

    def press_again(dropped: sys.UnraisableHookArgs) -> None:
        """Python drops an exception that is raised in a finaliser, or in one of the compiler's callbacks."""
        if dropped.exc_type is KeyboardInterrupt:
            _stop.raised = False
            threading.Timer(_SAME_PRESS, _thread.interrupt_main, [_stop.signal or signal.SIGINT]).start()
        else:
            usual_hook(dropped)

    _stop.signal, _stop.raised, _stop.last_act = None, False, None
    sys.unraisablehook = press_again
    for number, handler in usual.items():
        if handler != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        sys.unraisablehook = usual_hook
        for number, handler in usual.items():
            signal.signal(number, handler)


def before_cutting_off(last_act: Callable[[], object]) -> None:
    """Have the watchdog call this, on its own thread, and wait for it before it ends the process."""
    _stop.last_act = last_act


@contextlib.contextmanager
def saving_if_stopped(save: Callable[[], object]) -> Iterator[None]:
    """Call `save` once if the block does not reach its end, even if the main thread is stuck inside it."""
    lock, waiting = threading.Lock(), [save]

    def save_once() -> None:
        _stop.raised = True
        with lock:
            if waiting:
                waiting.pop()()

    before_cutting_off(save_once)
    try:
        yield
    except BaseException:
        save_once()
        raise
    waiting.clear()


@contextlib.contextmanager
def watchdog() -> Iterator[None]:
    """For a process that is ours to end. After a signal it stays on guard while Python shuts down."""
    # Python's low-level handler writes each signal's number here, whatever the main thread is doing.
    signals, writer = socket.socketpair()
    writer.setblocking(False)
    usual = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))
    own_status: list[int] = []
    atexit.register(_skip_teardown, own_status)  # The last to be registered runs first, so this comes late.
    threading.Thread(target=_watch, args=(signals, own_status), daemon=True).start()
    try:
        yield
    except SystemExit as ending:
        own_status.append(ending.code if isinstance(ending.code, int) else 1)
        raise
    finally:
        signal.set_wakeup_fd(usual)
        writer.close()


def _skip_teardown(own_status: list[int]) -> None:
    """With torch loaded, Python takes seconds to free its modules, and no watchdog can run meanwhile."""
    if requested() and own_status:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(own_status[0])


def _watch(signals: socket.socket, own_status: list[int]) -> None:
    while (received := signals.recv(1)) and received[0] not in _SIGNALS:
        pass
    if not received:
        signals.close()  # After a signal it stays open, or Python would complain of the next one.
        return
    _stop.signal = _stop.signal or received[0]
    time.sleep(_SAME_PRESS)
    # `signal.signal` works only on the main thread.
    ctypes.pythonapi.PyOS_setsig(int(signal.SIGINT), ctypes.c_void_p(int(signal.SIG_DFL)))
    with contextlib.suppress(OSError):
        click.echo(_SHOW_CURSOR, nl=False, err=True)  # A progress bar that is cut off would leave it hidden.
    time.sleep(GRACE)
    try:
        if _stop.last_act:
            _stop.last_act()
        elif not own_status:
            click.echo("Interrupted.", err=True)
        sys.stdout.flush()
    except Exception as error:
        click.echo(f"Error: {error}", err=True)
    finally:
        os._exit(own_status[0] if own_status else exit_status())
