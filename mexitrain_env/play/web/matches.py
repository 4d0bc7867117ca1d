"""The matches that the server holds."""

from __future__ import annotations

import secrets

from fastapi import HTTPException

from .sitting import Session


class Matches:
    """At the `cap` a new match is refused: none in play is ever dropped to make room.

    As many replaced matches are kept too, so that a tab that still shows one can save its record.
    """

    def __init__(self, cap: int) -> None:
        self._cap = cap
        self._live: dict[str, Session] = {}
        self._replaced: dict[str, Session] = {}
        self._run = secrets.token_urlsafe(6)  # It starts every key, to tell a match from before a restart.

    def add(self, sitting: Session, replaces: str | None) -> str:
        if len(self._live) - (replaces in self._live) >= self._cap:
            raise HTTPException(
                503,
                f"the server is at its cap of {self._cap} live games. Start from a tab that already has "
                "one, or download their records and restart the server with a higher --max-games",
            )
        key = self._run + secrets.token_urlsafe(16)
        self._live[key] = sitting
        if replaces is not None and replaces in self._live:
            self._replaced[replaces] = self._live.pop(replaces)
            self._replaced[replaces].replaced_by = key
            if len(self._replaced) > self._cap:
                del self._replaced[next(iter(self._replaced))]
        return key

    def __getitem__(self, key: str) -> Session:
        sitting = self._live.get(key) or self._replaced.get(key)
        if sitting is None:
            why = "a new match took its place" if key.startswith(self._run) else "the server has restarted"
            raise HTTPException(404, f"the server no longer has this game, because {why}")
        return sitting
