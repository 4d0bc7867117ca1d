"""An evaluation in the terminal: its progress, and then its tables."""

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

from ..evaluation import tables
from ..evaluation.results import Result
from ..evaluation.running import Progress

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


def print_tables(result: Result) -> None:
    # Names are never markup. In a pipe nothing is wrapped, so that each row stays one line.
    width = None if sys.stdout.isatty() else _UNLIMITED
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    console.print(tables.title_of(result), style="bold")
    facts = [f"{name}: {text}" for name, text in tables.facts_of(result).items()]
    console.print("\n".join(facts), style="dim")
    for table in tables.tables_of(result):
        console.print(f"\n{table.title}", style="bold")
        print_table(console, table)
    console.print("\nMargin: the rivals' mean pips per round less the bot's. Intervals are 95%.", style="dim")
    for name, checksum in tables.checksums_of(result).items():
        console.print(f"Checksum {checksum[:_SHORT_CHECKSUM]} {name}", style="dim")
    for note in result.conditions.notes:
        console.print(tables.plain(note), style="yellow")
    if verdict := tables.verdict_of(result):
        console.print(f"\n{verdict}", style="bold")


def print_table(console: Console, table: tables.Table) -> None:
    """In a narrow terminal, intervals go under their values, and then the columns are shared out."""
    for stacked in (False, True):
        drawn = _drawn(table, stacked)
        if console.measure(drawn, options=console.options.update_width(_UNLIMITED)).maximum <= console.width:
            console.print(drawn)
            return
    if len(table.headers) <= 4:
        console.print(drawn)
        return
    middle = len(table.headers) // 2 + 1
    print_table(console, table.columns(slice(1, middle)))
    console.print()
    print_table(console, table.columns(slice(middle, None)))


def _drawn(table: tables.Table, stacked: bool) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0 if stacked else 1))
    for index, header in enumerate(table.headers):
        drawn.add_column(Text(header), justify="right" if index else "left", overflow="fold")
    joint = "\n" if stacked else " "
    for row in table.rows:
        drawn.add_row(*(Text.assemble(text, (more and f"{joint}({more})", "dim")) for text, more in row))
    return drawn
