"""What `eval` and `tournament` share: their options, the progress display, and the output."""

from __future__ import annotations

import contextlib
import io
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from ..errors import MexitrainError
from ..evaluation import Interrupted, tables
from ..evaluation.results import Result
from ..evaluation.running import Progress
from ..files import write_atomically
from .options import rule_options

if TYPE_CHECKING:
    from rich.console import Console

REPORT_PAGE = "index.html"
INTERRUPTED_STATUS = 130
SECONDS_BETWEEN_LINES = 2.0

_STDOUT = Path("-")
_SHORT_CHECKSUM = 16

_OPTIONS = (
    click.option("--precision", type=float, metavar="PIPS", help="Size the run to reach this half-width."),
    click.option("--seed", type=int, default=0, show_default=True, help="Decides the deals."),
    click.option("--threads", type=int, help="Changes no result.  [default: all cores]"),
    click.option("--trust", is_flag=True, help="Let a .zip with a custom policy run its code."),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option("--markdown", is_flag=True, help="Print Markdown tables."),
    click.option(
        "--csv",
        type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
        help="Write CSV to this file, or print it with -.",
    ),
    click.option(
        "--report",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help=f"Write a page with plots to DIR/{REPORT_PAGE}.",
    ),
)


def measuring_options(command: Callable[..., None]) -> Callable[..., None]:
    command = rule_options(command)
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def measure_and_show(
    measure: Callable[..., Result],
    *,
    as_json: bool,
    markdown: bool,
    csv: Path | None,
    report: Path | None,
    **settings: Any,
) -> None:
    """Call `measure` with the settings. Only the result reaches stdout, whatever a user's bot prints."""
    if as_json + markdown + (csv == _STDOUT) > 1:
        raise MexitrainError("--json, --markdown and --csv - each take over the output. Give only one")
    files: dict[Path, Callable[[Result], str]] = {}
    if csv and csv != _STDOUT:
        files[csv] = lambda result: result.to_csv()
    if report:
        files[report / REPORT_PAGE] = lambda result: result.to_html()
    for path in files:
        _check_writable(path)

    # A user's bot may well draw on the global streams, and the same command must give the same numbers.
    random.seed(settings["seed"])
    np.random.seed(settings["seed"] % 2**32)
    try:
        with contextlib.redirect_stdout(sys.stderr), _progress_display() as progress:
            result = measure(progress=progress, **settings)
    except Interrupted as interruption:
        result = interruption.result
    except KeyboardInterrupt:
        click.echo("Interrupted before the first deal was finished: nothing was measured.", err=True)
        sys.exit(INTERRUPTED_STATUS)

    if isinstance(sys.stdout, io.TextIOWrapper):  # A narrow encoding must not cost a finished run.
        sys.stdout.reconfigure(errors="replace")
    if as_json or csv == _STDOUT:
        click.echo(json.dumps(result.to_dict(), indent=2) if as_json else result.to_csv().rstrip("\n"))
        for note in result.conditions.notes:
            click.echo(tables.plain(note), err=True)
    elif markdown:
        click.echo(result.to_markdown())
    else:
        _print_tables(result)
    for path, render in files.items():
        write_atomically(path, render(result).encode())
        click.echo(f"Wrote {click.format_filename(path)}", err=True)
    if result.conditions.interrupted:
        sys.exit(INTERRUPTED_STATUS)


def _check_writable(path: Path) -> None:
    """Find out now, and not after a long run. Nothing is left behind."""
    try:
        tempfile.TemporaryFile(dir=next(folder for folder in path.parents if folder.exists())).close()
    except OSError as error:
        raise MexitrainError(f"{path}: cannot be written: {error.strerror}. Choose another place") from None


@contextlib.contextmanager
def _progress_display() -> Iterator[Progress]:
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

    from rich import progress
    from rich.console import Console

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), "matches", progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda played, total: bar.update(task, completed=played, total=total)


def _print_tables(result: Result) -> None:
    from rich.console import Console

    # Names are never markup. In a pipe nothing is wrapped, so that each row stays one line.
    width = None if sys.stdout.isatty() else 10_000
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    console.print(tables.title_of(result), style="bold")
    facts = [f"{name}: {text}" for name, text in tables.facts_of(result).items()]
    console.print("\n".join(facts), style="dim")
    for table in tables.tables_of(result):
        console.print(f"\n{table.title}", style="bold")
        _print_table(console, table)
    console.print("\nMargin: the rivals' mean pips per round less the bot's. Intervals are 95%.", style="dim")
    for name, checksum in tables.checksums_of(result).items():
        console.print(f"Checksum {checksum[:_SHORT_CHECKSUM]} {name}", style="dim")
    for note in result.conditions.notes:
        console.print(tables.plain(note), style="yellow")
    if verdict := tables.verdict_of(result):
        console.print(f"\n{verdict}", style="bold")


def _print_table(console: Console, table: tables.Table) -> None:
    """Each interval goes beside its value, or under it if the terminal is too narrow."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    for joint in (" ", "\n"):
        drawn = Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1 if joint == " " else 0)
        )
        for index, header in enumerate(table.headers):
            drawn.add_column(Text(header), justify="right" if index else "left", overflow="fold")
        for row in table.rows:
            drawn.add_row(
                *(Text.assemble(text, (f"{joint}({more})" if more else "", "dim")) for text, more in row)
            )
        if console.measure(drawn, options=console.options.update_width(10_000)).maximum <= console.width:
            break
    console.print(drawn)
