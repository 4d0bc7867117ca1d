"""The cache behind `@kernel`, tried on two tiny kernels. Each `start` knows only what a new process would."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import numba
import pytest
from click.testing import CliRunner

from mexitrain_env.cli import precompile as compile_command
from mexitrain_env.cli.main import main
from mexitrain_env.core.compiler import cache, dispatcher, lowering, native, optimiser
from tests.support import ROOT

KERNELS = """
from mexitrain_env.core.jit import kernel

@kernel
def step(number):
    return number + {}

@kernel
def twice(number):
    return step(step(number))
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Return `twice(0)`, and the names of the kernels that had to be lowered for it."""

    def start(size=1, name="twice"):
        monkeypatch.setattr(dispatcher, "_pieces", {})
        monkeypatch.setattr(dispatcher, "_entries", {})
        monkeypatch.setattr(cache, "_said", set())
        cache.folder.cache_clear()
        lowered.clear()
        exec(KERNELS.format(size), names := {"__name__": "tiny"})
        return names[name](0), sorted(lowered)

    def lower(symbol, function, *rest, real=lowering.lower):
        lowered.append(function.__name__)
        return real(symbol, function, *rest)

    lowered = []
    monkeypatch.setattr(lowering, "lower", lower)
    monkeypatch.setenv("MEXITRAIN_CACHE", str(tmp_path / "cache"))
    yield start
    cache.folder.cache_clear()


BOTH = ["step", "twice"]


def test_only_what_a_change_reaches_is_compiled_again(start, capsys):
    assert start() == (2, BOTH)
    assert capsys.readouterr().err.count("compiling the engine once") == 1
    assert start() == (2, [])
    assert capsys.readouterr().err == ""
    assert start(size=5) == (10, BOTH)


def test_another_entry_uses_the_cached_callee(start):
    assert start(name="step") == (1, ["step"])
    assert start() == (2, ["twice"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:-100],
        lambda whole: whole[:500] + bytes(200) + whole[700:],
        lambda whole: whole[:-300] + bytes([whole[-300] ^ 1]) + whole[-299:],
    ],
)
def test_a_damaged_cache_is_mended(start, damage):
    start()
    for pattern in ("twice*.python", "step*.piece"):
        (file,) = cache.folder().glob(pattern)
        file.write_bytes(damage(file.read_bytes()))
    assert start() == (2, BOTH)
    assert start() == (2, [])


def test_code_for_another_cpu_is_never_loaded(start, monkeypatch):
    start()
    theirs = cache.folder()
    monkeypatch.setattr(numba.config, "CPU_NAME", "another")
    cache.folder.cache_clear()
    (entry,) = theirs.glob("twice*.python")
    assert cache.load(entry.name) is None
    shutil.copytree(theirs, cache.folder())
    assert cache.load(entry.name) is None


def test_a_full_cache_is_only_read(start, monkeypatch):
    start()
    monkeypatch.delattr(cache, "compiling")
    monkeypatch.delattr(cache, "save")
    assert start() == (2, [])


def test_it_works_without_a_writable_cache_and_says_how_to_get_one(start, tmp_path, capsys, monkeypatch):
    (tmp_path / "cache").touch()  # Nobody, not even root, can make a folder inside a file.
    assert start() == (2, BOTH)
    note = capsys.readouterr().err
    assert note.count("\n") == 1 and "set MEXITRAIN_CACHE to a writable folder" in note

    monkeypatch.setattr(compile_command, "_steps", lambda: {"tiny": start})
    result = CliRunner().invoke(main, ["compile"])
    assert result.exit_code == 1 and "cannot be written (Not a directory)" in result.stderr


def test_a_lock_holds_while_its_owner_lives_and_no_longer(start, monkeypatch):
    monkeypatch.setattr(cache, "_HEARTBEAT_SECONDS", 0.03)
    start()

    def enter(name):
        def wait_for_the_lock():
            with cache.compiling(name):
                entered.set()

        entered = threading.Event()
        threading.Thread(target=wait_for_the_lock, daemon=True).start()
        return entered

    with cache.compiling("alive"):
        entered = enter("alive")
        assert not entered.wait(1.2)
    assert entered.wait(30)
    (cache.folder() / "dead.lock").write_text("...")
    assert enter("dead").wait(30)


def test_ctrl_c_ends_the_work_at_the_next_kernel_and_leaves_the_cache_sound(start, monkeypatch):
    class Litter:
        def __del__(self):  # Python ignores what is raised in here.
            signal.raise_signal(signal.SIGINT)

    def lower(symbol, function, *rest, real=lowering.lower):
        if function.__name__ == "step":
            Litter()
        return real(symbol, function, *rest)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(lowering, "lower", lower)
        start()
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert [file.name[:4] + file.suffix for file in cache.folder().iterdir()] == ["step.piece"]
    assert start() == (2, ["twice"])


def test_long_work_for_llvm_is_done_in_another_process(start, monkeypatch):
    monkeypatch.setattr(native, "_BITCODE_OF_HALF_A_SECOND", 0)
    monkeypatch.delattr(optimiser, "machine_code")
    assert start() == (2, BOTH)


def test_of_workers_that_start_together_only_one_compiles(tmp_path):
    env = os.environ | {"MEXITRAIN_CACHE": str(tmp_path / "cache")}
    program = KERNELS.format(1) + "print(flush=True); input(); print(twice(0))"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    workers = [
        subprocess.Popen([sys.executable, "-c", program], cwd=ROOT, env=env, **pipes) for _ in range(2)
    ]
    for worker in workers:
        worker.stdout.read(1)
    for worker in workers:
        os.write(worker.stdin.fileno(), b"\n")
    printed, notes = zip(*(worker.communicate(timeout=120) for worker in workers), strict=True)
    assert [line.strip() for line in printed] == [b"2", b"2"]
    assert sorted(b"compiling" in note for note in notes) == [False, True]


def test_compiling_ahead_leaves_out_no_kernel_that_python_calls():
    command = [sys.executable, "-m", "tests.core.left_uncompiled"]
    printed = subprocess.check_output(command, cwd=ROOT, text=True, timeout=900).splitlines()
    assert printed[0].startswith("[ 1/") and printed[-1] == "[]"
