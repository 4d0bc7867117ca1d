"""The command group. A subcommand is imported only when it is used."""

from __future__ import annotations

import contextlib
import io
import pkgutil
import sys
from typing import Any

import click

from .. import signals
from ..errors import MexitrainError, printable
from ..version import __version__

_COMMANDS = {
    "train": "mexitrain_training.cli:command",
    "export": "mexitrain_training.export_command:command",
    "eval": "mexitrain_env.cli.evaluate:command",
    "tournament": "mexitrain_env.cli.tournament:command",
    "compare": "mexitrain_env.cli.compare:command",
    "exploit": "mexitrain_env.cli.exploit:command",
    "play": "mexitrain_env.cli.play:command",
    "serve": "mexitrain_env.cli.serve:command",
    "replay": "mexitrain_env.cli.replay:command",
    "hint": "mexitrain_env.cli.hint:command",
    "compile": "mexitrain_env.cli.precompile:command",
}


def _accept_any_text() -> None:
    """A name that the console's encoding lacks is shown as an escape, such as \\u674e, and ends nothing."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # Our caller has begun to read it.
                stream.reconfigure(errors="backslashreplace")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = _COMMANDS.get(cmd_name)
        return pkgutil.resolve_name(target) if target else None

    def invoke(self, ctx: click.Context) -> Any:
        _accept_any_text()
        with signals.handling_signals():
            try:
                return super().invoke(ctx)
            except (KeyboardInterrupt, Exception) as error:
                # An interrupt that lands inside a library can come out of it as any other exception.
                # Our own errors are still shown, since one may say that work could not be saved.
                is_ours = isinstance(error, MexitrainError | click.ClickException | click.exceptions.Exit)
                if isinstance(error, KeyboardInterrupt) or (signals.requested() and not is_ours):
                    with contextlib.suppress(OSError):  # After a hang-up there is no terminal.
                        click.echo("Interrupted.", err=True)
                    sys.exit(signals.exit_status())
                if isinstance(error, MexitrainError | OSError) and not isinstance(error, BrokenPipeError):
                    raise click.ClickException(printable(str(error))) from None
                raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mexitrain")
def main() -> None:
    """Train, evaluate, export and play Mexican Train rivals.

    \b
    Example:
      mexitrain train quick --out runs/quick
      mexitrain eval runs/quick --against strategist
    """
