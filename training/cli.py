"""`mexitrain train`."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mexitrain_env import signals
from mexitrain_env.errors import printable

if TYPE_CHECKING:
    from .api import TrainResult


@click.command("train")
@click.argument("recipe")
@click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="The run folder."
)
@click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one setting; repeatable."
)
@click.option("--resume", is_flag=True, help="Go on from the folder's newest checkpoint, if it has one.")
@click.option("--overwrite", is_flag=True, help="Delete the run that is in the folder, and start again.")
@click.option("--trust", is_flag=True, help="Let the recipe's players run code: module:attribute, or a .zip.")
def command(
    recipe: str, out: Path, overrides: tuple[str, ...], resume: bool, overwrite: bool, trust: bool
) -> None:
    """Train a rival from RECIPE, and show how it fares against the bots.

    RECIPE is a TOML file, or one of quick, selfplay, strong, finetune, exploiter, mlp, easy, medium and
    champion. Ctrl-C saves and stops, with exit status 130.

    \b
    Examples:
      mexitrain train quick --out runs/quick
      mexitrain train selfplay --out runs/knock --set rules.knock=true --set steps=5e6
      mexitrain train runs/knock/config.toml --out runs/knock --resume
      mexitrain train finetune --out runs/ours --set init=champion --set rules.players=3
      mexitrain train exploiter --out runs/response --set exploit=runs/quick
    """
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # A job script may stop its background run so.
        signal.signal(signal.SIGINT, signals.interrupt)
    from .config import load_recipe, parse_override

    settings = [parse_override(text) for text in overrides]
    if not os.path.exists(recipe) or os.path.isfile(recipe):  # A pipe can be read only once.
        load_recipe(recipe, settings)  # A mistake is refused before the slow import of torch.

    from .api import train

    is_first_rank = os.environ.get("RANK", "0") == "0" or os.environ.get("WORLD_SIZE", "1") == "1"
    try:
        result = train(recipe, out, settings, resume=resume, overwrite=overwrite, trust=trust)
    except KeyboardInterrupt as stop:
        with contextlib.suppress(OSError):  # After a hang-up there is no terminal.
            for note in getattr(stop, "__notes__", ()):
                click.echo(printable(note))
        raise
    if is_first_rank:
        _summarise(result, trust)


def _summarise(result: TrainResult, trust: bool) -> None:
    """Print how the best checkpoint fares against the run's own opponent and the heuristic bots."""
    from mexitrain_env import Rules
    from mexitrain_env.bots.loading import PLAIN_NAMES
    from mexitrain_env.evaluation import evaluate

    from .config import seed_for
    from .run_folder import CURVE

    settings = result.settings
    names = dict.fromkeys([*PLAIN_NAMES, settings["evaluation"]["against"]])
    click.echo(f"Saved {printable(str(result.best))}. On fresh deals, with 95% intervals:")
    for name in names:
        found = evaluate(
            result.best,
            name,
            rules=Rules.from_dict(settings["rules"]),
            matches=settings["evaluation"]["matches"],
            seed=seed_for(settings["seed"], "summary"),
            threads=settings.get("threads"),
            trust=trust,
        )
        margin = "{:+6.2f} [{:+.2f}, {:+.2f}]".format(found.margin, *found.margin_ci)
        wins = "{:.1%} [{:.1%}, {:.1%}]".format(found.win_rate, *found.win_rate_ci)
        click.echo(
            f"  against {printable(name):<{max(map(len, names))}}  margin {margin} pips a round, "
            f"wins {wins} of {found.matches:,} matches"
        )
    click.echo(printable(f"Its learning curve is in {result.best.with_name(CURVE)}"))
    click.echo(printable(f"To play against it: mexitrain play --against {shlex.quote(str(result.best))}"))
