"""`mexitrain play`"""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

import click
from click.core import ParameterSource

from ..bots.bot import Bot
from ..bots.loading import load_bot
from ..errors import MexitrainError
from ..game.checks import check_integer
from ..game.game import Game
from ..game.rules import Rules
from ..game.rules_document import RulesDocument
from ..play.terminal.saving import DEFAULT_FILE, SavedGame
from ..play.terminal.session import TerminalMatch
from .naming import short_name
from .options import rule_options

_CHAMPION = "champion"


@click.command()
@click.option(
    "--against",
    metavar="BOT",
    multiple=True,
    help=f"A bot's name or path: once for all rivals, or once for each.  [default: {_CHAMPION}]",
)
@click.option("--seat", type=int, default=0, show_default=True, help="Your seat, counted from 0.")
@click.option("--seed", type=click.IntRange(0), help="Decides the deals.  [default: a fresh one]")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"A new file to keep the game in.  [default: {DEFAULT_FILE}, or the next free name]",
)
@click.option("--resume", type=click.Path(dir_okay=False, path_type=Path), help="Go on with a saved game.")
@click.option(
    "--pace",
    type=click.IntRange(0, 60_000),
    default=500,
    show_default=True,
    help="Milliseconds before each rival's move, in a terminal.",
)
@rule_options
def command(
    against: tuple[str, ...],
    seat: int,
    seed: int | None,
    save: Path | None,
    resume: Path | None,
    pace: int,
    rules: Rules,
) -> None:
    """Play a match against computer rivals in the terminal.

    The game is saved as you go, and when you leave by `quit`, Ctrl-C or the end of input.

    \b
    Example:
      mexitrain play --quick
      mexitrain play --players 3 --against easy --against runs/quick --knock
      mexitrain play --resume mexitrain-game.json
    """
    game = Game(rules, seed) if resume is None else _resumed(resume)
    check_integer("--seat", seat, 0, game.rules.players - 1)
    bots = _bots_by_seat(against or (_CHAMPION,), seat, game.rules.players)
    rivals = {other: _seated(bot, game.rules, seed, other) for other, bot in bots.items()}
    names = [short_name(bots[other]) if other in bots else "You" for other in range(game.rules.players)]
    saved = SavedGame(save, resume)
    saved.save(game)

    pause = pace / 1000 if sys.stdout.isatty() else 0
    match = TerminalMatch(game, rivals, names, load_bot(_CHAMPION), saved.save, pause)
    try:
        match.play()
    finally:
        saved.save(match.game)

    # A record holds the game, not who played it, so the command to go on must name them again.
    players = [word for bot in against for word in ("--against", bot)] + (
        ["--seat", str(seat)] if seat else []
    )
    again = (
        ["replay", str(saved.path)] if match.game.over else ["play", "--resume", str(saved.path), *players]
    )
    click.echo(f"Saved. To {'watch it again' if match.game.over else 'go on'}: mexitrain {shlex.join(again)}")


def _resumed(path: Path) -> Game:
    context = click.get_current_context()
    for name in ("seed", "quick", *RulesDocument.model_fields):
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            flag = "--" + name.replace("_", "-")
            raise MexitrainError(f"a saved game keeps its own rules and deals. Leave out {flag} or --resume")
    return Game.load(path)


def _bots_by_seat(against: tuple[str, ...], seat: int, players: int) -> dict[int, str]:
    others = [other for other in range(players) if other != seat]
    if len(against) not in (1, len(others)):
        raise MexitrainError(
            f"--against is given {len(against)} times at a table of {players}. "
            "Give it once for all rivals, or once for each"
        )
    return dict(zip(others, against * (len(others) // len(against)), strict=True))


def _seated(bot: str, rules: Rules, seed: int | None, seat: int) -> Bot:
    rival = load_bot(bot, None if seed is None else seed + seat)
    rival.check_table(rules)
    return rival
