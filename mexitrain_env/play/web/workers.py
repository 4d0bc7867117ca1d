"""Asking the bots on offer, so that a slow one holds up no other and a faulty one harms nothing."""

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
from ..registry import Registry

TIMEOUT_SECONDS = 60
RETRY_SECONDS = 1

Answer = TypeVar("Answer")

_log = logging.getLogger(__name__)


class Unsuited(MexitrainError):
    """A bot does not play under these rules."""


class WorkerPool:
    """A thread and a queue for each bot that is not compiled.

    Args:
        registry: The bots.
        max_queue: How many requests may wait for one bot.
    """

    def __init__(self, registry: Registry, max_queue: int) -> None:
        self.registry, self._max_queue = registry, max_queue
        self._workers: dict[str, _Worker] = {}

    async def ask(self, name: str, rules: Rules, question: Callable[[Bot], Answer]) -> Answer:
        """Check that a bot plays under some rules, and then call a function with it on its own thread.

        Args:
            name: The bot's key in the registry.
            rules: The rules of the table.
            question: The function.

        Returns:
            What the function returns.

        Raises:
            MexitrainError: If the request is at fault.
            HTTPException: If the bot is busy, fails or takes too long.
        """
        bot = self.registry.players[name]
        if bot.is_compiled:  # It answers in less time than a switch of threads takes.
            return _answer(name, bot, rules, question)
        if name not in self._workers:
            self._workers[name] = _Worker(self._max_queue)
        try:
            answer = self._workers[name].submit(lambda: _answer(name, bot, rules, question))
            return await asyncio.wait_for(asyncio.wrap_future(answer), TIMEOUT_SECONDS)
        except queue.Full:
            reason = f"{name} is busy, with {self._max_queue} requests waiting. Ask again shortly"
            raise HTTPException(429, reason, {"retry-after": str(RETRY_SECONDS)}) from None
        except TimeoutError:
            raise HTTPException(504, f"{name} gave no answer in {TIMEOUT_SECONDS} seconds") from None


class _Worker:
    """One thread, since a user's bot need not be thread-safe.

    Unlike a ThreadPoolExecutor, it has a bounded queue, and Ctrl-C does not wait for a bot that hangs.
    """

    def __init__(self, max_queue: int) -> None:
        self._waiting: queue.Queue[tuple[Callable[[], Any], Future[Any]]] = queue.Queue(max_queue)
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, work: Callable[[], Answer]) -> Future[Answer]:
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


def _answer(name: str, bot: Bot, rules: Rules, question: Callable[[Bot], Answer]) -> Answer:
    """Ask the question. A fault's message goes only to the log, as it may hold paths or hidden tiles."""
    try:
        bot.check_table(rules)
    except MexitrainError as error:
        if _may_be_told(error):
            raise Unsuited(str(error)) from None
        _log.warning("%s", error)
        raise Unsuited(f"{name} does not play under these rules. The server's log says why") from None
    try:
        return question(bot)
    except BaseException as error:  # Even a SystemExit in a user's code must not end the thread.
        if _may_be_told(error):
            raise
        is_ours = isinstance(error, MexitrainError)
        _log.error("%s", error if is_ours else f"{name} raised {describe_fault(error)}")
        raised = error.__cause__ if is_ours else error
        fault = "gave no legal answer" if raised is None else f"raised {type(raised).__name__}"
        raise HTTPException(502, f"the rival {name} {fault}. The server's log has the details") from None


def _may_be_told(error: BaseException) -> bool:
    """Return whether an error is a plain refusal, such as of a view without the history that a bot reads."""
    is_refusal = isinstance(error, MexitrainError) and not isinstance(error, BotError)
    return is_refusal and error.__cause__ is None and os.sep not in str(error)
