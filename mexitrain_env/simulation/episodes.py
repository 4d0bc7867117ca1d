"""How one seed becomes a run of episodes, the same for single games and for batches."""

from __future__ import annotations

import numpy as np

from ..core.chance import below, derive
from ..core.jit import kernel
from ..core.match import begin_match
from ..core.table import MAX_PLAYERS, Array, Record

EPISODES = ("match", "round")

EPISODE = np.dtype(
    [
        ("stream", "i8"),  # the seed of the whole run
        ("count", "i8"),  # episodes begun
        ("seed", "i8"),  # of the game in play
        ("paid", "i4", (MAX_PLAYERS,)),  # the totals for which rewards have been given
    ],
    align=True,
)

# What each index of a game's seed is used for. The indexes below these shuffle the rounds.
_ROUND_PICK = 50
SEAT_PICK = 51
OPPONENT_PICKS = 60  # and one more for each seat
_BOT_SEEDS = 100  # and one more for each seat
_LATER_EPISODES = 1000


@kernel
def episode_seed(stream: int, count: int) -> int:
    """The first episode after `reset(seed=s)` has the deals of `Game(seed=s)`."""
    return derive(stream, _LATER_EPISODES + count) if count else stream


@kernel
def picked_round(seed: int, rounds: int) -> int:
    """The round that an episode of one round plays."""
    return below(derive(seed, _ROUND_PICK), rounds)


@kernel
def bot_seed(seed: int, seat: int) -> int:
    """The seed of the bot in a seat, apart from the deals' stream."""
    return derive(seed, _BOT_SEEDS + seat)


@kernel
def begin_episode(table: Record, hands: Array, deck: Array, episode: Record, one_round: bool) -> None:
    episode.seed = episode_seed(episode.stream, episode.count)
    episode.count += 1
    for seat in range(table.players):
        episode.paid[seat] = 0
    first = picked_round(episode.seed, table.rounds + 0) if one_round else 0
    begin_match(table, hands, deck, episode.seed, first, first if one_round else table.rounds - 1)
