"""Kernels mean what Python means, whichever of the compiler's shortcuts they take."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from mexitrain_env.core.compiler.fingerprint import fingerprint
from mexitrain_env.core.compiler.interpreter import interpreted
from mexitrain_env.core.intrinsics import Interface, array_of, stack_array
from mexitrain_env.core.jit import kernel
from tests.support import ROOT

BOX = np.dtype([("tag", "i1"), ("grid", "i2", (3, 5))], align=True)


@kernel
def count(start, stop, step, out):
    for number in range(start, stop, step):
        out[0] = out[0] * 3 + number
    out[-1] = max(start, stop, step) - min(start, stop)


@kernel
def index(cube, boxes, out):
    for box in range(len(boxes)):
        grid, plane = boxes[box].grid, cube[box]
        for row in range(grid.shape[0]):
            grid[row, -1] += plane[row][1:].size + cube[box, row, 2] + cube[box, row][3]
            out[box, row] = grid[row][4] + plane[:, 1][row] + plane.size + (1 << boxes[box].tag)


@kernel
def triangle(rows):
    return rows + triangle(rows - 1) if rows else 0


@pytest.mark.parametrize("bounds", [(0, 5, 1), (2, 9, 3), (9, 2, -3), (4, 4, 1), (5, 0, 1), (-3, -9, -1)])
def test_ranges_count_as_pythons_do(bounds):
    compiled, plain = np.zeros((2, 2), np.int64)
    count(*bounds, compiled)
    count.py_func(*bounds, plain)
    assert compiled.tolist() == plain.tolist()


def test_items_rows_and_fields_are_where_numpy_has_them():
    results = []
    for run in (index, interpreted(index.py_func)):
        boxes, out = np.zeros(2, BOX), np.zeros((2, 3), np.int32)
        boxes["tag"], boxes["grid"] = 12, np.arange(30).reshape(2, 3, 5)
        run(np.arange(24).reshape(2, 3, 4), boxes, out)
        results.append((boxes["grid"].tolist(), out.tolist()))
    assert results[0] == results[1]
    assert results[0][1][1][2] == (29 + 3 + 22 + 23) + 21 + 12 + 4096


def test_a_kernel_may_call_itself_and_be_pickled():
    assert pickle.loads(pickle.dumps(triangle))(np.int8(100)) == 5050


def test_a_kernel_is_called_by_its_address():
    interface = Interface(array_of(np.int64))
    call = interface.call

    @kernel
    def double(numbers):
        numbers[0] *= 2

    @kernel
    def twice(address, numbers):
        call(address, (numbers,))
        call(address, (numbers,))

    numbers = np.array([3])
    twice(interface.address_of(double), numbers)
    assert numbers[0] == 12


def test_a_kernel_cannot_return_its_scratch_space():
    with pytest.raises(TypeError, match="returns an array"):
        kernel(lambda: stack_array(4, np.int64))()


SOURCE = """
import types, numpy as np
from mexitrain_env.core.jit import {decorator} as decorator
from mexitrain_env.core.machine import intrinsic

settings = types.ModuleType("settings")
settings.SIZE, LANES, UNUSED = {size}, {lanes}, {unused}
WEIGHTS, KIND = np.array([1, {weight}]), np.dtype("{kind}")

def lanes():
    return LANES

@intrinsic(None)
def instruction(_typing):
    return lambda: lanes()

@decorator
def callee():
    return instruction() + {literal}  # {comment}

def caller():
    return callee() + settings.SIZE + WEIGHTS[1] + KIND.itemsize
"""
USUAL = dict.fromkeys(("size", "weight", "lanes", "unused", "literal", "comment"), 1)


def fingerprint_with(**changes):
    names = {"__name__": "mine"}
    exec(SOURCE.format(**USUAL | {"decorator": "kernel", "kind": "i4"} | changes), names)
    return fingerprint(names["caller"])


@pytest.mark.parametrize(
    "change",
    [
        {"size": 2},
        {"weight": 2},
        {"kind": "i8"},
        {"lanes": 2},
        {"literal": 1.0},
        {"decorator": "float_kernel"},
    ],
    ids=str,
)
def test_the_fingerprint_follows_all_that_a_kernel_can_reach(change):
    assert fingerprint_with(**change) != fingerprint_with()


def test_the_fingerprint_ignores_what_a_kernel_cannot_reach():
    assert fingerprint_with(unused=2, comment="new") == fingerprint_with()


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


def test_without_the_compiler_the_same_games_are_played(capsys, tmp_path):
    env = os.environ | {"NUMBA_DISABLE_JIT": "1", "MEXITRAIN_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", GAMES]
    plain = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=300)
    exec(GAMES, {})
    assert (plain.stderr, plain.stdout) == ("", capsys.readouterr().out)
    assert not (tmp_path / "cache").exists()
