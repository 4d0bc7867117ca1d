"""The Gymnasium env, and the methods that it shares with the vector envs."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from ..bots.loading import BotLike
from ..core.rng import SEED_LIMIT
from ..core.table import Array
from ..errors import MexitrainError
from ..game.checks import check_action, check_integer
from ..game.game import Game
from ..game.rules import Rules
from .config import RENDER_MODES, EnvConfig, ResetOptions, check_replacement, resolve_rules
from .core import EnvCore

OPPONENT_KEYWORDS = ("opponents", "opponent_pool", "weights")

_ASSIGNED_GENERATOR = -1  # Gymnasium's `np_random_seed` once the user has assigned `np_random`
_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.")


class SingleAgentMixin:
    """The methods of every env in which one agent plays against opponents.

    The shapes given here are the single env's. In a vector env each array has a row for every env.

    Attributes:
        rules: The env's rules.
        layout: The size and the named slices of an observation.
    """

    def _attach(self, core: EnvCore, games: Any = ...) -> None:
        """Make this an adapter over all of a core's games, or over the one whose index is given."""
        self._core, self._games = core, games
        self.rules, self.layout, self.render_mode = core.config.rules, core.layout, core.config.render_mode

    def action_masks(self) -> Array:
        """Return the action mask, under the name that sb3-contrib looks for.

        Returns:
            An int8 array of shape `(actions,)`, with 1 for each legal action. A finished game marks `pass`.
        """
        return self._core.action_masks(self._games)

    def state(self) -> Array:
        """Return a summary of the whole game for a critic. It sees every hand, so keep it from the policy.

        Returns:
            A float32 array of shape `(118,)`. See `Batch.state`.
        """
        return self._core.state()[self._games]

    def hidden_hands(self) -> Array:
        """Return the opponents' true tiles, as labels for a belief model. Keep them from the policy.

        Returns:
            An int8 array of shape `(players - 1, tiles)`. The rows are in playing order from the agent, and
            each is laid out as the observation's `hand` slice.
        """
        return self._core.hidden_hands()[self._games]

    def scores(self, bot: BotLike) -> Array:
        """Ask another player to score the agent's decision, as a teacher.

        Args:
            bot: Anything that `load_bot` takes.

        Returns:
            A float32 array of shape `(actions,)`, with `-inf` for each illegal action.

        Raises:
            MexitrainError: If the player cannot be loaded, cannot play at this table, or fails.
        """
        return self._core.scores(bot)[self._games]

    def set_opponents(
        self,
        opponents: BotLike | Sequence[BotLike] | None = None,
        opponent_pool: Sequence[BotLike] | None = None,
        weights: Sequence[float] | None = None,
    ) -> None:
        """Change the opponents. Each game keeps its present ones until its episode ends.

        Args:
            opponents: One opponent for all the other seats, or a list in playing order from the agent.
            opponent_pool: A list from which each opponent is drawn, in place of `opponents`.
            weights: The relative chances of the pool's entries. Given alone, they reweight the present pool.

        Raises:
            MexitrainError: If the arguments are not valid. The opponents then stay as they were.
        """
        self._core.set_opponents(opponents, opponent_pool, weights)

    @property
    def opponents(self) -> BotLike | Sequence[BotLike] | None:
        """The opponents as they were last given. Assigning to this calls `set_opponents`."""
        return self._core.pool.opponents

    @opponents.setter
    def opponents(self, opponents: BotLike | Sequence[BotLike]) -> None:
        self.set_opponents(opponents)

    @property
    def opponent_pool(self) -> Sequence[BotLike] | None:
        """The pool as it was last given. Assigning to this calls `set_opponents`."""
        return self._core.pool.pool

    @opponent_pool.setter
    def opponent_pool(self, pool: Sequence[BotLike]) -> None:
        self.set_opponents(opponent_pool=pool)

    def _seeds_for_reset(self: Any, seed: Any) -> dict[int, int]:
        """Follow Gymnasium's convention: without a seed, a generator that the user assigned supplies one."""
        if seed is None and self.np_random_seed == _ASSIGNED_GENERATOR:
            seed = int(self.np_random.integers(SEED_LIMIT))
        elif seed is None and not self._core.started:
            seed = self.np_random_seed
        return self._core.check_seeds(seed)


