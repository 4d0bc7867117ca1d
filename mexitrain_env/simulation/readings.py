"""Kernels that read some games and change none. Row `i` of an output is for `games[i]`."""

from __future__ import annotations

import numpy as np

from ..bots.deciding import call_scorer
from ..core.jit import kernel
from ..core.legal import legal_moves
from ..core.machine import scratch
from ..core.table import MAX_MOVES, Array
from ..encoding.actions import action_of
from ..encoding.observers import observe
from ..encoding.state import write_critic_view


@kernel
def first_refused(masks: Array, actions: Array) -> int:
    """The first game whose action is not marked in its mask, or -1."""
    for game in range(len(actions)):
        if not (0 <= actions[game] < masks.shape[1] and masks[game, actions[game]]):
            return game
    return -1


@kernel
def group_by_player(episodes: Array, games: Array, grouped: Array, ends: Array) -> None:
    """Sort games by the player that they wait for. `ends`, which come as zeros, get where each group ends."""
    for game in games:
        ends[episodes[game].waits_for] += 1
    start = 0
    for place in range(len(ends)):
        ends[place], start = start, start + ends[place]
    for game in games:
        grouped[ends[episodes[game].waits_for]] = game
        ends[episodes[game].waits_for] += 1


@kernel
def observe_movers(
    tables: Array,
    hands: Array,
    episodes: Array,
    logs: Array,
    games: Array,
    observer: int,
    observations: Array,
    masks: Array,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        game = games[row]
        seat, log = tables[game].seat, logs[game, episodes[game].log]
        observe(observer, tables[game], hands[game, seat], seat, log, observations[row], masks[row])


@kernel
def score_movers(
    tables: Array,
    hands: Array,
    episodes: Array,
    logs: Array,
    games: Array,
    players: Array,
    weights: Array,
    scores: Array,
    start: int,
    stop: int,
) -> None:
    """Write the first player's score for each legal action."""
    player, moves, found = players[0], scratch(MAX_MOVES, np.int64), scratch(MAX_MOVES, np.float32)
    for row in range(start, stop):
        game = games[row]
        table, log = tables[game], logs[game, episodes[game].log]
        hand = hands[game, table.seat]
        count = legal_moves(table, hand, moves)
        call_scorer(player.scorer, (player, weights, table, hand, log, moves[:count], found))
        for index in range(count):
            scores[row, action_of(table, moves[index])] = found[index]


@kernel
def write_states(tables: Array, hands: Array, decks: Array, states: Array, start: int, stop: int) -> None:
    for game in range(start, stop):
        write_critic_view(tables[game], hands[game], decks[game], states[game])
