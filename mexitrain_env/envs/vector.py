"""The vector env that `gymnasium.make_vec` returns."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..bots.loading import BotLike
from ..core.table import Array
from ..errors import MexitrainError
from ..game.checks import check_choice, is_integer
from ..game.game import Game
from .config import Options, check_position
from .guard import INTERRUPTED
from .league import League
from .learner import MexicanTrainEnv
from .learners import FinalStep


class MexicanTrainVectorEnv(League, VectorEnv):
    """`num_envs` Gymnasium envs, stepped together. It takes the single env's keywords too."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = 1,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        single = MexicanTrainEnv(**keywords)
        self._learners = single._learners.widened(num_envs, threads, max_episode_steps)
        self._options = Options("game", "games", "reset_mask")
        self.num_envs = self._learners.games.count
        self.rules, self.layout, self.render_mode = single.rules, single.layout, single.render_mode
        self.metadata = single.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Env `i` gets `seed + i`, or `seed[i]` of a list.

        In `options`, "reset_mask" picks which envs to reset. They play on from copies of the position
        "game", or of "games", which has one for each env.
        """
        learners, guard = self._learners, self._learners.guard
        given = self._options.read(options)
        positions, streams = (
            self._positions(given.get("game"), given.get("games")),
            learners.check_seeds(seed),
        )
        with guard:
            only = None if given.get("reset_mask") is None else learners.check_marks(given["reset_mask"])
            guard.fault = INTERRUPTED
            super().reset(seed=int(seed) if is_integer(seed) else None)
            streams = streams or learners.check_seeds(self._seed_for_reset(seed))
            observations = learners.reset(streams, positions, only)
            guard.fault = None
            return observations, self._show()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        learners, guard = self._learners, self._learners.guard
        with guard:
            guard.check("step")
            if self.autoreset_mode is AutoresetMode.DISABLED and learners.ended.any():
                raise MexitrainError(
                    f"game {learners.ended.argmax()}: the episode is over, and autoreset is disabled. "
                    'Call reset(options={"reset_mask": terminated | truncated}) before step()'
                )
            orders = learners.accept(actions)
            guard.fault = INTERRUPTED
            outcome = learners.step(orders, restarts=self.autoreset_mode is AutoresetMode.SAME_STEP)
            guard.fault = None
            infos = self._show() | self._final_entries(outcome.endings)
        rewards = outcome.rewards.astype(np.float64)
        return outcome.observations, rewards, outcome.terminated, outcome.truncated, infos

    def action_masks(self) -> Array:
        """int8 (num_envs, actions): 1 for each legal action."""
        return self._learners.action_masks()

    def state(self) -> Array:
        """float32 (num_envs, size): what a critic may see in training. It sees every hand."""
        return self._learners.state()

    def scores(self, bot: BotLike) -> Array:
        """float32 (num_envs, actions): any player's scores for each learner's move; -inf where illegal."""
        return self._learners.scores(bot)

    def render(self) -> tuple[Any, ...]:
        return tuple(self._learners.render(game) for game in range(self.num_envs))

    def _positions(self, game: Any, games: Any) -> dict[int, Game]:
        if game is None:
            return {} if games is None else dict(enumerate(self._learners.check_positions(games)))
        if games is not None:
            raise MexitrainError('give options["game"] or options["games"], not both')
        return dict.fromkeys(range(self.num_envs), check_position(game, self.rules, self.layout))

    def _show(self) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return _marked(self._learners.infos(), np.ones(self.num_envs, np.bool_))

    def _final_entries(self, endings: list[FinalStep]) -> dict[str, Any]:
        if not endings:
            return {}
        ended, observations = np.zeros(self.num_envs, np.bool_), np.full(self.num_envs, None, object)
        infos = {
            key: np.zeros((self.num_envs, *rows.shape[1:]), rows.dtype)
            for key, rows in endings[0].infos.items()
        }
        for ending in endings:
            ended[ending.games] = True
            for game, observation in zip(ending.games.tolist(), ending.observations, strict=True):
                observations[game] = observation
            for key, rows in ending.infos.items():
                infos[key][ending.games] = rows
        return _marked({"final_obs": observations, "final_info": _marked(infos, ended)}, ended)


def _marked(entries: dict[str, Any], present: Array) -> dict[str, Any]:
    """Beside each `key` of a vector env's info, `_key` marks the envs that have it."""
    return entries | {f"_{key}": present.copy() for key in entries}
