import itertools
import subprocess
import sys
import threading
import time

import pytest

from mexitrain_env.parallel import parallel_for
from tests.support import ROOT


@pytest.mark.parametrize("threads", [1, 2, 3, 16])
@pytest.mark.parametrize("count", [0, 1, 2, 7, 1024])
def test_every_index_is_worked_on_once(count, threads):
    done = []
    parallel_for(lambda start, stop: done.extend(range(start, stop)), count, threads)
    assert sorted(done) == list(range(count))


def test_the_caller_compiles_first_and_hears_of_another_threads_error():
    caller, calls, failed = threading.current_thread(), [], threading.Event()

    def work(start, stop):
        calls.append((threading.current_thread(), start, stop))
        if threading.current_thread() is not caller:
            failed.set()
            raise KeyError("elsewhere")
        assert not stop or failed.wait(30)

    with pytest.raises(KeyError, match="elsewhere"):
        parallel_for(work, 100, 2)
    assert calls[0] == (caller, 0, 0)


def interrupt_at_every_moment():
    """Raise KeyboardInterrupt wherever Python could handle a signal: as a function begins or returns."""
    working, done = [], []

    def work(start, stop):
        if threading.current_thread() is not threading.main_thread():
            working.append(start)
            time.sleep(0.003)
            working.remove(start)
        time.sleep(0.001)
        done.extend(range(start, stop))

    def interrupt(_frame, event, _argument):
        if event in ("call", "c_return") and next(moments) == chosen:
            raise KeyboardInterrupt

    parallel_for(work, 6, 3)
    for chosen in itertools.count():
        moments, interrupted = itertools.count(), False
        try:
            sys.setprofile(interrupt)
            parallel_for(work, 6, 3)
            sys.setprofile(None)
        except KeyboardInterrupt:
            interrupted = True
        assert not working
        done.clear()
        parallel_for(work, 6, 3)
        assert sorted(done) == list(range(6))
        if not interrupted:
            return chosen


def test_ctrl_c_at_any_moment_leaves_the_threads_idle_and_usable_and_the_process_can_exit():
    program = "from tests.test_parallel import *; print(interrupt_at_every_moment())"
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > 20
