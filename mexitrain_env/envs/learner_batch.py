"""Many copies of the Gymnasium env in compiled code. The Gymnasium and SB3 vector envs stand on this."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..bots.bot import pack
from ..core.table import Array
from ..errors import MexitrainError, shown
from ..game.checks import check_integer, check_seed
from ..simulation.threads import run_in_parts
from .batch import Batch, BatchStep
from .batch_kernels import first_refused
from .game_env import draw
from .learner import MexicanTrainEnv
from .learner_kernels import BEGIN, SHOW, step_learners
from .opponents import is_compiled
from .settings import pass_action, warn_of_substitute

# For each float of an observation, what building Gymnasium's batched space takes: bounds, copies and flags.
_SPACE_BYTES = 20


class LearnerBatch(Batch):
    """Game `i`, after `reset(seed)`, goes exactly as `single` does after `reset(seed + i)`.

    Unlike in a Batch, `seat` is the learner's, and a game that is `done` shows how it ended. Its next
    episode begins with `restart_done`, or else with the next `step`, which ignores its action.
    """

    def __init__(self, single: MexicanTrainEnv, num_envs: int, threads: int | None, alternative: str) -> None:
        """`alternative` tells the user how to run opponents that are written in Python."""
        self.single = single
        settings, bots = single._settings, single._lineup.players
        for bot in bots:
            if not is_compiled(bot):
                raise MexitrainError(
                    f"the opponent {shown(bot)} is written in Python, and this vector env plays its "
                    f"opponents in compiled code. {alternative}"
                )
        super().__init__(
            settings.rules,
            check_integer("num_envs", num_envs, 1),
            observation=settings.observation,
            episode=settings.episode,
            reward=settings.reward,
            skip_forced=settings.skip_forced,
            threads=threads,
        )
        games = self.num_games
        self.done = np.zeros(games, np.bool_)
        self._roster = pack(bots)  # type: ignore[arg-type]
        self._all_games = np.arange(games, dtype=np.int64)
        self._learners = np.zeros(games, np.int64)
        self._seated = np.zeros((games, self.rules.players), np.int64)
        self._luck = np.zeros((games, self.rules.players), np.int64)
        self._illegal_actions = np.zeros(games, np.int64)
        self._warned = False
        # The kernels keep no order of play, so a render replays the learner's actions in `single`.
        self._actions_made: list[list[int]] = [[] for _ in range(games if settings.render_mode else 0)]

    @property
    def bytes_per_game(self) -> int:
        """The size of one game's state, and of its share of the vector env's."""
        seating = 16 * self.rules.players + 25
        return super().bytes_per_game + seating + _SPACE_BYTES * self.layout.size

    def reset(self, seed: Any = None, only: Array | None = None) -> BatchStep:
        """Begin a new episode in every game, or in those that `only` marks.

        `seed` may be a list, in which None lets that game's stream of episodes go on.
        """
        chosen = np.ones(self.num_games, np.bool_) if only is None else self._check_marks(only)
        seeds = {game: one for game, one in enumerate(self._seeds(seed)) if one is not None and chosen[game]}
        self._episodes["stream"][list(seeds)] = list(seeds.values())
        self._episodes["count"][list(seeds)] = 0
        self._started = True
        return self._run(np.where(chosen, BEGIN, SHOW))

    def step(self, actions: Any) -> BatchStep:
        """Make one action in each game. If any is refused, no game advances."""
        actions = np.where(self.done, pass_action(self.layout), self._check_shape(actions))
        refused = first_refused(self._masks, actions)
        if refused >= 0:
            self._substitute(actions, refused)
        actions[self.done] = BEGIN
        return self._run(actions)

    def restart_done(self, step: BatchStep) -> None:
        """Begin the next episode of each game that is done, and write it over that game's rows of `step`."""
        games = np.flatnonzero(self.done)
        self._give_orders(games, np.full(len(games), BEGIN, np.int64), step)

    def action_masks(self) -> Array:
        self._check_started("action_masks")
        return self._masks.copy()

    def infos(self) -> dict[str, Array]:
        """The entries of the single env's `info`, each with a row for every game."""
        return {
            "action_mask": self._masks.copy(),
            "seat": self._learners.copy(),
            "totals": self._tables["totals"][:, : self.rules.players].astype(np.int64),
            "illegal_actions": self._illegal_actions.copy(),
        }

    def render(self, game: int) -> Any:
        """One game's table, as its learner sees it."""
        self._check_started("render")
        actions = self._actions_made[game] if self._actions_made else []
        view = self.single._replay(int(self._episodes["seed"][game]), actions)
        return draw(view, self.single.render_mode)

    def _run(self, actions: Array) -> BatchStep:
        step = self._blank_step()
        self._give_orders(self._all_games, actions, step)
        self.done |= step.done
        return step

    def _give_orders(self, games: Array, orders: Array, step: BatchStep) -> None:
        state = self._settings, self._tables, self._hands, self._decks, self._episodes
        players = self._roster.players, self._roster.weights
        lineup = self.single._lineup.candidates, self.single._lineup.seat
        seating = self._learners, self._seated, self._luck
        results = step.observation, step.action_mask, step.rewards, step.done
        work = functools.partial(step_learners, *state, *players, *lineup, *seating, games, orders, *results)
        run_in_parts(work, len(games), self._threads)
        begun = games[orders == BEGIN]
        self.done[begun], self._illegal_actions[begun] = False, 0
        step.seat[:], self._masks = self._learners, step.action_mask.copy()
        if self._actions_made:
            for game, order in zip(games.tolist(), orders.tolist(), strict=True):
                if order == BEGIN:
                    self._actions_made[game].clear()
                elif order != SHOW:
                    self._actions_made[game].append(order)

    def _substitute(self, actions: Array, refused: int) -> None:
        """Refuse the batch, or replace its illegal actions in place. One out of range is always refused."""
        if self.single._settings.on_illegal == "raise":
            raise self._refusal(refused, int(actions[refused]))
        for game in np.flatnonzero((actions < 0) | (actions >= self.layout.actions)).tolist():
            raise self._refusal(game, int(actions[game]))
        if not self._warned:
            warn_of_substitute(f"game {refused}: action {actions[refused]} is illegal", depth=3)
            self._warned = True
        illegal = self._masks[self._all_games, actions] == 0
        actions[illegal] = self._masks[illegal].argmax(axis=1)
        self._illegal_actions += illegal

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        if seed is None:
            return []
        if not isinstance(seed, list | tuple) and np.ndim(seed) == 0:
            first = check_integer("seed", seed, 0)
            seed = range(first, first + self.num_games)
        if len(seed) != self.num_games:
            raise MexitrainError(
                f"there are {len(seed)} seeds for {self.num_games} envs. Give one, or one each"
            )
        return [None if one is None else check_seed(one) for one in seed]

    def _check_marks(self, marks: Any) -> Array:
        if not isinstance(marks, np.ndarray) or (marks.dtype, marks.shape) != (np.bool_, (self.num_games,)):
            raise MexitrainError(
                f"reset_mask must be a bool array of shape ({self.num_games},), not {shown(marks)}"
            )
        if not self._started and not marks.all():
            raise MexitrainError("the first reset() must reset every env: leave reset_mask out")
        return marks
