"""Many games stepped at once, with the caller playing every seat."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import psutil

from ..core.chance import derive
from ..core.table import TABLE, Array
from ..encoding.layout import OBSERVATIONS, Layout
from ..encoding.rewards import REWARDS
from ..errors import IllegalMove, MexitrainError, shown
from ..game import stepping
from ..game.checks import check_choice, check_integer, check_seed, check_switch
from ..game.notation import decode_move
from ..game.rules import Rules, new_tables, rules_with
from ..simulation.episodes import EPISODE, EPISODES
from ..simulation.recycling import Recycler
from ..simulation.threads import check_threads, run_in_parts
from . import batch_kernels

_NO_ACTIONS = np.zeros(0, np.int64)


class BatchStep(NamedTuple):
    """What a batch shows after a step. A game that is `done` already shows its next episode."""

    observation: Array  # float32 (games, layout.size), from the seat to move
    action_mask: Array  # int8 (games, layout.actions)
    seat: Array  # int64 (games,), the seat to move
    rewards: Array  # float32 (games, players), by seat number, for the step just made
    done: Array  # bool (games,)


class Batch:
    """`num_games` independent games. Any Rules field is a keyword too. Results never depend on `threads`."""

    def __init__(
        self,
        rules: Rules | None = None,
        num_games: int = 1024,
        seed: int | None = None,
        *,
        observation: str = "planner",
        episode: str = "round",
        reward: str = "margin",
        skip_forced: bool = True,
        threads: int | None = 1,
        **rule_settings: Any,
    ) -> None:
        self.rules = rules = rules_with(rules, **rule_settings)
        self.num_games = games = check_integer("num_games", num_games, 1)
        self.layout = Layout(
            check_choice("observation", observation, OBSERVATIONS), rules.players, rules.max_pip
        )
        self._threads = check_threads(threads)
        self._settings = np.zeros(1, batch_kernels.SETTINGS)
        self._settings["planner"] = observation == "planner"
        self._settings["reward"] = REWARDS.index(check_choice("reward", reward, REWARDS))
        self._settings["one_round"] = check_choice("episode", episode, EPISODES) == "round"
        self._settings["skip_forced"] = check_switch("skip_forced", skip_forced)
        self._check_memory()
        self._tables = new_tables(rules, games)
        self._hands = np.zeros((games, rules.players, rules.max_pip + 1), np.int32)
        self._decks = np.zeros((games, rules.set_size - 1), np.int16)
        self._episodes = np.zeros(games, EPISODE)
        self._observations = Recycler((games, self.layout.size))
        self._masks = np.zeros((games, self.layout.actions), np.int8)  # The caller may write to its copy.
        self._started = False
        self._reseed(check_seed(seed))

    @property
    def bytes_per_game(self) -> int:
        """The size of one game's state."""
        hands, deck = 4 * self.rules.players * (self.rules.max_pip + 1), 2 * (self.rules.set_size - 1)
        return TABLE.itemsize + EPISODE.itemsize + hands + deck + self.layout.actions

    def reset(self, seed: int | Sequence[int] | None = None) -> BatchStep:
        """Begin a new episode in every game. `seed` is one for the batch, or a list of one a game."""
        if seed is not None:
            self._reseed(seed)
        self._started = True
        return self._run(_NO_ACTIONS)

    def step(self, actions: Any) -> BatchStep:
        """Make one action in each game. If any is illegal, no game advances."""
        actions = self._check_shape(actions)
        refused = batch_kernels.first_refused(self._masks, actions)
        if refused >= 0:
            raise self._refusal(refused, int(actions[refused]))
        return self._run(actions)

    def _blank_step(self) -> BatchStep:
        games = self.num_games
        return BatchStep(
            self._observations.take(),
            np.empty((games, self.layout.actions), np.int8),
            np.empty(games, np.int64),
            np.zeros((games, self.rules.players), np.float32),
            np.zeros(games, np.bool_),
        )

    def _run(self, actions: Array) -> BatchStep:
        games, step = self.num_games, self._blank_step()
        state = (self._settings, self._tables, self._hands, self._decks, self._episodes)
        run_in_parts(
            functools.partial(batch_kernels.step_games, *state, actions, *step), games, self._threads
        )
        self._masks[:] = step.action_mask
        return step

    def _reseed(self, seed: Any) -> None:
        if np.ndim(seed) == 0:
            root = check_seed(seed)
            streams = [derive(root, game) for game in range(self.num_games)]
        elif len(seed) == self.num_games:
            streams = [check_seed(one) for one in seed]
        else:
            raise MexitrainError(
                f"there are {len(seed)} seeds for {self.num_games} games. Give one, or one each"
            )
        self._episodes["stream"], self._episodes["count"] = streams, 0

    def _check_memory(self) -> None:
        # A caller holds one step's arrays while the next are written.
        shown_per_game = 4 * (self.layout.size + self.rules.players) + self.layout.actions + 9
        per_game = self.bytes_per_game + 2 * shown_per_game
        available = psutil.virtual_memory().available
        if self.num_games * per_game > available:
            raise MexitrainError(
                f"{shown(self.num_games)} games do not fit in memory: each needs {per_game:,} bytes, and "
                f"{available / 2**30:.1f} GiB is free. Use at most {available // per_game:,} games"
            )

    def _check_started(self, method: str) -> None:
        if not self._started:
            raise MexitrainError(f"call reset() before the first {method}()")

    def _check_shape(self, actions: Any) -> Array:
        self._check_started("step")
        try:
            array = np.asarray(actions)
        except (ValueError, TypeError, RuntimeError):
            raise IllegalMove(
                f"actions must be an array of integers on the CPU, not {shown(actions)}"
            ) from None
        if array.shape != (self.num_games,):
            raise IllegalMove(
                f"actions must have shape ({self.num_games},), one for each game, not {array.shape}"
            )
        if array.dtype.kind not in "iu":
            entries = enumerate(actions if isinstance(actions, list | tuple) else array.tolist())
            game, action = next(((game, one) for game, one in entries if type(one) is not int), (0, array[0]))
            raise IllegalMove(
                f"game {game}: action {shown(action)} is not an integer ({array.dtype} was given)"
            )
        return np.require(array, np.int64, ["C", "W", "A"])

    def _refusal(self, game: int, action: int) -> IllegalMove:
        tables, legal = self._tables[game : game + 1], np.flatnonzero(self._masks[game]).tolist()
        if 0 <= action < self.layout.actions:
            move = decode_move(stepping.move_for_action(tables, action))
            fault = f"({move}) is illegal for seat {tables[0]['seat']}"
        else:
            fault = f"is outside the range 0 to {self.layout.actions - 1}"
        return IllegalMove(
            f"game {game}: action {action} {fault}. Its mask allows {legal}. No game has advanced"
        )
