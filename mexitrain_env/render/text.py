"""The table as text: plain ASCII in 80 columns, with ANSI colours on request."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click
from rich.cells import cell_len, set_cell_size
from rich.color import Color, ColorSystem

from .captions import counted, faces_up, heading, seat_names, status
from .palette import PIP_COLOURS

if TYPE_CHECKING:
    from ..game.game import View
    from ..game.notation import Tile

WIDTH = 80

_HUB_WIDTH = 9
_FACE_DOWN = "#"
_WHITE, _GREY = 231, 244  # of the 256 terminal colours


def render_text(
    view: View,
    hands: Sequence[Sequence[Tile]] | None = None,
    *,
    colour: bool = True,
    names: Sequence[str] | None = None,
) -> str:
    """Draw the table as text.

    Args:
        view: The position to draw.
        hands: Every seat's tiles, to show them face up. Without them, only the view's own hand is shown.
        colour: Whether to use ANSI colours.
        names: A name for each seat.

    Returns:
        The lines, joined by newlines.
    """
    called = seat_names(view, names)
    labels = [f"{seat} {name}" if names else name for seat, name in enumerate(called)]
    lines = [
        click.style(f"{heading(view)}, {counted(view.boneyard, 'tile')} in the boneyard", bold=True),
        *_around_hub(view.engine, _trains(view, [*labels, "m Mexican" if names else "Mexican"])),
        *_hands(view, faces_up(view, hands), labels),
        "",
        click.style(status(view, called), bold=True),
    ]
    text = "\n".join(line.rstrip() for line in lines)
    return text if colour else click.unstyle(text)


@functools.cache
def _domino(tile: tuple[int, int]) -> str:
    near, far = (
        click.style(n, fg=Color.from_rgb(*PIP_COLOURS[n]).downgrade(ColorSystem.EIGHT_BIT).number, bg=_WHITE)
        for n in tile
    )
    left, bar, right = (click.style(mark, fg=_GREY, bg=_WHITE) for mark in "[|]")
    return left + near + bar + far + right


def _trains(view: View, labels: list[str]) -> list[str]:
    width, ends, lines = max(map(cell_len, labels)), view.ends, []
    for label, (train, tiles) in zip(labels, view.trains.items(), strict=True):
        is_open = train == "m" or train in view.open_trains
        marker = click.style("OPEN", fg="green", bold=True) if is_open else "    "
        pieces = [_domino(tile) for tile in tiles]
        if train == view.pending_double:
            pieces.append(click.style("<< COVER", fg="red", bold=True))
        start = f"-- {set_cell_size(label, width)} {marker} end {ends[train]:<2}"
        lines += wrapped(start, pieces, WIDTH - _HUB_WIDTH)
    return lines


def _around_hub(engine: int, trains: list[str]) -> list[str]:
    """Draw the hub down the left of the trains, with the engine in its middle."""
    tile = engine, engine
    edge = "+" + "-" * (_HUB_WIDTH - 2) + "+"
    lines = [edge]
    for row, train in enumerate(trains):
        inside = " " * (_HUB_WIDTH - 2)
        if row == len(trains) // 2:
            inside = f"[{engine}|{engine}]".center(len(inside)).replace(f"[{engine}|{engine}]", _domino(tile))
        lines.append(f"|{inside}{'+' if train.startswith('-') else '|'}{train}")
    return [*lines, edge]


def _hands(view: View, shown: dict[int, Sequence[Tile]], labels: list[str]) -> list[str]:
    width = max(map(cell_len, labels))
    lines = [f"  {'':<{width}} Score Tiles"]
    for seat, (label, total, held) in enumerate(zip(labels, view.totals, view.hand_sizes, strict=True)):
        pointer = ">" if seat == view.to_move and not view.over else " "
        pieces = [_domino((a, b)) for a, b in shown[seat]] if seat in shown else [_FACE_DOWN] * held
        lines += wrapped(f"{pointer} {set_cell_size(label, width)} {total:>5} {held:>5} ", pieces, WIDTH)
    return lines


def wrapped(start: str, pieces: list[str], width: int) -> list[str]:
    """Wrap whole pieces into lines, indented under the first. `textwrap` would count the colour codes."""
    indent = cell_len(click.unstyle(start))
    lines, used = [start], indent
    for piece in pieces:
        length = 1 + len(click.unstyle(piece))
        if used + length > width:
            lines.append(" " * indent)
            used = indent
        lines[-1] += " " + piece
        used += length
    return lines