class MexicanTrainEnv(SingleAgentMixin, gymnasium.Env):
    """Mexican Train for one agent, whose opponents move inside `reset` and `step`.

    Make it with `gymnasium.make("mexitrain_env:MexicanTrain-v0")`. The spaces at the default table are:

    ================= ===============================
    Action space      `Discrete(68)`
    Observation space `Box(-4, 4, (1688,), float32)`
    Action mask       `info["action_mask"]`, int8
    ================= ===============================

    **Observation Space.** A vector of what the agent's seat may know. `layout` names its slices.

    **Action Space.** The action `slot * (max_pip + 1) + far` lays a tile on the train `slot` places after the
    agent's own, and leaves `far` open. Slot `players` is the Mexican train. Draw, pass and knock come last.

    **Rewards.** By default, each round pays the opponents' mean pips minus the agent's, divided by 100.

    **Starting State.** The seed decides the round, the deal, the agent's seat and the draws from the pool.

    **Episode End.** The episode terminates with its round or match, or when an illegal action forfeits it.

    **Arguments.** All of them are optional.

    Args:
        rules: The rules, as a `Rules` or its dict. The default is four players with a double-12 set.
        opponents: One opponent for all the other seats, or a list in playing order from the agent. Each is
            anything that `load_bot` takes. The default is `"strategist"`.
        opponent_pool: A list from which each opponent is drawn in each episode, in place of `opponents`.
        weights: The relative chances of the pool's entries. They are equal by default.
        seat: The agent's seat. By default it is drawn in each episode.
        observation: `"basic"`, `"planner"`, `"features"`, `"history"` or `"full"`.
        episode: `"round"`, for one round picked at random, or `"match"`.
        reward: `"margin"`, `"pips"` or `"win"`.
        skip_forced: Whether the env makes the agent's move when only one is legal.
        on_illegal: What a masked action does. `"forfeit"` ends the episode and pays less than any legal play
            could, `"substitute"` makes the lowest legal action, and `"raise"` raises `IllegalMove`.
        render_mode: `"ansi"`, `"rgb_array"`, or `"human"`, which prints the table after each step.
        **rule_settings: Any field of `Rules`, such as `players=3`, or `tabletop=True`.

    Raises:
        MexitrainError: If a keyword or its value is not valid, or an opponent cannot play at this table.

    **Version History.** v0 is the only version.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        rules: Rules | Mapping[str, Any] | None = None,
        *,
        opponents: BotLike | Sequence[BotLike] | None = None,
        opponent_pool: Sequence[BotLike] | None = None,
        weights: Sequence[float] | None = None,
        seat: int | None = None,
        observation: str = "planner",
        episode: str = "round",
        reward: str = "margin",
        skip_forced: bool = True,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        **rule_settings: Any,
    ) -> None:
        config = EnvConfig(
            resolve_rules(MexicanTrainEnv, rules, rule_settings),
            *(observation, episode, reward, skip_forced, on_illegal, render_mode),
            *(opponents, opponent_pool, weights, seat),
        )
        self._attach(EnvCore(config, keeps_rounds=True), 0)
        self.observation_space, self.action_space = config.spaces
        self._options = ResetOptions("game")
        self._game: Game | None = None  # It is made when first asked for, and then kept up to date.

    @property
    def game(self) -> Game:
        """The game in play. Read it or clone it, but make moves through `step`.

        It can be replaced by a game that differs only in hidden tiles, such as `game.resample(seat)`. The
        opponents then forget the episode so far.
        """
        if self._game is None:
            self._game = self._core.game(0)
        return self._game

    @game.setter
    def game(self, game: Game) -> None:
        self._game, simulator = check_replacement(game, self.game), self._core.simulator
        if not np.array_equal(game.state.hands, simulator.hands[0]):
            simulator.forget(0)  # What an opponent remembers would give away the hand that it had.
        self._core.set_game(0, game)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Begin an episode, and let the opponents move until the agent has a choice.

        Args:
            seed: Fixes this episode and all that follow it.
            options: `{"game": game}` plays on from a copy of that position. The agent takes the seat to
                move, unless the env has a fixed `seat`.

        Returns:
            The observation and the info.

        Raises:
            MexitrainError: If the seed or the position is not valid, or an opponent fails to move.
        """
        core, position = self._core, self._options.read(options).get("game")
        positions = {} if position is None else {0: core.config.check_position(position)}
        seed = None if seed is None else check_integer("seed", seed, 0)
        _apply_opponents_set_on_wrappers(self)
        with core.transaction():
            self._game = None
            observation = core.reset(self._seeds_for_reset(seed), positions).observation[0]
            super().reset(seed=seed)
        if self.render_mode == "human":
            self.render()
        return observation, core.info(0)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Make the agent's move, and let the opponents move until it has another choice.

        Args:
            action: An integer, which may be a NumPy or torch scalar.

        Returns:
            The observation, the reward, `terminated`, `truncated` (always false) and the info.

        Raises:
            IllegalMove: If the action is out of range, or is masked under `on_illegal="raise"`. The game
                stays as it was.
            MexitrainError: If the env needs a reset, or an opponent fails to move.
        """
        core = self._core
        with core.transaction("step"):
            if core.ended[0]:
                raise MexitrainError("the episode is over. Call reset() before step()")
            action = check_action(action, self.layout.actions)
            if core.masks[0, action]:  # For one game, `core.step`'s bookkeeping costs as much as the move.
                observations, _, seats, rewards, terminated = core.advance(np.array([action], np.int64))
                reward, core.ended = rewards.item(seats.item()), terminated
            else:
                observations, rewards, terminated, _, _ = core.step([action])
                reward = rewards.item()
            if self._game is not None:
                core.simulator.catch_up(0, self._game)
        if self.render_mode == "human":
            self.render()
        return observations[0], reward, terminated.item(), False, core.info(0)

    def render(self) -> Any:
        """Draw the table as the agent sees it.

        Returns:
            Text under `"ansi"`, a uint8 image under `"rgb_array"`, and otherwise `None`.
        """
        return self._core.render(0)


def _apply_opponents_set_on_wrappers(env: MexicanTrainEnv) -> None:
    """Make SB3's `set_attr("opponents", ...)` work, although it assigns to a wrapper and never tells the env.

    An env has no link to its wrappers, but they are the callers of its `reset`, so they are found on the
    call stack. A user's own wrapper may mean something else by these names, and is left alone.
    """
    frame = inspect.currentframe()
    frame = frame and frame.f_back and frame.f_back.f_back
    while frame and frame.f_code.co_name == "reset":
        wrapper = frame.f_locals.get("self")
        is_ours = isinstance(wrapper, gymnasium.Wrapper) and wrapper.unwrapped is env
        if is_ours and type(wrapper).__module__.startswith(_LIBRARIES):
            attributes = vars(wrapper)
            if assigned := {name: attributes.pop(name) for name in OPPONENT_KEYWORDS if name in attributes}:
                env.set_opponents(**assigned)
        frame = frame.f_back
