"""Many games stepped at once, with the caller playing every seat."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..bots.loading import BotLike
from ..core.rng import fold_in
from ..core.table import Array
from ..errors import MexitrainError
from ..game.checks import check_integer, check_seed
from ..game.game import Game
from ..game.rules import Rules
from ..simulation.simulator import BatchStep
from ..simulation.threads import check_threads
from .config import EnvConfig, rules_for
from .guard import INTERRUPTED
from .stepper import Stepper


class Batch:
    """`num_games` independent games. Any Rules field is a keyword too. Results never depend on `threads`."""

    def __init__(
        self,
        rules: Rules | None = None,
        num_games: int = 1024,
        seed: int | None = None,
        *,
        observation: str = "planner",
        episode: str = "round",
        reward: str = "margin",
        skip_forced: bool = True,
        threads: int | None = 1,
        **rule_settings: Any,
    ) -> None:
        self.rules = rules_for(Batch, rules, rule_settings)
        self.num_games = check_integer("num_games", num_games, 1)
        settings = EnvConfig(self.rules, observation, episode, reward, skip_forced)
        self.layout = settings.layout
        caller = settings.caller(restarts=True)
        self._stepper = Stepper(self.rules, caller, self.num_games, check_threads(threads))
        self._stepper.reseed(..., self._streams(check_seed(seed)))

    @property
    def bytes_per_game(self) -> int:
        """The size of one game's state."""
        return self._stepper.bytes_per_game

    def reset(
        self, seed: int | Sequence[int] | None = None, *, games: Sequence[Game] | None = None
    ) -> BatchStep:
        """Begin a new episode in every game. `seed` is one for the batch, or a list of one a game.

        With `games`, one for each, these first episodes play on from copies of those positions.
        """
        stepper, guard = self._stepper, self._stepper.guard
        streams = None if seed is None else self._streams(seed)
        positions = () if games is None else stepper.check_positions(games)
        with guard:
            guard.fault = INTERRUPTED
            if streams is not None:
                stepper.reseed(..., streams)
            step = stepper.begin(dict(enumerate(positions)))
            guard.fault = None
        return step

    def step(self, actions: Any) -> BatchStep:
        """Make one action in each game. If any is illegal, no game advances."""
        stepper, guard = self._stepper, self._stepper.guard
        with guard:
            guard.check("step")
            actions = stepper.check_actions(actions)
            if (refused := stepper.first_refused(actions)) >= 0:
                raise stepper.refusal(refused, int(actions[refused]))
            guard.fault = INTERRUPTED
            step = stepper.run(actions)
            guard.fault = None
        return step

    def state(self) -> Array:
        """float32 (games, size): what a critic may see in training, from the seat to move. It sees all."""
        return self._stepper.state()

    def scores(self, bot: BotLike) -> Array:
        """float32 (games, actions): any player's scores for the waiting decisions; -inf where illegal."""
        return self._stepper.scores(bot)

    def _streams(self, seed: Any) -> list[int]:
        if np.ndim(seed) == 0:
            root = check_seed(seed)
            return [fold_in(root, game) for game in range(self.num_games)]
        if len(seed) != self.num_games:
            raise MexitrainError(
                f"there are {len(seed)} seeds for {self.num_games} games. Give one, or one each"
            )
        return [check_seed(one) for one in seed]
