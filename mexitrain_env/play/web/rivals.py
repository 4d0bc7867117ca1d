"""Asking the rivals on offer, so that a slow one holds up no other and a faulty one harms nothing."""

from __future__ import annotations

import asyncio
import logging
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from fastapi import HTTPException

from ...bots.bot import Bot, BotError
from ...bots.faults import describe_fault
from ...errors import MexitrainError
from ...game.rules import Rules
from ..offer import Registry

PATIENCE_SECONDS = 60
RETRY_SECONDS = 1

Answer = TypeVar("Answer")

_log = logging.getLogger(__name__)


class Unsuited(MexitrainError):
    """A rival does not play under these rules."""


class WorkerPool:
    """At most `max_queue` questions wait for any one rival."""

    def __init__(self, offer: Registry, max_queue: int) -> None:
        self.offer, self._max_queue = offer, max_queue
        self._lines: dict[str, _Line] = {}

    async def ask(self, name: str, rules: Rules, question: Callable[[Bot], Answer]) -> Answer:
        """A MexitrainError is the asker's fault, and an HTTPException the rival's."""
        player = self.offer.players[name]
        if player.is_compiled:  # Its answer takes less time than a hop to another thread.
            return _answer(name, player, rules, question)
        if name not in self._lines:
            self._lines[name] = _Line(self._max_queue)
        try:
            answer = self._lines[name].join(lambda: _answer(name, player, rules, question))
            return await asyncio.wait_for(asyncio.wrap_future(answer), PATIENCE_SECONDS)
        except queue.Full:
            reason = f"{name} is busy, with {self._max_queue} requests waiting. Ask again shortly"
            raise HTTPException(429, reason, {"retry-after": str(RETRY_SECONDS)}) from None
        except TimeoutError:
            raise HTTPException(504, f"{name} gave no answer in {PATIENCE_SECONDS} seconds") from None


class _Line:
    """One thread, since a user's player need not be thread-safe. A daemon, so that Ctrl-C never waits."""

    def __init__(self, length: int) -> None:
        self._waiting: queue.Queue[tuple[Callable[[], Any], Future[Any]]] = queue.Queue(length)
        threading.Thread(target=self._serve, daemon=True).start()

    def join(self, work: Callable[[], Answer]) -> Future[Answer]:
        future: Future[Answer] = Future()
        self._waiting.put_nowait((work, future))
        return future

    def _serve(self) -> None:
        while True:
            work, future = self._waiting.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)


def _answer(name: str, player: Bot, rules: Rules, question: Callable[[Bot], Answer]) -> Answer:
    """A fault's own words go only to the log: they may hold the server's paths, or a rival's tiles."""
    try:
        player.check_table(rules)
    except MexitrainError as error:
        if _may_be_told(error):
            raise Unsuited(str(error)) from None
        _log.warning("%s", error)
        raise Unsuited(f"{name} does not play under these rules. The server's log says why") from None
    try:
        return question(player)
    except BaseException as error:  # Anything less would let a user's code end the rival's thread.
        if _may_be_told(error):
            raise
        is_ours = isinstance(error, MexitrainError)
        _log.error("%s", error if is_ours else f"{name} raised {describe_fault(error)}")
        raised = error.__cause__ if is_ours else error
        fault = "gave no legal answer" if raised is None else f"raised {type(raised).__name__}"
        raise HTTPException(502, f"the rival {name} {fault}. The server's log has the details") from None


def _may_be_told(error: BaseException) -> bool:
    """Is it a plain refusal, such as of a view that lacks the history that a rival reads?"""
    is_refusal = isinstance(error, MexitrainError) and not isinstance(error, BotError)
    return is_refusal and error.__cause__ is None and os.sep not in str(error)
