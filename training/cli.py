"""`mexitrain train`."""

from __future__ import annotations

import importlib.util
from pathlib import Path

import click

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
def command(recipe: str, out: Path, overrides: tuple[str, ...], resume: bool, overwrite: bool) -> None:
    """Train a rival from RECIPE, and show how it fares against the bots.

    RECIPE is a TOML file, or one of quick, mlp, selfplay, easy, medium, champion and exploiter.
    Ctrl-C saves and stops.

    \b
    Examples:
      mexitrain train quick --out runs/quick
      mexitrain train selfplay --out runs/knock --set rules.knock=true --set steps=5e6
      mexitrain train runs/knock/config.toml --out runs/knock --resume
    """
    if resume and overwrite:
        raise MexitrainError("--resume keeps the run and --overwrite deletes it. Give only one of them")
    if not all(map(importlib.util.find_spec, _NEEDS)):
        raise missing_extra("training", "train")
    from .recipe_files import load_recipe

    settings = load_recipe(recipe, overrides)

    from .launch import Outcome, launch
    from .summary import summary_lines

    outcome = launch(settings, out, resume, overwrite)
    if outcome is Outcome.STOPPED:
        click.echo(f"Stopped and saved in {out}. To go on, run the same command with --resume.")
    elif outcome is Outcome.FINISHED:
        for line in summary_lines(out, settings):
            click.echo(line)
