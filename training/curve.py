"""The learning-curve picture of a run."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter


def draw_curve(history: Sequence[Mapping[str, float]], against: str) -> bytes:
    """A PNG of each checkpoint's margin, with its 95% interval."""
    steps, margins, lows, highs = (
        [point[key] for point in history] for key in ("steps", "margin", "low", "high")
    )
    figure = Figure(figsize=(7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="0.5", linewidth=0.8)
    axes.fill_between(steps, lows, highs, alpha=0.25, linewidth=0, label="95% interval")
    axes.plot(steps, margins, marker="o", markersize=4, label="checkpoint")
    axes.set(xlabel="training steps", ylabel="margin (pips a round)", xlim=(0, None))
    axes.set_title(f"Strength against {against}", parse_math=False)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="best")
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
