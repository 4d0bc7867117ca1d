"""The kinds of observation. A new one is a kernel and an entry here; every env and player then has it."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from ..core.jit import inline_kernel, kernel
from ..core.legal import legal_moves
from ..core.linking import Interface, array_of, record_of
from ..core.machine import scratch
from ..core.table import MAX_MOVES, MAX_NUMBERS, OVER, TABLE, Array, Record
from .actions import action_of, write_mask
from .feature_names import FEATURE_COUNT, FEATURE_LIMIT, FEATURES, PLANNER_FEATURES
from .features import MAX_FEATURE_FLOATS, describe_moves
from .history import HISTORY_COLUMNS, ROWS_PER_TILE, observe_history
from .observation import observe_basic, observe_planner, write_basic

# (table, hand, seat, log, observation): all that the seat may know, and where to write it.
_WRITER = Interface(
    record_of(TABLE), array_of(np.int32), numba.int64, array_of(np.int16), array_of(np.float32)
)
write_observation = _WRITER.call


class Sizes(NamedTuple):
    """What the shape of a part can depend on."""

    players: int
    numbers: int
    tiles: int
    actions: int


@dataclasses.dataclass(frozen=True)
class Observer:
    """An observation is the basic one, followed by this kind's own `parts`."""

    write: Callable[[Record, Array, int, Array, Array], None]
    parts: Callable[[Sizes], dict[str, tuple[int, ...]]]
    bounds: tuple[float, float] = (-FEATURE_LIMIT, FEATURE_LIMIT)
    columns: tuple[str, ...] = ()  # of the part that has a row for each action or move
    reads_history: bool = False

    @functools.cached_property
    def address(self) -> int:
        """For `observe`. The first use compiles this kind, and no other."""
        return _WRITER.address_of(self.write)


@inline_kernel
def observe(
    address: int, table: Record, hand: Array, seat: int, log: Array, observation: Array, mask: Array
) -> None:
    """Write a seat's observation and its action mask."""
    write_mask(table, hand, seat, mask)
    write_observation(address, (table, hand, seat, log, observation))


@kernel
def observe_features(table: Record, hand: Array, seat: int, _log: Array, observation: Array) -> None:
    rows = observation[write_basic(table, hand, seat, observation) :]
    for index in range(len(rows)):
        rows[index] = 0
    if seat != table.seat or table.phase == OVER:
        return
    moves, described = scratch(MAX_MOVES, np.int64), scratch(MAX_FEATURE_FLOATS, np.float32)
    count = legal_moves(table, hand, moves)
    describe_moves(table, hand, moves[:count], described)
    for index in range(count):
        source, row = (
            described[index * FEATURE_COUNT :],
            rows[action_of(table, moves[index]) * FEATURE_COUNT :],
        )
        for column in range(FEATURE_COUNT):
            row[column] = source[column]


OBSERVERS = {
    "planner": Observer(
        observe_planner,
        lambda sizes: {"moves": (sizes.actions, len(PLANNER_FEATURES))},
        columns=tuple(PLANNER_FEATURES),
    ),
    "basic": Observer(observe_basic, lambda _: {}, bounds=(0.0, FEATURE_LIMIT)),
    "features": Observer(
        observe_features, lambda sizes: {"moves": (sizes.actions, FEATURE_COUNT)}, columns=FEATURES
    ),
    "history": Observer(
        observe_history,
        lambda sizes: {"history": (ROWS_PER_TILE * sizes.tiles, len(HISTORY_COLUMNS)), "history_cut": (1,)},
        bounds=(0.0, MAX_NUMBERS - 1.0),
        columns=HISTORY_COLUMNS,
        reads_history=True,
    ),
}
