"""The report's plots, as SVG. They use no pyplot, so a user's own figures and backend are left alone."""

from __future__ import annotations

import functools
import io
import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import numpy as np

from ..errors import printable
from .intervals import Estimate
from .metrics import METRICS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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


def _as_svg(draw: Callable[Concatenate[Figure, Arguments], None]) -> Callable[Arguments, bytes]:
    """Turn a function that draws on a figure into one that returns SVG."""

    @functools.wraps(draw)
    def to_svg(*arguments: Arguments.args, **options: Arguments.kwargs) -> bytes:
        # Matplotlib takes longer to import than many an evaluation takes to play.
        import matplotlib.figure
        import matplotlib.style

        svg = io.BytesIO()
        with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables show such a name in full.
            figure = matplotlib.figure.Figure()
            draw(figure, *arguments, **options)
            figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return svg.getvalue()

    return to_svg


@_as_svg
def intervals(
    figure: Figure,
    rows: Sequence[tuple[str, Estimate]],
    axis_label: str,
    runs: Sequence[Sequence[float]] = (),
    zero: bool = True,
) -> None:
    """Plot one estimate to a line, with its error bar. ``runs`` adds each line's single values under it."""
    figure.set_size_inches(_WIDTH, 0.9 + (0.5 if runs else 0.38) * len(rows))
    axes = figure.subplots()
    values, lows, highs = np.array([estimate for _, estimate in rows]).T
    places = np.arange(len(rows))
    if zero:
        axes.axvline(0, color=_FAINT, linewidth=0.8)
    bars = [np.maximum(values - lows, 0), np.maximum(highs - values, 0)]
    axes.errorbar(values, places, xerr=bars, fmt="o", color=_COLOURS[0], markersize=4, capsize=4)
    for place, value, high in zip(places, values, highs, strict=True):
        text = f"{value:+.2f}" if value else "0"
        axes.annotate(text, (high, place), (7, 0), textcoords="offset points", va="center")
    for line, singles in enumerate(runs):
        axes.plot(singles, [line + 0.27] * len(singles), "|", color=_COLOURS[1], markersize=7)
    axes.set_yticks(places, [_label(name, 2 * _LONGEST_LABEL) for name, _ in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=axis_label)
    axes.margins(x=0.1)
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)


@_as_svg
def heat_map(
    figure: Figure, names: Sequence[str], cells: Mapping[tuple[str, str], tuple[float, float]]
) -> None:
    """Plot a cross-table, given the margin and the win rate of each bot against each other one."""
    figure.set_size_inches(_WIDTH, 1.5 + 0.55 * len(names))
    axes = figure.subplots()
    margins = np.full((len(names), len(names)), np.nan)
    limit = max(*(abs(margin) for margin, _ in cells.values()), 1.0)
    for (row, bot), (column, opponent) in itertools.permutations(enumerate(names), 2):
        margin, win_rate = cells[bot, opponent]
        margins[row, column] = margin
        colour = "white" if abs(margin) > 0.6 * limit else _INK
        text = f"{margin:+z.1f}" + (f"\n{win_rate:.0%} won" if len(names) <= 9 else "")
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, fontsize=8.5)
    mesh = axes.pcolormesh(margins, cmap="RdBu", vmin=-limit, vmax=limit, edgecolors="white", linewidth=1.5)
    figure.colorbar(mesh, label="Margin, pips per round", pad=0.02).outline.set_visible(False)
    middles, labels = np.arange(len(names)) + 0.5, [_label(name) for name in names]
    crowded = max(map(len, labels)) * len(labels) > 80
    slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(middles, labels, **slant)
    axes.set_yticks(middles, labels)
    axes.set(ylim=(len(names), 0), xlabel="Opponents, in every other seat", facecolor="#f0f2f4")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)


