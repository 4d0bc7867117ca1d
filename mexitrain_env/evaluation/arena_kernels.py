"""The compiled loop over matches, and the seeds that it shares with the `choose` path.

Match `m` is deal `m // players`, with the first bot of the line-up in seat `m % players`.
"""

from __future__ import annotations

import numpy as np

from ..bots.deciding import choose_move
from ..core.chance import derive
from ..core.jit import kernel
from ..core.machine import scratch
from ..core.match import advance, begin_match
from ..core.table import MAX_PLAYERS, OVER, Array, is_play, seat_after
from ..simulation.episodes import bot_seed

BLOCKED = -1

# Indexes of a seed's stream that no episode uses, so a run is not evaluated on the deals it trained on.
_DEALS = 200
_ROTATIONS = 210  # and one more for each seat


@kernel
def deal_seed(seed: int, deal: int) -> int:
    """The `Game` seed of a run's deal. It is a hash, so runs with nearby seeds share no deals."""
    return derive(derive(seed, _DEALS), deal)


@kernel
def luck_seed(game_seed: int, rotation: int, seat: int) -> int:
    """A bot's seed. It changes with the rotation, or a table of random bots would repeat one game."""
    return bot_seed(derive(game_seed, _ROTATIONS + rotation), seat)


@kernel
def play_matches(
    lineup: Array,
    weights: Array,
    tables: Array,
    hands: Array,
    deck: Array,
    seed: int,
    first_match: int,
    scores: Array,
    went_out: Array,
    steps: Array,
) -> None:
    """Play one match for each row of the last three arrays. `tables`, `hands` and `deck` are workspace."""
    table = tables[0]
    players = table.players + 0
    luck = scratch(MAX_PLAYERS, np.int64)
    for row in range(len(steps)):
        deal, rotation = divmod(first_match + row, players)
        game_seed = deal_seed(seed, deal)
        for seat in range(players):
            luck[seat] = luck_seed(game_seed, rotation, seat)
        begin_match(table, hands, deck, game_seed, 0, table.rounds - 1)
        count = 0
        while table.phase != OVER:
            mover, playing = table.seat + 0, table.round + 0
            player = lineup[seat_after(table, mover, players - rotation)]
            move = choose_move(player, weights, table, hands[mover], luck[mover:])
            advance(table, hands, deck, game_seed, move)
            count += 1
            if table.phase == OVER or table.round != playing:
                went_out[row, playing] = mover if is_play(move) else BLOCKED
                for seat in range(players):
                    scores[row, playing, seat] = table.scores[seat]
        steps[row] = count
