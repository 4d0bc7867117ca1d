import copy

import pytest
import torch

from mexitrain_env.simulation.recycling import Recycler


def address(array):
    return array.__array_interface__["data"][0]


def test_an_array_is_used_again_once_it_is_dropped():
    recycler = Recycler((4, 3))
    recycler.take()[:] = 7
    assert (recycler.take() == 7).all()
    assert address(copy.deepcopy(recycler).take()) != address(recycler.take())


@pytest.mark.parametrize(
    "hold", [lambda array: array, lambda array: array[1, 1:], memoryview, torch.from_numpy]
)
def test_an_array_is_never_used_again_while_anything_holds_part_of_it(hold):
    recycler = Recycler((4, 3))
    first = recycler.take()
    first[:] = 1
    held = hold(first)
    before = held.tolist()
    del first
    for _ in range(5):
        recycler.take()[:] = 2
    assert held.tolist() == before
