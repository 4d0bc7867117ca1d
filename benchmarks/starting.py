"""How long new processes take, with an empty kernel cache and with a filled one."""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping

_FIRST_STEP = """
import gymnasium
env = gymnasium.make("mexitrain_env:MexicanTrain-v0", opponents="strategist")
observation, info = env.reset(seed=0)
env.step(info["action_mask"].argmax())
"""

# The README's commands, with as little work as still compiles all that they use.
_COMMANDS = (
    "train quick --out quick --set steps=1 --set evaluation.matches=8",
    "eval quick --against strategist --matches 8",
    "export quick --out mine.safetensors",
    "play --against mine.safetensors --seed 0 --seat 3",
)
_SERVE = "serve --rival mine.safetensors --port 0"


def seconds_to_first_step(environment: Mapping[str, str]) -> float:
    """By the wall clock, for a new process."""
    began = time.perf_counter()
    _run(["-c", _FIRST_STEP], environment)
    return time.perf_counter() - began


def seconds_compiling_for_readme(environment: Mapping[str, str]) -> float:
    """The CPU time of the README's example and commands with an empty cache, less that with a filled one."""
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (_seconds_for_readme({**environment, "MEXITRAIN_CACHE": cache}) for _ in range(2))
    return cold - warm


def _seconds_for_readme(environment: Mapping[str, str]) -> float:
    began = _children_seconds()
    with tempfile.TemporaryDirectory() as folder:
        _run(["-c", _FIRST_STEP], environment)
        for command in _COMMANDS:
            _run(["-m", "mexitrain_env", *command.split()], environment, folder, typed="hint\nquit\n")
        serve = [sys.executable, "-m", "mexitrain_env", *_SERVE.split()]
        with subprocess.Popen(
            serve, env=environment, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as server:
            is_up = any("http://" in line for line in server.stdout or ())
            server.kill()
        if not is_up:
            sys.exit(f"mexitrain {_SERVE} did not start")
    return _children_seconds() - began


def _run(
    arguments: list[str], environment: Mapping[str, str], folder: str | None = None, typed: str = ""
) -> None:
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=folder, input=typed, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"python {' '.join(arguments)} failed:\n{done.stderr}")


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
