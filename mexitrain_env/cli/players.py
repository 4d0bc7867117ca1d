"""The players on a command line: the options that they take, and loading them."""

from __future__ import annotations

import os
import random
import sys
import zipfile
from collections.abc import Callable, Sequence

import click
import numpy as np

from ..bots.bot import Bot
from ..bots.loading import file_of, load_bot, names_code, split_settings
from ..errors import MexitrainError

BOT_HELP = "a built-in name, rival file, run folder, zip, ONNX file or module:attribute"

trust_option = click.option("--trust", is_flag=True, help="Let a zip with a custom policy run its code.")


def player_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options `--trust` and `--normalizer`."""
    normalizer = click.option(
        "--normalizer",
        "normalizers",
        metavar="[BOT=]FILE",
        multiple=True,
        help="The pickled VecNormalize or NormalizeObservation that a zip was trained under. "
        "With several zips, say whose it is.",
    )
    return trust_option(normalizer(command))


def load_players(
    bots: Sequence[str], trust: bool, normalizers: Sequence[str], temperature: float = 0.0
) -> list[Bot]:
    """Load a player for each name or path that the user typed, with the command's options."""
    normalizer_of = normalizers_by_bot(normalizers, bots)
    return [
        load_bot(bot, trust=trust, normalizer=normalizer_of.get(bot), temperature=temperature) for bot in bots
    ]


def normalizers_by_bot(options: Sequence[str], bots: Sequence[str]) -> dict[str, str]:
    """Return each bot's ``--normalizer``: BOT=FILE, or just FILE if only one of the bots is a zip."""
    zips = [
        bot for bot in dict.fromkeys(bots) if options and (file := file_of(bot)) and zipfile.is_zipfile(file)
    ]
    files: dict[str, str] = {}
    for option in options:
        # A zip may be named with or without its settings.
        names = [
            name for bot in zips for name in (bot, split_settings(bot)[0]) if option.startswith(f"{name}=")
        ]
        if not zips:
            for bot in bots:
                if not names_code(bot):
                    load_bot(bot)  # A mistyped path is the likelier fault.
            raise MexitrainError("--normalizer is for a MaskablePPO zip, and none is playing. Leave it out")
        if not names and len(zips) > 1:
            raise MexitrainError(
                f"--normalizer {option}: say whose it is, as BOT=FILE, where BOT is one of: {', '.join(zips)}"
            )
        name = max(names or zips, key=len)
        for bot in (bot for bot in zips if name in (bot, split_settings(bot)[0])):
            if bot in files:
                raise MexitrainError(f"--normalizer is given twice for {bot}. Keep one")
            files[bot] = option.removeprefix(f"{name}=")
    return files


def seed_global_generators(seed: int, bots: Sequence[str]) -> None:
    """Seed the generators that a user's player may draw on, so that one command gives one result."""

    def seed_all() -> None:
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed % 2**64)

    seed_all()
    for bot in filter(names_code, dict.fromkeys(bots)):
        load_bot(bot)  # This may import torch, which we never do ourselves.
    seed_all()


def split_bots(text: str) -> list[str]:
    """Split a list of bots at its commas, unless it is the name of a file that has a comma in it."""
    return [text] if os.path.exists(text) else [name.strip() for name in text.split(",") if name.strip()]
