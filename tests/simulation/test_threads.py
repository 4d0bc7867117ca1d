import threading

import pytest

from mexitrain_env.simulation.threads import parallel_for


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
