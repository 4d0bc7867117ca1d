"""The positions in which a bot is asked to move."""

from __future__ import annotations

import abc
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..core.table import Array
from ..game.game import View
from ..game.rules import Rules
from .sampling import draw_uniforms


class Decisions(abc.ABC):
    """A batch of decisions, each with only what its seat may know."""

    rules: Rules
    threads: int  # How many the bot may use.
    memory: Any  # What `Bot.new_memory` returned for these games.
    games: Array  # Each row's game.

    @abc.abstractmethod
    def seats(self) -> Array:
        """Return each row's seat."""

    @abc.abstractmethod
    def clock(self) -> Array:
        """Return each row's episode, round and move number. A change tells that a new one has begun."""

    @abc.abstractmethod
    def observe(self, kind: str) -> tuple[Array, Array]:
        """Return new float32 observations (rows, size) and int8 action masks (rows, actions)."""

    @abc.abstractmethod
    def views(self) -> Iterator[View]:
        """Yield each row's view."""

    @abc.abstractmethod
    def uniforms(self) -> Array:
        """Draw a number in [0, 1) for each row, from that seat's random stream."""

    def __len__(self) -> int:
        return len(self.games)


class Views(Decisions):
    """Decisions that are given as views under one set of rules. Each counts as a game of its own."""

    threads = 1

    def __init__(
        self,
        views: Sequence[View],
        rng_key: Array | None = None,
        memory: Any = None,
        clock: tuple[int, int, int] = (0, 0, 0),
    ) -> None:
        self.rules, self.memory, self.games = views[0].rules, memory, np.arange(len(views))
        self._views, self._clock = views, clock
        self._rng_key = np.zeros(1, np.int64) if rng_key is None else rng_key

    def seats(self) -> Array:
        return np.array([view.seat for view in self._views])

    def clock(self) -> Array:
        return np.tile(self._clock, (len(self), 1))

    def observe(self, kind: str) -> tuple[Array, Array]:
        observations, masks = zip(*(view.observe(kind) for view in self._views), strict=True)
        return np.stack(observations), np.stack(masks)

    def views(self) -> Iterator[View]:
        return iter(self._views)

    def uniforms(self) -> Array:
        uniforms = np.empty(len(self))
        draw_uniforms(self._rng_key, uniforms)
        return uniforms
