"""What the terminal says about moves, hints and scores."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from ...bots.bot import Advice
from ...errors import printable
from ...game.game import Game, View
from ...game.notation import Move
from ...game.rules import RULES, Rules
from ...render.captions import seat_names, train_in_words
from ...render.text import WIDTH
from ..hints import hint_from


def seat_labels(view: View, names: Sequence[str] | None) -> list[str]:
    """Return what to call each seat in a sentence. A label has the seat's number, since moves use it."""
    short = seat_names(view, names)
    return short if names is None else [f"{name} ({seat})" for seat, name in enumerate(short)]


def move_in_words(view: View, move: Move) -> str:
    """Say what the mover does by a move, such as "plays 12-5 on train 2"."""
    if move.train is not None:
        where = "its own train" if move.train == view.to_move else train_in_words(move.train)
        return f"plays {move.tile} on {where}"
    if move.kind != "pass":
        return f"{move.kind}s"
    if view.phase == "knock":
        return "does not knock" + (", and takes a tile" if view.boneyard else "")
    if view.phase == "chain":
        return "ends its opening chain"
    return "passes" if view.to_move in view.open_trains else "passes, and its train opens"


def rule_lines(rules: Rules) -> list[str]:
    """Describe each optional rule that is on."""
    return [f"{RULES[name].title}: {RULES[name].help}" for name in rules.switches]


def hint_lines(adviser: str, advice: Advice) -> list[str]:
    """List the legal moves, best first, with what their figures mean and what the adviser believes."""
    figures, meaning, belief = hint_from(advice)
    width = 0 if advice.errors else max(len(figure) for _, figure in figures)  # Only numbers are aligned.
    rows = [f"  {move!s:<9} {figure:>{width}}" for move, figure in figures]
    notes = [line for text in (meaning, belief) if text for line in textwrap.wrap(text, WIDTH)]
    return [f"{printable(adviser)} would choose {figures[0][0]}", *rows, *notes]


def score_sheet(game: Game, names: Sequence[str]) -> list[str]:
    """Return a line for each finished round, and one for the totals."""
    first = game.round - len(game.scores) + game.over
    rows = [["Engine", *names]]
    for index, scores in enumerate(game.scores):
        engine = game.rules.max_pip - first - index
        rows.append([f"{engine}-{engine}", *map(str, scores)])
    rows.append(["Total", *map(str, game.totals)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]


def result_in_words(game: Game, names: Sequence[str]) -> str:
    """Say who won a finished match."""
    winners = " and ".join(names[seat] for seat in game.winners)
    return f"Match over. {'Shared win' if len(game.winners) > 1 else 'Winner'}: {winners}"
