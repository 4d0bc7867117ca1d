"""`mexitrain play`"""

from __future__ import annotations

import itertools
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from click.core import ParameterSource

from .. import signals
from ..errors import MexitrainError, shown
from ..files import read_json
from ..game.checks import check_integer
from ..game.game import Game
from ..game.record import Sitter
from ..game.rules import RULE_KEYWORDS, Rules
from ..play.offer import built_in_name
from ..play.seating import open_record, person_in
from ..play.terminal.saving import DEFAULT_FILE, SavedGame
from ..play.terminal.seats import recorded_rivals, seating_of, with_person_at
from ..play.terminal.session import TerminalMatch
from .options import rule_options
from .players import BOT_HELP, load_players, player_options

_CHAMPION = "champion"


@click.command()
@click.option(
    "--against",
    metavar="BOT",
    multiple=True,
    help=f"A rival: {BOT_HELP}. Once for all rivals, or once for each.  "
    f"[default: the saved game's, or {_CHAMPION}]",
)
@click.option("--seat", type=int, help="Your seat, counted from 0.  [default: the saved game's, or 0]")
@click.option("--hints-from", metavar="BOT", default=_CHAMPION, show_default=True, help="Who gives hints.")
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
@player_options
@rule_options
def command(
    against: tuple[str, ...],
    seat: int | None,
    hints_from: str,
    seed: int | None,
    save: Path | None,
    resume: Path | None,
    pace: int,
    trust: bool,
    normalizers: tuple[str, ...],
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
    game, recorded = (Game(rules, seed), None) if resume is None else _resumed(resume)
    if seat is None:
        seat = person_in(recorded) if recorded else 0
    check_integer("--seat", seat, 0, game.rules.players - 1)
    recorded = recorded and with_person_at(recorded, seat)
    asked = against or (recorded_rivals(recorded, str(resume)) if recorded else [_CHAMPION])
    bots = _bots_by_seat(asked, seat, game.rules.players)
    *players, adviser = load_players([*bots.values(), hints_from], trust, normalizers)
    rivals = dict(zip(bots, players, strict=True))
    for other, rival in rivals.items():
        rival.check_table(game.rules)
        if seed is not None:
            rival.reseed(seed + other)
    adviser.check_table(game.rules)
    seating = seating_of({other: (bots[other], rivals[other]) for other in bots}, recorded)
    if resume is not None:
        _tell_of_changes(recorded, seating)
    saved = SavedGame(save, resume, seating)
    saved.save(game)

    pause = pace / 1000 if sys.stdout.isatty() else 0
    match = TerminalMatch(game, seating, rivals, adviser, saved.save, pause)
    flags = _flags_to_give_again(against, hints_from, trust, normalizers)

    def leave() -> None:
        saved.save(match.game)
        if match.game.over:
            click.echo(f"Saved. To watch it again: mexitrain {shlex.join(['replay', str(saved.path)])}")
        else:
            click.echo(f"Saved. To go on: mexitrain play {shlex.join(['--resume', str(saved.path), *flags])}")

    with signals.saving_if_stopped(leave):
        match.play()
    leave()


def _resumed(path: Path) -> tuple[Game, list[Sitter] | None]:
    context = click.get_current_context()
    for name in ("seed", "quick", *RULE_KEYWORDS):
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            flag = "--" + name.replace("_", "-")
            raise MexitrainError(f"a saved game keeps its own rules and deals. Leave out {flag} or --resume")
    return open_record(read_json(path), str(path))


def _bots_by_seat(against: Sequence[str], seat: int, players: int) -> dict[int, str]:
    others = [other for other in range(players) if other != seat]
    if len(against) not in (1, len(others)):
        raise MexitrainError(
            f"--against is given {len(against)} times at a table of {players}. "
            "Give it once for all rivals, or once for each"
        )
    return dict(zip(others, itertools.cycle(against)))


def _tell_of_changes(recorded: Sequence[Sitter] | None, seating: Sequence[Sitter]) -> None:
    if recorded is None:
        click.echo("This record names no players, so --seat and --against decide who sits where.", err=True)
        return
    for seat, (before, now) in enumerate(zip(recorded, seating, strict=True)):
        if before != now:
            other = "another network" if before.rival == now.rival else shown(before.rival)
            click.echo(f"Seat {seat} was played by {other}, and now goes to {shown(now.rival)}.", err=True)


def _flags_to_give_again(
    against: Sequence[str], hints_from: str, trust: bool, normalizers: Sequence[str]
) -> list[str]:
    """A record names its rivals, but never a path or code to load."""
    values = {
        "--against": () if all(map(built_in_name, against)) else against,
        "--hints-from": () if hints_from == _CHAMPION else [hints_from],
        "--normalizer": normalizers,
    }
    words = [word for flag, given in values.items() for value in given for word in (flag, value)]
    return [*words, "--trust"] if trust else words
