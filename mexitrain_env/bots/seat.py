"""A player in one seat of one Game, for the terminal and the browser."""

from __future__ import annotations

from ..game.game import Game
from ..game.notation import Move
from .bot import Advice, Bot


class SeatedBot:
    """A player that is asked only about one seat of one game."""

    def __init__(self, bot: Bot, seat: int) -> None:
        self.bot, self.seat = bot, seat

    def choose(self, game: Game) -> Move:
        """Return the player's move. It must be this seat's turn."""
        return self.bot.choose(game.view(self.seat))

    def advise(self, game: Game) -> Advice:
        """Return the player's hint for this seat."""
        return self.bot.advise(game.view(self.seat))
