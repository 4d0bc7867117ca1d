"""Rewards, which all follow from the score sheet."""

from __future__ import annotations

from ..core.intrinsics import count_bits
from ..core.jit import kernel
from ..core.scoring import leading_seats
from ..core.table import OVER, Array, Record, has

REWARDS = ("margin", "pips", "win")
MARGIN, PIPS, WIN = range(len(REWARDS))
PIPS_PER_REWARD = 100.0


@kernel
def pay_rewards(table: Record, paid: Array, kind: int, rewards: Array) -> None:
    """Write each seat's reward for all that was scored since the last call.

    Args:
        table: The game. A win is paid whenever it is over, so call this only once then.
        paid: Each seat's total at the last call. It is brought up to date.
        kind: An index into REWARDS.
        rewards: Receives one reward for each seat.
    """
    everyones = 0
    for seat in range(table.players):
        everyones += table.totals[seat] - paid[seat]
    winners = leading_seats(table) if table.phase == OVER else 0
    for seat in range(table.players):
        own = table.totals[seat] - paid[seat]
        paid[seat] = table.totals[seat]
        if kind == MARGIN:
            rewards[seat] = (everyones - own * table.players) / ((table.players - 1) * PIPS_PER_REWARD)
        elif kind == PIPS:
            rewards[seat] = -own / PIPS_PER_REWARD
        else:
            rewards[seat] = 1 / count_bits(winners) if has(winners, seat) else 0.0
