"""The parts of a report: each a plot, its caption and its grids."""

from __future__ import annotations

from typing import NamedTuple

from ..findings import Curve, Findings, HeadToHead, RoundRobin
from . import grids, plots
from .grids import Table

_SCORES = (
    "How many pips {} left holding when a round ended, against {}. Green is a score of zero, the dashed "
    "line is the mean, and the last bar takes in all higher scores."
)


class Section(NamedTuple):
    heading: str
    caption: str
    plot: bytes
    grids: list[Table]


def sections_of(result: Findings) -> list[Section]:
    if isinstance(result, RoundRobin):
        return _tournament_sections(result)
    if isinstance(result, HeadToHead):
        return _evaluation_sections(result)
    points = list(result.checkpoints.items())
    # The first, the middle and the last, fewer when they coincide.
    shown = dict(points[index] for index in (0, len(points) // 2, -1))
    scores = [(f"{steps:,} steps", one) for steps, one in shown.items()]
    return [_curve_section([result]), _score_section(scores, "a checkpoint was")]


def _evaluation_sections(result: HeadToHead) -> list[Section]:
    bots = [(one.bot.name, one) for one in (result, result.baseline) if one]
    margins = [(name, one.overall["margin"]) for name, one in bots]
    if result.difference:
        margins.append(("paired difference", result.difference["margin"]))
    seats = [(f"seat {seat}", measures["margin"]) for seat, measures in enumerate(result.by_seat)]
    axis = "Margin, pips per round"
    return [
        Section(
            "Overall",
            f"The margin against {grids.rivals_of(result)}, with its 95% interval.",
            plots.ladder(margins, axis),
            [grids.overall_grid(result)],
        ),
        Section(
            "By seat",
            f"The margin of {result.bot.name} from each seat. Seat 0 starts the first round.",
            plots.ladder(seats, axis),
            [grids.seat_grid(result)],
        ),
        _score_section(bots, "the bot was"),
    ]


def _tournament_sections(result: RoundRobin) -> list[Section]:
    rivals = grids.rivals_of(result.against_anchor[result.anchor])
    return [
        Section(
            "Ladder",
            "Ratings with 95% intervals: the least-squares fit to every margin in the cross-table. "
            f"The table's other columns are each bot's play against {rivals}.",
            plots.ladder(list(result.ratings.items()), "Rating, pips per round above the anchor"),
            [grids.ladder_grid(result)],
        ),
        Section(
            "Cross-table",
            "The margin of each row's bot, alone against a table of the column's. Blue favours the row.",
            plots.heat_map(result),
            [grids.cross_grid(result)],
        ),
        _score_section(list(result.against_anchor.items()), "each bot was"),
        *([_curve_section(list(result.curves))] if result.curves else []),
    ]


def _score_section(results: list[tuple[str, HeadToHead]], subject: str) -> Section:
    caption = _SCORES.format(subject, grids.rivals_of(results[0][1]))
    return Section("Score distributions", caption, plots.score_distributions(results), [])


def _curve_section(curves: list[Curve]) -> Section:
    caption = (
        f"Each checkpoint against {grids.rivals_of(curves[0].last)}, with 95% bands. "
        "All of them played the same deals."
    )
    return Section("Learning curve", caption, plots.learning_curves(curves), [*map(grids.curve_grid, curves)])
