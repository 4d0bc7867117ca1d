"""A player's advice, in the words that the terminal and the page show."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..bots.bot import Advice
from ..game.notation import Move
from ..render.captions import counted

_SHARES = "A percentage is how strongly it prefers that move to the others. It is not a chance of winning."
_PIPS = '"Worse" is how much further behind the others you can expect to end this round.'
_DOUBT = '"Perhaps" marks a move that may be just as good.'


class Hint(NamedTuple):
    """A hint, ready to show.

    Attributes:
        figures: Each legal move with its rating, best first.
        meaning: What the ratings mean, in a sentence or two.
        belief: What the adviser believes about the hidden tiles, if it says.
    """

    figures: list[tuple[Move, str]]
    meaning: str
    belief: str | None


def hint_from(advice: Advice, names: Sequence[str] | None = None) -> Hint:
    """Put a player's advice into words.

    Args:
        advice: The advice. Scores that come with errors are a search's, and are read as pips.
        names: A name for each seat, to use in the belief in place of the seat's number.

    Returns:
        The hint.
    """
    belief = advice.belief
    if belief and names:
        belief = re.sub(rf"\b[Ss]eat ([0-{len(names) - 1}])\b", lambda seat: names[int(seat[1])], belief)
    moves, scores = zip(*advice.moves, strict=True)
    if advice.shares is not None:
        figures, meaning = list(map(_percent, advice.shares)), _SHARES
    elif advice.errors is not None:
        others = zip(scores[1:], advice.errors[1:], strict=True)
        figures = ["best", *(_pips_worse(scores[0] - score, error or 0.0) for score, error in others)]
        meaning = f"{_PIPS} {_DOUBT}" if any(figure.startswith("perhaps") for figure in figures) else _PIPS
    else:
        figures, meaning = [f"{score:z.1f}" for score in scores], advice.meaning
    return Hint(list(zip(moves, figures, strict=True)), meaning, belief)


def _percent(share: float) -> str:
    return "<1%" if share < 0.005 else f"{share:.0%}"


def _pips_worse(gap: float, error: float) -> str:
    pips = round(gap)
    if pips < 1:
        return "about as good"
    return f"{'about' if gap > error else 'perhaps'} {counted(pips, 'pip')} worse"
