"""What `eval`, `tournament` and `compare` share: their options, the handling of Ctrl-C, and the output."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from .. import signals
from ..bots.loading import files_behind
from ..errors import MexitrainError, printable, shown
from ..evaluation import Interrupted
from ..evaluation.match_log import INDEX, check_games_folder
from ..evaluation.report import is_report
from ..evaluation.results import Result, is_result_csv
from ..files import check_output, write_atomically
from .options import force_option, rule_flags
from .players import normalizers_by_bot, player_options, seed_global_generators, split_bots

REPORT_PAGE = "index.html"

_STDOUT = Path("-")
_FOLDER = click.Path(file_okay=False, path_type=Path)

against_option = click.option(
    "--against",
    metavar="BOT",
    multiple=True,
    default=["strategist"],
    show_default=True,
    callback=lambda _context, _option, texts: [bot for text in texts for bot in split_bots(text)],
    help="One bot for all other seats, or one for each in playing order: repeat it, or use commas.",
)

_OPTIONS = (
    click.option("--precision", type=float, metavar="PIPS", help="Size the run to reach this half-width."),
    click.option(
        "--seed", type=int, default=0, show_default=True, help="Decides the deals and sampled moves."
    ),
    click.option("--threads", type=int, help="Changes no result.  [default: all cores]"),
    click.option(
        "--temperature",
        "temperatures",
        metavar="[BOT=]T",
        multiple=True,
        help="Sample moves at this temperature. T alone is for the measured bots, and not for --against "
        "or --baseline.  [default: 0, the best move]",
    ),
    player_options,
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    click.option("--markdown", is_flag=True, help="Print Markdown tables."),
    click.option(
        "--csv",
        type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
        help="Write CSV to this file, or print it with -.",
    ),
    click.option(
        "--report", type=_FOLDER, metavar="DIR", help=f"Write a page with plots to DIR/{REPORT_PAGE}."
    ),
    click.option(
        "--games",
        type=_FOLDER,
        metavar="DIR",
        help=f"Save each match in DIR for `replay`, with a row in {INDEX}.",
    ),
    force_option,
)


def measuring_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that ``measure_and_show`` takes."""
    command = rule_flags(command)
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def measure_and_show(
    measure: Callable[..., Result],
    bots: Sequence[str | None],
    *,
    normalizers: Sequence[str],
    temperatures: Sequence[str],
    as_json: bool,
    markdown: bool,
    csv: Path | None,
    report: Path | None,
    games: Path | None,
    force: bool,
    **settings: Any,
) -> None:
    """Call ``measure`` with the settings, and write its result. Nothing else reaches stdout.

    ``bots`` is every player that the command names, with None for one that was left out.
    """
    from .result_display import print_summary, progress_display  # Rich would slow down --help.

    if as_json + markdown + (csv == _STDOUT) > 1:
        raise MexitrainError("--json, --markdown and --csv - each take over the output. Give only one")
    named = [bot for bot in bots if bot is not None]
    statistics = normalizers_by_bot(normalizers, named)
    settings |= {
        "normalizer": statistics,
        "temperature": _temperature(temperatures),
        "keep_games": bool(games),
    }
    outputs = _Outputs(None if csv == _STDOUT else csv, report and report / REPORT_PAGE, games, force)
    outputs.check([*named, *statistics.values()])

    with contextlib.redirect_stdout(sys.stderr), progress_display() as progress:
        seed_global_generators(settings["seed"], named)
        try:
            result = measure(progress=progress, **settings)
        except Interrupted as interruption:
            result = interruption.result
        except KeyboardInterrupt:
            click.echo("Interrupted before the first deal was finished: nothing was measured.", err=True)
            sys.exit(signals.exit_status())
        # The files come before any printing, because a hang-up or a reader such as `head` closes the output.
        with signals.deferred():
            messages, failure = outputs.write(result)

    for message in messages:
        click.echo(printable(message), err=True)
    if as_json or csv == _STDOUT:
        click.echo(json.dumps(result.to_dict(), indent=2) if as_json else result.to_csv().rstrip("\n"))
        for note in result.conditions.notes:
            if note != result.conditions.rules_note:  # That was said before the first match.
                click.echo(printable(note), err=True)
    elif markdown:
        click.echo(result.to_markdown())
    else:
        print_summary(result)
    if failure:
        raise failure
    if result.conditions.interrupted:
        sys.exit(signals.exit_status())


@dataclasses.dataclass
class _Outputs:
    """The files that a command was asked to write."""

    csv: Path | None
    page: Path | None
    games: Path | None
    force: bool

    def check(self, read: Sequence[str]) -> None:
        """Refuse now, and not after a long run, any file that cannot be written or would lose something."""
        sources = [file for bot in read for file in files_behind(bot)]
        for flag, path in (("--report", self.page), ("--games", self.games and self.games / INDEX)):
            if self.csv and path and _real(self.csv) in (_real(path), *_real(path).parents):
                raise MexitrainError(f"{self.csv}: is needed for {flag}. Choose another name for --csv")
        for path, is_ours in ((self.csv, is_result_csv), (self.page, is_report)):
            if path:
                check_output(path, force=self.force, sources=sources, is_earlier_output=is_ours)
        if self.games:
            check_games_folder(self.games, self.force)

    def write(self, result: Result) -> tuple[list[str], MexitrainError | None]:
        """Write each file that can be written. Return what to tell the user, and any error."""
        writers: list[tuple[Path | None, Callable[[Path], None]]] = [
            (self.csv, lambda path: write_atomically(path, result.to_csv().encode())),
            (self.page, lambda path: write_atomically(path, result.to_html().encode())),
            (self.games, lambda path: result.save_games(path, force=self.force)),
        ]
        messages, failure = [], None
        for path, write in writers:
            try:
                if path:
                    write(path)
                    messages.append(f"Wrote {path}")
            except MexitrainError as error:
                failure = error
        return messages, failure


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _temperature(options: Sequence[str]) -> float | dict[str, float]:
    """Read the ``--temperature`` options as one number, or as a number for each of some bots."""
    by_bot: dict[str, float] = {}
    for option in options:
        bot, _, number = option.rpartition("=")
        if bot in by_bot or "" in by_bot or (by_bot and not bot):
            raise MexitrainError(
                "--temperature is given twice for one bot. Give T once, or BOT=T for each bot"
            )
        try:
            by_bot[bot] = float(number)
        except ValueError:
            raise MexitrainError(f"--temperature needs a number such as 0.5, not {shown(number)}") from None
    return by_bot.get("", by_bot)
