"""The simulator's kernels.

`play_games` is the one loop that advances games: it makes the forced moves and those of compiled bots, and
stops where Python must decide. The kernels after it only read, and write row `i` of an output for `games[i]`.
"""

from __future__ import annotations

import numpy as np

from ..bots.compiled import OUTSIDE, call_scorer, pick_move
from ..bots.sampling import next_bits
from ..core.history import EVENT, MAX_ROUND_MOVES, log_move, read_log
from ..core.intrinsics import prefetch, stack_array
from ..core.jit import inline_kernel, kernel
from ..core.legal import legal_moves
from ..core.match import begin_match, deal, shuffle
from ..core.rng import uniform
from ..core.table import MAX_MOVES, MAX_PLAYERS, OVER, Array, Record
from ..core.turn import apply_move
from ..encoding.actions import action_of, move_of
from ..encoding.critic import write_critic_view
from ..encoding.observations import observe
from ..encoding.rewards import pay_rewards
from .episodes import EVERY_SEAT, episode_seed, picked_round
from .opponents import AGENT, ANY_SEAT, take_seats

SETTINGS = np.dtype(
    [
        ("observer", "i8"),  # the address of the agent's observer, or 0 if there is no agent
        ("reward", "i8"),
        ("seat", "i8"),  # the agent's, or ANY_SEAT
        ("one_round", "?"),
        ("autoreset", "?"),  # a game that ends begins its next episode at once
    ],
    align=True,
)

# How a round ended.
SHEET = np.dtype([("scores", "i2", (MAX_PLAYERS,)), ("went_out", "i2")])
BLOCKED = -1

# A command is an action, or one of these.
RESET = -1  # Begin the next episode.
SET_STATE = -2  # Begin the next episode from the position that has been copied into the game.
NOOP = -3  # Only show the game again.


@inline_kernel
def make_move(table: Record, hands: Array, deck: Array, log: Array, episode: Record, move: int) -> None:
    """Log a legal move, and make it."""
    log_move(table, log, table.seat, move)
    apply_move(table, hands, deck, move)
    episode.moves += 1


@inline_kernel
def play_round(
    table: Record, hands: Array, deck: Array, log: Array, episode: Record, players: Array, weights: Array
) -> None:
    """Play until the round is over, or until Python must decide for the mover."""
    moves = stack_array(MAX_MOVES, np.int64)
    while table.phase != OVER:
        seat = table.seat
        player, hand = players[episode.seated[seat]], hands[seat]
        is_outside = episode.seated[seat] == AGENT or player.scorer == OUTSIDE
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
    commands: Array,
    start: int,
    stop: int,
) -> None:
    """Apply `commands[i]` to `games[i]` and play on. Write the outputs of each that waits for the agent."""
    setting = settings[0]
    for index in range(start, stop):
        if index + 2 < stop:
            _fetch_ahead(tables, hands, decks, episodes, logs, games[index + 1], games[index + 2])
        game, command = games[index], commands[index]
        table, held, deck, episode = tables[game], hands[game], decks[game], episodes[game]
        while True:
            in_play = table.phase != OVER  # A game that ended before any choice has waited for `pass`.
            if command >= 0:
                episode.acted |= episode.waits_for == AGENT
                if in_play:
                    make_move(table, held, deck, logs[game, episode.log], episode, move_of(table, command))
            elif command != NOOP:
                _begin_episode(setting, table, held, deck, episode, logs[game], candidates, command)
                in_play = True
            while in_play:
                play_round(table, held, deck, logs[game, episode.log], episode, players, weights)
                in_play = table.phase == OVER and _end_round(
                    table, held, deck, episode, logs[game], sheets[game], given[game]
                )
            episode.waits_for = AGENT if table.phase == OVER else episode.seated[table.seat]
            if episode.waits_for != AGENT or not episode.acted:
                break
            if episode.scored:
                pay_rewards(table, episode.paid, setting.reward, rewards[game])
            episode.acted, episode.scored, done[game] = False, False, table.phase == OVER
            if not (setting.autoreset and done[game]):
                break
            command = RESET
        if setting.observer and episode.waits_for == AGENT:
            seat = seats[game] = table.seat if episode.learner == EVERY_SEAT else episode.learner
            log = logs[game, episode.log]
            observe(setting.observer, table, held[seat], seat, log, observations[game], masks[game])


@inline_kernel
def _fetch_ahead(
    tables: Array, hands: Array, decks: Array, episodes: Array, logs: Array, soon: int, later: int
) -> None:
    """Prefetch the next games, since writing a step's observations evicts them from the CPU's cache."""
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
    command: int,
) -> None:
    adopted_seed = episode.seed
    episode.seed = episode_seed(episode.stream, episode.count)
    episode.count += 1
    episode.serial += 1
    episode.log, episode.moves, episode.acted, episode.scored = 0, 0, False, False
    if len(candidates):
        takes_over = command == SET_STATE and setting.seat == ANY_SEAT
        take_seats(candidates, table.seat if takes_over else setting.seat, episode)
    if command == SET_STATE:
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
    """Record how the round ended, and deal the next one. Return False if that was the last round."""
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
    """Return the first game whose action is not marked in its mask, or -1."""
    for game in range(len(actions)):
        if not (0 <= actions[game] < masks.shape[1] and masks[game, actions[game]]):
            return game
    return -1


@kernel
def group_by_player(episodes: Array, games: Array, grouped: Array, ends: Array) -> None:
    """Sort games by the bot that they wait for. `ends` starts as zeros, and gets each group's end."""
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
    """Write the observation and the mask of each seat to move."""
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
    """Write each game's global state, for a critic."""
    for game in range(start, stop):
        write_critic_view(tables[game], hands[game], decks[game], states[game])


@kernel
def draw_for_movers(tables: Array, episodes: Array, games: Array, uniforms: Array) -> None:
    """Draw a number in [0, 1) from the random stream of each seat to move."""
    for row in range(len(games)):
        uniforms[row] = uniform(next_bits(episodes[games[row]].rng_key[tables[games[row]].seat :]))


@kernel
def read_clocks(tables: Array, episodes: Array, games: Array, clocks: Array) -> None:
    """Write each game's episode, round and move number."""
    for row in range(len(games)):
        table, episode = tables[games[row]], episodes[games[row]]
        clocks[row, 0], clocks[row, 1], clocks[row, 2] = episode.serial, table.round, episode.moves


@kernel
def read_events(tables: Array, log: Array, engine: int, events: Array) -> int:
    """Write an EVENT for each move in a round's log, and return how many there are."""
    return read_log(tables[0], log, engine, events)


@kernel
def read_matches(tables: Array, logs: Array, moves: Array, lengths: Array) -> None:
    """Write the moves of whole matches one after another, and how many moves each round had."""
    events, end = stack_array(MAX_ROUND_MOVES, EVENT), 0
    for game in range(len(logs)):
        for index in range(logs.shape[1]):
            table = tables[game]
            lengths[game, index] = read_log(table, logs[game, index], table.max_pip - index, events)
            for event in range(lengths[game, index]):
                moves[end] = events[event].move
                end += 1
