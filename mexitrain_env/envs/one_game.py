"""One Game at a time, played by action numbers. A step takes microseconds, so every Python call counts."""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.table import PASS, Array
from ..encoding.rewards import REWARDS, pay_rewards
from ..errors import IllegalMove
from ..game import kernels
from ..game.explain import illegal_move
from ..game.game import Game
from ..game.notation import decode_move
from ..game.state import NO_LOG, observation_of
from ..simulation.episodes import episode_seed, picked_round
from .config import EnvConfig


class OneGame:
    """A run of episodes, with the deals and rewards that the driver gives one of many games."""

    game: Game

    def __init__(self, settings: EnvConfig) -> None:
        self._settings, self._layout = settings, settings.layout
        self._reads_history = self._layout.observer.reads_history
        self._stream, self._episodes = 0, 0
        self.rewards_are_due = False

    def begin(self, stream: int | None, position: Game | None) -> None:
        """Deal the next episode, or the first of a new stream, or play on from a copy of a position."""
        if stream is not None:
            self._stream, self._episodes = stream, 0
        if position is None:
            rules, seed = self._settings.rules, episode_seed(self._stream, self._episodes)
            only_round = picked_round(seed, rules.round_count) if self._settings.episode == "round" else None
            self.game = Game(rules, seed, only_round=only_round)
        else:
            self.game = position.clone()
        self._episodes += 1
        self._paid = np.array(self.game.totals, np.int32)
        self.rewards_are_due = False

    def act(self, action: int) -> None:
        """Make the mover's action, which is in range. An IllegalMove leaves the game as it was."""
        game = self.game
        code = kernels.move_for_action(game.state.tables, action)
        if not game.state.over:
            self._play(code)
        elif code != PASS:
            raise IllegalMove("this episode ended before there was any choice. Legal: pass")

    def make_forced_moves(self) -> None:
        game = self.game
        while (code := kernels.forced_move(game.state.tables, game.state.hands)) != kernels.ILLEGAL:
            self._play(code)

    def _play(self, code: int) -> None:
        game, scores = self.game, self.game.state.scores
        if not game.state.try_move(code):
            raise illegal_move(game.view(game.seat), decode_move(code))
        self.rewards_are_due |= game.state.scores is not scores

    def take_rewards(self) -> list[float]:
        """Each seat's reward for the rounds that have ended since the last call."""
        rewards = np.empty(self._settings.rules.players, np.float32)
        _write_rewards(self.game.state.tables, self._paid, REWARDS.index(self._settings.reward), rewards)
        self.rewards_are_due = False
        return rewards.tolist()

    def observe(self, seat: int) -> tuple[Array, Array]:
        game = self.game
        log = game.view(seat).state.log() if self._reads_history else NO_LOG
        return observation_of(self._layout, game.state.tables, game.state.hands[seat], seat, log)


@kernel
def _write_rewards(tables: Array, paid: Array, kind: int, rewards: Array) -> None:
    pay_rewards(tables[0], paid, kind, rewards)
