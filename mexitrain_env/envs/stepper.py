"""What Batch and the Gymnasium envs share: Games, with the caller's input checked and its results shown."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..bots.bot import Bot, BotError
from ..bots.loading import BUILT_IN, BotLike, resolve
from ..core.table import Array
from ..errors import IllegalMove, MexitrainError, shown
from ..game.game import Game
from ..game.rules import Rules
from ..simulation.buffers import BufferPool
from ..simulation.kernels import NOOP, RESET, SET_STATE, first_refused
from ..simulation.memory import check_memory
from ..simulation.simulator import BatchStep, Caller, Simulator
from .config import check_position
from .guard import Guard


class Stepper:
    """Hold `guard` round every call, and set its `fault` round those that change a game."""

    def __init__(
        self,
        rules: Rules,
        caller: Caller,
        count: int,
        threads: int,
        keeps_rounds: bool = False,
        spare: int = 0,
    ) -> None:
        """`spare` is how many more bytes a game the owner will need."""
        self.layout = layout = caller.layout
        self.bytes_per_game = Simulator.bytes_per_game(rules, keeps_rounds) + layout.actions
        if count > 1:
            # A caller holds one step's arrays while the next are written.
            shown_per_game = 4 * (layout.size + rules.players) + layout.actions + 9
            check_memory(count, self.bytes_per_game + 2 * shown_per_game + spare)
        self.games = Simulator(rules, count, threads, caller, keeps_rounds)
        self.guard = Guard()
        self.masks = np.zeros((count, layout.actions), np.int8)  # The caller may write to its copy.
        self._observations = BufferPool((count, layout.size))
        self._teachers: dict[str, Bot] = {}

    def check_positions(self, positions: Any) -> Sequence[Game]:
        if not isinstance(positions, list | tuple):
            raise MexitrainError(f"games must be a list of Games, not {shown(positions)}")
        if len(positions) != self.games.count:
            raise MexitrainError(
                f"there are {len(positions)} positions for {self.games.count} games. Give one for each"
            )
        for index, position in enumerate(positions):
            check_position(position, self.games.rules, self.layout, f"games[{index}]")
        return positions

    def check_actions(self, actions: Any) -> Array:
        """As int64 (games,). They may still be illegal."""
        try:
            array = np.asarray(actions)
        except (ValueError, TypeError, RuntimeError):
            raise IllegalMove(
                f"actions must be an array of integers on the CPU, not {shown(actions)}"
            ) from None
        if array.shape != (self.games.count,):
            raise IllegalMove(
                f"actions must have shape ({self.games.count},), one for each game, not {array.shape}"
            )
        if array.dtype.kind not in "iu":
            entries = enumerate(actions if isinstance(actions, list | tuple) else array.tolist())
            game, action = next(((game, one) for game, one in entries if type(one) is not int), (0, array[0]))
            raise IllegalMove(
                f"game {game}: action {shown(action)} is not an integer ({array.dtype} was given)"
            )
        return array.astype(np.int64)

    def first_refused(self, actions: Array) -> int:
        return first_refused(self.masks, actions)

    def refusal(self, game: int, action: int) -> IllegalMove:
        seat, legal = int(self.games.tables["seat"][game]), np.flatnonzero(self.masks[game]).tolist()
        if 0 <= action < self.layout.actions:
            fault = f"({self.games.view(game, seat).move_of(action)}) is illegal for seat {seat}"
        else:
            fault = f"is outside the range 0 to {self.layout.actions - 1}"
        return IllegalMove(
            f"game {game}: action {action} {fault}. Its mask allows {legal}. No game has advanced"
        )

    def reseed(self, games: Any, streams: Sequence[int]) -> None:
        self.games.episodes["stream"][games], self.games.episodes["count"][games] = streams, 0

    def begin(self, positions: Mapping[int, Game], only: Array | None = None) -> BatchStep:
        """Begin an episode in every game, or those that `only` marks: from its position, or a new deal."""
        orders = np.full(self.games.count, RESET, np.int64)
        if only is not None:
            orders[~only] = NOOP
        for game, position in positions.items():
            self.games.adopt(game, position)
            orders[game] = SET_STATE
        self.guard.started = True
        return self.run(orders)

    def run(self, orders: Array, restart: Callable[[BatchStep, Array], Array] | None = None) -> BatchStep:
        """See `Games.advance`."""
        count = self.games.count
        step = BatchStep(
            self._observations.take(),
            self.masks,
            np.empty(count, np.int64),
            np.zeros((count, self.games.rules.players), np.float32),
            np.zeros(count, np.bool_),
        )
        try:
            self.games.advance(
                self.games.everyone, orders, step, restart and (lambda back: restart(step, back))
            )
        except BotError as failure:
            self.guard.fault = "an opponent failed to move"
            raise self._blame("opponent", failure) from failure.__cause__
        return BatchStep(step.observation, self.masks.copy(), *step[2:])

    def state(self) -> Array:
        with self.guard:
            self.guard.check("state")
            return self.games.state()

    def scores(self, bot: BotLike) -> Array:
        if isinstance(bot, str) and bot in BUILT_IN:  # A file may have changed since the last call.
            teacher = self._teachers.get(bot) or self._teachers.setdefault(bot, resolve(bot))
        else:
            teacher = resolve(bot)
        teacher.check_table(self.games.rules)
        with self.guard:
            self.guard.check("scores")
            try:
                return self.games.scores(teacher, self.layout.actions)
            except BotError as failure:
                raise self._blame("teacher", failure) from failure.__cause__

    def _blame(self, role: str, failure: BotError) -> MexitrainError:
        game, player = failure.row, failure.player
        seat = self.games.tables["seat"][game]
        return MexitrainError(
            f"game {game}: the {role} {player.name} in seat {seat}: the {player.noun} {failure.fault}"
        )
