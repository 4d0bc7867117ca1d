"""A player's advice, as the terminal and the page show it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..bots.bot import Advice
from ..game.notation import Move

_SHARES = "A percentage is how strongly it prefers that move to the others. It is not a chance of winning."
_ERRORS = "The ± gives a 95% interval."


class Hint(NamedTuple):
    figures: list[tuple[Move, str]]  # best first
    meaning: str
    belief: str | None


def hint_from(advice: Advice, names: Sequence[str] | None = None) -> Hint:
    """With `names`, the belief calls each seat by its name."""
    belief = advice.belief
    if belief and names:
        belief = re.sub(rf"\b[Ss]eat ([0-{len(names) - 1}])\b", lambda seat: names[int(seat[1])], belief)
    moves = [move for move, _ in advice.moves]
    if advice.shares is not None:
        return Hint(list(zip(moves, map(_percent, advice.shares), strict=True)), _SHARES, belief)
    errors = advice.errors or [None] * len(moves)
    figures = [
        (move, f"{score:z.1f}" + (f" ± {error:.1f}" if error else ""))
        for (move, score), error in zip(advice.moves, errors, strict=True)
    ]
    return Hint(figures, f"{advice.meaning} {_ERRORS}" if any(errors) else advice.meaning, belief)


def _percent(share: float) -> str:
    return "<1%" if share < 0.005 else f"{share:.0%}"
