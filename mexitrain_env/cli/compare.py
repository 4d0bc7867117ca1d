"""`mexitrain compare`."""

from __future__ import annotations

import functools
from typing import Any

import click

from ..bots.loading import split_settings
from ..errors import MexitrainError, shown
from ..evaluation.api import MATCHES, MATCHES_A_CHECKPOINT
from ..evaluation.methods import compare, expand_runs
from .measuring import against_option, measure_and_show, measuring_options
from .players import split_bots


@click.command("compare")
@click.argument("methods", metavar="NAME=RUNS...", nargs=-1, required=True)
@against_option
@click.option("--baseline", metavar="BOT", help="Also compare each method with this one bot.")
@click.option(
    "--all-checkpoints", is_flag=True, help="Add each method's learning curve, which --report plots."
)
@click.option(
    "--matches",
    type=int,
    help=f"For each run.  [default: {MATCHES}, or {MATCHES_A_CHECKPOINT} with --all-checkpoints]",
)
@measuring_options
def command(methods: tuple[str, ...], against: list[str], baseline: str | None, **options: Any) -> None:
    """Compare training methods, each over several seeds.

    NAME is a method, and RUNS is a pattern or a list with commas. A run is anything that `eval` takes.
    Every run plays the same deals, and the 95% intervals cover the luck of both training and the deals.
    A method needs at least two runs for a verdict, and five or more are better.

    \b
    Examples:
      mexitrain compare ppo=runs/ppo-* dqn=runs/dqn-*
      mexitrain compare ppo=runs/ppo-* dqn=runs/dqn-* --all-checkpoints --report report
      mexitrain compare mine=a.zip,b.zip,c.zip --baseline champion --markdown
    """
    listed: dict[str, list[str]] = {}
    for word in methods:
        name, _, text = word.partition("=")
        if "=" not in split_settings(word)[0]:
            raise MexitrainError(
                f"{shown(word)} names no method. Write NAME=RUNS with no spaces, as in ppo=runs/ppo-*"
            )
        listed.setdefault(name.strip(), []).extend(split_bots(text))
    runs = expand_runs(listed)
    bots = [*(run for method in runs.values() for run in method), *against, baseline]
    measure_and_show(functools.partial(compare, runs, against, baseline=baseline), bots, **options)
