"""`mexitrain hint`"""

from __future__ import annotations

from pathlib import Path

import click

from ..errors import MexitrainError
from ..play.position import read_position
from ..play.terminal.words import hint_lines
from ..render.text import render_text
from .players import BOT_HELP, load_players, player_options


@click.command()
@click.argument("position", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--bot", metavar="BOT", default="champion", show_default=True, help=f"Who advises: {BOT_HELP}.")
@click.option(
    "--temperature", default=0.0, help="Show how often a network plays each move at this temperature."
)
@player_options
def command(position: Path, bot: str, temperature: float, trust: bool, normalizers: tuple[str, ...]) -> None:
    """Rank the moves in a position typed from a real table.

    \b
    POSITION is a TOML file. You are seat 0, and the others follow in playing order:
      engine = 12
      hand = "9-4 9-9 6-4 11-3 8-3 2-0 10-6 5-5 11-8 7-1 4-1 6-0"
      trains = ["12-1 1-9", "12-7 7-7 7-8", "", "12-10 10-2"]
      mexican = "12-5 5-3"
      open_trains = [2]
      hand_sizes = [12, 11, 18, 13]

    \b
    Example:
      mexitrain hint position.toml
      mexitrain hint position.toml --bot grandmaster
    """
    view = read_position(position)
    (adviser,) = load_players([bot], trust, normalizers, temperature)
    if adviser.is_recurrent:
        raise MexitrainError(
            f"{adviser.name}: is recurrent, and a position lacks the earlier turns that it remembers. "
            "Choose another --bot, or get its hints during a match with `mexitrain play --hints-from`"
        )
    click.echo("\n".join([render_text(view), "", *hint_lines(adviser.name, adviser.advise(view))]))
