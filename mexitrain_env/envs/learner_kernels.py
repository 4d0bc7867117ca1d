"""The loops over games in which one seat is the learner's, and compiled bots play the others."""

from __future__ import annotations

import numpy as np

from ..bots.deciding import choose_move
from ..core.chance import below, derive
from ..core.jit import kernel
from ..core.legal import legal_moves
from ..core.machine import scratch
from ..core.match import advance
from ..core.table import MAX_MOVES, OVER, Array
from ..encoding.actions import move_of
from ..encoding.rewards import pay_rewards
from ..simulation.episodes import OPPONENT_PICKS, SEAT_PICK, begin_episode, bot_seed
from .batch_kernels import observe

ANY_SEAT = -1

# What a game may be told in place of an action.
BEGIN = -1  # its next episode
SHOW = -2  # itself as it stands


@kernel
def take_seats(candidates: Array, fixed_seat: int, seed: int, seated: Array, luck: Array) -> int:
    """Write which player has each rival's seat, and its random stream. Return the learner's seat."""
    players, choices = len(seated), candidates.shape[1]
    learner = below(derive(seed, SEAT_PICK), players) if fixed_seat == ANY_SEAT else fixed_seat
    for places in range(1, players):
        seat = (learner + places) % players
        seated[seat] = candidates[places - 1, below(derive(seed, OPPONENT_PICKS + seat), choices)]
        luck[seat] = bot_seed(seed, seat)
    return learner


@kernel
def step_learners(
    settings: Array,
    tables: Array,
    hands: Array,
    decks: Array,
    episodes: Array,
    players: Array,
    weights: Array,
    candidates: Array,
    fixed_seat: int,
    learners: Array,
    seated: Array,
    luck: Array,
    games: Array,
    orders: Array,
    observations: Array,
    masks: Array,
    rewards: Array,
    done: Array,
    start: int,
    stop: int,
) -> None:
    """Give `games[i]` the order `orders[i]`, an accepted action or BEGIN or SHOW, and write its results."""
    setting, moves = settings[0], scratch(MAX_MOVES, np.int64)
    for index in range(start, stop):
        game, order = games[index], orders[index]
        table, held, deck, episode = tables[game], hands[game], decks[game], episodes[game]
        if order == BEGIN:
            begin_episode(table, held, deck, episode, setting.one_round)
            learners[game] = take_seats(candidates, fixed_seat, episode.seed, seated[game], luck[game])
        elif order != SHOW and table.phase != OVER:
            advance(table, held, deck, episode.seed, move_of(table, order))

        while table.phase != OVER:  # Play on to the learner's next decision.
            seat = table.seat
            if seat != learners[game]:
                move = choose_move(players[seated[game, seat]], weights, table, held[seat], luck[game, seat:])
            elif setting.skip_forced and legal_moves(table, held[seat], moves) == 1:
                move = moves[0]
            else:
                break
            advance(table, held, deck, episode.seed, move)

        if order >= 0:
            pay_rewards(table, episode.paid, setting.reward, rewards[game])
            done[game] = table.phase == OVER
        observe(table, held, learners[game], setting.planner, observations[game], masks[game])
