"""One seat's observation, for a View or an env that plays one Game."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.history import log_move
from ..core.jit import kernel
from ..core.table import Array
from ..encoding.layout import Layout
from ..encoding.observers import OBSERVERS, observe

NO_LOG = np.zeros(1, np.int16)

_FLOAT, _FLAG = np.dtype(np.float32), np.dtype(np.int8)


def observation_of(layout: Layout, tables: Array, hand: Array, seat: int, log: Array) -> tuple[Array, Array]:
    """The observation and the action mask."""
    observation, mask = np.empty(layout.size, _FLOAT), np.empty(layout.actions, _FLAG)
    _observe(OBSERVERS[layout.observation].address, tables, hand, seat, log, observation, mask)
    return observation, mask


def log_of(tables: Array, movers: Sequence[int], moves: Sequence[int]) -> Array:
    """A round's moves as `core/history.py` stores them."""
    log = np.zeros(len(moves) + 1, np.int16)
    _log_moves(tables, np.array(movers, np.int64), np.array(moves, np.int64), log)
    return log[: log[0] + 1]


@kernel
def _observe(
    address: int, tables: Array, hand: Array, seat: int, log: Array, observation: Array, mask: Array
) -> None:
    observe(address, tables[0], hand, seat, log, observation, mask)


@kernel
def _log_moves(tables: Array, movers: Array, moves: Array, log: Array) -> None:
    for index in range(len(moves)):
        log_move(tables[0], log, movers[index], moves[index])
