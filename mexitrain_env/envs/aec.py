"""The PettingZoo env, in which the caller plays every seat.

It plays one `Game` directly rather than through `EnvCore`, since any agent may be observed at any time, and
a step takes so few microseconds that every Python call counts.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from ..core.jit import kernel
from ..core.table import Array
from ..encoding.critic import write_every_hand
from ..encoding.layout import Layout
from ..encoding.rewards import REWARDS, pay_rewards
from ..errors import IllegalMove, MexitrainError, shown, unknown_name
from ..game import kernels
from ..game.checks import check_action, check_integer, check_seed
from ..game.explain import illegal_move
from ..game.game import Game
from ..game.notation import decode_move
from ..game.rules import Rules
from ..game.state import NO_LOG, observation_of
from ..simulation.episodes import episode_seed, picked_round
from .config import (
    RENDER_MODES,
    EnvConfig,
    ResetOptions,
    check_replacement,
    observation_box,
    render_view,
    resolve_rules,
    warn_of_no_render_mode,
)
from .core import INTERRUPTED, hidden_hands, needs_reset


class MexicanTrainAECEnv(AECEnv):
    """Mexican Train as a PettingZoo AEC env, with an agent in every seat.

    Make it with `mexitrain_env.env()` or `pettingzoo.make("aec", "mexitrain/mexican_train-v0")`. It makes its
    own checks, so it needs none of PettingZoo's wrappers. At the default table it has:

    ================== =================================================
    Agents             `player_0` to `player_3`
    Action space       `Discrete(68)`
    Observation space  `Dict(observation=Box(1688), action_mask=Box(68))`
    Observation values -4 to 4
    State space        `Box(0, 4, (601,), float32)`
    Parallel API       through PettingZoo's `turn_based_aec_to_parallel`
    ================== =================================================

    **Observation Space.** `"observation"` is a vector of what the agent's seat may know, and `layout` names
    its slices. `"action_mask"` has 1 for each legal action, and is all zeros when it is not the agent's turn.

    **Action Space.** The action `slot * (max_pip + 1) + far` lays a tile on the train `slot` places after the
    agent's own, and leaves `far` open. Slot `players` is the Mexican train. Draw, pass and knock come last.

    **Rewards.** By default, each round pays each agent the others' mean pips minus its own, divided by 100.

    **Starting State.** The seed decides every deal. An agent often moves several times in a row.

    **Episode End.** Every agent terminates with the match or round, or when one of them forfeits. Every
    agent is truncated after `max_cycles`.

    **Arguments.** All of them are optional.

    Args:
        rules: The rules, as a `Rules` or its dict. The default is four players with a double-12 set.
        observation: `"basic"`, `"planner"`, `"features"`, `"history"` or `"full"`.
        episode: `"match"`, or `"round"` for one round picked at random.
        reward: `"margin"`, `"pips"` or `"win"`.
        skip_forced: Whether the env makes a move itself when only one is legal.
        on_illegal: What a masked action does. `"raise"` raises `IllegalMove`, and `"substitute"` makes the
            lowest legal action. `"forfeit"` ends the episode, and pays that agent less than any legal play
            could and the others nothing.
        max_cycles: Truncates the episode after this many cycles, each of as many steps as there are agents.
        render_mode: `"ansi"`, `"rgb_array"`, or `"human"`, which prints the table after each step.
        **rule_settings: Any field of `Rules`, such as `players=3`, or `tabletop=True`.

    Raises:
        MexitrainError: If a keyword or its value is not valid.

    **Version History.** v0 is the only version.
    """

    metadata = {  # noqa: RUF012
        "name": "mexican_train_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": 2,
        "is_parallelizable": False,
    }
    _warned = False

    def __init__(
        self,
        rules: Rules | Mapping[str, Any] | None = None,
        *,
        observation: str = "planner",
        episode: str = "match",
        reward: str = "margin",
        skip_forced: bool = False,
        on_illegal: str = "raise",
        max_cycles: int | None = None,
        render_mode: str | None = None,
        **rule_settings: Any,
    ) -> None:
        self.rules = rules = resolve_rules(MexicanTrainAECEnv, rules, rule_settings)
        self._config = EnvConfig(rules, observation, episode, reward, skip_forced, on_illegal, render_mode)
        self.layout, self.render_mode = self._config.layout, render_mode
        self.max_cycles = None if max_cycles is None else check_integer("max_cycles", max_cycles, 1)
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
        self._reads_history = self.layout.observer.reads_history
        self._options = ResetOptions("game")
        self._started = False
        self._fault: str | None = None  # It is set while a game changes, and stays set after an exception.

    @property
    def game(self) -> Game:
        """The game in play. Read it or clone it, but make moves through `step`.

        It can be replaced by a game that differs only in hidden tiles, such as `game.resample(seat)`.
        """
        if not self._started:
            raise AttributeError("there is no game yet: call reset() first")
        return self._game

    @game.setter
    def game(self, game: Game) -> None:
        self._game = check_replacement(game, self.game)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's observation space."""
        self._check_agent(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's action space."""
        self._check_agent(agent)
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin an episode.

        Args:
            seed: Fixes this episode's deals and those of all that follow it.
            options: `{"game": game}` plays on from a copy of that position.

        Raises:
            MexitrainError: If the seed or the position is not valid.
        """
        position = self._options.read(options).get("game")
        position = None if position is None else self._config.check_position(position).clone()
        if seed is not None or not self._started:
            self._seed, self._episodes = check_seed(seed), 0
        self._fault = INTERRUPTED
        self._game = self._deal() if position is None else position
        self._episodes += 1
        self._paid_totals, self._paid_rounds = np.array(self._game.totals, np.int32), len(self._game.scores)
        self._steps, self._just_paid = 0, False
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_actions": 0, "forfeited": False} for agent in self.agents}
        if self._config.skip_forced:
            _make_forced_moves(self._game)
        self.agent_selection, self._skip_agent_selection = self.possible_agents[self._game.seat], None
        self._started, self._fault = True, None
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        """Make the selected agent's move, or remove the agent if it is terminated or truncated.

        Args:
            action: An integer, or `None` for an agent that is terminated or truncated.

        Raises:
            IllegalMove: If the action is out of range, or is masked under `on_illegal="raise"`. The game
                stays as it was.
            MexitrainError: If the env needs a reset.
        """
        if self._fault or not self.agents:
            raise self._no_episode("step")
        agent, state = self.agent_selection, self._game.state
        if self.terminations[agent] or self.truncations[agent]:
            self._remove_agent(action)
            return
        action = check_action(action, self.layout.actions)
        self._fault = INTERRUPTED
        move = kernels.move_for_action(state.tables, action)
        forfeited = not state.try_move(move) and self._handle_illegal(action, move)
        self._cumulative_rewards[agent] = 0.0
        if forfeited:
            self._pay({agent: self._config.forfeit_reward(self._game)}, terminated=True)
        else:
            if self._config.skip_forced:
                _make_forced_moves(self._game)
            self.agent_selection = self.possible_agents[state.seat]
            if len(state.scores) != self._paid_rounds:
                self._pay(self._new_rewards(), state.over)
            elif self._just_paid:
                self.rewards, self._just_paid = dict.fromkeys(self.agents, 0.0), False
        if self.max_cycles:
            self._steps += 1
            if self._steps >= self.max_cycles * len(self.possible_agents):
                self.truncations = dict.fromkeys(self.agents, True)
        if len(self.agents) < len(self.possible_agents):
            self._truncate_if_mover_was_removed()
        self._fault = None
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        """Return what an agent may know, on or off its turn, as its `"observation"` and `"action_mask"`."""
        if agent not in self._seats or not self._started:
            self._check_agent(agent)
            self._check_ready("observe")
        seat, state = self._seats[agent], self._game.state
        log = state.seen_by(seat).log() if self._reads_history else NO_LOG
        observation, mask = observation_of(self.layout, state.tables, state.hands[seat], seat, log)
        return {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Return the selected agent's observation, reward since it last moved, two end flags and info."""
        if self._fault or not self.agents:
            raise self._no_episode("last")
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """Yield the selected agent, at most `max_iter` times, until every agent has left."""
        self._check_ready("agent_iter")
        while self.agents and max_iter > 0:  # A generator costs less a step than PettingZoo's iterator class.
            max_iter -= 1
            yield self.agent_selection

    def state(self) -> Array:
        """Return the global state for a central critic. It shows every hand, so keep it from the policy.

        Returns:
            Seat 0's basic observation, followed by the `hand` slice of each other seat.
        """
        self._check_ready("state")
        state = np.empty(self.state_space.shape, np.float32)
        write_every_hand(self._game.state.tables, self._game.state.hands, state)
        return state

    def hidden_hands(self) -> Array:
        """Return the other agents' true tiles, as labels for a belief model. Keep them from the policy.

        Returns:
            An int8 array of shape `(players - 1, tiles)`. The rows are in playing order from the selected
            agent, and each is laid out as the observation's `hand` slice.
        """
        self._check_ready("hidden_hands")
        return hidden_hands(self._game.state.hands[None], np.array([self._seats[self.agent_selection]]))[0]

    def render(self) -> Any:
        """Draw the table as the selected agent sees it.

        Returns:
            Text under `"ansi"`, a uint8 image under `"rgb_array"`, and otherwise `None`.
        """
        if self.render_mode is None:
            return warn_of_no_render_mode()
        self._check_ready("render")
        return render_view(self._game.view(self._seats[self.agent_selection]), self.render_mode)

    def close(self) -> None:
        """Do nothing, since the env holds no resources."""

    def _deal(self) -> Game:
        """Deal the next episode, exactly as the simulator deals it for the same seed."""
        seed = episode_seed(self._seed, self._episodes)
        only_round = picked_round(seed, self.rules.round_count) if self._config.episode == "round" else None
        return Game(self.rules, seed, only_round=only_round)

    def _handle_illegal(self, action: int, move: int) -> bool:
        """Deal with a refused action as `on_illegal` says, and return whether it forfeits the episode."""
        game, agent, on_illegal = self._game, self.agent_selection, self._config.on_illegal
        if game.over and action == self.layout.actions - 2:
            return False  # Forced moves ended this episode in its reset, and `pass` collects the rewards.
        self._fault = None
        cause: object = "this episode ended before there was any choice. Legal: pass"
        if not game.over:
            cause = illegal_move(game.view(game.seat), decode_move(move))
        if on_illegal == "raise":
            raise IllegalMove(f"action {action}: {cause}")
        if not self._warned:
            self._config.warn_of_illegal_action(f"action {action}: {cause}", stacklevel=3)
            self._warned = True
        self._fault = INTERRUPTED
        count = self.infos[agent]["illegal_actions"] + 1
        self.infos[agent] = {"illegal_actions": count, "forfeited": on_illegal == "forfeit"}
        if on_illegal == "substitute" and not game.over:
            game.play(game.legal_moves()[0])
        return on_illegal == "forfeit"

    def _new_rewards(self) -> dict[str, float]:
        """Return each agent's reward for the rounds that have ended since the last call."""
        state, rewards = self._game.state, np.empty(self.rules.players, np.float32)
        _write_rewards(state.tables, self._paid_totals, REWARDS.index(self._config.reward), rewards)
        self._paid_rounds = len(state.scores)
        return dict(zip(self.possible_agents, rewards.tolist(), strict=True))

    def _pay(self, rewards: Mapping[str, float], terminated: bool) -> None:
        self.rewards, self._just_paid = {agent: rewards.get(agent, 0.0) for agent in self.agents}, True
        self._accumulate_rewards()
        if terminated:
            self.terminations = dict.fromkeys(self.agents, True)

    def _remove_agent(self, action: Any) -> None:
        if action is not None:
            raise IllegalMove(
                f"the episode is over, so {self.agent_selection}'s only action is None, not {shown(action)}"
            )
        self._fault = INTERRUPTED
        self._was_dead_step(None)
        self._truncate_if_mover_was_removed()
        self._fault = None

    def _truncate_if_mover_was_removed(self) -> None:
        """A wrapper may end only some agents. The game cannot go on once the turn reaches one of them."""
        if self.agents and self.agent_selection not in self.agents:
            self.truncations = dict.fromkeys(self.agents, True)
            self.agent_selection, self._skip_agent_selection = self.agents[0], None

    def _check_ready(self, method: str) -> None:
        if self._fault or not self._started:
            raise needs_reset(method, self._fault)

    def _no_episode(self, method: str) -> MexitrainError:
        self._check_ready(method)
        return MexitrainError(f"the episode is over and every agent has left. Call reset() before {method}()")

    def _check_agent(self, agent: str) -> None:
        if agent not in self._seats:
            raise unknown_name("agent", agent, self._seats)


def _make_forced_moves(game: Game) -> None:
    while (move := kernels.forced_move(game.state.tables, game.state.hands)) != kernels.ILLEGAL:
        game.state.try_move(move)


@kernel
def _write_rewards(tables: Array, paid: Array, kind: int, rewards: Array) -> None:
    pay_rewards(tables[0], paid, kind, rewards)
