"""The Gymnasium env: one learner, with its rivals playing inside."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from ..bots.deciding import choose_for_view
from ..core.table import Array
from ..errors import IllegalMove, MexitrainError, shown
from ..game.notation import encode_move
from ..game.rules import Rules
from ..game.view import View
from .game_env import GameEnv
from .learner_kernels import take_seats
from .opponents import Lineup, Opponent, is_compiled
from .settings import RENDER_MODES, Settings, observation_box, rules_for


class MexicanTrainEnv(GameEnv, gymnasium.Env):
    """Mexican Train for one learner. Any Rules field is a keyword too.

    `opponents` is one for all rival seats, "strategist" by default, or a list in playing order from the
    learner's seat. With `opponent_pool`, each rival seat is drawn from that list in each episode.
    The learner's `seat` is drawn in each episode unless it is given.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        opponents: Opponent | Sequence[Opponent] | None = None,
        opponent_pool: Sequence[Opponent] | None = None,
        seat: int | None = None,
        observation: str = "planner",
        episode: str = "round",
        reward: str = "margin",
        skip_forced: bool = True,
        on_illegal: str = "substitute",
        render_mode: str | None = None,
        **rule_settings: Any,
    ) -> None:
        rules = rules_for(MexicanTrainEnv, rules, rule_settings)
        super().__init__(Settings(rules, observation, episode, reward, skip_forced, on_illegal, render_mode))
        self.observation_space = observation_box(self.layout)
        self.action_space = gymnasium.spaces.Discrete(self.layout.actions)
        self._lineup = Lineup(rules, opponents, opponent_pool, seat)
        self._seated = np.zeros(rules.players, np.int64)
        self._luck = np.zeros(rules.players, np.int64)
        self._seat = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        self._begin(seed)
        super().reset(seed=None if seed is None else int(seed))
        return self._show()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            self._check_started("step")
            reason = "the episode is over" if self._game.over else "an opponent failed to move"
            raise MexitrainError(f"{reason}. Call reset() before step()")
        self._illegal_actions += self._act(action)
        self._play_to_decision()
        reward = self._take_rewards()[self._seat] if self._rewards_are_due else 0.0
        self._playing = not self._game.over
        observation, info = self._show()
        return observation, reward, self._game.over, False, info

    def action_masks(self) -> Array:
        """int8 (actions,): 1 for each legal action. After the end, `pass` alone is marked."""
        self._check_started("action_masks")
        return self._observe(self._seat)[1]

    def render(self) -> Any:
        """The table as the learner sees it."""
        return self._render(self._seat)

    def _replay(self, seed: int, actions: Sequence[int]) -> View:
        """The learner's view after these actions in the episode with this seed."""
        self._begin(seed)
        for action in actions:
            self._act(action)
            self._play_to_decision()
        return self._game.view(self._seat)

    def _begin(self, seed: int | None) -> None:
        seed, lineup = self._begin_episode(seed), self._lineup
        self._seat = take_seats(lineup.candidates, lineup.seat, seed, self._seated, self._luck)
        self._opponents: list[Any] = [lineup.players[index] for index in self._seated.tolist()]
        self._illegal_actions = 0
        self._play_to_decision()

    def _play_to_decision(self) -> None:
        game = self._game
        self._playing = False  # It stays so if a user's opponent raises an error.
        while not game._over:
            if game._seat != self._seat:
                self._rewards_are_due |= self._move_opponent(game._seat)
            elif not (self._settings.skip_forced and self._make_forced_move()):
                break
        self._playing = True

    def _move_opponent(self, seat: int) -> bool:
        """Say whether its move ended a round."""
        game, opponent = self._game, self._opponents[seat]
        if is_compiled(opponent):
            (players, weights), hand, luck = opponent._roster, game._hands[seat], self._luck[seat:]
            return game._play_code(choose_for_view(players, weights, game._tables, hand, luck, seat))
        move = opponent.choose(game.view(seat))
        try:
            return game._play_code(encode_move(move))
        except IllegalMove as error:
            raise MexitrainError(f"the opponent {shown(opponent)} in seat {seat}: {error}") from None

    def _show(self) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observation, mask = self._observe(self._seat)
        return observation, {
            "action_mask": mask,
            "seat": self._seat,
            "totals": np.array(self._game.totals, np.int64),
            "illegal_actions": self._illegal_actions,
        }
