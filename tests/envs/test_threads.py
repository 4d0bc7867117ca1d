"""Results never depend on the thread count, and threads are safe beside torch and in worker processes."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

from mexitrain_env import Batch

from .support import batch_steps, make_vec, same, vector_steps


def play(threads):
    """Both kinds of batch, long enough for episodes to end."""
    envs = make_vec(
        7, None, opponent_pool=["random", "strategist"], threads=threads, autoreset_mode="SameStep"
    )
    batch = Batch(num_games=7, seed=0, threads=threads)
    return envs.reset(seed=0), vector_steps(envs, 30), batch_steps(batch, 80)


@pytest.mark.parametrize("threads", [2, 3, 16, None])
def test_results_do_not_depend_on_the_thread_count(threads):
    assert same(play(threads), play(1))


@pytest.mark.slow
def test_threads_beside_torchs_own_and_beside_each_other():
    torch = pytest.importorskip("torch")
    before, expected, matrix = torch.get_num_threads(), play(1), torch.ones(256, 256)
    torch.set_num_threads(2)
    try:
        with ThreadPoolExecutor(2) as pool:
            runs = [pool.submit(play, 2) for _ in range(2)]
            for _ in range(50):
                assert (matrix @ matrix == 256).all()
            assert all(same(run.result(timeout=120), expected) for run in runs)
    finally:
        torch.set_num_threads(before)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_threads_in_worker_processes(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    expected = play(2)  # The parent's threads are alive now, and a fork leaves them behind.
    with multiprocessing.get_context(method).Pool(1) as workers:
        assert same(workers.apply_async(play, [2]).get(timeout=120), expected)
