"""The guard round Numba's cache, tried on tiny kernels in new processes."""

import os
import shutil
import subprocess
import sys

import numba
import pytest

from mexitrain_env.core import cache
from tests.support import ROOT

CALLEE = '''
from mexitrain_env.core.jit import kernel

@kernel
def step(number):
    """{docstring}"""
    return number + {size}
'''
AGENT = """
from callee import step
from mexitrain_env.core.jit import kernel

@kernel
def twice(number):
    return step(step(number))
"""
RUN = "from caller import twice; print(twice(0), twice(0.5))"
NOTE = "mexitrain: compiling the engine once; later runs start at once.\n"
COMPILED, LOADED = ("2 2.5\n", NOTE), ("2 2.5\n", "")


class Project:
    """Two modules, with a kernel in each."""

    def __init__(self, folder, cache_folder):
        self.folder, self.cache = folder, cache_folder
        folder.mkdir()
        (folder / "caller.py").write_text(AGENT)
        self.edit()

    def edit(self, size=1, docstring="Add."):
        (self.folder / "callee.py").write_text(CALLEE.format(size=size, docstring=docstring))

    def start(self, program=RUN):
        env = os.environ | {"MEXITRAIN_CACHE": str(self.cache), "PYTHONPATH": str(ROOT)}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-B", "-c", program]
        return subprocess.Popen(command, cwd=self.folder, env=env, text=True, **pipes)

    def run(self, program=RUN):
        with self.start(program) as process:
            try:
                return process.communicate(timeout=120)
            finally:
                process.kill()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "source", tmp_path / "cache")


@pytest.fixture(scope="module")
def filled_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled")
    assert Project(folder / "source", folder / "cache").run() == COMPILED
    return folder / "cache"


@pytest.fixture
def filled(project, filled_cache):
    """A project whose cache was filled from a copy of it at another path."""
    shutil.copytree(filled_cache, project.cache)
    return project


@pytest.mark.slow
def test_a_new_docstring_compiles_nothing_but_an_edited_callee_is_never_stale(filled):
    filled.edit(docstring="Add\n\none.")
    assert filled.run() == LOADED
    filled.edit(size=5)
    assert filled.run() == ("10 10.5\n", NOTE)


