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
from ..bots.bot import Bot
from ..bots.loading import is_built_in
from ..bots.recorded_rules import RuleFlags, choose_rules
from ..bots.seat import SeatedBot
from ..errors import MexitrainError, printable, shown
from ..files import read_json
from ..game.checks import check_integer
from ..game.game import Game
from ..game.record import Sitter
from ..game.rules import RULE_KEYWORDS, Rules
from ..play.seating import open_record, person_in
from ..play.terminal.saving import DEFAULT_FILE, SavedGame
from ..play.terminal.seats import is_same, recorded_opponents, seating_of, temperature_for, with_person_at
from ..play.terminal.session import TerminalMatch
from .options import rule_flags
from .players import BOT_HELP, load_players, player_options, seed_global_generators

_CHAMPION = "champion"


@click.command()
@click.option(
    "--against",
    metavar="BOT",
    multiple=True,
    help=f"An opponent: {BOT_HELP}. Give it once for all, or once for each.  "
    f"[default: the saved game's, or {_CHAMPION}]",
)
@click.option(
    "--temperature",
    type=float,
    help="Let the opponents sample their moves. Higher is weaker.  [default: the saved game's, or 0]",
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
    help="Milliseconds before each opponent's move, in a terminal.",
)
@player_options
@rule_flags
def command(
    against: tuple[str, ...],
    temperature: float | None,
    seat: int | None,
    hints_from: str,
    seed: int | None,
    save: Path | None,
    resume: Path | None,
    pace: int,
    trust: bool,
    normalizers: tuple[str, ...],
    rules: Rules | RuleFlags,
) -> None:
    """Play a match against bots in the terminal.

    The game is saved as you go, and when you leave by `quit`, Ctrl-C or the end of input.
    Rules that you do not give are taken from the players' files, if those record any.

    \b
    Example:
      mexitrain play --quick
      mexitrain play --players 3 --against easy --against runs/quick --knock
      mexitrain play --resume mexitrain-game.json
    """
    resumed, recorded = (None, None) if resume is None else _resumed(resume)
    if seed is not None:
        seed_global_generators(seed, against)
    names = against or ([] if recorded else [_CHAMPION])
    *players, adviser = load_players([*names, hints_from], trust, normalizers)
    game = resumed or Game(choose_rules(rules, [*players, adviser]).rules, seed)
    adviser.check_table(game.rules)

    if seat is None:
        seat = person_in(recorded) if recorded else 0
    check_integer("--seat", seat, 0, game.rules.players - 1)
    recorded = recorded and with_person_at(recorded, seat)
    named = list(zip(names, players, strict=True)) or recorded_opponents(recorded or [], str(resume))
    opponents = _seat_opponents(named, game.rules, seat, temperature, seed, recorded if against else None)
    seating = seating_of(opponents, recorded)
    if resumed:
        _tell_of_changes(recorded, seating)

    saved = SavedGame(save, resume, seating)
    seated = {other: SeatedBot(player, other) for other, (_, player) in opponents.items()}
    pause = pace / 1000 if sys.stdout.isatty() else 0
    match = TerminalMatch(game, seating, seated, SeatedBot(adviser, seat), saved.save, pause)
    is_read_only = game.over and save is None  # A finished record is shown, and keeps its seating.
    if not is_read_only:
        saved.save(game)
    flags = _flags_to_give_again(against, temperature, hints_from, trust, normalizers)

    def leave() -> None:
        if not is_read_only:
            saved.save(match.game)
        if match.game.over:
            message = f"Saved. To watch it again: mexitrain {shlex.join(['replay', str(saved.path)])}"
        else:
            message = f"Saved. To go on: mexitrain play {shlex.join(['--resume', str(saved.path), *flags])}"
        click.echo(("" if match.game.over else "\n") + printable(message))

    with signals.saving_if_stopped(leave):
        match.play()
    with signals.deferred():
        leave()


def _resumed(path: Path) -> tuple[Game, list[Sitter] | None]:
    context = click.get_current_context()
    for name in ("seed", "quick", "default_rules", *RULE_KEYWORDS):
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            flag = "--" + name.replace("_", "-")
            raise MexitrainError(f"a saved game keeps its own rules and deals. Leave out {flag} or --resume")
    return open_record(read_json(path), str(path))


def _seat_opponents(
    named: Sequence[tuple[str, Bot]],
    rules: Rules,
    person: int,
    temperature: float | None,
    seed: int | None,
    recorded: Sequence[Sitter] | None,
) -> dict[int, tuple[str, Bot]]:
    """Give each seat but the person's its own copy of a player, with the name that the user typed for it."""
    seats = [seat for seat in range(rules.players) if seat != person]
    if len(named) not in (1, len(seats)):
        raise MexitrainError(
            f"--against is given {len(named)} times at a table of {rules.players}. "
            "Give it once for all opponents, or once for each"
        )
    opponents = {}
    for seat, (name, player) in zip(seats, itertools.cycle(named)):
        player.check_table(rules)
        own = player.with_temperature(
            temperature_for(name, player, temperature, recorded[seat] if recorded else None)
        )
        if seed is not None:
            own.reseed(seed + seat)
        opponents[seat] = name, own
    return opponents


def _tell_of_changes(recorded: Sequence[Sitter] | None, seating: Sequence[Sitter]) -> None:
    if recorded is None:
        click.echo("This record names no players, so --seat and --against decide who sits where.", err=True)
        return
    for seat, (before, now) in enumerate(zip(recorded, seating, strict=True)):
        if not is_same(before, now):
            old, new = (shown(f"{sitter.rival}{sitter.settings}") for sitter in (before, now))
            other = "another network" if old == new else old
            click.echo(f"Seat {seat} was played by {other}, and now goes to {new}.", err=True)


def _flags_to_give_again(
    against: Sequence[str],
    temperature: float | None,
    hints_from: str,
    trust: bool,
    normalizers: Sequence[str],
) -> list[str]:
    """Return the flags that resuming needs, since a record never names a path or code to load."""
    has_own = not all(map(is_built_in, against))
    values = {
        "--against": against if has_own else (),
        "--temperature": [str(temperature)] if has_own and temperature is not None else (),
        "--hints-from": () if hints_from == _CHAMPION else [hints_from],
        "--normalizer": normalizers,
    }
    words = [word for flag, given in values.items() for value in given for word in (flag, value)]
    return [*words, "--trust"] if trust else words
