"""Self-play on a Batch, cut into each seat's own transitions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.table import Array
from ..simulation.simulator import BatchStep
from .batch import Batch
from .config import pass_action


class Transitions(NamedTuple):
    """From a seat's decision to its next one, or to the end of its episode: one row for each."""

    observation: Array  # float32 (rows, layout.size)
    action_mask: Array  # int8 (rows, layout.actions)
    action: Array  # int64 (rows,)
    reward: Array  # float32 (rows,), all that the seat was paid in between, whoever moved
    next_observation: Array  # zeros where `done`
    next_action_mask: Array  # `pass` alone where `done`
    done: Array  # bool (rows,)
    game: Array  # int64 (rows,)
    seat: Array  # int64 (rows,)
    decided_at: Array  # int64 (rows,), which call of the policy chose `action`, counted from 0


_NO_DECISION = -1


def seat_transitions(
    batch: Batch, policy: Callable[[BatchStep], Any], seed: int | Sequence[int] | None = None
) -> Iterator[Transitions]:
    """Reset the batch, play `policy(step)` in every seat, and yield the transitions that each step completes.

    In a Batch the next observation is usually another seat's, and a round is scored on somebody else's
    move, so consecutive steps are not transitions. This never stops by itself, and may yield no rows.
    """
    layout, seats = batch.layout, (batch.num_games, batch.rules.players)
    observations = np.zeros((*seats, layout.size), np.float32)
    masks = np.zeros((*seats, layout.actions), np.int8)
    actions, rewards = np.zeros(seats, np.int64), np.zeros(seats, np.float32)
    decided_at = np.full(seats, _NO_DECISION, np.int64)
    games = np.arange(batch.num_games)
    only_pass = np.arange(layout.actions) == pass_action(layout)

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
        # What a seat is paid before its first decision stays, and joins its first transition.
        rewards[rows], rewards[step.done], decided_at[rows] = 0, 0, _NO_DECISION
        yield completed
