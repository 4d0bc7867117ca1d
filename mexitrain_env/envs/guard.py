"""Keeping an env's games whole, whatever is raised and however many threads call it."""

from __future__ import annotations

import threading
from typing import Any

from ..errors import MexitrainError

INTERRUPTED = "the last step or reset was interrupted, and may have been left half made"


class Guard:
    """`with guard:` admits one thread at a time.

    Set `fault` before changing any game, and clear it afterwards. Whatever is raised in between, `check`
    then refuses every call until a reset has been made whole.
    """

    def __init__(self) -> None:
        self.started = False
        self.fault: str | None = None
        # Not a lock: one that Ctrl-C had left held would shut out its own thread too.
        self._user: dict[str, int] = {}

    def check(self, method: str) -> None:
        if self.fault:
            raise MexitrainError(f"{self.fault}. Call reset() before {method}()")
        if not self.started:
            raise MexitrainError(f"call reset() before the first {method}()")

    def __enter__(self) -> None:
        thread = threading.get_ident()
        if self._user.setdefault("thread", thread) != thread:
            raise MexitrainError(
                "another thread is using these games. Step them from one thread at a time, or give each "
                "thread its own; threads= shares one step among cores"
            )

    def __exit__(self, *_: object) -> None:
        self._user.clear()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_user": {}}
