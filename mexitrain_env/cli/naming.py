"""Options and names that refer to the bots on a command line."""

from __future__ import annotations

import os
import random
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from ..bots.loading import file_of, load_bot, names_code, split_settings
from ..bots.run_folder import BEST_RIVAL
from ..errors import MexitrainError

force_option = click.option("--force", is_flag=True, help="Replace an output file, whatever it holds.")
normalizer_option = click.option(
    "--normalizer",
    "normalizers",
    metavar="[BOT=]FILE",
    multiple=True,
    help="The pickled VecNormalize or NormalizeObservation that a zip was trained under. "
    "With several zips, say whose it is.",
)


def normalizers_by_bot(options: Sequence[str], bots: Sequence[str]) -> dict[str, str]:
    """Return each bot's ``--normalizer``: BOT=FILE, or just FILE if only one of the bots is a zip."""
    zips = [
        bot for bot in dict.fromkeys(bots) if options and (file := file_of(bot)) and zipfile.is_zipfile(file)
    ]
    files: dict[str, str] = {}
    for option in options:
        named = [bot for bot in zips if option.startswith(f"{bot}=")]
        if not zips:
            for bot in bots:
                if not names_code(bot):
                    load_bot(bot)  # A mistyped path is the likelier fault.
            raise MexitrainError("--normalizer is for a MaskablePPO zip, and none is playing. Leave it out")
        if not named and len(zips) > 1:
            raise MexitrainError(
                f"--normalizer {option}: say whose it is, as BOT=FILE, where BOT is one of: {', '.join(zips)}"
            )
        bot = max(named or zips, key=len)
        if bot in files:
            raise MexitrainError(f"--normalizer is given twice for {bot}. Keep one")
        files[bot] = option.removeprefix(f"{bot}=")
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


def short_name(bot: str) -> str:
    """Return a bot's name or path without folders or suffix. A run's best rival goes by the run's name."""
    bot = split_settings(bot)[0]
    if names_code(bot):
        return bot.strip().rpartition(":")[2]
    path = Path(os.path.abspath(bot.strip()))
    if path.name == BEST_RIVAL:
        path = path.parent
    return path.name if path.is_dir() or path.suffix[1:2].isdigit() else path.stem  # as in v1.2
