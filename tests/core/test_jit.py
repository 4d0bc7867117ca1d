"""Kernels mean what Python means, with and without the compiler."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import TypingError

from mexitrain_env.core.interpreter import interpreted
from mexitrain_env.core.intrinsics import Interface, array_of, stack_array
from mexitrain_env.core.jit import kernel
from tests.support import ROOT

BOX = np.dtype([("tag", "i1"), ("grid", "i2", (3, 5))], align=True)
NUMBERS = Interface(array_of(np.int64))
call = NUMBERS.call


@kernel
def item(numbers, at):
    return numbers[at]


@kernel
def index(boxes, at, out):
    box = boxes[at]
    out[at] = item(box.grid[at], at - 1) + box.grid[at, at] + (1 << box.tag)


@kernel
def double(numbers):
    numbers[0] *= 2


@kernel
def twice(address, numbers):
    call(address, (numbers,))
    call(address, (numbers,))


@kernel
def leak():
    return stack_array(4, np.int64)


@pytest.mark.parametrize("run", [index, interpreted(index.py_func)], ids=["compiled", "interpreted"])
def test_a_negative_index_counts_from_the_end_and_small_integers_do_not_overflow(run):
    boxes, out = np.zeros(2, BOX), np.zeros(3, np.int32)
    boxes["tag"], boxes["grid"] = 12, np.arange(30).reshape(2, 3, 5)
    run(boxes, -1, out)
    assert out.tolist() == [0, 0, 28 + 29 + 4096]


def test_a_kernel_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(double)) is double


def test_a_kernel_is_called_by_its_address():
    numbers = np.array([3])
    twice(NUMBERS.address_of(double), numbers)
    assert numbers[0] == 12


def test_a_kernel_cannot_return_a_stack_array():
    with pytest.raises((TypeError, TypingError), match="returning of array"):
        leak()


GAMES = """
import gymnasium, mexitrain_env
env = gymnasium.make("MexicanTrain-v0", opponents=["random", "strategist", "champion"], hand_size=6)
seen, info = env.reset(seed=0)
over = False
while not over:
    seen, reward, over, _, info = env.step(info["action_mask"].argmax())
    print(info["action_mask"].nonzero(), (seen * 7919).round(-2).sum(), reward)
batch = mexitrain_env.Batch(mexitrain_env.Rules(), 2, seed=0, observation="basic")
print(batch.step(batch.reset().action_mask.argmax(1)).action_mask.nonzero())
"""


@pytest.mark.slow
def test_without_the_compiler_the_same_games_are_played(capsys, tmp_path):
    env = os.environ | {"NUMBA_DISABLE_JIT": "1", "MEXITRAIN_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", GAMES]
    plain = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=300)
    exec(GAMES, {})
    assert (plain.stderr, plain.stdout) == ("", capsys.readouterr().out)
    assert not (tmp_path / "cache").exists()
