"""The kernels that GameEnv calls. As in `game/stepping.py`, each takes its table as an array of one."""

from __future__ import annotations

from ..core.jit import kernel
from ..core.table import Array, set_size
from ..encoding.observation import write_basic, write_tiles
from ..encoding.rewards import pay_rewards
from .batch_kernels import observe


@kernel
def observe_seat(
    tables: Array, hands: Array, seat: int, planner: bool, observation: Array, mask: Array
) -> None:
    observe(tables[0], hands, seat, planner, observation, mask)


@kernel
def write_state(tables: Array, hands: Array, state: Array) -> None:
    """Write seat 0's basic observation, and then each other seat's hand."""
    table = tables[0]
    at = write_basic(table, hands[0], 0, state)
    for seat in range(1, table.players):
        write_tiles(table, hands[seat], state[at:])
        at += set_size(table)


@kernel
def write_rewards(tables: Array, paid: Array, kind: int, rewards: Array) -> None:
    pay_rewards(tables[0], paid, kind, rewards)
