import copy
import pickle
import weakref

import numpy as np
import pytest

from mexitrain_env.simulation.buffers import BufferPool


def storage_of(array):
    """A weak reference to the memory's owner. An address could come back from the allocator by luck."""
    return weakref.ref(array.base.base.obj)


def test_an_array_is_used_again_once_it_is_dropped():
    pool = BufferPool((64, 256))
    storage = storage_of(pool.take())
    assert storage_of(pool.take())() is storage() is not None
    assert storage_of(copy.deepcopy(pool).take())() is not storage()


def test_two_arrays_serve_a_caller_that_holds_each_until_the_next():
    pool, seen = BufferPool((64, 256)), []
    for _ in range(6):
        held = pool.take()
        seen.append(storage_of(held))
    assert all(storage() is seen[turn % 2]() is not None for turn, storage in enumerate(seen))


@pytest.mark.parametrize(
    "hold",
    [
        lambda array: array,
        lambda array: array[1, 1:].T.view(np.int32),
        lambda array: array.base,
        lambda array: array.view(np.recarray),
        memoryview,
        lambda array: pickle.PickleBuffer(array).raw(),
        np.from_dlpack,
        lambda array: pytest.importorskip("torch").from_numpy(array),
    ],
)
def test_an_array_is_never_used_again_while_anything_holds_part_of_it(hold):
    pool = BufferPool((64, 256))
    first = pool.take()
    first[:] = 1
    held = hold(first)
    before = held.tolist()
    del first
    for _ in range(5):
        pool.take()[:] = 2
    assert held.tolist() == before
