"""The errors that this package raises on purpose. The command line shows them without a traceback."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

# Control codes, line separators, overrides of the text's direction, and bytes that were not valid text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class MexitrainError(ValueError):
    """Raised for bad input. Its message is one printable line that names the cause and the fix."""

    def __str__(self) -> str:
        return printable(super().__str__())


class IllegalMove(MexitrainError):
    """Raised for a move or an action that the rules do not allow now. The game is left unchanged."""


def missing_extra(task: str, extra: str) -> MexitrainError:
    """Return the error for a task whose optional dependencies are not installed."""
    return MexitrainError(
        f"{task} needs the '{extra}' extra. "
        f'Run pip install "mexitrain[{extra}]", or in a clone: pip install ".[{extra}]"'
    )


def unknown_name(kind: str, name: object, known: Iterable[str]) -> MexitrainError:
    """Return the error for a mistyped name, which suggests the nearest known name and lists them all."""
    names = list(known)
    nearest = difflib.get_close_matches(
        name[:80] if isinstance(name, str) else shown(name), names, n=1, cutoff=0.5
    )
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return MexitrainError(f"unknown {kind} {shown(name)}.{hint} Choose from: {', '.join(names)}")


def shown(value: object) -> str:
    """Quote a value for a message, on one line and cut to 60 characters."""
    try:
        text = " ".join(repr(value).split())
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"
    except RecursionError:
        return "a deeply nested value"
    return text if len(text) <= 60 else text[:57] + "..."


def printable(text: object) -> str:
    """Escape whatever a terminal would obey in a user's text, such as the colour codes in a file's name."""
    return _UNPRINTABLE.sub(lambda match: repr(match[0])[1:-1], str(text))
