"""The PettingZoo env, in which the caller plays every seat."""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ..core.table import Array
from ..encoding.layout import Layout
from ..errors import IllegalMove, MexitrainError, shown, unknown_name
from ..game.rules import Rules
from .game_env import GameEnv
from .game_kernels import write_state
from .settings import RENDER_MODES, Settings, observation_box, rules_for


class MexicanTrainAECEnv(GameEnv, AECEnv):
    """Mexican Train as a PettingZoo AEC env. Any Rules field is a keyword too.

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
        rules = rules_for(MexicanTrainAECEnv, rules, rule_settings)
        super().__init__(Settings(rules, observation, episode, reward, skip_forced, on_illegal, render_mode))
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

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        self._check_agent(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        self._check_agent(agent)
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._begin_episode(seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_actions": 0} for agent in self.agents}
        self._just_paid = False
        self._skip_agent_selection = None
        self._select_mover()

    def step(self, action: Any) -> None:
        if not self._playing:
            self._retire(action)
            return
        agent = self.agent_selection
        if self._act(action):
            self.infos[agent] = {"illegal_actions": self.infos[agent]["illegal_actions"] + 1}
        self._cumulative_rewards[agent] = 0.0
        self._select_mover()
        if self._rewards_are_due:
            self._pay()
        elif self._just_paid:
            self.rewards, self._just_paid = dict.fromkeys(self.agents, 0.0), False

    def observe(self, agent: str) -> dict[str, Array]:
        """What an agent may know. Its mask is empty off its turn."""
        if agent not in self._seats or not self._episodes:
            self._check_agent(agent)
            self._check_started("observe")
        observation, mask = self._observe(self._seats[agent])
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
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
        self._check_started("agent_iter")
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def state(self) -> Array:
        """For a central critic: seat 0's basic observation, and then each other seat's hand."""
        self._check_started("state")
        state = np.empty(self.state_space.shape, np.float32)
        write_state(self._game._tables, self._game._hands, state)
        return state

    def render(self) -> Any:
        """The table as the selected agent sees it."""
        self._check_started("render")
        return self._render(self._seats[self.agent_selection])

    def _select_mover(self) -> None:
        while self._settings.skip_forced and self._make_forced_move():
            pass
        self.agent_selection = self.possible_agents[self._game._seat]
        if self.render_mode == "human":
            self.render()

    def _pay(self) -> None:
        self.rewards, self._just_paid = dict(zip(self.agents, self._take_rewards(), strict=True)), True
        self._accumulate_rewards()
        if self._game.over:
            self.terminations, self._playing = dict.fromkeys(self.agents, True), False

    def _retire(self, action: Any) -> None:
        if not self.agents:
            raise self._no_episode("step")
        if action is not None:
            raise IllegalMove(
                f"the episode is over, so {self.agent_selection}'s only action is None, not {shown(action)}"
            )
        self._was_dead_step(None)

    def _no_episode(self, method: str) -> MexitrainError:
        self._check_started(method)
        return MexitrainError(f"the episode is over and every agent has left. Call reset() before {method}()")

    def _check_agent(self, agent: str) -> None:
        if agent not in self._seats:
            raise unknown_name("agent", agent, self._seats)
