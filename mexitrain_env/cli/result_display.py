"""An evaluation in the terminal: its progress, and then its grids."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator

import click
import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..evaluation.reports import grids
from ..evaluation.results import Result
from ..evaluation.runner import Progress

SECONDS_BETWEEN_LINES = 2.0

_SHORT_CHECKSUM = 16
_UNLIMITED = 10_000


@contextlib.contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal. A log gets plain lines, ever more seldom."""
    if not sys.stderr.isatty():
        began, due = time.monotonic(), SECONDS_BETWEEN_LINES

        def log(played: int, total: int) -> None:
            nonlocal due
            if (seconds := time.monotonic() - began) >= due:
                due = seconds + min(max(SECONDS_BETWEEN_LINES, seconds / 2), 60)
                click.echo(f"Played {played:,} of {total:,} matches ({played / total:.0%})", err=True)

        yield log
        return

    counts = rich.progress.BarColumn(), rich.progress.MofNCompleteColumn(), "matches"
    with rich.progress.Progress(
        *counts, rich.progress.TimeRemainingColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda played, total: bar.update(task, completed=played, total=total)


def print_grids(result: Result) -> None:
    # Names are never markup. In a pipe nothing is wrapped, so that each row stays one line.
    width = None if sys.stdout.isatty() else _UNLIMITED
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    console.print(grids.title_of(result), style="bold")
    facts = [f"{name}: {text}" for name, text in grids.facts_of(result).items()]
    console.print("\n".join(facts), style="dim")
    for grid in grids.grids_of(result):
        console.print(f"\n{grid.title}", style="bold")
        print_grid(console, grid)
    console.print("\nMargin: the rivals' mean pips per round less the bot's. Intervals are 95%.", style="dim")
    for name, checksum in grids.checksums_of(result).items():
        console.print(f"Checksum {checksum[:_SHORT_CHECKSUM]} {name}", style="dim")
    for note in result.conditions.notes:
        console.print(grids.plain(note), style="yellow")
    if verdict := grids.verdict_of(result):
        console.print(f"\n{verdict}", style="bold")


def print_grid(console: Console, grid: grids.Table) -> None:
    """In a narrow terminal, intervals go under their values, and then the columns are shared out."""
    for stacked in (False, True):
        drawn = _drawn(grid, stacked)
        if console.measure(drawn, options=console.options.update_width(_UNLIMITED)).maximum <= console.width:
            console.print(drawn)
            return
    if len(grid.headers) <= 4:
        console.print(drawn)
        return
    middle = len(grid.headers) // 2 + 1
    print_grid(console, grid.columns(slice(1, middle)))
    console.print()
    print_grid(console, grid.columns(slice(middle, None)))


def _drawn(grid: grids.Table, stacked: bool) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0 if stacked else 1))
    for index, header in enumerate(grid.headers):
        drawn.add_column(Text(header), justify="right" if index else "left", overflow="fold")
    joint = "\n" if stacked else " "
    for row in grid.rows:
        drawn.add_row(*(Text.assemble(text, (more and f"{joint}({more})", "dim")) for text, more in row))
    return drawn
