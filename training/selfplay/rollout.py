"""Playing whole rounds in compiled code, and keeping the learner's decisions.

The learner's network runs inside the loop. That takes the place of a `Batch`, because it mixes tables and
writes only the legal moves' features. No game outlives an update, so a checkpoint needs no state of
the environment.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from mexitrain_env import Rules
from mexitrain_env.bots.compiled import PackedBots
from mexitrain_env.bots.mlp import score_rows
from mexitrain_env.core.history import log_size
from mexitrain_env.core.intrinsics import stack_array
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.legal import legal_moves
from mexitrain_env.core.match import begin_match
from mexitrain_env.core.rng import fold_in, uniform
from mexitrain_env.core.table import MAX_MOVES, MAX_NUMBERS, MAX_PLAYERS, MAX_TILES, OVER, Array, Record
from mexitrain_env.encoding.actions import action_of
from mexitrain_env.encoding.critic import CRITIC_WIDTH, write_critic_view
from mexitrain_env.encoding.feature_names import FEATURE_COUNT
from mexitrain_env.encoding.features import describe_moves
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.encoding.rewards import MARGIN, pay_rewards
from mexitrain_env.parallel import parallel_for
from mexitrain_env.simulation.episodes import EPISODE, bot_seed, picked_round
from mexitrain_env.simulation.kernels import RESET, make_move, play_round
from mexitrain_env.simulation.opponents import AGENT
from mexitrain_env.simulation.simulator import BatchStep, Simulator

LEARNER = AGENT  # its index among the players

DECISION = np.dtype(
    [
        ("moves", "i8"),  # how many were legal, which is how many rows of features it has
        ("chosen", "i8"),  # among those
        ("to_next", "i8"),  # how many decisions later this seat decides again; 0 if it does not
        ("log_probability", "f4"),
        ("reward", "f4"),  # the round's margin, on the seat's last decision
    ]
)

# These size a buffer. If it fills up, the remaining rounds go into another.
MOVES_PER_ROUND = 160
_MOVES_IN_ANY_ROUND = 40_000
_LOG_SIZE = log_size(MAX_TILES, MAX_TILES, knock=True)


class Rounds(NamedTuple):
    """The rounds to play: their rules, line-ups and deals."""

    tables: Array  # TABLE (rounds,), holding the rules
    lineups: Array  # int64 (rounds, MAX_PLAYERS), each seat's index among the players
    seeds: Array  # int64 (rounds,)


class Rollout(NamedTuple):
    """The learner's decisions that had a choice. Each seat's are in the order of play."""

    decisions: Array  # DECISION (decisions,)
    critic_features: Array  # float32 (decisions, CRITIC_WIDTH)
    move_features: Array  # float32 (all their legal moves, FEATURE_COUNT)


def play_rounds(players: PackedBots, rounds: Rounds, threads: int, rules: Rules | None = None) -> Rollout:
    """Play rounds in which the learner samples its moves.

    Args:
        players: The learner, followed by its opponents.
        rounds: What to play.
        threads: The threads to use. The result does not depend on them.
        rules: The rules of every round. They are needed only if an opponent runs in Python.
    """
    if not all(player and player.is_compiled for player in players.players):
        assert rules is not None
        return _play_in_simulator(players, rounds, threads, rules)
    pieces: dict[int, Rollout] = {}

    def play(start: int, stop: int) -> None:
        while start < stop:
            room = (stop - start) * MOVES_PER_ROUND + _MOVES_IN_ANY_ROUND
            decisions, critic = np.zeros(room // 2, DECISION), np.empty((room // 2, CRITIC_WIDTH), np.float32)
            rows = np.empty((room, FEATURE_COUNT), np.float32)
            hands = np.zeros((MAX_PLAYERS, MAX_NUMBERS), np.int32)
            part = Rounds(*(array[start:stop] for array in rounds))
            played, made, used = _play(
                players.records, players.weights, *part, hands, decisions, critic, rows.ravel()
            )
            pieces[start] = Rollout(decisions[:made], critic[:made], rows[:used])
            start += max(played, 1)

    parallel_for(play, len(rounds.seeds), threads)
    in_order = [pieces[start] for start in sorted(pieces)]
    return in_order[0] if len(in_order) == 1 else Rollout(*map(np.concatenate, zip(*in_order, strict=True)))


def _play_in_simulator(players: PackedBots, rounds: Rounds, threads: int, rules: Rules) -> Rollout:
    """Play all the rounds in step, so that each bot that runs in Python is asked once for many games."""
    count, layout = len(rounds.seeds), Layout.of("basic", rules.players, rules.max_pip)
    simulator = Simulator(rules, count, threads, layout=layout, episode="round")
    opponents = [player for player in players.players[LEARNER + 1 :] if player]
    simulator.seat(opponents, Counter([player.identity for player in opponents] * (rules.players - 1)))
    simulator.episodes["seated"], simulator.episodes["stream"] = rounds.lineups, rounds.seeds
    simulator.episodes["rng_key"] = [
        [bot_seed(seed, seat) for seat in range(MAX_PLAYERS)] for seed in rounds.seeds
    ]
    shapes = [
        ((layout.size,), "f4"),
        ((layout.actions,), "i1"),
        ((), "i8"),
        ((layout.players,), "f4"),
        ((), "?"),
    ]
    shown = BatchStep(*(np.zeros((count, *shape), kind) for shape, kind in shapes))

    games, actions, steps = simulator.everyone, np.full(count, RESET), []
    while len(games):
        simulator.advance(games, actions, shown)
        games = games[simulator.tables["phase"][games] != OVER]
        actions, decisions = np.empty(len(games), np.int64), np.zeros(len(games), DECISION)
        critic = np.empty((len(games), CRITIC_WIDTH), np.float32)
        rows = np.empty((np.count_nonzero(shown.action_mask[games]), FEATURE_COUNT), np.float32)
        state = simulator.tables, simulator.hands, simulator.decks, simulator.episodes
        _decide(players.records, players.weights, *state, games, actions, decisions, critic, rows.ravel())
        steps.append((games * layout.players + shown.seat[games], decisions, critic, rows))

    # Put each seat's decisions together, in order. Its last one gets the round's margin.
    seats, decisions, critic, rows = map(np.concatenate, zip(*steps, strict=True))
    rows = rows[np.argsort(np.repeat(seats, decisions["moves"]), kind="stable")]
    order = np.argsort(seats, kind="stable")
    seats, decisions, critic = seats[order], decisions[order], critic[order]
    decisions["to_next"][:-1] = seats[1:] == seats[:-1]
    decisions["reward"] = np.where(decisions["to_next"], 0, shown.rewards.ravel()[seats])
    return Rollout(decisions, critic, rows)


@kernel
def _decide(
    players: Array,
    weights: Array,
    tables: Array,
    hands: Array,
    decks: Array,
    episodes: Array,
    games: Array,
    actions: Array,
    decisions: Array,
    critic: Array,
    rows: Array,
) -> None:
    """Sample the learner's action in each of a simulator's `games`, and record those decisions."""
    moves, used = stack_array(MAX_MOVES, np.int64), 0
    for index, game in enumerate(games):
        table, features = tables[game], rows[used * FEATURE_COUNT :]
        count = legal_moves(table, hands[game, table.seat], moves)
        describe_moves(table, hands[game, table.seat], moves[:count], features)
        write_critic_view(table, hands[game], decks[game], critic[index])
        rng_key = episodes[game].rng_key[table.seat :]
        _sample(players[LEARNER], weights, features, count, rng_key, decisions[index])
        actions[index] = action_of(table, moves[decisions[index].chosen])
        used += count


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
            _sample(players[LEARNER], weights, features, count, episode.rng_key[seat:], decision)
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
    player: Record, weights: Array, features: Array, count: int, rng_key: Array, decision: Record
) -> None:
    """Pick a move from the softmax of the scores, and advance the seat's `rng_key[0]`."""
    rng_key[0] = fold_in(rng_key[0], 0)
    scores, odds = stack_array(MAX_MOVES, np.float32), stack_array(MAX_MOVES, np.float64)
    score_rows(player.network, weights, features, scores[:count])
    highest, total = scores[0], 0.0
    for index in range(count):
        highest = max(highest, scores[index])
    for index in range(count):
        odds[index] = np.exp(scores[index] - highest)
        total += odds[index]
    chosen, left = 0, uniform(rng_key[0]) * total - odds[0]
    while left >= 0 and chosen < count - 1:
        chosen += 1
        left -= odds[chosen]
    decision.moves, decision.chosen = count, chosen
    decision.log_probability = scores[chosen] - highest - np.log(total)


def advantages_of(decisions: Array, values: Array, gae_lambda: float) -> Array:
    """Return generalised advantage estimates, without discount, along each seat's own decisions."""
    advantages = np.empty_like(values)
    _estimate(decisions, values, gae_lambda, advantages)
    return advantages


@kernel
def _estimate(decisions: Array, values: Array, gae_lambda: float, advantages: Array) -> None:
    for index in range(len(decisions) - 1, -1, -1):
        following = index + decisions[index].to_next
        future = values[following] + gae_lambda * advantages[following] if following > index else 0.0
        advantages[index] = decisions[index].reward + future - values[index]
