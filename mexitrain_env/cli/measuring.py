"""What `eval` and `tournament` share: their options, the handling of Ctrl-C, and the output."""

from __future__ import annotations

import contextlib
import io
import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..errors import MexitrainError
from ..evaluation import Interrupted, tables
from ..evaluation.results import Result
from ..files import write_atomically
from .options import rule_options

REPORT_PAGE = "index.html"
INTERRUPTED_STATUS = 130

_STDOUT = Path("-")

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
    from .result_display import print_grids, progress_display  # Rich would slow down --help.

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
        with contextlib.redirect_stdout(sys.stderr), progress_display() as progress:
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
        print_grids(result)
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
