"""The options by which commands load a user's players."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import click

from ..bots.loading import load_bot
from ..bots.player import Player
from .naming import normalizers_by_bot

BOT_HELP = "a built-in name, rival file, run folder, zip, ONNX file or module:attribute"


def player_options(command: Callable[..., None]) -> Callable[..., None]:
    trust = click.option("--trust", is_flag=True, help="Let a zip with a custom policy run its code.")
    normalizer = click.option(
        "--normalizer",
        "normalizers",
        multiple=True,
        metavar="[BOT=]FILE",
        help="The VecNormalize statistics that a zip was trained under. With several zips, say whose.",
    )
    return trust(normalizer(command))


def load_players(bots: Sequence[str], trust: bool, normalizers: Sequence[str]) -> list[Player]:
    """A player for each of these words, which the user typed. Their warnings go to stderr."""
    normalizer_of = normalizers_by_bot(normalizers, bots)
    players = [load_bot(bot, trust=trust, normalizer=normalizer_of.get(bot)) for bot in bots]
    for note in dict.fromkeys(note for player in players for note in player.notes):
        click.echo(f"Warning: {note}", err=True)
    return players
