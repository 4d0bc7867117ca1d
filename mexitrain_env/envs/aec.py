"""The PettingZoo env, in which the caller plays every seat."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ..core.table import Array
from ..encoding.critic import write_every_hand
from ..encoding.layout import Layout
from ..errors import IllegalMove, MexitrainError, shown, unknown_name
from ..game.checks import check_action, check_seed
from ..game.game import Game
from ..game.rules import Rules
from .config import (
    RENDER_MODES,
    EnvConfig,
    Options,
    check_position,
    check_replacement,
    draw,
    observation_box,
    rules_for,
    warn_of_substitute,
)
from .guard import INTERRUPTED, Guard
from .one_game import OneGame


class MexicanTrainAECEnv(AECEnv):
    """Mexican Train as a PettingZoo AEC env. Any Rules field is a keyword too.

    Agents: player_0, player_1, ... Observation: {"observation": float32, "action_mask": int8}.
    Action: Discrete(layout.actions). Reward: the rivals' mean pips less one's own, over 100, each round.

    It makes its own checks, so it needs none of PettingZoo's wrappers, which cost more than a step does.
    """

    metadata = {  # noqa: RUF012
        "name": "mexican_train_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        observation: str = "planner",
        episode: str = "match",
        reward: str = "margin",
        skip_forced: bool = False,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        **rule_settings: Any,
    ) -> None:
        self.rules = rules = rules_for(MexicanTrainAECEnv, rules, rule_settings)
        self._settings = EnvConfig(rules, observation, episode, reward, skip_forced, on_illegal, render_mode)
        self.layout, self.render_mode = self._settings.layout, render_mode
        self._played, self._guard, self._options = OneGame(self._settings), Guard(), Options("game")
        self._warned = False
        self.possible_agents = [f"player_{seat}" for seat in range(rules.players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        actions = self.layout.actions
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_box(self.layout), action_mask=spaces.Box(0, 1, (actions,), np.int8)
            )
            for agent in self._seats
        }
        basic = Layout("basic", rules.players, rules.max_pip)
        state_size = basic.size + (rules.players - 1) * rules.set_size
        self.state_space = spaces.Box(*basic.bounds, (state_size,), np.float32)

    @property
    def game(self) -> Game:
        """The game in play. One that shows the same table, from `Game.resample`, may replace it."""
        if not self._guard.started:
            raise AttributeError("there is no game yet: call reset() first")
        return self._played.game

    @game.setter
    def game(self, game: Game) -> None:
        self._played.game = check_replacement(game, self.game)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        self._check_agent(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        self._check_agent(agent)
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """`options={"game": game}` plays on from a copy of that position."""
        guard, position = self._guard, self._options.read(options).get("game")
        if position is not None:
            check_position(position, self.rules, self.layout)
        stream = None if seed is None and guard.started else check_seed(seed)
        guard.fault = INTERRUPTED
        self._played.begin(stream, position)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_actions": 0} for agent in self.agents}
        self._just_paid = False
        self._skip_agent_selection = None
        self._select_mover()
        guard.started, guard.fault = True, None
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        guard, played = self._guard, self._played
        if guard.fault or not self.agents:
            raise self._no_episode("step")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._retire(action)
            return
        action = check_action(action, self.layout.actions)
        guard.fault = INTERRUPTED
        try:
            played.act(action)
        except IllegalMove as error:
            guard.fault = None
            self._substitute(IllegalMove(f"action {action}: {error}"))
        self._cumulative_rewards[agent] = 0.0
        self._select_mover()
        if played.rewards_are_due:
            self._pay()
        elif self._just_paid:
            self.rewards, self._just_paid = dict.fromkeys(self.agents, 0.0), False
        if len(self.agents) < len(self.possible_agents):
            self._go_on_without_the_retired()
        guard.fault = None
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        """What an agent may know. Its mask is empty off its turn."""
        if agent not in self._seats or not self._guard.started:
            self._check_agent(agent)
            self._guard.check("observe")
        observation, mask = self._played.observe(self._seats[agent])
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._guard.fault or not self.agents:
            raise self._no_episode("last")
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        """As PettingZoo's own, but a generator costs less a step than its iterator class."""
        self._guard.check("agent_iter")
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def state(self) -> Array:
        """For a central critic: seat 0's basic observation, and then each other seat's hand."""
        self._guard.check("state")
        state = np.empty(self.state_space.shape, np.float32)
        write_every_hand(self.game.state.tables, self.game.state.hands, state)
        return state

    def render(self) -> Any:
        """The table as the selected agent sees it."""
        self._guard.check("render")
        return draw(self.game.view(self._seats[self.agent_selection]), self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _substitute(self, refusal: IllegalMove) -> None:
        if self._settings.on_illegal == "raise":
            raise refusal from None
        if not self._warned:
            warn_of_substitute(refusal, depth=2)
            self._warned = True
        agent, self._guard.fault = self.agent_selection, INTERRUPTED
        self._played.act(int(self._played.observe(self._seats[agent])[1].argmax()))
        self.infos[agent] = {"illegal_actions": self.infos[agent]["illegal_actions"] + 1}

    def _select_mover(self) -> None:
        if self._settings.skip_forced:
            self._played.make_forced_moves()
        self.agent_selection = self.possible_agents[self._played.game.state.seat]

    def _pay(self) -> None:
        paid = self._played.take_rewards()
        self.rewards, self._just_paid = {agent: paid[self._seats[agent]] for agent in self.agents}, True
        self._accumulate_rewards()
        if self._played.game.over:
            self.terminations = dict.fromkeys(self.agents, True)

    def _retire(self, action: Any) -> None:
        if action is not None:
            raise IllegalMove(
                f"the episode is over, so {self.agent_selection}'s only action is None, not {shown(action)}"
            )
        self._guard.fault = INTERRUPTED
        self._was_dead_step(None)
        self._go_on_without_the_retired()
        self._guard.fault = None

    def _go_on_without_the_retired(self) -> None:
        """A wrapper may retire only some agents. When the turn reaches one, the others are truncated."""
        if self.agents and self.agent_selection not in self.agents:
            self.truncations = dict.fromkeys(self.agents, True)
            self.agent_selection, self._skip_agent_selection = self.agents[0], None

    def _no_episode(self, method: str) -> MexitrainError:
        self._guard.check(method)
        return MexitrainError(f"the episode is over and every agent has left. Call reset() before {method}()")

    def _check_agent(self, agent: str) -> None:
        if agent not in self._seats:
            raise unknown_name("agent", agent, self._seats)
