"""The options by which commands load a user's players."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import click

from ..bots.bot import Bot
from ..bots.loading import load_bot
from .naming import normalizer_option, normalizers_by_bot

BOT_HELP = "a built-in name, rival file, run folder, zip, ONNX file or module:attribute"


def player_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options `--trust` and `--normalizer`."""
    trust = click.option("--trust", is_flag=True, help="Let a zip with a custom policy run its code.")
    return trust(normalizer_option(command))


def load_players(
    bots: Sequence[str], trust: bool, normalizers: Sequence[str], temperature: float = 0.0
) -> list[Bot]:
    """Load a player for each name or path that the user typed, with the command's options."""
    normalizer_of = normalizers_by_bot(normalizers, bots)
    return [
        load_bot(bot, trust=trust, normalizer=normalizer_of.get(bot), temperature=temperature) for bot in bots
    ]
