"""Seeded damage to text, bytes and documents. Set MEXITRAIN_FUZZ_SECONDS to run each fuzzer that long."""

import copy
import itertools
import os
import random
import time
from collections import Counter

from mexitrain_env import MexitrainError

_CHARACTERS = "0123456789-@m |:,[]()\"'{}.e_+\n\0\u0663\u00b2\u2013\ufeff\ud800é"
_ODD_VALUES = [
    *[None, True, False, -1, 0, 1, 2, 7, 8, 18, 19, 126, 127, 128, 2**15, 2**31, 2**63, 10**30],
    *[0.5, 1e300, float("nan"), float("inf"), "", " ", "m", "1e9", "1.000", "0-0", "18-18", "\ud800", "a\nb"],
    *["turn", "drawn", "chain", "knock", "over", "pass", [], [[]], [1, 2], {}, {"players": 2}],
]


def fuzz(attempt, quick_count):
    """Run `attempt(rng)`, which checks any value that it reads. Both outcomes must come up."""
    seconds = float(os.environ.get("MEXITRAIN_FUZZ_SECONDS", 0))
    deadline, outcomes = time.monotonic() + seconds, Counter()
    for seed in itertools.count():
        if seed >= quick_count and time.monotonic() >= deadline:
            break
        try:
            attempt(random.Random(seed))
            outcomes["read"] += 1
        except MexitrainError as error:
            assert str(error).isprintable() and len(str(error)) < 2000, f"seed {seed}: {error!r}"
            outcomes["refused"] += 1
        except Exception as error:
            error.add_note(f"fuzzing seed {seed}")
            raise
    print(f"{attempt.__name__}: {dict(outcomes)}")
    assert outcomes["read"] and outcomes["refused"]


def must(read, *arguments):
    """Call a reader that has no right to refuse."""
    try:
        return read(*arguments)
    except MexitrainError as error:
        raise AssertionError(error) from error


def damage(rng, content):
    """Insert, replace, drop or cut off a little of a string or of bytes."""
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(content))
        new = rng.choice(_CHARACTERS) if isinstance(content, str) else rng.randbytes(1)
        head, tail = content[:at], content[at + 1 :]
        content = rng.choices(
            [head + new + content[at:], head + new + tail, head + tail, head], [3, 3, 3, 1]
        )[0]
    return content


def mutate(rng, document):
    """A copy of plain JSON data with a few values changed, moved, repeated or dropped."""
    document = copy.deepcopy(document)
    for _ in range(rng.choice([1, 1, 2, 3])):
        holder = document
        while True:
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            key = rng.choice(keys)
            value = holder[key]
            if not (value and isinstance(value, dict | list) and rng.random() < 0.85):
                break
            holder = value
        how, other = rng.randrange(6), rng.choice(keys)
        if how == 0:
            del holder[key]
        elif how == 1:
            holder[key], holder[other] = holder[other], value
        elif how == 2 and isinstance(holder, list):
            holder.insert(other, copy.deepcopy(value))
        elif how > 3 and isinstance(value, str):
            holder[key] = damage(rng, value)
        elif how > 3 and isinstance(value, int):
            holder[key] = not value if isinstance(value, bool) else value + rng.choice([-2, -1, 1, 2])
        else:
            holder[key] = copy.deepcopy(rng.choice(_ODD_VALUES))
    return document
