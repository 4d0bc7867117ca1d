"""`mexitrain eval`."""

from __future__ import annotations

import functools
from typing import Any

import click

from ..errors import shown
from ..evaluation.api import MATCHES, MATCHES_A_CHECKPOINT, evaluate, learning_curve
from .measuring import against_option, measure_and_show, measuring_options


@click.command("eval", context_settings={"allow_extra_args": True})
@click.argument("bot")
@against_option
@click.option("--baseline", metavar="BOT", help="Compare BOT with this one, on the same deals.")
@click.option("--all-checkpoints", is_flag=True, help="Measure each checkpoint of the run folder BOT.")
@click.option(
    "--matches",
    type=int,
    help=f"Rounded up to fill every seat.  [default: {MATCHES}, or {MATCHES_A_CHECKPOINT} a checkpoint]",
)
@measuring_options
def command(
    bot: str, against: list[str], baseline: str | None, all_checkpoints: bool, **options: Any
) -> None:
    """Measure a bot's strength, with 95% intervals.

    BOT is random, greedy, strategist, easy, medium, champion or grandmaster; a rival file, a run folder, a
    checkpoint, a MaskablePPO .zip or an ONNX file; or your own bot as module:attribute. Every deal is
    played from every seat. A rule that you do not set is taken from the players' files, if they record
    one. Ctrl-C prints what has been measured so far.

    \b
    Examples:
      mexitrain eval champion --against strategist --matches 2000
      mexitrain eval runs/new --baseline runs/old --precision 0.25
      mexitrain eval runs/new --all-checkpoints --report report
      mexitrain eval runs/new --temperature 1 --games games
      mexitrain eval my_bots:Careful --against greedy,random,easy --quick --json
    """
    if extra := click.get_current_context().args:
        raise click.UsageError(
            f"eval measures one bot, so {shown(extra[0])} is one too many. Join opponents with commas, as in "
            "--against greedy,random,easy, or use `mexitrain tournament` or `mexitrain compare`."
        )
    function: Any = learning_curve if all_checkpoints else evaluate
    measure_and_show(
        functools.partial(function, bot, against, baseline=baseline), [bot, *against, baseline], **options
    )
