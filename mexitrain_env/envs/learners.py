"""Games in which one seat is the learner's. The Gymnasium env is one of them, and each vector env many."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.table import Array
from ..errors import MexitrainError, shown
from ..game.checks import check_integer, check_seed
from ..game.game import Game
from ..simulation.kernels import RESET
from ..simulation.opponents import Opponent, OpponentPool
from ..simulation.simulator import BatchStep
from ..simulation.threads import check_threads
from .config import EnvConfig, draw, warn_of_substitute
from .stepper import Stepper

# For each float of an observation, what building Gymnasium's batched space takes: bounds, copies and flags.
_SPACE_BYTES = 20


class FinalStep(NamedTuple):
    """How some games ended, kept while they begin again."""

    games: Array
    observations: Array
    infos: dict[str, Array]


class Outcome(NamedTuple):
    observations: Array
    rewards: Array  # float32 (games,), the learner's
    terminated: Array
    truncated: Array
    endings: list[FinalStep]


class Learners(Stepper):
    """Game `i`, after `reset(seed)`, goes exactly as a single one does after `reset(seed + i)`."""

    def __init__(
        self,
        settings: EnvConfig,
        seating: OpponentPool,
        count: int = 1,
        threads: int = 1,
        step_limit: int | None = None,
        keeps_rounds: bool = False,
    ) -> None:
        spare = _SPACE_BYTES * settings.layout.size
        super().__init__(settings.rules, settings.caller(restarts=False), count, threads, keeps_rounds, spare)
        self.settings, self.seating = settings, seating
        self._seated: OpponentPool | None = None
        self._step_limit = None if step_limit is None else check_integer("max_episode_steps", step_limit, 1)
        self.ended = np.zeros(count, np.bool_)  # and not yet begun again
        self.steps = np.zeros(count, np.int64)
        self.illegal_actions = np.zeros(count, np.int64)
        self._positions: dict[int, Game] = {}
        self.warned = False

    def widened(
        self, count: Any, threads: int | None, step_limit: int | None, keeps_rounds: bool = False
    ) -> Learners:
        """Many new games with these settings and opponents."""
        count, threads = check_integer("num_envs", count, 1), check_threads(threads)
        return Learners(self.settings, self.seating, count, threads, step_limit, keeps_rounds)

    def set_opponents(
        self, opponents: Opponent | Sequence[Opponent] | None, pool: Sequence[Opponent] | None, weights: Any
    ) -> None:
        if opponents is None and pool is None:
            if weights is None:
                raise MexitrainError("set_opponents needs opponents, or an opponent_pool or its weights")
            pool = self.seating.pool
        self.seating = OpponentPool(self.settings.rules, opponents, pool, weights, self.seating.seat)

    def check_seeds(self, seed: Any) -> dict[int, int]:
        """Each game's new stream. In a list, None lets that game's stream of episodes go on."""
        count = self.games.count
        if seed is None:
            return {}
        if not isinstance(seed, list | tuple) and np.ndim(seed) == 0:
            first = check_integer("seed", seed, 0)
            seed = range(first, first + count)
        if len(seed) != count:
            raise MexitrainError(f"there are {len(seed)} seeds for {count} envs. Give one, or one each")
        return {game: check_seed(one) for game, one in enumerate(seed) if one is not None}

    def check_marks(self, marks: Any) -> Array:
        count = self.games.count
        if not isinstance(marks, np.ndarray) or (marks.dtype, marks.shape) != (np.bool_, (count,)):
            raise MexitrainError(f"reset_mask must be a bool array of shape ({count},), not {shown(marks)}")
        if (self.guard.fault or not self.guard.started) and not marks.all():
            when = f"{self.guard.fault}, so this" if self.guard.fault else "the first"
            raise MexitrainError(f"{when} reset() must reset every env: leave reset_mask out")
        return marks

    def reset(
        self, streams: Mapping[int, int], positions: Mapping[int, Game], only: Array | None = None
    ) -> Array:
        """Begin a new episode in every game, or in those that `only` marks, and return the observations."""
        chosen = self.games.everyone if only is None else np.flatnonzero(only)
        if not self.guard.started:
            streams = {
                game: streams[game] if game in streams else check_seed(None) for game in chosen.tolist()
            }
        streams = {game: one for game, one in streams.items() if only is None or only[game]}
        positions = {game: one.clone() for game, one in positions.items() if only is None or only[game]}
        if streams:
            self.reseed(list(streams), list(streams.values()))
        self._forget(chosen)
        self._take_up_seating()
        self._positions |= positions
        return self.begin(positions, only).observation

    def accept(self, actions: Any) -> Array:
        """The orders for a step, with illegal actions refused or replaced. A game that has ended begins."""
        orders = self.check_actions(actions)
        orders[self.ended] = self.masks[self.ended].argmax(axis=1)  # Their actions are ignored.
        if (refused := self.first_refused(orders)) >= 0:
            self._substitute(orders, refused)
        orders[self.ended] = RESET
        return orders

    def step(self, orders: Array, restarts: bool = False) -> Outcome:
        """With `restarts`, a game that ends begins again at once, and its end is among the `endings`."""
        self.steps += 1
        if self.ended.any():
            self._forget(np.flatnonzero(self.ended))
        truncated = self.steps >= self._step_limit if self._step_limit else np.zeros_like(self.ended)
        seats, endings = self.games.episodes["learner"].astype(np.int64), []
        begun = np.zeros_like(self.ended)

        def restart(step: BatchStep, back: Array) -> Array:
            games = back[(step.done[back] | truncated[back]) & ~begun[back]]
            if len(games):
                endings.append(FinalStep(games, step.observation[games], self.infos(games)))
                begun[games] = True
                self._forget(games)
            return games

        self._take_up_seating()
        step = self.run(orders, restart if restarts else None)
        if not restarts:
            self.ended = step.done | truncated
        return Outcome(
            step.observation, step.rewards[self.games.everyone, seats], step.done, truncated, endings
        )

    def action_masks(self) -> Array:
        self.guard.check("action_masks")
        return self.masks.copy()

    def infos(self, games: Any = ...) -> dict[str, Array]:
        """The entries of the single env's `info`, each with a row for every one of these games."""
        players, episodes = self.settings.rules.players, self.games.episodes
        return {
            "action_mask": self.masks[games].copy(),
            "seat": episodes["learner"][games].astype(np.int64),
            "totals": self.games.tables["totals"][games, :players].astype(np.int64),
            "illegal_actions": self.illegal_actions[games].copy(),
            "opponents": episodes["picks"][games, : players - 1].astype(np.int64),
        }

    def info(self, game: int) -> dict[str, Any]:
        """One game's row of `infos`, as the single env gives it."""
        players, episodes = self.settings.rules.players, self.games.episodes
        return {
            "action_mask": self.masks[game].copy(),
            "seat": episodes["learner"].item(game),
            "totals": self.games.tables["totals"][game, :players].astype(np.int64),
            "illegal_actions": self.illegal_actions.item(game),
            "opponents": episodes["picks"][game, : players - 1].astype(np.int64),
        }

    def replace(self, game: int, position: Game) -> None:
        """Put a position that shows the same table in a game's place."""
        self.games.adopt(game, position)
        self._positions[game] = position.clone()

    def game(self, index: int) -> Game:
        """A copy of one game as it stands. It needs `keeps_rounds`."""
        if index in self._positions:
            return self.games.catch_up(index, self._positions[index].clone())
        only_round = int(self.games.tables["round"][index]) if self.settings.episode == "round" else None
        seed = int(self.games.episodes["seed"][index])
        return self.games.catch_up(index, Game(self.settings.rules, seed, only_round=only_round))

    def render(self, game: int) -> Any:
        """One game's table, as its learner sees it."""
        self.guard.check("render")
        seat = int(self.games.episodes["learner"][game])
        return draw(self.games.view(game, seat), self.settings.render_mode)

    def _forget(self, games: Array) -> None:
        self.ended[games], self.steps[games], self.illegal_actions[games] = False, 0, 0
        for game in games.tolist() if self._positions else ():
            self._positions.pop(game, None)

    def _take_up_seating(self) -> None:
        """Between steps, so that `set_opponents` may be called at any time and from any thread."""
        if (seating := self.seating) is not self._seated:
            self.games.reseat(seating)
            self._seated = seating

    def _substitute(self, actions: Array, refused: int) -> None:
        """Refuse the batch, or replace its illegal actions in place. One out of range is always refused."""
        if self.settings.on_illegal == "raise":
            raise self.refusal(refused, int(actions[refused]))
        for game in np.flatnonzero((actions < 0) | (actions >= self.layout.actions)).tolist():
            raise self.refusal(game, int(actions[game]))
        if not self.warned:
            warn_of_substitute(f"game {refused}: action {actions[refused]} is illegal", depth=3)
            self.warned = True
        illegal = self.masks[self.games.everyone, actions] == 0
        actions[illegal] = self.masks[illegal].argmax(axis=1)
        self.illegal_actions += illegal
