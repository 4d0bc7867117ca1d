"""What `eval` and `tournament` share: their options, the handling of Ctrl-C, and the output."""

from __future__ import annotations

import contextlib
import json
import os
import random
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from .. import signals
from ..bots.loading import load_bot
from ..bots.run_folder import policy_files
from ..errors import MexitrainError
from ..evaluation import Interrupted
from ..evaluation.reports import grids, page
from ..evaluation.results import Result
from ..files import check_writable, write_atomically
from .naming import check_not_a_source, normalizer_option, normalizers_by_bot
from .options import rule_options

REPORT_PAGE = "index.html"

_STDOUT = Path("-")

_OPTIONS = (
    click.option("--precision", type=float, metavar="PIPS", help="Size the run to reach this half-width."),
    click.option("--seed", type=int, default=0, show_default=True, help="Decides the deals."),
    click.option("--threads", type=int, help="Changes no result.  [default: all cores]"),
    click.option("--trust", is_flag=True, help="Let a .zip with a custom policy run its code."),
    normalizer_option,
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
    bots: Sequence[str],
    *,
    normalizers: Sequence[str],
    as_json: bool,
    markdown: bool,
    csv: Path | None,
    report: Path | None,
    **settings: Any,
) -> None:
    """Call `measure` with a list of the bots, and the settings. Only the result reaches stdout."""
    from .result_display import progress_display  # Rich would slow down --help.

    if as_json + markdown + (csv == _STDOUT) > 1:
        raise MexitrainError("--json, --markdown and --csv - each take over the output. Give only one")
    statistics = normalizers_by_bot(normalizers, bots)
    files = _files_to_write(None if csv == _STDOUT else csv, report, [*bots, *statistics.values()])

    # A user's bot may well draw on the global streams, and the same command must give the same numbers.
    random.seed(settings["seed"])
    np.random.seed(settings["seed"] % 2**32)
    try:
        with (
            contextlib.redirect_stdout(sys.stderr),
            progress_display() as progress,
        ):
            loaded = {
                bot: load_bot(bot, trust=settings["trust"], normalizer=file)
                for bot, file in statistics.items()
            }
            result = measure([loaded.get(bot, bot) for bot in bots], progress=progress, **settings)
    except Interrupted as interruption:
        result = interruption.result
    except KeyboardInterrupt:
        _say_nothing_was_measured()
        sys.exit(signals.exit_status())

    # The files come first, because a reader such as `head` may close stdout.
    try:
        for path, render in files.items():
            write_atomically(path, render(result).encode())
            click.echo(f"Wrote {click.format_filename(path)}", err=True)
    finally:
        _show(result, as_json, markdown, csv)
    if result.conditions.interrupted:
        sys.exit(signals.exit_status())


def _show(result: Result, as_json: bool, markdown: bool, csv: Path | None) -> None:
    from .result_display import print_grids

    if as_json or csv == _STDOUT:
        click.echo(json.dumps(result.to_dict(), indent=2) if as_json else result.to_csv().rstrip("\n"))
        for note in result.conditions.notes:
            if note not in result.conditions.player_notes:  # Those were said as the players were loaded.
                click.echo(grids.plain(note), err=True)
    elif markdown:
        click.echo(result.to_markdown())
    else:
        print_grids(result)


def _files_to_write(
    csv: Path | None, report: Path | None, read: Sequence[str]
) -> dict[Path, Callable[[Result], str]]:
    """Each with what renders it. One that would be refused is refused now, and not after a long run."""
    files: dict[Path, Callable[[Result], str]] = {}
    if csv:
        files[csv] = lambda result: result.to_csv()
    if report:
        index = report / REPORT_PAGE
        if csv and Path(os.path.realpath(csv)) in (real := Path(os.path.realpath(index)), *real.parents):
            raise MexitrainError(f"{csv}: is needed for --report. Choose another name for --csv")
        if os.path.isfile(index) and not page.is_report(index):
            raise MexitrainError(
                f"{index}: is not a mexitrain report, and would be lost. Move it, or choose another folder"
            )
        files[index] = lambda result: result.to_html()
    sources = [file for source in map(Path, read) for file in (source, *policy_files(source))]
    for path in files:
        check_writable(path)
        check_not_a_source(path, *sources)
    return files


def _say_nothing_was_measured() -> None:
    click.echo("Interrupted before the first deal was finished: nothing was measured.", err=True)
