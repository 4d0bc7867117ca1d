"""Reviewing a saved game: one seat's costliest decisions, as a search judges them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...bots.bot import Bot
from ...game.notation import Move
from ...render.captions import counted
from ...render.text import render_text
from .replay import Scene

_SMALLEST_LOSS = 0.05  # In pips. Anything less would be shown as 0.0.


class Mistake(NamedTuple):
    """A move that the search finds worse than another, by more than its noise.

    Attributes:
        step: The index of the scene in which the move was about to be made.
        better: The search's best move.
        loss: The expected pips of margin that the move gave up in its round.
        error: The half-width of a 95% interval for `loss`.
    """

    step: int
    better: Move
    loss: float
    error: float


def decisions_in(scenes: Sequence[Scene]) -> list[int]:
    """Return the steps at which the seat whose views these are chose among several moves."""
    return [step for step, scene in enumerate(scenes) if scene.move and len(scene.view.legal_moves()) > 1]


def find_mistakes(
    scenes: Sequence[Scene], searcher: Bot, progress: Callable[[int, int], object]
) -> list[Mistake]:
    """Judge each of a seat's decisions from what it knew at the time.

    Args:
        scenes: The scenes from that seat's view.
        searcher: A bot whose advice is in pips and has errors, such as the grandmaster.
        progress: Called before each decision with its number, counted from 1, and the total.

    Returns:
        The decisions whose loss has an interval above zero, costliest first.
    """
    steps, mistakes = decisions_in(scenes), []
    for number, step in enumerate(steps, 1):
        progress(number, len(steps))
        advice = searcher.advise(scenes[step].view)
        moves, scores = zip(*advice.moves, strict=True)
        made = moves.index(scenes[step].move)
        loss, error = scores[0] - scores[made], advice.errors[made] if advice.errors else None
        if error is not None and loss - error >= _SMALLEST_LOSS:
            mistakes.append(Mistake(step, moves[0], loss, error))
    return sorted(mistakes, key=lambda mistake: -mistake.loss)


def review_text(scenes: Sequence[Scene], mistakes: Sequence[Mistake], label: str, most: int) -> str:
    """Show up to `most` mistakes of the seat called `label`, each with its position, and then a summary."""
    lines = []
    for rank, (step, better, loss, error) in enumerate(mistakes[:most], 1):
        view, _, _, names, move = scenes[step]
        lines += [
            f"{rank}. Step {step}: {label} chose {move}. Better was {better}.",
            f"Loss: {loss:.1f} ± {error:.1f} pips",
            render_text(view, names=names),
            "",
        ]
    decisions = counted(len(decisions_in(scenes)), "decision")
    if not mistakes:
        return f"{label} made {decisions}, and none was worse than the best move by more than the noise."
    lines.append(f"{label} made {decisions}, of which {len(mistakes)} lost more than the noise.")
    if len(mistakes) > most:
        lines.append(f"To see them all, add --top {len(mistakes)}.")
    lines.append("A loss is the expected margin given up in that round, with a 95% interval.")
    return "\n".join(lines)
