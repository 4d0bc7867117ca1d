"""A match in a terminal, between one person and bots."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence

import click

from ... import signals
from ...bots.seat import SeatedBot
from ...errors import MexitrainError, shown
from ...game.explain import deal_in_words
from ...game.game import Game, View
from ...game.notation import Move, Tile
from ...game.record import Sitter
from ...render.text import WIDTH, render_text, wrapped
from ..reasons import why_not
from .replay import round_end
from .words import (
    hint_lines,
    move_in_words,
    result_in_words,
    rule_lines,
    score_sheet,
    seat_labels,
)

_COMMANDS = "hint, rules, scores, table, help, quit"
_HELP = """\
  2        the second of the moves listed
  12-5@0   the 12-5 on train 0; the Mexican train is m
  12-5     the 12-5, if it fits only one train
  draw, pass, knock
  Enter    the only legal move, when there is just one
  hint     rank the legal moves
  rules    list the optional rules that are on
  scores   show the score sheet
  table    show the table again
  quit     save the game and leave; so does Ctrl-C"""


class TerminalMatch:
    """The dialogue of one match.

    Args:
        game: The game to play on from.
        seating: Who sits in each seat.
        opponents: The bot in each seat but the person's.
        adviser: The bot that gives hints for the person's seat.
        save: Called with the game after each of the person's moves, and before each of their turns.
        pace: Seconds to wait before each opponent's move.
    """

    def __init__(
        self,
        game: Game,
        seating: Sequence[Sitter],
        opponents: Mapping[int, SeatedBot],
        adviser: SeatedBot,
        save: Callable[[Game], None],
        pace: float,
    ) -> None:
        self.game = game
        self._opponents, self._adviser, self._save, self._pace = opponents, adviser, save, pace
        self._names = [sitter.name for sitter in seating]
        self._labels = seat_labels(game.view(0), self._names)

    def play(self) -> None:
        """Play until the match ends, the person quits or the input ends."""
        for line in rule_lines(self.game.rules):
            click.echo(line)
        announced = None
        try:
            while not self.game.over:
                signals.check()
                view = self.game.view(self.game.seat)
                if view.round != announced and (deal := deal_in_words(view, self._labels)):
                    click.echo(deal)
                announced = view.round
                if view.seat in self._opponents:
                    self._opponents_turn(view)
                else:
                    self._persons_turn(view)
        except (click.Abort, KeyboardInterrupt):
            return
        self._show_scores()
        click.secho(result_in_words(self.game, self._labels), bold=True)

    def _opponents_turn(self, view: View) -> None:
        move = self._opponents[view.seat].choose(self.game)
        time.sleep(self._pace)
        self.game = self._after(move)
        click.echo(f"{self._labels[view.seat]} {move_in_words(view, move)}")
        self._show_if_round_ended(view)

    def _persons_turn(self, view: View) -> None:
        self._save(self.game)
        signals.check()
        self._show_table(view)
        after = None
        while after is None:
            try:
                after = self._obey(view, _ask("Your move"))
            except MexitrainError as error:
                click.secho(str(error), fg="red")
        self.game = after
        self._save(after)  # Before anything is printed, since printing fails after a hang-up.
        if after.round == view.round:
            for tile in set(after.hand(view.seat)) - set(view.hand):
                click.echo(f"You take the {tile} from the boneyard")
        self._show_if_round_ended(view)

    def _obey(self, view: View, answer: str) -> Game | None:
        """Return the game after the move that the person typed, or None if they typed a command."""
        if answer in ("q", "quit", "exit"):
            raise click.Abort
        if answer in ("h", "hint"):
            click.echo("\n".join(hint_lines(self._adviser.bot.name, self._adviser.advise(self.game))))
        elif answer in ("r", "rules"):
            click.echo("\n".join(rule_lines(view.rules)) or "No optional rule is on")
        elif answer in ("s", "scores"):
            self._show_scores()
        elif answer in ("t", "table"):
            self._show_table(view)
        elif answer in ("?", "help"):
            click.echo(_HELP)
        else:
            return self._after(_move_meant(view, answer, self._labels))
        return None

    def _after(self, move: Move) -> Game:
        """Make a move on a copy, so that a signal can never leave half of a move in the saved game."""
        after = self.game.clone()
        after.play(move)
        return after

    def _show_if_round_ended(self, before: View) -> None:
        if self.game.round == before.round and not self.game.over:
            return
        view, hands, *_ = round_end(self.game)
        click.echo(f"\n{render_text(view, hands, names=self._names)}\n")
        if not self.game.over:
            self._show_scores()
            click.echo()

    def _show_table(self, view: View) -> None:
        choices = [f"{number}) {move} " for number, move in enumerate(view.legal_moves(), 1)]
        if len(choices) == 1:
            choices.append("(press Enter)")
        click.echo(f"\n{render_text(view, names=self._names)}")
        click.echo("\n".join(line.rstrip() for line in wrapped("Moves:", choices, WIDTH)))
        click.echo(f"   or: {_COMMANDS}")

    def _show_scores(self) -> None:
        click.echo("\n".join(score_sheet(self.game, self._labels)))


def _ask(question: str) -> str:
    return click.prompt(question, "", show_default=False).strip().lower()


def _move_meant(view: View, answer: str, labels: Sequence[str]) -> Move:
    """Read a number from the list, a tile, a move in notation, or nothing if there is no choice."""
    legal = view.legal_moves()
    listed = {str(number): move for number, move in enumerate(legal, 1)}
    if len(legal) == 1:
        listed[""] = legal[0]
    if answer in listed:
        return listed[answer]
    if "@" in answer or answer in ("draw", "pass", "knock"):
        return Move.parse(answer)
    try:
        tile = Tile.parse(answer).high_first()
    except MexitrainError:
        cause = f"{shown(answer)} is not a move" if answer else "You have a choice"
        raise MexitrainError(f"{cause}. Type a number from 1 to {len(legal)}, or help") from None
    plays = [move for move in legal if move.tile is not None and move.tile.high_first() == tile]
    if not plays:
        cause = (
            f"cannot be played. {why_not(view, tile, labels)}"
            if tile in view.hand
            else "is not in your hand."
        )
        raise MexitrainError(f"The {tile} {cause} Legal: {', '.join(map(str, legal))}")
    if len(plays) > 1:
        raise MexitrainError(f"The {tile} fits more than one train. Type {' or '.join(map(str, plays))}")
    return plays[0]