@pytest.mark.slow
def test_a_damaged_cache_is_compiled_again(filled):
    (index, _), (_, code) = (sorted(filled.cache.glob(f"*/*.{suffix}")) for suffix in ("nbi", "nbc"))
    index.write_bytes(index.read_bytes()[:-20])
    damaged = bytearray(code.read_bytes())
    damaged[len(damaged) // 4] ^= 1
    code.write_bytes(damaged)
    assert filled.run() == COMPILED
    assert code.read_bytes() != damaged
    assert filled.run() == LOADED


# Permissions would not stop root, so this refuses every write instead.
READ_ONLY = """
import os, sys

def refuse(event, arguments):
    if event in ("os.mkdir", "os.rename") or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise PermissionError(13, "Read-only")

sys.addaudithook(refuse)
"""


@pytest.mark.slow
def test_a_filled_cache_is_used_when_nothing_can_be_written(filled):
    assert filled.run(READ_ONLY + RUN) == LOADED


@pytest.mark.slow
def test_it_works_without_a_writable_cache_and_says_how_to_get_one(project):
    project.cache.touch()  # Not even root can make a folder inside a file.
    printed, note = project.run()
    assert printed == "2 2.5\n"
    assert note.count("\n") == 1 and "set MEXITRAIN_CACHE to a writable folder" in note


@pytest.mark.slow
def test_workers_that_start_together_get_right_results(project):
    program = "from caller import twice; print(flush=True); input(); print([twice(n) for n in {}])"
    workers = [project.start(program.format(numbers)) for numbers in ([0, 0.5], [0.5, 0], [0, 0.5])]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        os.write(worker.stdin.fileno(), b"\n")
    printed, notes = zip(*(worker.communicate(timeout=120) for worker in workers), strict=True)
    assert printed == ("[2, 2.5]\n", "[2.5, 2]\n", "[2, 2.5]\n")
    assert 1 <= notes.count(NOTE) <= 2  # Each of the two signatures is compiled once.
    assert project.run() == LOADED


DURING_A_COMPILE = """
import gc, os, signal, threading, time
from numba.core import event
from caller import twice

class Listener(event.Listener):
    def on_start(self, _event):
        once = steps.pop() if steps else lambda: None
        once()

    def on_end(self, _event):
        pass

event.register("numba:compile", Listener())
"""
FORK = """
compiling = threading.Event()
steps = [lambda: (compiling.set(), time.sleep(0.3))]
threading.Thread(target=twice, args=(0,)).start()
compiling.wait()
if os.fork() == 0:
    signal.alarm(60)
    print(twice(0), twice(0.5), gc.isenabled(), flush=True)
    os._exit(0)
os.wait()
"""
INTERRUPT = """
class Litter:
    def __del__(self):  # Python discards what is raised in here.
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
steps = [Litter]
try:
    twice(0)
except KeyboardInterrupt:
    print("stopped with", len(twice.func.signatures), signal.getsignal(signal.SIGINT).__name__)
print(twice(0))
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_fork_during_a_compile_does_not_hang_the_child(project):
    assert project.run(DURING_A_COMPILE + FORK)[0] == "2 2.5 True\n"


@pytest.mark.slow
def test_ctrl_c_stops_a_compile_at_the_next_kernel_and_is_never_lost(project):
    assert project.run(DURING_A_COMPILE + INTERRUPT) == ("stopped with 0 default_int_handler\n2\n", NOTE)


OWN_FUNCTION = """
import numba
from caller import twice
twice(0)
import mine
print(mine.halve(4), mine.halve.stats.cache_path.endswith("__pycache__"))
"""


@pytest.mark.slow
def test_a_users_own_numba_functions_keep_their_usual_cache(filled):
    (filled.folder / "mine.py").write_text("import numba\nhalve = numba.njit(cache=True)(lambda n: n / 2)")
    assert filled.run(OWN_FUNCTION) == ("2.0 True\n", "")


SOURCE = """
import collections, types, numpy as np
from mexitrain_env.core.intrinsics import intrinsic
from mexitrain_env.core.jit import kernel, {decorator} as decorator

settings = types.ModuleType("settings")
settings.SIZE, LANES, UNUSED = {size}, {lanes}, {unused}
WEIGHTS, KIND = np.array([1, {weight}]), np.dtype("{kind}")
Pair = collections.namedtuple("Pair", "{fields}")

def lanes():
    return LANES

@intrinsic(None)
def instruction(_typing):
    return lambda: lanes()

@decorator
def callee():
    return instruction() + {literal}  # {comment}

@kernel
def caller():
    return callee() + settings.SIZE + WEIGHTS[1] + KIND.itemsize + Pair(1, 2).a
"""
USUAL = dict.fromkeys(("size", "weight", "lanes", "unused", "literal", "comment"), 1)


def key_with(**changes):
    names = {"__name__": "mine"}
    exec(SOURCE.format(**USUAL | {"decorator": "kernel", "kind": "i4", "fields": "a b"} | changes), names)
    return cache._key(names["caller"], ())


@pytest.mark.parametrize(
    "change",
    [
        {"size": 2},
        {"weight": 2},
        {"kind": "i8"},
        {"fields": "b a"},
        {"lanes": 2},
        {"literal": 1.0},
        {"decorator": "float_kernel"},
    ],
    ids=str,
)
def test_the_key_follows_all_that_a_kernel_can_reach(change):
    assert key_with(**change) != key_with()


def test_the_key_ignores_what_a_kernel_cannot_reach():
    assert key_with(unused=2, comment="new") == key_with()


@pytest.mark.parametrize(("setting", "value"), [("CPU_NAME", "another"), ("BOUNDSCHECK", 2)])
def test_another_cpu_or_bounds_checks_get_another_key(monkeypatch, setting, value):
    usual = key_with()
    monkeypatch.setattr(numba.config, setting, value)
    assert key_with() != usual
