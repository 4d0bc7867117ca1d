"""Many Mexican Train envs as one Stable-Baselines3 VecEnv, with the opponents playing in compiled code."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from mexitrain_env.core.table import Array
from mexitrain_env.envs.learner import MexicanTrainEnv
from mexitrain_env.envs.learner_batch import LearnerBatch
from mexitrain_env.errors import MexitrainError, missing_extra
from mexitrain_env.game.checks import check_integer

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn
except ImportError as error:
    raise missing_extra("the Stable-Baselines3 vector env", "train") from error


class MexicanTrainVecEnv(VecEnv):
    """`num_envs` Gymnasium envs, whose keywords it takes. Env `i` is seeded with `seed + i`.

    An info is empty until its episode ends. Then it has "terminal_observation", "episode" as Monitor
    writes it, and the single env's entries.
    """

    def __init__(
        self,
        num_envs: int,
        *,
        seed: int | None = None,
        threads: int | None = 1,
        on_illegal: str = "raise",
        **keywords: Any,
    ) -> None:
        single = MexicanTrainEnv(on_illegal=on_illegal, **keywords)
        alternative = (
            'Use make_vec_env("mexitrain_env:MexicanTrain-v0", n_envs, env_kwargs={"opponents": ...})'
        )
        self._batch = LearnerBatch(single, num_envs, threads, alternative)
        self.rules, self.layout, self.render_mode = single.rules, single.layout, single.render_mode
        super().__init__(self._batch.num_games, single.observation_space, single.action_space)
        self.metadata = single.metadata
        self._returns = np.zeros(self.num_envs, np.float64)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._began = time.time()
        if seed is not None:
            self.seed(check_integer("seed", seed, 0))

    def reset(self) -> Array:
        step = self._batch.reset(self._seeds)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        self._show()
        return step.observation

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self._batch.step(self._actions)
        rewards = step.rewards[np.arange(self.num_envs), step.seat]
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        ended = np.flatnonzero(step.done)
        if len(ended):
            self._report_episodes(ended, step.observation, infos)
            self._batch.restart_done(step)
        self._show()
        return step.observation, rewards, step.done, infos

    def action_masks(self) -> Array:
        """int8 (num_envs, actions): 1 for each legal action."""
        return self._batch.action_masks()

    def get_images(self) -> Sequence[Array | None]:
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        """There is nothing to release."""

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(self, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The envs share every attribute."""
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise MexitrainError(f"{attr_name} cannot be set: make a new MexicanTrainVecEnv with other keywords")

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        if method_name == "render":
            return [self._batch.render(game) for game in self._get_indices(indices)]
        raise AttributeError(f"the envs offer action_masks and render, not {method_name}")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """SB3 asks about Monitor to learn whether infos report episodes, which these do."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _report_episodes(self, ended: Array, observations: Array, infos: list[dict[str, Any]]) -> None:
        columns = {key: rows[ended] for key, rows in self._batch.infos().items()}
        columns["terminal_observation"] = observations[ended]
        elapsed = round(time.time() - self._began, 6)
        episodes = zip(self._returns[ended].tolist(), self._lengths[ended].tolist(), strict=True)
        for game, (paid, length), *row in zip(ended.tolist(), episodes, *columns.values(), strict=True):
            infos[game].update(zip(columns, row, strict=True))
            infos[game] |= {"episode": {"r": paid, "l": length, "t": elapsed}, "TimeLimit.truncated": False}
        self._returns[ended], self._lengths[ended] = 0, 0
