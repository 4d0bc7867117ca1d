"""An evaluation in the terminal: its progress, and then its tables."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Iterator, Sequence

import click
import rich.progress
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..errors import printable
from ..evaluation import tables
from ..evaluation.results import Result
from ..evaluation.runner import Progress

SECONDS_BETWEEN_LINES = 2.0

_SHORT_CHECKSUM = 16
_UNLIMITED = 10_000


@contextlib.contextmanager
def progress_display() -> Iterator[Progress]:
    """Yield a progress callback. A terminal gets a bar, and a log gets plain lines at growing intervals."""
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


def print_summary(result: Result) -> None:
    """Print a result's tables and sentences. In a pipe nothing is wrapped, so each row stays one line."""
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _UNLIMITED
    )

    def say(lines: Sequence[str], style: str, gap: bool = False) -> None:
        if lines:
            console.print("\n" * gap + "\n".join(map(printable, lines)), style=style)

    summary = result.summary(_SHORT_CHECKSUM)
    say([summary.title], "bold")
    say([f"{name}: {text}" for name, text in summary.facts.items()], "dim")
    for table in summary.tables:
        say([table.title], "bold", gap=True)
        print_table(console, table)
    say([summary.method, *(f"{name}: {text}" for name, text in summary.players.items())], "dim", gap=True)
    say(summary.notes, "yellow")
    say(summary.verdicts, "bold", gap=True)


def print_table(console: Console, table: tables.Table) -> None:
    """Print a table. In a narrow terminal, put intervals under their values, and then split it."""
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
        drawn.add_column(Text(printable(header)), justify="right" if index else "left", overflow="fold")
    joint = "\n" if stacked else " "
    for row in table.rows:
        drawn.add_row(
            *(Text.assemble(printable(text), (more and f"{joint}({more})", "dim")) for text, more in row)
        )
    return drawn
