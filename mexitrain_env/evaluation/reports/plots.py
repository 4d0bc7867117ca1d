"""The report's plots, as SVG. They use no pyplot, so a user's own figures and backend are left alone."""

from __future__ import annotations

import contextlib
import functools
import io
import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ParamSpec

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from ..findings import Curve, HeadToHead, RoundRobin
from ..intervals import Estimate
from .grids import plain

Arguments = ParamSpec("Arguments")

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_INK, _FAINT = "#1f2933", "#7b8794"
_WIDTH = 9.0
_LONGEST_LABEL = 30

_STYLE = {
    "text.parse_math": False,  # A name may hold dollar signs.
    "svg.hashsalt": "mexitrain",  # The same result gives the same bytes.
    "font.size": 9.5,
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "axes.edgecolor": _FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "xtick.color": _FAINT,
    "ytick.color": _FAINT,
    "xtick.labelcolor": _INK,
    "ytick.labelcolor": _INK,
    "grid.color": "#e4e7eb",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables show such a name in full.
        yield


def _as_svg(draw: Callable[Arguments, Figure]) -> Callable[Arguments, bytes]:
    @functools.wraps(draw)
    def to_svg(*arguments: Arguments.args, **options: Arguments.kwargs) -> bytes:
        svg = io.BytesIO()
        with _styled():
            draw(*arguments, **options).savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return svg.getvalue()

    return to_svg


@_as_svg
def ladder(rows: Sequence[tuple[str, Estimate]], axis_label: str) -> Figure:
    """One estimate to a line, with its error bar."""
    figure = Figure(figsize=(_WIDTH, 0.9 + 0.38 * len(rows)))
    axes = figure.subplots()
    values, lows, highs = np.array([estimate for _, estimate in rows]).T
    places = np.arange(len(rows))
    axes.axvline(0, color=_FAINT, linewidth=0.8)
    bars = [np.maximum(values - lows, 0), np.maximum(highs - values, 0)]
    axes.errorbar(values, places, xerr=bars, fmt="o", color=_COLOURS[0], markersize=4, capsize=4)
    for place, value, high in zip(places, values, highs, strict=True):
        text = f"{value:+.2f}" if value else "0"
        axes.annotate(text, (high, place), (7, 0), textcoords="offset points", va="center")
    axes.set_yticks(places, [_label(name) for name, _ in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=axis_label)
    axes.margins(x=0.1)
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)
    return figure


@_as_svg
def heat_map(result: RoundRobin) -> Figure:
    names = list(result.ratings)
    margins = np.full((len(names), len(names)), np.nan)
    figure = Figure(figsize=(_WIDTH, 1.5 + 0.55 * len(names)))
    axes = figure.subplots()
    cells = {
        (row, column): result.cross_table[bot, rival]
        for (row, bot), (column, rival) in itertools.permutations(enumerate(names), 2)
    }
    reach = max(max(abs(cell.margin) for cell in cells.values()), 1.0)
    for (row, column), cell in cells.items():
        margins[row, column] = cell.margin
        colour = "white" if abs(cell.margin) > 0.6 * reach else _INK
        text = f"{cell.margin:+z.1f}" + (f"\n{cell.win_rate:.0%} won" if len(names) <= 9 else "")
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, fontsize=8.5)
    mesh = axes.pcolormesh(margins, cmap="RdBu", vmin=-reach, vmax=reach, edgecolors="white", linewidth=1.5)
    figure.colorbar(mesh, label="Margin, pips per round", pad=0.02).outline.set_visible(False)
    middles, labels = np.arange(len(names)) + 0.5, [_label(name) for name in names]
    crowded = max(map(len, labels)) * len(labels) > 80
    slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(middles, labels, **slant)
    axes.set_yticks(middles, labels)
    axes.set(ylim=(len(names), 0), xlabel="Rivals, in every other seat", facecolor="#f0f2f4")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


@_as_svg
def score_distributions(results: Sequence[tuple[str, HeadToHead]]) -> Figure:
    """A histogram of each bot's round scores, on shared axes. Scores of zero have a bar of their own."""
    shares = [np.array(result.score_counts) / sum(result.score_counts) for _, result in results]
    top = max(*(int(np.searchsorted(np.cumsum(share), 0.99)) for share in shares), 10)
    width = next(width for width in (1, 2, 5, 10, 20, 50, 100, 200) if top / width <= 30)
    edges = np.arange(0, top + width, width)
    columns = 2 if len(results) == 4 else min(len(results), 3)
    lines = -(-len(results) // columns)
    figure = Figure(figsize=(_WIDTH, 0.9 + 1.75 * lines))
    grid = figure.subplots(lines, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (name, result), share in zip(grid, results, shares, strict=False):
        heights, _ = np.histogram(np.minimum(np.arange(1, len(share)), top), edges + 0.5, weights=share[1:])
        axes.bar(-width, share[0], width * 0.85, align="edge", color=_COLOURS[2])
        axes.bar(edges[:-1], heights, width * 0.85, align="edge", color=_COLOURS[0])
        axes.axvline(result.pips_per_round, color=_INK, linewidth=0.8, linestyle="--")
        summary = f"mean {result.pips_per_round:.1f}\n{share[0]:.0%} at zero"
        axes.text(0.98, 0.95, summary, transform=axes.transAxes, ha="right", va="top", fontsize=8.5)
        axes.set_title(_label(name))
        axes.yaxis.set_major_formatter(_percentage)
        axes.tick_params(labelbottom=True)
        axes.grid(axis="y")
    for unused in grid[len(results) :]:
        unused.set_visible(False)
    figure.supxlabel("Pips left at the end of a round", fontsize=9.5)
    figure.supylabel("Share of rounds", fontsize=9.5)
    return figure


@_as_svg
def learning_curves(curves: Sequence[Curve]) -> Figure:
    figure = Figure(figsize=(_WIDTH, 3.6))
    margins, wins = figure.subplots(1, 2)
    last = curves[0].last
    for axes, measure, even in ((margins, "margin", 0), (wins, "win_rate", 1 / len(last.by_seat))):
        lines = {}
        for curve, colour in zip(curves, itertools.cycle(_COLOURS)):
            points = {steps: result.overall[measure] for steps, result in curve.checkpoints.items()}
            lines[_band(axes, points, colour)] = _label(curve.run)
        if last.baseline:
            level = axes.axhline(last.baseline.overall[measure].value, color=_COLOURS[1], linestyle="--")
            lines[level] = _label(last.baseline.bot.name)
        lines[axes.axhline(even, color=_FAINT, linewidth=0.8)] = "level with the rivals"
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set_xlabel("Training steps")
        axes.grid()
    margins.set_title("Margin, pips per round")
    wins.set_title("Matches won")
    wins.yaxis.set_major_formatter(_percentage)
    figure.legend(lines, lines.values(), loc="outside lower center", ncols=3)
    return figure


def _band(axes: Axes, points: Mapping[int, Estimate], colour: str) -> Any:
    steps, (values, lows, highs) = list(points), np.array(list(points.values())).T
    if len(steps) == 1:
        axes.vlines(steps, lows, highs, color=colour)
    axes.fill_between(steps, lows, highs, color=colour, alpha=0.18, linewidth=0)
    return axes.plot(steps, values, "o-", color=colour, markersize=3, linewidth=1.3)[0]


def _percentage(share: float, _position: int) -> str:
    return f"{round(100 * share, 6):zg}%"


def _label(name: str) -> str:
    """A long path differs from its neighbours at its end."""
    return plain(name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :])
