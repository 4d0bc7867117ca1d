"""The command group. A subcommand is imported only when it is used."""

from __future__ import annotations

import _thread
import contextlib
import pkgutil
import sys
import threading
from collections.abc import Iterator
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


@contextlib.contextmanager
def _no_lost_interrupts() -> Iterator[None]:
    """Python drops a Ctrl-C that lands in one of the compiler's callbacks, so press it again."""
    usual = sys.unraisablehook

    def press_again(dropped: sys.UnraisableHookArgs) -> None:
        if dropped.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main).start()
        else:
            usual(dropped)

    sys.unraisablehook = press_again
    try:
        yield
    finally:
        sys.unraisablehook = usual


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_commands())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = _commands().get(cmd_name)
        return pkgutil.resolve_name(target) if target else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _no_lost_interrupts():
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
