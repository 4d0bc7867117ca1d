"""What the terminal says about moves, hints and scores."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...bots.bot import Bot
from ...game.explain import train_in_words
from ...game.game import Game
from ...game.notation import Move
from ...game.view import View


def move_in_words(view: View, move: Move) -> str:
    """What the seat to move does by this move, as in "champion plays 12-5 on train 2"."""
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


def ranking_lines(bot: Bot, view: View) -> list[str]:
    """The legal moves, best first, with a rival's chance of choosing each in training, or a bot's scores."""
    moves, scores = zip(*bot.rank(view), strict=True)
    if bot.checksum is None:
        heading, figures = "Score", [f"{score:.1f}" for score in scores]
    else:
        weights = np.exp(np.array(scores) - scores[0])
        heading, figures = "Preference", [f"{share:.1%}" for share in weights / weights.sum()]
    rows = [f"  {move!s:<8} {figure:>10}" for move, figure in zip(moves, figures, strict=True)]
    return [f"{bot.name} would choose {moves[0]}", f"  {'Move':<8} {heading:>10}", *rows]


def score_sheet(game: Game, names: Sequence[str]) -> list[str]:
    """A row for each finished round, and the totals."""
    first = game.round - len(game.scores) + game.over
    rows = [["Engine", *names]]
    for index, scores in enumerate(game.scores):
        engine = game.rules.max_pip - first - index
        rows.append([f"{engine}-{engine}", *map(str, scores)])
    rows.append(["Total", *map(str, game.totals)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]


def result_in_words(game: Game, names: Sequence[str]) -> str:
    winners = " and ".join(names[seat] for seat in game.winners)
    return f"Match over. {'Shared win' if len(game.winners) > 1 else 'Winner'}: {winners}"
