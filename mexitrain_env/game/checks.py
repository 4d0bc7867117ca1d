"""Checks on the arguments that programs pass. Each returns a plain value, or raises a MexitrainError."""

from __future__ import annotations

import hashlib
import operator
import secrets
from collections.abc import Collection
from typing import Any

import numpy as np

from ..core.rng import SEED_LIMIT
from ..errors import IllegalMove, MexitrainError, shown, unknown_name


def is_integer(value: object) -> bool:
    """Return whether a value is a Python or NumPy integer, and not a bool."""
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def check_integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """Require an integer from `low` to `high`, both included."""
    if not is_integer(value) or value < low or (high is not None and value > high):
        allowed = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise MexitrainError(f"{name} must be a whole number {allowed}, not {shown(value)}")
    return int(value)


def check_switch(name: str, value: object) -> bool:
    """Require a Python or NumPy bool."""
    if not isinstance(value, bool | np.bool_):
        raise MexitrainError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    """Require one of some names. The error suggests the nearest."""
    if not isinstance(value, str) or value not in choices:
        raise unknown_name(name, value, choices)
    return value


def check_action(action: Any, count: int) -> int:
    """Require an action below `count`. It may be a NumPy or torch scalar."""
    try:
        number = -1 if isinstance(action, (bool, np.bool_)) else operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < count:
        raise IllegalMove(f"an action must be a whole number from 0 to {count - 1}, not {shown(action)}")
    return number


def check_seed(seed: object) -> int:
    """Return a seed that fits the kernels: a fresh one for None, and a hash of one that is too large."""
    if seed is None:
        return secrets.randbelow(SEED_LIMIT)
    number = check_integer("seed", seed, 0)
    if number < SEED_LIMIT:
        return number
    return int.from_bytes(hashlib.sha256(hex(number).encode()).digest()) % SEED_LIMIT
