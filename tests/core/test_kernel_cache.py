"""The cache behind `@kernel`, tried in new processes on two tiny kernels."""

import os
import subprocess
import sys

import pytest

CALLEE = """
from mexitrain_env.core.jit import kernel

@kernel
def step(number):
    return number + {}
"""
CALLER = """
from mexitrain_env.core.jit import kernel
from .callee import step

@kernel
def twice(number):
    return step(step(number))
"""
COMPILING = "compiling the engine"


@pytest.fixture
def project(tmp_path):
    package = tmp_path / "mexitrain_tiny"
    package.mkdir()
    for name, source in {"__init__": "", "callee": CALLEE.format(1), "caller": CALLER}.items():
        (package / f"{name}.py").write_text(source)
    return tmp_path


def start(project, argument=0, cache="cache"):
    program = f"from mexitrain_tiny.caller import twice; print(twice({argument}))"
    env = os.environ | {"MEXITRAIN_CACHE": str(project / cache), "PYTHONPATH": str(project)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-B", "-c", program], env=env, text=True, **pipes)


def finish(process):
    """What it printed, and whether it had to compile."""
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out.strip(), COMPILING in err


def test_a_change_to_a_callee_in_another_file_recompiles(project):
    assert finish(start(project)) == ("2", True)
    assert finish(start(project)) == ("2", False)
    (project / "mexitrain_tiny" / "callee.py").write_text(CALLEE.format(5))
    assert finish(start(project)) == ("10", True)


def test_it_works_without_a_writable_cache_and_says_how_to_get_one(project):
    (project / "a file").touch()  # Nobody, not even root, can make a folder inside a file.
    out, err = start(project, cache="a file/cache").communicate(timeout=300)
    assert out == "2\n"
    assert err.count("\n") == 1 and "set MEXITRAIN_CACHE to a writable folder" in err
    assert not list(project.rglob("*.nb?"))


def test_a_damaged_cache_is_mended(project):
    finish(start(project))
    (code,), (index,) = project.rglob("twice*.python"), project.rglob("step*.piece")
    code.write_bytes(code.read_bytes()[:100])
    index.write_bytes(b"not an index")
    assert finish(start(project)) == ("2", True)
    assert finish(start(project)) == ("2", False)


def test_processes_that_compile_at_once_each_get_their_own_signature(project):
    processes = [start(project, argument) for argument in (1, 0.5, 3)]
    assert [finish(process)[0] for process in processes] == ["3", "2.5", "5"]
    assert finish(start(project, "1), twice(0.5")) == ("3 2.5", False)
