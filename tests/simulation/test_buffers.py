import copy
import weakref

import pytest
import torch

from mexitrain_env.simulation.buffers import BufferPool


def test_an_array_is_used_again_once_it_is_dropped():
    recycler = BufferPool((64, 256))
    memory = weakref.ref(recycler.take().base)  # An address could come back from the allocator by luck.
    assert recycler.take().base is memory() is not None
    assert copy.deepcopy(recycler).take().base is not memory()


def test_two_arrays_serve_a_caller_that_holds_each_until_the_next():
    recycler, seen = BufferPool((64, 256)), []
    for _ in range(6):
        held = recycler.take()
        seen.append(weakref.ref(held.base))
    assert all(memory() is seen[turn % 2]() is not None for turn, memory in enumerate(seen))


@pytest.mark.parametrize(
    "hold", [lambda array: array, lambda array: array[1, 1:], memoryview, torch.from_numpy]
)
def test_an_array_is_never_used_again_while_anything_holds_part_of_it(hold):
    recycler = BufferPool((64, 256))
    first = recycler.take()
    first[:] = 1
    held = hold(first)
    before = held.tolist()
    del first
    for _ in range(5):
        recycler.take()[:] = 2
    assert held.tolist() == before
