"""Many Mexican Train envs as one Stable-Baselines3 `VecEnv`."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from mexitrain_env import Game
from mexitrain_env.core.table import Array
from mexitrain_env.envs.config import EnvConfig, ResetOptions
from mexitrain_env.envs.core import EnvCore, FinalStep
from mexitrain_env.envs.learner import OPPONENT_KEYWORDS, MexicanTrainEnv, SingleAgentMixin
from mexitrain_env.errors import MexitrainError, missing_extra
from mexitrain_env.game.checks import check_integer

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn
except ImportError as error:
    raise missing_extra("the Stable-Baselines3 vector env", "train") from error

# One call of these methods answers for every env, with a row for each.
_BATCHED_METHODS = ("action_masks", "state", "hidden_hands", "scores")


class MexicanTrainVecEnv(SingleAgentMixin, VecEnv):
    """Many copies of `MexicanTrainEnv` as one Stable-Baselines3 `VecEnv`, stepped in compiled code.

    It gives the same trajectories as `make_vec_env` does. An env's info is empty until its episode ends.
    It then has the single env's entries, `"terminal_observation"`, and `"episode"` as `Monitor` writes it.

    Args:
        num_envs: The number of games.
        seed: Env `i` is seeded with `seed + i`.
        threads: How many threads share a step. `None` means one for each core. Results do not depend on it.
        on_illegal: As in `MexicanTrainEnv`, but `"raise"` by default.
        max_episode_steps: The number of steps after which an episode is truncated.
        **keywords: Any other keyword of `MexicanTrainEnv`.

    Raises:
        MexitrainError: If a keyword or its value is not valid, or the games would not fit in memory.
    """

    def __init__(
        self,
        num_envs: int,
        *,
        seed: int | None = None,
        threads: int | None = 1,
        on_illegal: str = "raise",
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        if "autoreset_mode" in keywords:
            raise MexitrainError("an SB3 VecEnv always resets in the same step. Leave autoreset_mode out")
        config = EnvConfig.from_keywords(
            num_envs=num_envs,
            threads=threads,
            on_illegal=on_illegal,
            max_episode_steps=max_episode_steps,
            autoreset_mode="SameStep",
            **keywords,
        )
        self._attach(EnvCore(config, keeps_rounds=True))
        super().__init__(self._core.count, *config.spaces)
        self.metadata = MexicanTrainEnv.metadata
        self._option_reader = ResetOptions("game")
        self._returns = np.zeros(self.num_envs, np.float64)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._start_time = time.time()
        if seed is not None:
            self.seed(check_integer("seed", seed, 0))

    def reset(self) -> Array:
        """Begin an episode in every env, with any seeds and options set since the last reset.

        Returns:
            The observations. The infos are in `reset_infos`.
        """
        core, positions = self._core, self._take_positions()
        with core.transaction():
            observations = core.reset(core.check_seeds(self._seeds), positions).observation
            self._reset_seeds()
            self._returns[:], self._lengths[:] = 0, 0
            self.reset_infos = _rows(core.infos())
        if self.render_mode == "human":
            self.render()
        return observations

    def step_async(self, actions: Array) -> None:
        """Keep the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Make one action in each env, and reset those whose episodes end.

        Returns:
            The observations, the rewards, the done flags and the infos.

        Raises:
            IllegalMove: If an action is out of range, or is masked under `on_illegal="raise"`. No game
                advances.
            MexitrainError: If the envs need a reset, or an opponent fails to move.
        """
        with self._core.transaction("step"):
            observations, rewards, terminated, truncated, final_steps = self._core.step(self._actions)
            self._returns += rewards
            self._lengths += 1
            infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
            for final_step in final_steps:
                self._report_episodes(final_step, terminated, infos)
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated | truncated, infos

    def get_images(self) -> Sequence[Array | None]:
        """Return a picture of each env, or `None` for each unless `render_mode` is `"rgb_array"`."""
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        """Do nothing, since the envs hold no resources."""

    def has_attr(self, attr_name: str) -> bool:
        """Return whether the single envs have this attribute."""
        return hasattr(_SubEnv(self._core, 0), attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute of the single env, such as `"game"`, for each of these envs."""
        return [getattr(_SubEnv(self._core, game), attr_name) for game in self._indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set `"opponents"`, `"opponent_pool"` or `"weights"` in every env.

        Raises:
            MexitrainError: For any other attribute, or if `indices` leaves an env out.
        """
        if attr_name not in OPPONENT_KEYWORDS:
            raise MexitrainError(
                f"{attr_name} cannot be set: make a new MexicanTrainVecEnv with other keywords"
            )
        self.env_method("set_opponents", indices=indices, **{attr_name: value})

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        """Call a method of the single env, other than `reset` and `step`, and return each env's result.

        Raises:
            MexitrainError: If `set_opponents` is called for only some of the envs.
        """
        if method_name in _BATCHED_METHODS:
            rows = getattr(self, method_name)(*method_args, **method_kwargs)
            return list(rows if indices is None else rows[self._indices(indices)])
        if method_name != "set_opponents":
            return [method(*method_args, **method_kwargs) for method in self.get_attr(method_name, indices)]
        if len(set(self._indices(indices))) < self.num_envs:
            raise MexitrainError(
                "these envs share their opponents: leave indices out, and mix them with an opponent_pool"
            )
        self.set_opponents(*method_args, **method_kwargs)
        return [None] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Return true for `Monitor` alone. SB3 asks this to learn whether infos report episodes."""
        return [wrapper_class is Monitor for _ in self._indices(indices)]

    def _indices(self, indices: VecEnvIndices) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _take_positions(self) -> dict[int, Game]:
        """Return the positions from `set_options`. Options are used once, even if they are refused."""
        options, config = self._options, self._core.config
        self._reset_options()
        if len(options) != self.num_envs:
            raise MexitrainError(f"there are {len(options)} options for {self.num_envs} envs. Give one each")
        given = {game: self._option_reader.read(one).get("game") for game, one in enumerate(options)}
        return {game: config.check_position(one) for game, one in given.items() if one is not None}

    def _report_episodes(self, final_step: FinalStep, terminated: Array, infos: list[dict[str, Any]]) -> None:
        """Fill in the infos of the games that ended, and the `reset_infos` of their next episodes."""
        games, elapsed = final_step.games, round(time.time() - self._start_time, 6)
        finals = _rows(final_step.infos | {"terminal_observation": final_step.observations})
        episodes = zip(self._returns[games].tolist(), self._lengths[games].tolist(), strict=True)
        rows = zip(games.tolist(), finals, episodes, _rows(self._core.infos(games)), strict=True)
        for game, final, (total, length), first in rows:
            episode = {"r": total, "l": length, "t": elapsed}
            infos[game] = final | {"episode": episode, "TimeLimit.truncated": not terminated[game]}
            self.reset_infos[game] = first
        self._returns[games], self._lengths[games] = 0, 0


class _SubEnv(SingleAgentMixin, gymnasium.Env):
    """One of the envs, as `get_attr` sees it. It has the single env's attributes, but cannot be stepped."""

    metadata = MexicanTrainEnv.metadata
    spec = gymnasium.spec("MexicanTrain-v0")

    def __init__(self, core: EnvCore, index: int) -> None:
        self._attach(core, index)
        self.observation_space, self.action_space = core.config.spaces

    @property
    def game(self) -> Game:
        """A copy of the game in play."""
        return self._core.game(self._games)

    def render(self) -> Any:
        return self._core.render(self._games)

    def step(self, *_args: Any, **_keywords: Any) -> Any:
        raise MexitrainError("the envs reset and step together: call the VecEnv's own reset() and step()")

    reset = step


def _rows(columns: dict[str, Array]) -> list[dict[str, Any]]:
    """Turn a dict of arrays into a dict for each row, with Python scalars."""
    values = (column.tolist() if column.ndim == 1 else column for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
