"""How one seed becomes a run of episodes, the same for single games and for batches."""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.rng import fold_in, randint
from ..core.table import MAX_PLAYERS

EPISODES = ("match", "round")

# What the simulator keeps about each game, beside the game itself. A "bot index" refers to its PackedBots.
EPISODE = np.dtype(
    [
        ("waits_for", "i4"),  # the bot index of the mover, or the agent's when the game is over
        ("moves", "i4"),  # how many have been made in this episode
        ("log", "i1"),  # which of the game's logs is this round's
        ("learner", "i1"),  # the agent's seat, or EVERY_SEAT
        ("given_until", "i1"),  # the rounds before this one use given deals, and are not shuffled
        ("acted", "?"),  # the agent has acted, and has not yet been shown the result
        ("scored", "?"),  # a round has ended since rewards were last paid
        ("lacks_history", "?"),  # this round began from a position whose moves are unknown
        ("seated", "i4", (MAX_PLAYERS,)),  # each seat's bot index
        ("seed", "i8"),  # the seed of the game in play
        ("stream", "i8"),  # the seed of the whole run of episodes
        ("count", "i8"),  # how many episodes have begun since the stream was seeded
        ("serial", "i8"),  # how many have ever begun, which tells a bot's memory that one is new
        ("rng_key", "i8", (MAX_PLAYERS,)),  # the key of each seat's random stream
        ("paid", "i4", (MAX_PLAYERS,)),  # the totals for which rewards have been given
        ("picks", "i4", (MAX_PLAYERS,)),  # each opponent's index in the user's list
    ],
    align=True,
)
EVERY_SEAT = -1

# What each index of a game's seed is used for. The indexes below these shuffle the rounds.
_ROUND_PICK = 50
SEAT_PICK = 51
OPPONENT_PICKS = 60  # The seat number is added to this.
_BOT_SEEDS = 100  # The seat number is added to this.
_LATER_EPISODES = 1000


@kernel
def episode_seed(stream: int, count: int) -> int:
    """Return an episode's seed. The first after `reset(seed=s)` has the deals of `Game(seed=s)`."""
    return fold_in(stream, _LATER_EPISODES + count) if count else stream


@kernel
def picked_round(seed: int, rounds: int) -> int:
    """Return the round that an episode of one round plays."""
    return randint(fold_in(seed, _ROUND_PICK), rounds)


@kernel
def bot_seed(seed: int, seat: int) -> int:
    """Return the seed of a seat's random stream, which is separate from the deals'."""
    return fold_in(seed, _BOT_SEEDS + seat)
