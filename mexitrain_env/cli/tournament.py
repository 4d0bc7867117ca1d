"""`mexitrain tournament`."""

from __future__ import annotations

import functools
from typing import Any

import click

from ..evaluation.api import LADDER, MATCHES_A_PAIRING, tournament
from .measuring import measure_and_show, measuring_options


@click.command("tournament")
@click.argument("bots", metavar="[BOT]...", nargs=-1)
@click.option(
    "--anchor", metavar="BOT", help="The bot rated 0.  [default: strategist if it plays, else the first]"
)
@click.option(
    "--all-checkpoints", is_flag=True, help="Add each run folder's learning curve against the anchor."
)
@click.option("--matches", type=int, help=f"For each pairing.  [default: {MATCHES_A_PAIRING}]")
@measuring_options
def command(bots: tuple[str, ...], **options: Any) -> None:
    """Rate several bots, with a cross-table and 95% intervals.

    Each BOT, which is anything that `eval` takes, plays alone against a table of each other one. With
    none named, random, greedy, strategist, easy, medium and champion play. Ctrl-C prints what has been
    measured so far.

    \b
    Examples:
      mexitrain tournament greedy strategist champion runs/new --report report
      mexitrain tournament runs/a runs/b greedy --anchor greedy --csv results.csv
    """
    measure_and_show(functools.partial(tournament, bots or LADDER), bots or LADDER, **options)
