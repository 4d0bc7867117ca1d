"""How long a new process takes, in CPU seconds, with its own child processes counted."""

from __future__ import annotations

import resource
import subprocess
import sys
from collections.abc import Mapping, Sequence

_FIRST_STEP = """
import gymnasium
env = gymnasium.make("mexitrain_env:MexicanTrain-v0", opponents="strategist")
observation, info = env.reset(seed=0)
env.step(info["action_mask"].argmax())
"""
FIRST_STEP = ("-c", _FIRST_STEP)
COMPILE = ("-m", "mexitrain_env", "compile")


def cpu_seconds(arguments: Sequence[str], environment: Mapping[str, str]) -> float:
    """Run Python with these arguments, and return the CPU time that it and its children took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"python {' '.join(arguments)} failed:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
