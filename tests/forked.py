"""`mexitrain` as a process of its own that starts at once: it has all that the tests have loaded."""

import multiprocessing
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest

from mexitrain_env.cli.main import main

TIMEOUT = 240  # Long enough to compile with an empty cache.


class Forked:
    def __init__(self, words, prepare=None, encoding="utf-8"):
        """`prepare` is called in the new process, before the command."""
        if "fork" not in multiprocessing.get_all_start_methods():
            pytest.skip("this system cannot fork")
        self._folder, self._encoding = tempfile.TemporaryDirectory(), encoding
        self._outputs = {name: Path(self._folder.name, name) for name in ("stdout", "stderr")}
        for path in self._outputs.values():
            path.touch()
        self._process = multiprocessing.get_context("fork").Process(target=self._run, args=(words, prepare))
        self._process.start()

    def _run(self, words, prepare):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A test run in the background ignores it.
        for descriptor, (name, path) in enumerate(self._outputs.items(), start=1):
            os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), descriptor)
            setattr(sys, name, os.fdopen(descriptor, "w", 1, self._encoding))
        if prepare:
            prepare()
        main(list(map(str, words)))

    @property
    def stdout(self):
        return self._outputs["stdout"].read_text(self._encoding)

    @property
    def stderr(self):
        return self._outputs["stderr"].read_text(self._encoding)

    def send(self, number):
        os.kill(self._process.pid, number)

    def wait_until(self, condition):
        """Fail at once if the command ends first."""
        wait_until(lambda: condition() or not self._process.is_alive())
        assert condition(), self.stderr

    def wait(self, timeout=TIMEOUT):
        """The exit status, or None if it is still running."""
        self._process.join(timeout)
        return self._process.exitcode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.join(TIMEOUT)
        self._folder.cleanup()


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def get_stuck(seconds=10 * TIMEOUT):
    """Be deaf to signals, as a thread is in a long call to compiled code."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    print("stuck", file=sys.stderr)
    time.sleep(seconds)
