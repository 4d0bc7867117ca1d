"""Many Mexican Train envs as one Stable-Baselines3 VecEnv."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from mexitrain_env import Game
from mexitrain_env.bots.loading import BotLike
from mexitrain_env.core.table import Array
from mexitrain_env.envs.config import Options, check_position
from mexitrain_env.envs.guard import INTERRUPTED
from mexitrain_env.envs.league import League
from mexitrain_env.envs.learner import MexicanTrainEnv
from mexitrain_env.envs.learners import FinalStep, Learners
from mexitrain_env.errors import MexitrainError, missing_extra
from mexitrain_env.game.checks import check_integer

try:
    from stable_baselines3.common.monitor import Monitor
    from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn
except ImportError as error:
    raise missing_extra("the Stable-Baselines3 vector env", "train") from error

# The methods whose one call answers for every env, with a row for each.
_BATCHED = ("action_masks", "state", "scores")


class MexicanTrainVecEnv(League, VecEnv):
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
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        self._single = single = MexicanTrainEnv(on_illegal=on_illegal, **keywords)
        single.spec = gymnasium.spec("MexicanTrain-v0")
        self._learners = single._learners.widened(num_envs, threads, max_episode_steps, keeps_rounds=True)
        self._reset_option_reader = Options("game")
        self.rules, self.layout, self.render_mode = single.rules, single.layout, single.render_mode
        super().__init__(self._learners.games.count, single.observation_space, single.action_space)
        self.metadata = single.metadata
        self._returns = np.zeros(self.num_envs, np.float64)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._began = time.time()
        if seed is not None:
            self.seed(check_integer("seed", seed, 0))

    def reset(self) -> Array:
        learners, guard = self._learners, self._learners.guard
        streams, positions = learners.check_seeds(self._seeds), self._take_positions()
        with guard:
            guard.fault = INTERRUPTED
            observations = learners.reset(streams, positions)
            self._reset_seeds()
            self._returns[:], self._lengths[:] = 0, 0
            self.reset_infos = _rows(learners.infos())
            guard.fault = None
        self._show()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        learners, guard = self._learners, self._learners.guard
        with guard:
            guard.check("step")
            orders = learners.accept(self._actions)
            guard.fault = INTERRUPTED
            observations, rewards, terminated, truncated, endings = learners.step(orders, restarts=True)
            self._returns += rewards
            self._lengths += 1
            infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
            for ending in endings:
                self._report(ending, terminated, infos)
            guard.fault = None
        self._show()
        return observations, rewards, terminated | truncated, infos

    def action_masks(self) -> Array:
        """int8 (num_envs, actions): 1 for each legal action."""
        return self._learners.action_masks()

    def state(self) -> Array:
        """float32 (num_envs, size): what a critic may see in training. It sees every hand."""
        return self._learners.state()

    def scores(self, bot: BotLike) -> Array:
        """float32 (num_envs, actions): any player's scores for each learner's move; -inf where illegal."""
        return self._learners.scores(bot)

    def get_images(self) -> Sequence[Array | None]:
        return self.env_method("render") if self.render_mode == "rgb_array" else [None] * self.num_envs

    def close(self) -> None:
        """There is nothing to release."""

    def has_attr(self, attr_name: str) -> bool:
        return hasattr(_OneEnv(self._learners, self._single, 0), attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [
            getattr(_OneEnv(self._learners, self._single, game), attr_name) for game in self._games(indices)
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name not in ("opponents", "opponent_pool", "weights"):
            raise MexitrainError(
                f"{attr_name} cannot be set: make a new MexicanTrainVecEnv with other keywords"
            )
        self.env_method("set_opponents", indices=indices, **{attr_name: value})

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name in _BATCHED:
            rows = getattr(self, method_name)(*method_args, **method_kwargs)
            return list(rows if indices is None else rows[self._games(indices)])
        if method_name != "set_opponents":
            return [method(*method_args, **method_kwargs) for method in self.get_attr(method_name, indices)]
        if len(set(self._games(indices))) < self.num_envs:
            raise MexitrainError(
                "these envs share their opponents: leave indices out, and mix them with an opponent_pool"
            )
        self.set_opponents(*method_args, **method_kwargs)
        return [None] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """SB3 asks about Monitor to learn whether infos report episodes, which these do."""
        return [wrapper_class is Monitor for _ in self._games(indices)]

    def _games(self, indices: VecEnvIndices) -> list[int]:
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]

    def _take_positions(self) -> dict[int, Game]:
        """Options are used once, even if they are refused."""
        options = self._options
        self._reset_options()
        if len(options) != self.num_envs:
            raise MexitrainError(f"there are {len(options)} options for {self.num_envs} envs. Give one each")
        given = {game: self._reset_option_reader.read(one).get("game") for game, one in enumerate(options)}
        return {
            game: check_position(one, self.rules, self.layout)
            for game, one in given.items()
            if one is not None
        }

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _report(self, ending: FinalStep, terminated: Array, infos: list[dict[str, Any]]) -> None:
        games, elapsed = ending.games, round(time.time() - self._began, 6)
        finals = _rows(ending.infos | {"terminal_observation": ending.observations})
        episodes = zip(self._returns[games].tolist(), self._lengths[games].tolist(), strict=True)
        rows = zip(games.tolist(), finals, episodes, _rows(self._learners.infos(games)), strict=True)
        for game, final, (paid, length), first in rows:
            episode = {"r": paid, "l": length, "t": elapsed}
            infos[game] = final | {"episode": episode, "TimeLimit.truncated": not terminated[game]}
            self.reset_infos[game] = first
        self._returns[games], self._lengths[games] = 0, 0


class _OneEnv(League):
    """One of the envs, as `get_attr` finds it. It has the single env's attributes, and cannot be stepped."""

    def __init__(self, learners: Learners, single: MexicanTrainEnv, index: int) -> None:
        self._learners, self._single, self._index = learners, single, index

    @property
    def game(self) -> Game:
        """A copy."""
        return self._learners.game(self._index) if self._learners.guard.started else self._single.game

    @property
    def unwrapped(self) -> _OneEnv:
        return self

    def action_masks(self) -> Array:
        return self._learners.action_masks()[self._index]

    def state(self) -> Array:
        return self._learners.state()[self._index]

    def scores(self, bot: BotLike) -> Array:
        return self._learners.scores(bot)[self._index]

    def render(self) -> Any:
        return self._learners.render(self._index)

    def __getattr__(self, name: str) -> Any:
        if name in ("reset", "step"):
            raise AttributeError(f"the envs {name} together: call the VecEnv's own {name}()")
        if name.startswith("_") or not hasattr(self._single, name):
            raise AttributeError(f"the envs offer what MexicanTrain-v0 does, not {name}")
        return getattr(self._single, name)


def _rows(columns: dict[str, Array]) -> list[dict[str, Any]]:
    values = (column.tolist() if column.ndim == 1 else column for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
