"""The browser's matches: a record on disk for each one, and the recently used ones in memory too.

A match is the file `FOLDER/BROWSER/KEY.json`, where BROWSER is a hash of the token in a browser's cookie.
The file is the truth. A session in memory only saves replaying it, and can be dropped at any time.
"""

from __future__ import annotations

import contextlib
import hashlib
import logging
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock
from fastapi import HTTPException

from ...errors import MexitrainError
from ...files import HALF_WRITTEN, read_json, write_atomically
from ...game.game import Game
from ...game.record import RecordSchema, Sitter, record_text
from ..registry import Registry
from ..seating import names_at, person_in
from .session import Session

MAX_MATCHES = 1000
IDLE_SECONDS = 600

_ID_BYTES = 16
_ID = "[0-9a-f]" * 2 * _ID_BYTES  # both a glob and a regular expression
_NOT_FOUND = (
    "the server has no such match for this browser. It was deleted, or the server has been started with "
    "another --data-dir"
)

_log = logging.getLogger(__name__)


class MatchStore:
    """Keeps each browser's matches. Its methods raise an HTTPException that the page can show.

    Args:
        folder: Where the files are kept. It is made if need be.
        registry: The bots that stored matches are seated from.
        capacity: How many matches may be in memory. The one unused for longest leaves first.
    """

    def __init__(self, folder: Path, registry: Registry, capacity: int) -> None:
        self.folder, self._registry, self._capacity = folder, registry, capacity
        self._lock = filelock.FileLock(folder / "server.lock", timeout=0, mode=0o600, thread_local=False)
        self._sessions: dict[Path, tuple[Session, float]] = {}  # with the time of last use, oldest first

    def open(self) -> None:
        """Take the folder for this server alone.

        Raises:
            MexitrainError: If another server has the folder, or it cannot be written.
        """
        if self._lock.is_locked:
            return
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._lock.acquire()
            for leftover in self.folder.glob(f"{_ID}/{HALF_WRITTEN}"):
                leftover.unlink()
        except filelock.Timeout:
            raise MexitrainError(
                f"{self.folder}: another mexitrain serve is already using this folder for its matches. "
                "Stop that server, or give this one another --data-dir"
            ) from None
        except OSError as error:
            reason = "It is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise MexitrainError(
                f"{self.folder}: matches cannot be kept here: {reason}. Give another --data-dir"
            ) from None

    def close(self) -> None:
        """Let another server have the folder."""
        self._sessions.clear()
        self._lock.release()

    def add(self, browser: str, session: Session) -> str:
        """Store a new match, and return its key."""
        self._check_open()
        self._make_room()
        key = secrets.token_hex(_ID_BYTES)
        self.save(browser, key, session)
        return key

    def get(self, browser: str, key: str) -> Session:
        """Return a match, from memory or else from its file."""
        path = self._path(browser, key)
        if path in self._sessions:
            session = self._sessions[path][0]
        else:
            try:
                session = self._load(path)
            except MexitrainError as error:
                if not path.exists():
                    raise HTTPException(404, _NOT_FOUND) from None
                _log.warning("%s", error)
                raise HTTPException(410, _damage(path, error)) from None
        self._remember(path, session)
        return session

    def save(self, browser: str, key: str, session: Session) -> None:
        """Write a match that has changed. If that fails, the match is again as its file has it."""
        path = self._path(browser, key)
        self._sessions.pop(path, None)
        record = session.to_record()
        del record["moves"][session.rounds_dealt :]  # This is how `_load` tells a match between rounds.
        with _writing("the match could not be saved, so nothing has changed"):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(path, record_text(record).encode())
            with contextlib.suppress(OSError):  # Some file systems have no permissions.
                path.chmod(0o600)
        if not session.over:
            self._remember(path, session)

    def delete(self, browser: str, key: str) -> None:
        """Delete a match, if it exists."""
        self._remove(self._path(browser, key))

    def unfinished(self, browser: str) -> list[dict[str, Any]]:
        """Describe a browser's unfinished and damaged matches, the last one played first."""
        entries = []
        for path in reversed(_oldest_first(self._folder_of(browser).glob(f"{_ID}.json"))):
            try:
                entry = _progress(path)
            except MexitrainError as error:
                entry = {"problem": _damage(path, error)}
            if entry:
                entries.append({"game": path.stem, "saved": path.stat().st_mtime} | entry)
        return entries

    def _check_open(self) -> None:
        """Try again for a folder that could not be had at start-up."""
        try:
            self.open()
        except MexitrainError as error:
            raise HTTPException(503, str(error).replace(str(self.folder), "the data folder")) from None

    def _folder_of(self, browser: str) -> Path:
        self._check_open()
        return self.folder / hashlib.sha256(browser.encode()).hexdigest()[: 2 * _ID_BYTES]

    def _path(self, browser: str, key: str) -> Path:
        if not re.fullmatch(_ID, key):
            raise HTTPException(404, _NOT_FOUND)
        return self._folder_of(browser) / f"{key}.json"

    def _load(self, path: Path) -> Session:
        record = read_json(path)
        game, document = Game.from_record(record, str(path)), RecordSchema.open(record, str(path))
        dealt = len(document.moves) > len(game.scores)
        return Session(game, _seating(document, path), self._registry, dealt)

    def _remember(self, path: Path, session: Session) -> None:
        now = time.monotonic()
        self._sessions.pop(path, None)
        self._sessions[path] = session, now
        for oldest, (_, used) in list(self._sessions.items()):
            if len(self._sessions) <= self._capacity and now - used <= IDLE_SECONDS:
                break
            del self._sessions[oldest]

    def _make_room(self) -> None:
        """Delete the oldest finished matches until one more fits, or raise if too few have finished."""
        paths = list(self.folder.glob(f"{_ID}/{_ID}.json"))
        finished = (path for path in _oldest_first(paths) if _is_finished(path))
        for _ in range(len(paths) + 1 - MAX_MATCHES):
            path = next(finished, None)
            if path is None:
                raise HTTPException(
                    507,
                    f"the server keeps at most {MAX_MATCHES:,} matches, and all of them are unfinished. "
                    "Delete some under Unfinished matches, or from the server's data folder",
                )
            self._remove(path)

    def _remove(self, path: Path) -> None:
        self._sessions.pop(path, None)
        with _writing("a match could not be deleted"):
            path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # The browser has other matches.
            path.parent.rmdir()


