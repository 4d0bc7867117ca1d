"""Describing the exceptions that a user's code raises."""

from __future__ import annotations

import os
import traceback
from pathlib import Path

# Ctrl-C is left out: it stops the run and keeps its results.
FAULTS = (Exception, SystemExit)


def describe_fault(error: BaseException) -> str:
    """Describe an exception on one line, with the line of the user's code that raised it."""
    message = " ".join(str(error).split())[:300]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if _is_users(frame.filename)]
    place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}{': ' if message else ''}{message}{place}"


def _is_users(filename: str) -> bool:
    ours = (str(Path(__file__).parent.parent), os.path.dirname(os.__file__), "<frozen")
    return not filename.startswith(ours) and "site-packages" not in filename
