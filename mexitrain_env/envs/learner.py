"""The Gymnasium env: one learner, with its rivals playing inside."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from ..bots.loading import BotLike
from ..core.table import Array
from ..errors import IllegalMove, MexitrainError
from ..game.checks import check_action, check_integer
from ..game.explain import illegal_move
from ..game.game import Game
from ..game.rules import Rules
from ..simulation.opponents import Opponent, OpponentPool
from .config import (
    RENDER_MODES,
    EnvConfig,
    Options,
    check_position,
    check_replacement,
    rules_for,
    warn_of_substitute,
)
from .guard import INTERRUPTED
from .league import League, take_up_wrappers_opponents
from .learners import Learners


class MexicanTrainEnv(League, gymnasium.Env):
    """Mexican Train for one learner. Any Rules field is a keyword too.

    Observation: float32 (layout.size,). Action: Discrete(layout.actions), masked by info["action_mask"].
    Reward: the rivals' mean pips less the learner's, over 100, as each round ends.

    `opponents` is one for all rival seats, "strategist" by default, or a list in playing order from the
    learner's seat. With `opponent_pool`, each rival seat is drawn from that list, by its `weights`, in each
    episode. The learner's `seat` is drawn in each episode unless it is given.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        opponents: Opponent | Sequence[Opponent] | None = None,
        opponent_pool: Sequence[Opponent] | None = None,
        weights: Sequence[float] | None = None,
        seat: int | None = None,
        observation: str = "planner",
        episode: str = "round",
        reward: str = "margin",
        skip_forced: bool = True,
        on_illegal: str = "substitute",
        render_mode: str | None = None,
        **rule_settings: Any,
    ) -> None:
        self.rules = rules = rules_for(MexicanTrainEnv, rules, rule_settings)
        settings = EnvConfig(rules, observation, episode, reward, skip_forced, on_illegal, render_mode)
        self.layout, self.render_mode = settings.layout, render_mode
        self.observation_space, self.action_space = settings.spaces()
        seating = OpponentPool(rules, opponents, opponent_pool, weights, seat)
        self._learners = Learners(settings, seating, keeps_rounds=True)
        self._options = Options("game")
        self._game: Game | None = None  # made when it is first asked for, and then kept up to date

    @property
    def game(self) -> Game:
        """The game in play. One that shows the same table, from `Game.resample`, may replace it."""
        if not self._learners.guard.started:
            raise AttributeError("there is no game yet: call reset() first")
        if self._game is None:
            self._game = self._learners.game(0)
        return self._game

    @game.setter
    def game(self, game: Game) -> None:
        self._game = check_replacement(game, self.game)
        self._learners.replace(0, game)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options={"game": game}` plays on from a copy of that position, by default as its seat to move."""
        learners, guard = self._learners, self._learners.guard
        position = self._options.read(options).get("game")
        positions = {} if position is None else {0: check_position(position, self.rules, self.layout)}
        seed = None if seed is None else check_integer("seed", seed, 0)
        take_up_wrappers_opponents(self)
        with guard:
            guard.fault = INTERRUPTED
            super().reset(seed=seed)
            self._game = None
            observation = learners.reset(learners.check_seeds(self._seed_for_reset(seed)), positions)[0]
            guard.fault = None
        return observation, self._show()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        learners, guard = self._learners, self._learners.guard
        with guard:
            guard.check("step")
            if learners.ended[0]:
                raise MexitrainError("the episode is over. Call reset() before step()")
            action = check_action(action, self.layout.actions)
            if not learners.masks[0, action]:
                action = self._substitute(action)
            guard.fault = INTERRUPTED
            step = learners.run(np.array([action], np.int64))
            terminated = learners.ended[0] = step.done.item()
            if self._game is not None:
                learners.games.catch_up(0, self._game)
            guard.fault = None
        info = self._show()
        return step.observation[0], step.rewards.item(info["seat"]), terminated, False, info

    def action_masks(self) -> Array:
        """int8 (actions,): 1 for each legal action. After the end, `pass` alone is marked."""
        return self._learners.action_masks()[0]

    def state(self) -> Array:
        """float32 (size,): what a critic may see in training. It sees every hand."""
        return self._learners.state()[0]

    def scores(self, bot: BotLike) -> Array:
        """float32 (actions,): any player's scores for the learner's decision; -inf where illegal."""
        return self._learners.scores(bot)[0]

    def render(self) -> Any:
        """The table as the learner sees it."""
        return self._learners.render(0)

    def close(self) -> None:
        """There is nothing to release."""

    def _substitute(self, action: int) -> int:
        learners = self._learners
        if learners.settings.on_illegal == "raise" or not learners.warned:
            view = learners.games.view(0, int(learners.games.episodes["learner"][0]))
            ended = "this episode ended before there was any choice. Legal: pass"
            cause = ended if view.over else illegal_move(view, view.move_of(action))
            refusal = IllegalMove(f"action {action}: {cause}")
            if learners.settings.on_illegal == "raise":
                raise refusal
            warn_of_substitute(refusal, depth=2)
            learners.warned = True
        learners.illegal_actions += 1
        return int(learners.masks[0].argmax())

    def _show(self) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return self._learners.info(0)
