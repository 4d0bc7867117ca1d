"""A bot in one seat of a Game, as the terminal and the browser use it."""

from __future__ import annotations

import numpy as np

from ..core.rng import fold_in
from ..errors import MexitrainError, shown
from ..game.checks import check_integer, check_seed
from ..game.game import Game, View, from_the_start
from ..game.notation import Move
from .bot import Advice, best_first, moves_in
from .chooser import Chooser
from .decisions import Views
from .loading import BotLike, resolve

_STREAMS = 300  # The first of the indexes of a game's seed that these bots draw from, one for each seat.


class SeatedBot:
    """A bot that follows one seat of a `Game`. Use it to play a recurrent policy in your own loop.

    A recurrent policy first replays any of the seat's decisions that it has not seen, so it can join a game
    that was saved and resumed. A bot that samples draws from the game's seed. A `choose(view)` object is
    copied, so that no other seat shares what it remembers.

    Args:
        bot: The bot, or a name or a path as for `load_bot`.
        seat: The seat that it plays.
        seed: A seed for sampling, to use in place of the game's.

    Raises:
        MexitrainError: If the bot cannot be loaded, or is an object that cannot be copied.
    """

    def __init__(self, bot: BotLike, seat: int, seed: int | None = None) -> None:
        self.bot, self.seat = resolve(bot).for_a_seat(), check_integer("seat", seat, 0)
        self._seed = None if seed is None else check_seed(seed)
        self._is_reset = False
        self._memory: object = None
        self._seen: list[View] = []  # The decisions that made the recurrent state.

    def choose(self, game: Game) -> Move:
        """Choose the seat's move.

        Args:
            game: The game, which is not changed.

        Returns:
            A legal move.

        Raises:
            MexitrainError: If it is not this seat's turn, or the bot fails.
        """
        view = self._view(game)
        if not (self.bot.is_recurrent or self.bot.temperature):
            return self.bot.choose(view)
        if len(moves := moves_in(view)) == 1 and not isinstance(self.bot, Chooser):
            return moves[0]
        return view.move_of(self.bot.decide(self._decision(game, view))[0])

    def advise(self, game: Game) -> Advice:
        """Rank the seat's legal moves. Asking does not affect what the bot does later.

        Args:
            game: The game, which is not changed.

        Returns:
            The advice.

        Raises:
            MexitrainError: If it is not this seat's turn, or the bot fails.
        """
        view = self._view(game)
        if not self.bot.is_recurrent:
            return self.bot.advise(view)
        moves = moves_in(view)
        scores = self.bot.score(self._decision(game, view))[0, [view.action_of(move) for move in moves]]
        return Advice(best_first(moves, scores.tolist()), self.bot.score_meaning)

    def _view(self, game: Game) -> View:
        if not isinstance(game, Game):
            raise MexitrainError(f"a SeatedBot needs the Game, not {shown(game)}")
        view = game.view(self.seat)
        self.bot.check_view(view)
        if isinstance(self.bot, Chooser) and not self._is_reset:
            self.bot.reseed(self._stream(game))
            self._is_reset = True
        return view

    def _stream(self, game: Game) -> int:
        return fold_in(game.state.seed if self._seed is None else self._seed, _STREAMS + self.seat)

    def _decision(self, game: Game, view: View) -> Views:
        # The draw depends only on the position in the game, so a resumed game goes on as it would have.
        made = sum(map(len, game.state.finished)) + len(game.state.steps)
        rng_key = np.array([fold_in(self._stream(game), made)], np.int64)
        if not self.bot.is_recurrent:
            return Views([view], rng_key)
        earlier = _earlier_decisions(game, self.seat)
        known = [*earlier, view][: len(self._seen)]
        if not self._seen or list(map(_key, known)) != list(map(_key, self._seen)):
            self._memory, self._seen = self.bot.new_memory(1, game.rules.players, True), []
        for index in range(len(self._seen), len(earlier)):
            self.bot.decide(Views([earlier[index]], None, self._memory, (0, earlier[index].round, index)))
        self._seen = [*earlier, view]
        return Views([view], rng_key, self._memory, (0, view.round, len(earlier)))


def _key(view: View) -> tuple[object, ...]:
    return view.rules, view.round, view.totals, view.state.hand.tobytes(), tuple(view.state.moves)


def _earlier_decisions(game: Game, seat: int) -> list[View]:
    """Replay a game, and return the seat's view at each point where it had a choice."""
    if not game.state.recordable:
        raise MexitrainError(
            "a recurrent policy needs the game from its first move, but this one was sampled from a view "
            "that does not tell how it began. Use game.resample(seat), which keeps the earlier moves"
        )
    replay, views = from_the_start(game), []
    for steps in (*game.state.finished, game.state.steps):
        for mover, move in steps:
            if mover == seat and len(replay.legal_moves()) > 1:
                views.append(replay.view(seat))
            replay.state.try_move(move)
    return views
