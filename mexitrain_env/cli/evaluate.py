"""`mexitrain eval`."""

from __future__ import annotations

import os
from typing import Any

import click

from ..errors import shown
from ..evaluation.head_to_head import MATCHES, MATCHES_A_CHECKPOINT, evaluate, learning_curve
from ..evaluation.results import Result
from .measuring import measure_and_show, measuring_options


@click.command("eval", context_settings={"allow_extra_args": True})
@click.argument("bot")
@click.option(
    "--against",
    metavar="BOT",
    multiple=True,
    default=["strategist"],
    show_default=True,
    help="One bot, or one for each rival seat in playing order: repeat it, or use commas.",
)
@click.option("--baseline", metavar="BOT", help="Compare BOT with this one, on the same deals.")
@click.option("--all-checkpoints", is_flag=True, help="Measure each checkpoint of the run folder BOT.")
@click.option(
    "--matches",
    type=int,
    help=f"Rounded up to fill every seat.  [default: {MATCHES}, or {MATCHES_A_CHECKPOINT} a checkpoint]",
)
@measuring_options
def command(
    bot: str, against: tuple[str, ...], baseline: str | None, all_checkpoints: bool, **options: Any
) -> None:
    """Measure a bot's strength, with 95% intervals.

    BOT is random, greedy, strategist, easy, medium, champion or grandmaster; a rival file, a run folder, a
    checkpoint, a MaskablePPO .zip or an ONNX file; or your own bot as module:attribute. Every deal is
    played from every seat. Ctrl-C prints what has been measured so far.

    \b
    Examples:
      mexitrain eval champion --against strategist --matches 2000
      mexitrain eval runs/new --baseline runs/old --precision 0.25
      mexitrain eval runs/new --all-checkpoints --report report
      mexitrain eval my_bots:Careful --against greedy,random,easy --quick --json
    """
    if extra := click.get_current_context().args:
        raise click.UsageError(
            f"eval measures one bot, so {shown(extra[0])} is one too many. Join rivals with commas, as in "
            "--against greedy,random,easy, or use `mexitrain tournament`."
        )
    rivals = [name for text in against for name in _split(text)]

    def measure(bots: list[Any], **settings: Any) -> Result:
        settings["baseline"] = None if baseline is None else bots.pop()
        return (learning_curve if all_checkpoints else evaluate)(bots[0], bots[1:], **settings)

    measure_and_show(measure, [bot, *rivals, *([] if baseline is None else [baseline])], **options)


def _split(text: str) -> list[str]:
    """A file's own name may hold a comma."""
    return [text] if os.path.exists(text) else [name.strip() for name in text.split(",")]
