"""The vector env that `gymnasium.make_vec` returns."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..core.table import Array
from ..errors import MexitrainError
from ..game.checks import check_choice, is_integer
from .learner import MexicanTrainEnv
from .learner_batch import LearnerBatch


class MexicanTrainVectorEnv(VectorEnv):
    """`num_envs` Gymnasium envs, stepped in compiled code. It takes the single env's keywords too."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = 1,
        **keywords: Any,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        single = MexicanTrainEnv(**keywords)
        alternative = 'Call gymnasium.make_vec with vectorization_mode="sync" or "async"'
        self._batch = LearnerBatch(single, num_envs, threads, alternative)
        self.num_envs = self._batch.num_games
        self.rules, self.layout, self.render_mode = single.rules, single.layout, single.render_mode
        self.metadata = single.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = single.observation_space
        self.single_action_space = single.action_space
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self.action_space = batch_space(single.action_space, self.num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Env `i` gets `seed + i`, or `seed[i]` of a list. `options["reset_mask"]` picks which to reset."""
        only = (options or {}).get("reset_mask")
        step = self._batch.reset(seed, only)
        super().reset(seed=int(seed) if is_integer(seed) else None)
        return step.observation, self._show()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        batch = self._batch
        if self.autoreset_mode is AutoresetMode.DISABLED and batch.done.any():
            raise MexitrainError(
                f"game {batch.done.argmax()}: the episode is over, and autoreset is disabled. "
                'Call reset(options={"reset_mask": terminated}) before step()'
            )
        step = batch.step(actions)
        rewards = step.rewards[np.arange(self.num_envs), step.seat].astype(np.float64)
        final = {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and step.done.any():
            final = self._final_entries(step.observation, step.done)
            batch.restart_done(step)
        return step.observation, rewards, step.done, np.zeros(self.num_envs, np.bool_), self._show() | final

    def action_masks(self) -> Array:
        """int8 (num_envs, actions): 1 for each legal action."""
        return self._batch.action_masks()

    def render(self) -> tuple[Any, ...]:
        return tuple(self._batch.render(game) for game in range(self.num_envs))

    def _show(self) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        return _marked(self._batch.infos(), np.ones(self.num_envs, np.bool_))

    def _final_entries(self, observations: Array, done: Array) -> dict[str, Any]:
        final_observations, final_infos = np.full(self.num_envs, None, object), self._batch.infos()
        for game in np.flatnonzero(done).tolist():
            final_observations[game] = observations[game].copy()
        for rows in final_infos.values():
            rows[~done] = 0
        return _marked({"final_obs": final_observations, "final_info": _marked(final_infos, done)}, done)


def _marked(entries: dict[str, Any], present: Array) -> dict[str, Any]:
    """Beside each `key` of a vector env's info, `_key` marks the envs that have it."""
    return entries | {f"_{key}": present.copy() for key in entries}
