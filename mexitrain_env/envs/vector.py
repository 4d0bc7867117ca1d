"""The vector env that `gymnasium.make_vec` returns."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..core.table import Array
from ..errors import MexitrainError
from ..game.checks import is_integer
from ..game.game import Game
from .config import EnvConfig, ResetOptions
from .core import EnvCore, FinalStep
from .learner import MexicanTrainEnv, SingleAgentMixin


class MexicanTrainVectorEnv(SingleAgentMixin, VectorEnv):
    """Many copies of `MexicanTrainEnv`, stepped together in compiled code.

    Make it with `gymnasium.make_vec("mexitrain_env:MexicanTrain-v0", num_envs)`. It gives the same
    trajectories as a `SyncVectorEnv` of single envs, whose docstring has the spaces and the rewards.

    Args:
        num_envs: The number of games.
        autoreset_mode: `"NextStep"`, `"SameStep"` or `"Disabled"`, or Gymnasium's `AutoresetMode`.
        threads: How many threads share a step. `None` means one for each core. Results do not depend on it.
        max_episode_steps: The number of steps after which an episode is truncated.
        **keywords: Any keyword of `MexicanTrainEnv`.

    Raises:
        MexitrainError: If a keyword or its value is not valid, or the games would not fit in memory.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = 1,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        config = EnvConfig.from_keywords(
            num_envs=num_envs,
            autoreset_mode=autoreset_mode,
            threads=threads,
            max_episode_steps=max_episode_steps,
            **keywords,
        )
        self._attach(EnvCore(config))
        self._options = ResetOptions("game", "games", "reset_mask")
        self.num_envs, self.autoreset_mode = self._core.count, AutoresetMode(autoreset_mode)
        self.metadata = MexicanTrainEnv.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = config.spaces
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Begin an episode in every env, or in some of them.

        Args:
            seed: Env `i` gets `seed + i`, or `seed[i]` of a list.
            options: `"reset_mask"` is a bool array that picks the envs to reset. `"game"` is a position for
                all of them to play on from, and `"games"` is a list of one for each env.

        Returns:
            The observations and the infos. Each `infos["_key"]` marks the envs that were reset.

        Raises:
            MexitrainError: If the seed or an option is not valid, or an opponent fails to move.
        """
        core, given = self._core, self._options.read(options)
        positions, mask = self._positions(given.get("game"), given.get("games")), given.get("reset_mask")
        with core.transaction():
            observations = core.reset(self._seeds_for_reset(seed), positions, mask).observation
            super().reset(seed=int(seed) if is_integer(seed) else None)
            infos = _with_masks(core.infos(), np.ones(self.num_envs, np.bool_) if mask is None else mask)
        if self.render_mode == "human":
            self.render()
        return observations, infos

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Make one action in each env.

        Args:
            actions: Integers of shape `(num_envs,)`.

        Returns:
            The observations, the rewards, `terminated`, `truncated` and the infos.

        Raises:
            IllegalMove: If an action is out of range, or is masked under `on_illegal="raise"`. No game
                advances.
            MexitrainError: If an env needs a reset, or an opponent fails to move.
        """
        core = self._core
        with core.transaction("step"):
            if self.autoreset_mode is AutoresetMode.DISABLED and core.ended.any():
                raise MexitrainError(
                    f"game {core.ended.argmax()}: the episode is over, and autoreset is disabled. "
                    'Call reset(options={"reset_mask": terminated | truncated}) before step()'
                )
            observations, rewards, terminated, truncated, final_steps = core.step(actions)
            infos = _with_masks(core.infos(), np.ones(self.num_envs, np.bool_))
        if final_steps:
            infos |= self._final_infos(final_steps)
        if self.render_mode == "human":
            self.render()
        return observations, rewards.astype(np.float64), terminated, truncated, infos

    def render(self) -> tuple[Any, ...]:
        """Return what `MexicanTrainEnv.render` does, for each env."""
        return tuple(self._core.render(game) for game in range(self.num_envs))

    def _positions(self, game: Any, games: Any) -> dict[int, Game]:
        config = self._core.config
        if game is None:
            return {} if games is None else config.check_positions(games)
        if games is not None:
            raise MexitrainError('give options["game"] or options["games"], not both')
        return dict.fromkeys(range(self.num_envs), config.check_position(game))

    def _final_infos(self, final_steps: list[FinalStep]) -> dict[str, Any]:
        """Lay out `final_obs` and `final_info` as Gymnasium does under same-step autoreset."""
        ended, observations = np.zeros(self.num_envs, np.bool_), np.full(self.num_envs, None, object)
        infos = {
            key: np.zeros((self.num_envs, *rows.shape[1:]), rows.dtype)
            for key, rows in final_steps[0].infos.items()
        }
        for final in final_steps:
            ended[final.games] = True
            for game, observation in zip(final.games.tolist(), final.observations, strict=True):
                observations[game] = observation
            for key, rows in final.infos.items():
                infos[key][final.games] = rows
        return _with_masks({"final_obs": observations, "final_info": _with_masks(infos, ended)}, ended)


def _with_masks(entries: dict[str, Any], present: Array) -> dict[str, Any]:
    """Add `_key` beside each `key`, which in a vector env's infos marks the envs that have that entry."""
    return entries | {f"_{key}": present.copy() for key in entries}