@contextlib.contextmanager
def _writing(outcome: str) -> Iterator[None]:
    """Report a failed write. The error itself goes only to the log, since it holds the server's paths."""
    try:
        yield
    except (MexitrainError, OSError) as error:
        _log.error("%s", error)
        raise HTTPException(
            507,
            f"{outcome}: the server's disk is full, or its data folder cannot be written. "
            "Free some space or see the server's log, and try again",
        ) from None


def _oldest_first(paths: Iterable[Path]) -> list[Path]:
    return sorted((path for path in paths if path.exists()), key=lambda path: path.stat().st_mtime_ns)


def _seating(document: RecordSchema, path: Path) -> list[Sitter]:
    if document.seating is None:
        raise MexitrainError(f"{path}: has no seating")
    return document.seating


def _progress(path: Path) -> dict[str, Any] | None:
    """Return how far a match has got, or None if it has ended. For speed, its moves are not replayed."""
    document = RecordSchema.open(read_json(path), str(path))
    seating, scores = _seating(document, path), document.scores or []
    rounds = document.rules.to_rules().round_count if document.only_round is None else 1
    if len(scores) > len(document.moves):
        raise MexitrainError(f"{path}: scores: has more rounds than were played")
    if len(scores) >= rounds:
        return None
    return {
        "names": names_at(seating),
        "person": person_in(seating),
        "round": max(len(document.moves), 1),
        "rounds": rounds,
    }


def _is_finished(path: Path) -> bool:
    """Return whether a match has surely ended. A damaged one is left for its owner to delete."""
    try:
        return _progress(path) is None and Game.load(path).over
    except MexitrainError:
        return False


def _damage(path: Path, error: MexitrainError) -> str:
    reason = str(error).removeprefix(f"{path}: ")
    return f"this match cannot be opened, because its file is damaged ({path.name}: {reason})"
