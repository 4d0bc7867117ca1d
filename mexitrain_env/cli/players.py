"""The options by which `play`, `hint` and `serve` load a user's players."""

from __future__ import annotations

import itertools
import zipfile
from collections.abc import Callable, Sequence

import click

from ..bots.loading import load_bot
from ..bots.player import Player
from ..errors import MexitrainError
from ..play.offer import built_in_name

BOT_HELP = "a built-in name, rival file, run folder, zip, ONNX file or module:attribute"


def player_options(command: Callable[..., None]) -> Callable[..., None]:
    trust = click.option("--trust", is_flag=True, help="Let a zip with a custom policy run its code.")
    normalizer = click.option(
        "--normalizer",
        "normalizers",
        multiple=True,
        metavar="FILE",
        help="The VecNormalize statistics that a zip was trained under: once for all zips, or once for each.",
    )
    return trust(normalizer(command))


def load_players(bots: Sequence[str], trust: bool, normalizers: Sequence[str]) -> list[Player]:
    """A player for each of these words, which the user typed. Their warnings go to stderr."""
    zips = [bot for bot in dict.fromkeys(bots) if not built_in_name(bot) and zipfile.is_zipfile(bot)]
    if normalizers and (not zips or len(normalizers) not in (1, len(zips))):
        for bot in bots:
            load_bot(bot, trust=trust)  # A mistyped path is the likelier fault.
        raise MexitrainError(
            f"--normalizer goes with a MaskablePPO zip, and {len(zips)} of the bots are zips. "
            "Give it once for all of them, or once for each"
        )
    normalizer_of = dict(zip(zips, itertools.cycle(normalizers)))
    players = [load_bot(bot, trust=trust, normalizer=normalizer_of.get(bot)) for bot in bots]
    for note in dict.fromkeys(note for player in players for note in player.notes):
        click.echo(f"Warning: {note}", err=True)
    return players
