"""`mexitrain train`."""

from __future__ import annotations

import importlib.util
import signal
from pathlib import Path

import click

from mexitrain_env import signals
from mexitrain_env.errors import MexitrainError, missing_extra

_NEEDS = ("torch", "sb3_contrib", "tensorboard", "tomli_w")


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

    RECIPE is a TOML file, or one of quick, mlp, selfplay, finetune, easy, medium, champion and exploiter.
    Ctrl-C saves and stops, with exit status 130.

    \b
    Examples:
      mexitrain train quick --out runs/quick
      mexitrain train selfplay --out runs/knock --set rules.knock=true --set steps=5e6
      mexitrain train runs/knock/config.toml --out runs/knock --resume
      mexitrain train finetune --out runs/ours --set init=champion --set rules.players=3
    """
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # A job script may stop its background run so.
        signal.signal(signal.SIGINT, signals.interrupt)
    if resume and overwrite:
        raise MexitrainError("--resume keeps the run and --overwrite deletes it. Give only one of them")
    if not all(map(importlib.util.find_spec, _NEEDS)):
        raise missing_extra("training", "train")
    from .recipe_files import load_recipe

    settings = load_recipe(recipe, overrides)

    from .launch import launch
    from .summary import summary_lines

    if launch(settings, out, resume, overwrite, trust):
        for line in summary_lines(out, settings):
            click.echo(line)
