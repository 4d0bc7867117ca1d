"""The loops over many games that Batch calls."""

from __future__ import annotations

import numpy as np

from ..core.jit import inline_kernel, kernel
from ..core.legal import legal_moves
from ..core.machine import scratch
from ..core.match import advance
from ..core.table import MAX_MOVES, OVER, Array, Record
from ..encoding.actions import move_of
from ..encoding.observation import observe_basic, observe_planner
from ..encoding.rewards import pay_rewards
from ..simulation.episodes import begin_episode

SETTINGS = np.dtype(
    [("reward", "i8"), ("planner", "?"), ("one_round", "?"), ("skip_forced", "?")], align=True
)


@kernel
def first_refused(masks: Array, actions: Array) -> int:
    """The first game whose action is not marked in its mask, or -1."""
    for game in range(len(actions)):
        if not (0 <= actions[game] < masks.shape[1] and masks[game, actions[game]]):
            return game
    return -1


@inline_kernel
def observe(table: Record, hands: Array, seat: int, planner: bool, observation: Array, mask: Array) -> None:
    if planner:
        observe_planner(table, hands[seat], seat, observation, mask)
    else:
        observe_basic(table, hands[seat], seat, observation, mask)


@kernel
def _make_forced_moves(table: Record, hands: Array, deck: Array, seed: int) -> None:
    moves = scratch(MAX_MOVES, np.int64)
    while legal_moves(table, hands[table.seat], moves) == 1:
        advance(table, hands, deck, seed, moves[0])


@kernel
def step_games(
    settings: Array,
    tables: Array,
    hands: Array,
    decks: Array,
    episodes: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    seats: Array,
    rewards: Array,
    done: Array,
    start: int,
    stop: int,
) -> None:
    """Make an accepted action in each game, or with no actions begin an episode, and write the results."""
    setting = settings[0]
    for game in range(start, stop):
        table, held, deck, episode = tables[game], hands[game], decks[game], episodes[game]
        if len(actions):
            round_before = table.round
            if table.phase != OVER:  # A game that ended before any choice has waited for `pass`.
                advance(table, held, deck, episode.seed, move_of(table, actions[game]))
            if setting.skip_forced:
                _make_forced_moves(table, held, deck, episode.seed)
            done[game] = table.phase == OVER
            if done[game] or table.round != round_before or setting.skip_forced:
                pay_rewards(table, episode.paid, setting.reward, rewards[game])
        if done[game] or not len(actions):
            begin_episode(table, held, deck, episode, setting.one_round)
            if setting.skip_forced:
                _make_forced_moves(table, held, deck, episode.seed)
        seats[game] = table.seat
        observe(table, held, table.seat + 0, setting.planner, observations[game], masks[game])
