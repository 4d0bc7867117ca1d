"""Playing whole rounds in compiled code, and keeping the learner's decisions.

The learner's network runs inside this loop, which takes a Batch's place because it mixes tables and
writes only the legal moves' features. No game outlives an update, so a checkpoint needs no state of
the environment.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mexitrain_env.bots.compiled import PackedBots
from mexitrain_env.bots.mlp import score_rows
from mexitrain_env.core.history import log_size
from mexitrain_env.core.intrinsics import stack_array
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.legal import legal_moves
from mexitrain_env.core.match import begin_match
from mexitrain_env.core.rng import fold_in, uniform
from mexitrain_env.core.table import MAX_MOVES, MAX_NUMBERS, MAX_PLAYERS, MAX_TILES, OVER, Array, Record
from mexitrain_env.encoding.critic import CRITIC_WIDTH, write_critic_view
from mexitrain_env.encoding.feature_names import FEATURE_COUNT
from mexitrain_env.encoding.features import describe_moves
from mexitrain_env.encoding.rewards import MARGIN, pay_rewards
from mexitrain_env.simulation.episodes import EPISODE, bot_seed, picked_round
from mexitrain_env.simulation.kernels import make_move, play_round
from mexitrain_env.simulation.opponents import CALLER
from mexitrain_env.simulation.threads import parallel_for

LEARNER = CALLER  # its place in the roster

DECISION = np.dtype(
    [
        ("moves", "i8"),  # how many were legal, which is how many rows of features it has
        ("chosen", "i8"),  # among those
        ("to_next", "i8"),  # how many decisions later this seat decides again; 0 if it does not
        ("log_probability", "f4"),
        ("reward", "f4"),  # the round's margin, on the seat's last decision
    ]
)

# Room for the first try. A part that runs out goes on in another buffer.
MOVES_PER_ROUND = 160
_MOVES_IN_ANY_ROUND = 40_000
_LOG_SIZE = log_size(MAX_TILES, MAX_TILES, knock=True)


class Rounds(NamedTuple):
    """What to play."""

    tables: Array  # TABLE (rounds,), holding the rules
    lineups: Array  # int64 (rounds, MAX_PLAYERS), each seat's place in the roster
    seeds: Array  # int64 (rounds,)


class Rollout(NamedTuple):
    """The learner's decisions that had a choice, in the order of play."""

    decisions: Array  # DECISION (decisions,)
    critic_features: Array  # float32 (decisions, CRITIC_WIDTH)
    move_features: Array  # float32 (all their legal moves, FEATURE_COUNT)


def play_rounds(roster: PackedBots, rounds: Rounds, threads: int) -> Rollout:
    pieces: dict[int, Rollout] = {}

    def play(start: int, stop: int) -> None:
        while start < stop:
            room = (stop - start) * MOVES_PER_ROUND + _MOVES_IN_ANY_ROUND
            decisions, critic = np.zeros(room // 2, DECISION), np.empty((room // 2, CRITIC_WIDTH), np.float32)
            rows = np.empty((room, FEATURE_COUNT), np.float32)
            hands = np.zeros((MAX_PLAYERS, MAX_NUMBERS), np.int32)
            part = Rounds(*(array[start:stop] for array in rounds))
            played, made, used = _play(
                roster.records, roster.weights, *part, hands, decisions, critic, rows.ravel()
            )
            pieces[start] = Rollout(decisions[:made], critic[:made], rows[:used])
            start += max(played, 1)

    parallel_for(play, len(rounds.seeds), threads)
    in_order = [pieces[start] for start in sorted(pieces)]
    return in_order[0] if len(in_order) == 1 else Rollout(*map(np.concatenate, zip(*in_order, strict=True)))


@kernel
def _play(
    players: Array,
    weights: Array,
    tables: Array,
    lineups: Array,
    seeds: Array,
    hands: Array,
    decisions: Array,
    critic: Array,
    rows: Array,
) -> tuple[int, int, int]:
    """Return how many whole rounds fitted in the buffers, and their decisions and rows."""
    deck, moves = stack_array(MAX_TILES, np.int16), stack_array(MAX_MOVES, np.int64)
    episode, log = stack_array(1, EPISODE)[0], stack_array(_LOG_SIZE, np.int16)
    latest, rewards = stack_array(MAX_PLAYERS, np.int64), stack_array(MAX_PLAYERS, np.float32)
    made, used = 0, 0
    for index in range(len(seeds)):
        table, seed = tables[index], seeds[index]
        only = picked_round(seed, table.rounds)
        begin_match(table, hands, deck, seed, only, only)
        log[0], episode.moves = 0, 0
        for seat in range(table.players):
            episode.seated[seat], episode.rng_key[seat] = lineups[index, seat], bot_seed(seed, seat)
            latest[seat], episode.paid[seat] = -1, 0
        fitted = (index, made, used)
        while True:
            play_round(table, hands, deck, log, episode, players, weights)
            if table.phase == OVER:
                break
            seat = table.seat
            count = legal_moves(table, hands[seat], moves)
            if (used + count) * FEATURE_COUNT > len(rows):
                return fitted
            features, decision = rows[used * FEATURE_COUNT :], decisions[made]
            describe_moves(table, hands[seat], moves[:count], features)
            write_critic_view(table, hands, deck, critic[made])
            episode.rng_key[seat] = fold_in(episode.rng_key[seat], 0)
            _sample(players[LEARNER], weights, features, count, uniform(episode.rng_key[seat]), decision)
            if latest[seat] >= 0:
                decisions[latest[seat]].to_next = made - latest[seat]
            latest[seat] = made
            made, used = made + 1, used + count
            make_move(table, hands, deck, log, episode, moves[decision.chosen])
        pay_rewards(table, episode.paid, MARGIN, rewards)
        for seat in range(table.players):
            if latest[seat] >= 0:
                decisions[latest[seat]].reward = rewards[seat]
    return len(seeds), made, used


@kernel
def _sample(
    player: Record, weights: Array, features: Array, count: int, draw: float, decision: Record
) -> None:
    """Pick a move from the softmax of the scores."""
    scores, odds = stack_array(MAX_MOVES, np.float32), stack_array(MAX_MOVES, np.float64)
    score_rows(player.network, weights, features, scores[:count])
    highest, total = scores[0], 0.0
    for index in range(count):
        highest = max(highest, scores[index])
    for index in range(count):
        odds[index] = np.exp(scores[index] - highest)
        total += odds[index]
    chosen, left = 0, draw * total - odds[0]
    while left >= 0 and chosen < count - 1:
        chosen += 1
        left -= odds[chosen]
    decision.moves, decision.chosen = count, chosen
    decision.log_probability = scores[chosen] - highest - np.log(total)


def advantages_of(decisions: Array, values: Array, gae_lambda: float) -> Array:
    """Generalised advantage estimates, without discount, along each seat's own decisions."""
    advantages = np.empty_like(values)
    _estimate(decisions, values, gae_lambda, advantages)
    return advantages


@kernel
def _estimate(decisions: Array, values: Array, gae_lambda: float, advantages: Array) -> None:
    for index in range(len(decisions) - 1, -1, -1):
        following = index + decisions[index].to_next
        future = values[following] + gae_lambda * advantages[following] if following > index else 0.0
        advantages[index] = decisions[index].reward + future - values[index]