@_as_svg
def score_distributions(figure: Figure, counts: Mapping[str, Sequence[int]]) -> None:
    """Plot a histogram for each bot, given how many of its rounds ended on each score."""
    shares = [np.array(one) / sum(one) for one in counts.values()]
    top = max(*(int(np.searchsorted(np.cumsum(share), 0.99)) for share in shares), 10)
    width = next(width for width in (1, 2, 5, 10, 20, 50, 100, 200) if top / width <= 30)
    edges = np.arange(0, top + width, width)
    columns = 2 if len(counts) == 4 else min(len(counts), 3)
    lines = -(-len(counts) // columns)
    figure.set_size_inches(_WIDTH, 0.9 + 1.75 * lines)
    grid = figure.subplots(lines, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, name, share in zip(grid, counts, shares, strict=False):
        heights, _ = np.histogram(np.minimum(np.arange(1, len(share)), top), edges + 0.5, weights=share[1:])
        axes.bar(-width, share[0], width * 0.85, align="edge", color=_COLOURS[2])
        axes.bar(edges[:-1], heights, width * 0.85, align="edge", color=_COLOURS[0])
        mean = share @ np.arange(len(share))
        axes.axvline(mean, color=_INK, linewidth=0.8, linestyle="--")
        summary = f"mean {mean:.1f}\n{share[0]:.0%} at zero"
        axes.text(0.98, 0.95, summary, transform=axes.transAxes, ha="right", va="top", fontsize=8.5)
        axes.set_title(_label(name))
        axes.yaxis.set_major_formatter(_percentage)
        axes.tick_params(labelbottom=True)
        axes.grid(axis="y")
    for unused in grid[len(counts) :]:
        unused.set_visible(False)
    figure.supxlabel("Pips left at the end of a round", fontsize=9.5)
    figure.supylabel("Share of rounds", fontsize=9.5)


@_as_svg
def learning_curves(
    figure: Figure,
    curves: Mapping[str, Mapping[int, Mapping[str, Estimate]]],
    levels: Mapping[str, float],
    baseline: tuple[str, Mapping[str, Estimate]] | None,
) -> None:
    """Plot each curve's metrics, by training steps, with their bands.

    There is a panel for each metric in ``levels``, which gives its value for a bot as good as its opponents.
    """
    from matplotlib.ticker import EngFormatter

    figure.set_size_inches(_WIDTH, 3.6)
    for axes, (metric, level) in zip(
        figure.subplots(1, len(levels), squeeze=False)[0], levels.items(), strict=True
    ):
        lines = {}
        for (name, curve), colour in zip(curves.items(), itertools.cycle(_COLOURS)):
            lines[_band(axes, {steps: point[metric] for steps, point in curve.items()}, colour)] = _label(
                name
            )
        if baseline:
            line = axes.axhline(baseline[1][metric].value, color=_INK, linewidth=1, linestyle="--")
            lines[line] = _label(baseline[0])
        lines[axes.axhline(level, color=_FAINT, linewidth=0.8)] = "level with the opponents"
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if METRICS[metric].is_percentage:
            axes.yaxis.set_major_formatter(_percentage)
        unit = "" if METRICS[metric].is_percentage else ", pips per round"
        axes.set(xlabel="Training steps", title=METRICS[metric].label + unit)
        axes.grid()
    legend = figure.legend(lines, [" "] * len(lines), loc="outside lower center", ncols=3)
    for text, label in zip(legend.get_texts(), lines.values(), strict=True):
        text.set_text(label)  # Given to `legend`, a name that starts with an underscore would be left out.


def _band(axes: Axes, points: Mapping[int, Estimate], colour: str) -> Any:
    steps, (values, lows, highs) = list(points), np.array(list(points.values())).T
    if len(steps) == 1:
        axes.vlines(steps, lows, highs, color=colour)
    axes.fill_between(steps, lows, highs, color=colour, alpha=0.18, linewidth=0)
    return axes.plot(steps, values, "o-", color=colour, markersize=3, linewidth=1.3)[0]


def _percentage(share: float, _position: int) -> str:
    return f"{round(100 * share, 6):zg}%"


def _label(name: str, longest: int = _LONGEST_LABEL) -> str:
    """Shorten a long name from the left, since a path differs from its neighbours at its end."""
    return printable(name if len(name) <= longest else "…" + name[1 - longest :])
