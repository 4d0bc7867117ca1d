"""The command group. A subcommand is imported only when it is used."""

from __future__ import annotations

import pkgutil
from importlib import metadata
from typing import Any

import click

from ..errors import MexitrainError
from ..version import __version__

_OWN_COMMANDS = {
    "eval": "mexitrain_env.cli.evaluate:command",
    "tournament": "mexitrain_env.cli.tournament:command",
    "play": "mexitrain_env.cli.play:command",
    "serve": "mexitrain_env.cli.serve:command",
    "replay": "mexitrain_env.cli.replay:command",
    "hint": "mexitrain_env.cli.hint:command",
}


def _commands() -> dict[str, str]:
    added = {point.name: point.value for point in metadata.entry_points(group="mexitrain.commands")}
    return added | _OWN_COMMANDS


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = _commands().get(cmd_name)
        return pkgutil.resolve_name(target) if target else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (MexitrainError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mexitrain")
def main() -> None:
    """Train, evaluate, export and play Mexican Train rivals.

    \b
    Example:
      mexitrain train quick --out runs/quick
      mexitrain eval runs/quick --against strategist
    """
