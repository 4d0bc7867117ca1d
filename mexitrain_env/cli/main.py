"""The command group. A subcommand is imported only when it is used."""

from __future__ import annotations

import contextlib
import io
import pkgutil
import sys
from importlib import metadata
from typing import Any

import click

from ..errors import MexitrainError
from ..version import __version__
from . import stopping

_OWN_COMMANDS = {
    "eval": "mexitrain_env.cli.evaluate:command",
    "tournament": "mexitrain_env.cli.tournament:command",
    "play": "mexitrain_env.cli.play:command",
    "serve": "mexitrain_env.cli.serve:command",
    "replay": "mexitrain_env.cli.replay:command",
    "hint": "mexitrain_env.cli.hint:command",
    "compile": "mexitrain_env.cli.compile:command",
}


def _commands() -> dict[str, str]:
    added = {point.name: point.value for point in metadata.entry_points(group="mexitrain.commands")}
    return added | _OWN_COMMANDS


def _accept_any_text() -> None:
    """A name that the console's encoding lacks is shown as an escape, such as \\u674e, and ends nothing."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # Our caller has begun to read it.
                stream.reconfigure(errors="backslashreplace")


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Run as the program. `main.main()`, which click's test runner calls, never ends the process."""
        with stopping.watchdog():
            return super().__call__(*arguments, **keywords)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = _commands().get(cmd_name)
        return pkgutil.resolve_name(target) if target else None

    def invoke(self, ctx: click.Context) -> Any:
        _accept_any_text()
        try:
            with stopping.handling_signals():
                return super().invoke(ctx)
        except (BrokenPipeError, click.ClickException, click.exceptions.Exit):
            raise
        except (MexitrainError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except (KeyboardInterrupt, Exception) as error:
            # An interrupt that lands inside a library can come out of it as any other exception.
            if isinstance(error, Exception) and not stopping.requested():
                raise
            click.echo("Interrupted.", err=True)
            sys.exit(stopping.exit_status())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mexitrain")
def main() -> None:
    """Train, evaluate, export and play Mexican Train rivals.

    \b
    Example:
      mexitrain train quick --out runs/quick
      mexitrain eval runs/quick --against strategist
    """
