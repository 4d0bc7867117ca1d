"""The one loop that plays games on: through compiled seats and forced moves, to an outside decision.

Kernels that read some games and change none. Row `i` of an output is for `games[i]`.
"""

from __future__ import annotations

import numpy as np

from ..bots.compiled import OUTSIDE, call_scorer, pick_move
from ..core.history import log_move
from ..core.intrinsics import prefetch, stack_array
from ..core.jit import inline_kernel, kernel
from ..core.legal import legal_moves
from ..core.match import begin_match, deal, shuffle
from ..core.table import MAX_MOVES, MAX_PLAYERS, OVER, Array, Record
from ..core.turn import apply_move
from ..encoding.actions import action_of, move_of
from ..encoding.critic import write_critic_view
from ..encoding.observations import observe
from ..encoding.rewards import pay_rewards
from .episodes import EVERY_SEAT, episode_seed, picked_round
from .opponents import ANY_SEAT, CALLER, take_seats

SETTINGS = np.dtype(
    [
        ("observer", "i8"),  # the address of the caller's observation; 0 if it takes no seat
        ("reward", "i8"),
        ("seat", "i8"),  # the learner's, or ANY_SEAT
        ("one_round", "?"),
        ("restarts", "?"),  # a game that ends begins its next episode at once
    ],
    align=True,
)

# How a round ended.
SHEET = np.dtype([("scores", "i2", (MAX_PLAYERS,)), ("went_out", "i2")])
BLOCKED = -1

# What a game may be told in place of an action.
RESET = -1  # its next episode
SET_STATE = -2  # the position that has been copied into it, as its next episode
NOOP = -3


@inline_kernel
def make_move(table: Record, hands: Array, deck: Array, log: Array, episode: Record, move: int) -> None:
    log_move(table, log, table.seat, move)
    apply_move(table, hands, deck, move)
    episode.moves += 1


@inline_kernel
def play_round(
    table: Record, hands: Array, deck: Array, log: Array, episode: Record, players: Array, weights: Array
) -> None:
    """Play until the round is over, or the mover is one that Python answers for."""
    moves = stack_array(MAX_MOVES, np.int64)
    while table.phase != OVER:
        seat = table.seat
        player, hand = players[episode.seated[seat]], hands[seat]
        is_outside = episode.seated[seat] == CALLER or player.scorer == OUTSIDE
        if is_outside and player.sees_forced_moves:
            return
        count = legal_moves(table, hand, moves)
        if count == 1:
            move = moves[0]
        elif is_outside:
            return
        else:
            move = pick_move(player, weights, table, hand, log, moves[:count], episode.rng_key[seat:])
        make_move(table, hands, deck, log, episode, move)


@kernel
def play_games(
    settings: Array,
    tables: Array,
    hands: Array,
    decks: Array,
    episodes: Array,
    logs: Array,
    sheets: Array,
    given: Array,
    players: Array,
    weights: Array,
    candidates: Array,
    observations: Array,
    masks: Array,
    seats: Array,
    rewards: Array,
    done: Array,
    games: Array,
    orders: Array,
    start: int,
    stop: int,
) -> None:
    """Give `games[i]` the order `orders[i]`, play it on, and show the caller a game that comes back to it."""
    setting = settings[0]
    for index in range(start, stop):
        if index + 2 < stop:
            _fetch_ahead(tables, hands, decks, episodes, logs, games[index + 1], games[index + 2])
        game, order = games[index], orders[index]
        table, held, deck, episode = tables[game], hands[game], decks[game], episodes[game]
        while True:
            in_play = table.phase != OVER  # A game that ended before any choice has waited for `pass`.
            if order >= 0:
                episode.acted |= episode.waits_for == CALLER
                if in_play:
                    make_move(table, held, deck, logs[game, episode.log], episode, move_of(table, order))
            elif order != NOOP:
                _begin_episode(setting, table, held, deck, episode, logs[game], candidates, order)
                in_play = True
            while in_play:
                play_round(table, held, deck, logs[game, episode.log], episode, players, weights)
                in_play = table.phase == OVER and _end_round(
                    table, held, deck, episode, logs[game], sheets[game], given[game]
                )
            episode.waits_for = CALLER if table.phase == OVER else episode.seated[table.seat]
            if episode.waits_for != CALLER or not episode.acted:
                break
            if episode.scored:
                pay_rewards(table, episode.paid, setting.reward, rewards[game])
            episode.acted, episode.scored, done[game] = False, False, table.phase == OVER
            if not (setting.restarts and done[game]):
                break
            order = RESET
        if setting.observer and episode.waits_for == CALLER:
            seat = seats[game] = table.seat if episode.learner == EVERY_SEAT else episode.learner
            log = logs[game, episode.log]
            observe(setting.observer, table, held[seat], seat, log, observations[game], masks[game])


@inline_kernel
def _fetch_ahead(
    tables: Array, hands: Array, decks: Array, episodes: Array, logs: Array, soon: int, later: int
) -> None:
    """A step's output pushes the games out of the cache, and the processor cannot foresee these parts."""
    prefetch(tables, later)
    prefetch(episodes, later)
    prefetch(logs[later, 0], 0)
    table, log = tables[soon], logs[soon, 0]
    prefetch(log, log[0])
    prefetch(decks[soon], decks.shape[1] - table.boneyard)
    for seat in range(table.players):
        prefetch(hands[soon, seat], 0)


@kernel
def _begin_episode(
    setting: Record,
    table: Record,
    hands: Array,
    deck: Array,
    episode: Record,
    logs: Array,
    candidates: Array,
    order: int,
) -> None:
    adopted_seed = episode.seed
    episode.seed = episode_seed(episode.stream, episode.count)
    episode.count += 1
    episode.log, episode.moves, episode.acted, episode.scored = 0, 0, False, False
    if len(candidates):
        takes_over = order == SET_STATE and setting.seat == ANY_SEAT
        take_seats(candidates, table.seat if takes_over else setting.seat, episode)
    if order == SET_STATE:
        episode.seed = adopted_seed
    else:
        first = picked_round(episode.seed, table.rounds) if setting.one_round else 0
        begin_match(table, hands, deck, episode.seed, first, first if setting.one_round else table.rounds - 1)
        logs[0, 0], episode.given_until, episode.lacks_history = 0, 0, False
    for seat in range(table.players):
        episode.paid[seat] = table.totals[seat]


@kernel
def _end_round(
    table: Record, hands: Array, deck: Array, episode: Record, logs: Array, sheets: Array, given: Array
) -> bool:
    """Note how the round ended, deal the next if one is due, and say whether one was."""
    sheet = sheets[episode.log]
    sheet.went_out = BLOCKED if table.hand_sizes[table.seat] else table.seat
    for seat in range(table.players):
        sheet.scores[seat] = table.scores[seat]
    episode.scored = True
    if table.round == table.last_round:
        return False
    table.round += 1
    if table.round < episode.given_until:
        for place in range(len(deck)):
            deck[place] = given[table.round, place]
    else:
        shuffle(table, deck, episode.seed)
    deal(table, hands, deck)
    episode.log = (episode.log + 1) % len(logs)
    logs[episode.log, 0], episode.lacks_history = 0, False
    return True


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
    player, moves, found = players[0], stack_array(MAX_MOVES, np.int64), stack_array(MAX_MOVES, np.float32)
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
