"""The errors that this package raises on purpose. The command line shows them without a traceback."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class MexitrainError(ValueError):
    """Bad input. The message names the cause and the fix."""


class IllegalMove(MexitrainError):
    """A move or an action that the rules do not allow now. The game is left as it was."""


def missing_extra(task: str, extra: str) -> MexitrainError:
    """The error for a task whose optional dependencies are not installed."""
    return MexitrainError(
        f"{task} needs the '{extra}' extra. "
        f'Run pip install "mexitrain[{extra}]", or in a clone: pip install ".[{extra}]"'
    )


def unknown_name(kind: str, name: object, known: Iterable[str]) -> MexitrainError:
    """The error for a mistyped name: it gives the nearest valid one, and lists them all."""
    names = list(known)
    nearest = difflib.get_close_matches(
        name[:80] if isinstance(name, str) else shown(name), names, n=1, cutoff=0.5
    )
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return MexitrainError(f"unknown {kind} {shown(name)}.{hint} Choose from: {', '.join(names)}")


def shown(value: object) -> str:
    """A value as a message quotes it: on one line, and cut when it is long."""
    try:
        text = " ".join(repr(value).split())
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"
    except RecursionError:
        return "a deeply nested value"
    return text if len(text) <= 60 else text[:57] + "..."
