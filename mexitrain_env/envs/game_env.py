"""What the PettingZoo env and the Gymnasium env share: one Game, its episodes, actions and rewards."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ..core.table import PASS, Array
from ..encoding.layout import Layout
from ..encoding.rewards import REWARDS
from ..errors import IllegalMove, MexitrainError
from ..game import stepping
from ..game.checks import check_seed
from ..game.game import Game
from ..game.view import View
from ..simulation.episodes import episode_seed, picked_round
from .game_kernels import observe_seat, write_rewards
from .settings import Settings, check_action, warn_of_substitute

_FLOAT, _FLAG = np.dtype(np.float32), np.dtype(np.int8)


class GameEnv:
    """Plays one Game at a time by action numbers. A step takes microseconds, so every Python call counts."""

    _game: Game

    def __init__(self, settings: Settings) -> None:
        self.rules = rules = settings.rules
        self.layout = Layout(settings.observation, rules.players, rules.max_pip)
        self.render_mode = settings.render_mode
        self._settings = settings
        self._floats, self._actions = self.layout.size, self.layout.actions
        self._planner = settings.observation == "planner"
        self._stream = 0
        self._episodes = 0  # begun since the stream was seeded; 0 only before the first reset
        self._playing = False
        self._warned = False

    @property
    def game(self) -> Game:
        """The game in play. One that shows the same table, from `Game.resample`, may replace it."""
        if not self._episodes:
            raise AttributeError("there is no game yet: call reset() first")
        return self._game

    @game.setter
    def game(self, game: Game) -> None:
        if not isinstance(game, Game) or game._tables[0] != self.game._tables[0]:
            raise MexitrainError(
                "an env's game can be replaced only by one that shows the same table, "
                "such as env.game.resample(seat)"
            )
        self._game = game

    def close(self) -> None:
        """There is nothing to release."""

    def _check_started(self, method: str) -> None:
        if not self._episodes:
            raise MexitrainError(f"call reset() before the first {method}()")

    def _begin_episode(self, seed: int | None) -> int:
        """Deal the next episode, and return its own seed."""
        if seed is not None or not self._episodes:
            self._stream, self._episodes = check_seed(seed), 0
        seed = episode_seed(self._stream, self._episodes)
        one_round = self._settings.episode == "round"
        only_round = picked_round(seed, self.rules.round_count) if one_round else None
        self._game = Game(self.rules, seed, only_round=only_round)
        self._episodes += 1
        self._paid = np.zeros(self.rules.players, np.int32)
        self._rewards_are_due = False
        self._playing = True
        return seed

    def _act(self, action: Any) -> bool:
        """Make the mover's action, and say whether another had to be substituted."""
        game, action = self._game, check_action(action, self._actions)
        code = stepping.move_for_action(game._tables, action)
        try:
            if not game._over:
                self._rewards_are_due |= game._play_code(code)
            elif code != PASS:
                raise IllegalMove("this episode ended before there was any choice. Legal: pass")
        except IllegalMove as error:
            refusal = IllegalMove(f"action {action}: {error}")
        else:
            return False
        if self._settings.on_illegal == "raise":
            raise refusal
        if not self._warned:
            warn_of_substitute(refusal, depth=2)
            self._warned = True
        self._act(self._observe(game._seat)[1].argmax())
        return True

    def _make_forced_move(self) -> bool:
        """Make the mover's move if it has only one, and say whether it had."""
        game = self._game
        code = stepping.forced_move(game._tables, game._hands)
        if code == stepping.ILLEGAL:
            return False
        self._rewards_are_due |= game._play_code(code)
        return True

    def _take_rewards(self) -> list[float]:
        """Each seat's reward for the rounds that have ended since the last call."""
        rewards = np.empty(self.rules.players, np.float32)
        write_rewards(self._game._tables, self._paid, REWARDS.index(self._settings.reward), rewards)
        self._rewards_are_due = False
        return rewards.tolist()

    def _observe(self, seat: int) -> tuple[Array, Array]:
        observation, mask = np.empty(self._floats, _FLOAT), np.empty(self._actions, _FLAG)
        observe_seat(self._game._tables, self._game._hands, seat, self._planner, observation, mask)
        return observation, mask

    def _render(self, seat: int) -> Any:
        self._check_started("render")
        return draw(self._game.view(seat), self.render_mode)


def draw(view: View, mode: str | None) -> str | Array | None:
    """The table as one seat sees it."""
    if mode is None:
        raise MexitrainError('render() needs a mode: make the env with render_mode="ansi" or "rgb_array"')
    if mode == "rgb_array":
        from ..render.image import render_image

        return render_image(view)
    from ..render.text import render_text

    if mode == "ansi":
        return render_text(view)
    print(render_text(view, colour=sys.stdout.isatty()))
    return None
