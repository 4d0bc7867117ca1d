"""How one seed becomes a run of episodes, the same for single games and for batches."""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.rng import fold_in, randint
from ..core.table import MAX_PLAYERS

EPISODES = ("match", "round")

# All that the driver keeps about a game, beside the game itself.
EPISODE = np.dtype(
    [
        ("waits_for", "i4"),  # a place in the roster; the caller's when the game is over
        ("moves", "i4"),  # made in this episode
        ("log", "i1"),  # which of the game's logs is this round's
        ("learner", "i1"),  # the caller's one seat, or EVERY_SEAT
        ("given_until", "i1"),  # the rounds before this one have their deals given, not shuffled
        ("acted", "?"),  # the caller has made an action, and has not been shown the result
        ("scored", "?"),  # a round has ended since rewards were last paid
        ("lacks_history", "?"),  # this round began from a position whose moves are unknown
        ("seated", "i4", (MAX_PLAYERS,)),  # each seat's place in the roster
        ("seed", "i8"),  # of the game in play
        ("stream", "i8"),  # the seed of the whole run
        ("count", "i8"),  # episodes begun
        ("rng_key", "i8", (MAX_PLAYERS,)),  # each seat's random stream
        ("paid", "i4", (MAX_PLAYERS,)),  # the totals for which rewards have been given
        ("picks", "i4", (MAX_PLAYERS,)),  # see seating.py
    ],
    align=True,
)
EVERY_SEAT = -1

# What each index of a game's seed is used for. The indexes below these shuffle the rounds.
_ROUND_PICK = 50
SEAT_PICK = 51
OPPONENT_PICKS = 60  # and one more for each seat
_BOT_SEEDS = 100  # and one more for each seat
_LATER_EPISODES = 1000


@kernel
def episode_seed(stream: int, count: int) -> int:
    """The first episode after `reset(seed=s)` has the deals of `Game(seed=s)`."""
    return fold_in(stream, _LATER_EPISODES + count) if count else stream


@kernel
def picked_round(seed: int, rounds: int) -> int:
    """The round that an episode of one round plays."""
    return randint(fold_in(seed, _ROUND_PICK), rounds)


@kernel
def bot_seed(seed: int, seat: int) -> int:
    """The seed of the bot in a seat, apart from the deals' stream."""
    return fold_in(seed, _BOT_SEEDS + seat)
