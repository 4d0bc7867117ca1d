"""Self-play: many games in which the caller plays every seat, and each seat's transitions in them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..bots.loading import BotLike
from ..core.rng import fold_in
from ..core.table import Array
from ..errors import MexitrainError
from ..game.checks import check_integer, check_seed
from ..game.game import Game
from ..game.rules import Rules
from ..simulation.simulator import BatchStep
from .config import EnvConfig, resolve_rules
from .core import EnvCore

_NO_DECISION = -1


class Batch:
    """Many independent games, stepped together, in which the caller plays every seat.

    Each step makes one move in each game, for the seat whose turn it is. A game that ends begins its next
    episode in the same step. Observations, actions and rewards are those of `MexicanTrainEnv`.

    Args:
        rules: The rules, as a `Rules` or its dict. The default is four players with a double-12 set.
        num_games: The number of games.
        seed: Fixes every game's run of episodes. Batches with different seeds share no game.
        observation: `"basic"`, `"planner"`, `"features"`, `"history"` or `"full"`.
        episode: `"round"`, for one round picked at random, or `"match"`.
        reward: `"margin"`, `"pips"` or `"win"`.
        skip_forced: Whether the batch makes a move itself when only one is legal.
        threads: How many threads share a step. `None` means one for each core. Results do not depend on it.
        **rule_settings: Any field of `Rules`, such as `players=3`, or `tabletop=True`.

    Attributes:
        layout: The size and the named slices of an observation.
        bytes_per_game: The size of one game's state.

    Raises:
        MexitrainError: If a keyword or its value is not valid, or the games would not fit in memory.
    """

    def __init__(
        self,
        rules: Rules | Mapping[str, Any] | None = None,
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
        self.rules = resolve_rules(Batch, rules, rule_settings)
        self.num_games = check_integer("num_games", num_games, 1)
        config = EnvConfig(
            self.rules,
            observation,
            episode,
            reward,
            skip_forced,
            "raise",
            num_envs=num_games,
            threads=threads,
        )
        self._core = EnvCore(config, self_play=True)
        self._core.seed(self._seeds(check_seed(seed)))
        self.layout, self.bytes_per_game = config.layout, self._core.bytes_per_game

    def reset(
        self, seed: int | Sequence[int] | None = None, *, games: Sequence[Game] | None = None
    ) -> BatchStep:
        """Begin a new episode in every game.

        Args:
            seed: One seed for the batch, or a list of one for each game. By default each game continues its
                run of episodes.
            games: A position for each game. These first episodes play on from copies of them.

        Returns:
            Each game's first decision.

        Raises:
            MexitrainError: If a seed or a position is not valid.
        """
        core, seeds = self._core, {} if seed is None else self._seeds(seed)
        positions = {} if games is None else core.config.check_positions(games)
        with core.transaction():
            return _with_own_masks(core.reset(seeds, positions))

    def step(self, actions: Any) -> BatchStep:
        """Make one action in each game.

        Args:
            actions: Integers of shape `(num_games,)`.

        Returns:
            Every seat's rewards for this step, and each game's next decision.

        Raises:
            IllegalMove: If any action is illegal. No game advances.
            MexitrainError: If the batch needs a reset.
        """
        core = self._core
        with core.transaction("step"):
            return _with_own_masks(core.advance(core.check_actions(actions)))

    def state(self) -> Array:
        """Return a summary of each game for a critic. It sees every hand, so keep it from the policy.

        A row has the mover's 28 situation features. It then has 18 figures on the hand and chain of each of
        these: the mover, the next seat, the two opponents nearest to going out, and the opponents' mean.

        Returns:
            A float32 array of shape `(num_games, 118)` at any table. A finished game's row is zero.
        """
        return self._core.state()

    def hidden_hands(self) -> Array:
        """Return the other seats' true tiles, as labels for a belief model. Keep them from the policy.

        Returns:
            An int8 array of shape `(num_games, players - 1, tiles)`. The seats are in playing order from
            the mover, and each row is laid out as the observation's `hand` slice.
        """
        return self._core.hidden_hands()

    def scores(self, bot: BotLike) -> Array:
        """Ask a player to score the decision that each game waits for, as a teacher.

        A player that only chooses scores its move 1 and the others 0. One with a memory keeps it for each
        seat of each game, and sees only the decisions that it is asked about.

        Args:
            bot: Anything that `load_bot` takes.

        Returns:
            A float32 array of shape `(num_games, actions)`, with `-inf` for each illegal action.

        Raises:
            MexitrainError: If the player cannot be loaded, cannot play at this table, or fails.
        """
        return self._core.scores(bot)

    def _seeds(self, seed: Any) -> dict[int, int]:
        if np.ndim(seed) == 0:
            root = check_seed(seed)
            return {game: fold_in(root, game) for game in range(self.num_games)}
        if len(seed) != self.num_games:
            raise MexitrainError(
                f"there are {len(seed)} seeds for {self.num_games} games. Give one, or one each"
            )
        return {game: check_seed(one) for game, one in enumerate(seed)}


def _with_own_masks(step: BatchStep) -> BatchStep:
    """Copy the masks, which the core writes again in the next step."""
    return BatchStep(step.observation, step.action_mask.copy(), step.seat, step.rewards, step.done)


class Transitions(NamedTuple):
    """A row for each transition, from a seat's decision to its next one or to the episode's end.

    Attributes:
        observation: float32 `(rows, layout.size)`, at the decision.
        action_mask: int8 `(rows, layout.actions)`, at the decision.
        action: int64 `(rows,)`.
        reward: float32 `(rows,)`. The sum of this seat's rewards from this decision to its next. Its first
            transition also includes any reward from before it moved.
        next_observation: The observation at the seat's next decision, or zeros where `done`.
        next_action_mask: The mask at the seat's next decision, or `pass` alone where `done`.
        done: bool `(rows,)`. Whether the episode ended before the seat's next decision.
        game: int64 `(rows,)`. The game's index in the batch.
        seat: int64 `(rows,)`.
        decided_at: int64 `(rows,)`. The call of the policy that chose `action`, counted from 0.
    """

    observation: Array
    action_mask: Array
    action: Array
    reward: Array
    next_observation: Array
    next_action_mask: Array
    done: Array
    game: Array
    seat: Array
    decided_at: Array


def seat_transitions(
    batch: Batch, policy: Callable[[BatchStep], Any], seed: int | Sequence[int] | None = None
) -> Iterator[Transitions]:
    """Reset a batch, play a policy in every seat, and yield each seat's own transitions, without end.

    Consecutive steps of a `Batch` are not transitions: the next observation is usually another seat's, and
    a round is often scored on another seat's move.

    Args:
        batch: The games to play.
        policy: Takes a `BatchStep`, and returns an action for each game.
        seed: Passed to `batch.reset`.

    Yields:
        After each step, the transitions that it completed. There may be none.
    """
    layout, seats = batch.layout, (batch.num_games, batch.rules.players)
    observations = np.zeros((*seats, layout.size), np.float32)
    masks = np.zeros((*seats, layout.actions), np.int8)
    actions, rewards = np.zeros(seats, np.int64), np.zeros(seats, np.float32)
    decided_at = np.full(seats, _NO_DECISION, np.int64)
    games = np.arange(batch.num_games)
    only_pass = np.arange(layout.actions) == layout.actions - 2  # The last actions are draw, pass and knock.

    step = batch.reset(seed)
    for call in itertools.count():
        movers = games, step.seat.copy()
        observations[movers], masks[movers], decided_at[movers] = step.observation, step.action_mask, call
        chosen = policy(step)
        step = batch.step(chosen)
        actions[movers] = np.asarray(chosen)
        rewards += step.rewards

        due = np.zeros(seats, np.bool_)
        due[games, step.seat] = due[step.done] = True
        game, seat = rows = np.nonzero(due & (decided_at != _NO_DECISION))
        done = step.done[game]
        next_observation, next_mask = step.observation[game], step.action_mask[game]
        next_observation[done], next_mask[done] = 0, only_pass
        completed = Transitions(
            *(observations[rows], masks[rows], actions[rows], rewards[rows]),
            *(next_observation, next_mask, done, game, seat, decided_at[rows]),
        )
        # A reward from before a seat's first decision is kept, and joins its first transition.
        rewards[rows], rewards[step.done], decided_at[rows] = 0, 0, _NO_DECISION
        yield completed
