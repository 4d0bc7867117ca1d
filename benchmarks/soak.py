"""Play a great many moves under random rules, with Numba's bounds checks on and the invariants checked."""

from __future__ import annotations

import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it once, on import.

import itertools
import time

import click
import numpy as np
import psutil

from mexitrain_env import Rules
from mexitrain_env.bots.compiled import HEURISTICS, CompiledBot, PackedBots, pick_move
from mexitrain_env.bots.model import Model
from mexitrain_env.core.evidence import may_hold
from mexitrain_env.core.history import EVENT, MAX_ROUND_MOVES, log_move, log_size, read_log
from mexitrain_env.core.intrinsics import count_bits, stack_array
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.legal import is_legal, legal_moves, owes_a_cover
from mexitrain_env.core.match import advance, begin_match, engine_of
from mexitrain_env.core.rng import fold_in, randint
from mexitrain_env.core.table import (
    MAX_MOVES,
    MAX_NUMBERS,
    NO_TRAIN,
    OVER,
    Array,
    Record,
    add_tile,
    all_numbers,
    far_of,
    has,
    is_play,
    near_of,
)
from mexitrain_env.encoding.critic import CRITIC_WIDTH, write_critic_view
from mexitrain_env.encoding.feature_names import FEATURE_COUNT, FEATURES
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.encoding.observations import OBSERVERS, observe
from mexitrain_env.game.rules import ALL_SETS, RULES, SWITCHES, new_arrays

FAULTS = (
    "",
    "a tile is lost or in two places",
    "a count of tiles is wrong",
    "a seat holds more of a number than may_hold allows",
    "the pending double is not on the table",
    "a round ended without cause, or does not end",
    "a bot chose an illegal move",
    "the mask does not match the legal moves",
    "an observation or a feature is out of range",
    "the log does not hold the round's moves",
)
SOUND, TILES, COUNTS, EVIDENCE, PENDING, ENDING, CHOICE, MASK, RANGE, LOG = range(len(FAULTS))

# How often each bot of `bots_for` moves. The networks are by far the slowest.
_BOT_PICKS = np.repeat(np.arange(4 + len(OBSERVERS)), [720, 256, 40, 4, *[1] * len(OBSERVERS)])
_STEPS_PER_OBSERVATION = 64
_STEPS_PER_STATE = 1024

_OBSERVER = np.dtype([("address", "i8"), ("size", "i8"), ("low", "f4"), ("high", "f4")])
_ALLOWED_GROWTH_MB = 10


@kernel
def table_fault(table: Record, hands: Array, deck: Array) -> int:
    found = stack_array(MAX_NUMBERS, np.int32)
    numbers = table.max_pip + 1
    for number in range(numbers):
        found[number] = table.played[number]
    for place in range(len(deck) - table.boneyard, len(deck)):
        add_tile(found, near_of(deck[place]), far_of(deck[place]))
    tiles = table.boneyard + table.lengths.sum()
    for seat in range(table.players):
        halves = 0
        for number in range(numbers):
            held = hands[seat, number]
            if count_bits(held) > may_hold(table, seat, number):
                return EVIDENCE
            if found[number] & held:
                return TILES
            found[number] |= held
            halves += count_bits(held) + has(held, number)
        if halves != 2 * table.hand_sizes[seat]:
            return COUNTS
        tiles += table.hand_sizes[seat]
    for number in range(numbers):
        if found[number] != all_numbers(table):
            return TILES
    if tiles != len(deck) - table.dealt_engine:
        return COUNTS
    if table.pending != NO_TRAIN:
        end = table.ends[table.pending]
        if not has(table.played[end], end):
            return PENDING
    out = table.hand_sizes[table.seat] == 0 and not owes_a_cover(table, table.pending)
    blocked = table.boneyard == 0 and count_bits(table.markers) == table.players
    # Within two laps of the table someone draws or plays, or the round is blocked.
    overdue = table.turn > 4 * len(deck) * table.players
    return ENDING if (not (out or blocked) if table.phase == OVER else out or overdue) else SOUND


@kernel
def _in_range(values: Array, low: float, high: float) -> bool:
    inside = True
    for value in values:
        inside &= (low <= value) & (value <= high)  # False for NaN too.
    return inside


@kernel
def encoding_fault(
    table: Record, hands: Array, log: Array, observer: Record, rng_key: int, observation: Array, mask: Array
) -> int:
    moves = stack_array(MAX_MOVES, np.int64)
    seat = table.seat if rng_key % 4 else randint(rng_key, table.players)
    count = legal_moves(table, hands[seat], moves) if seat == table.seat else 0
    observe(observer.address, table, hands[seat], seat, log, observation, mask)
    if mask.sum() != count + (table.phase == OVER):
        return MASK
    return SOUND if _in_range(observation, observer.low, observer.high) else RANGE


@kernel
def training_fault(table: Record, hands: Array, deck: Array, log: Array, move: int) -> int:
    state, events = stack_array(CRITIC_WIDTH, np.float32), stack_array(MAX_ROUND_MOVES, EVENT)
    write_critic_view(table, hands, deck, state)
    count, plays = read_log(table, log, engine_of(table), events), 0
    for index in range(count):
        plays += is_play(events[index].move)
    if plays != table.lengths.sum() or (count and events[count - 1].move != move):
        return LOG
    return SOUND if _in_range(state, -1000.0, 1000.0) else RANGE


@kernel
def play(
    tables: Array,
    hands: Array,
    deck: Array,
    log: Array,
    players: Array,
    weights: Array,
    observers: Array,
    observation: Array,
    mask: Array,
    seed: int,
    steps: int,
) -> tuple[int, int]:
    """Play on, match after match. Return the first fault and its step, or SOUND."""
    table, moves, rng_key, match_seed = (
        tables[0],
        stack_array(MAX_MOVES, np.int64),
        stack_array(1, np.int64),
        seed,
    )
    rng_key[0] = seed
    for step in range(steps):
        if table.phase == OVER:
            match_seed, log[0] = fold_in(match_seed, -1), 0
            begin_match(table, hands, deck, match_seed, 0, table.rounds - 1)
        player, hand = players[_BOT_PICKS[randint(fold_in(seed, step), len(_BOT_PICKS))]], hands[table.seat]
        move = pick_move(player, weights, table, hand, log, moves[: legal_moves(table, hand, moves)], rng_key)
        if not is_legal(table, hand, move):
            return CHOICE, step
        playing = table.round
        log_move(table, log, table.seat, move)
        advance(table, hands, deck, match_seed, move)
        if table.round != playing:
            log[0] = 0
        fault = table_fault(table, hands, deck)
        if not fault and step % _STEPS_PER_OBSERVATION == 0:
            observer = observers[step // _STEPS_PER_OBSERVATION % len(observers)]
            fault = encoding_fault(
                table, hands, log, observer, fold_in(step, 0), observation[: observer.size], mask
            )
        if not fault and step % _STEPS_PER_STATE == 1:
            fault = training_fault(table, hands, deck, log, move)
        if fault:
            return fault, step
    return SOUND, steps


def random_rules(rng: np.random.Generator) -> Rules:
    """Draw any valid rules, with any set from the tiny ones to double-18."""
    max_pip = int(rng.choice(ALL_SETS))
    tiles = Rules(2, max_pip, hand_size=1).set_size - 1
    players = int(rng.integers(2, min(tiles, 8) + 1))
    most = tiles // players
    usual = rng.random() < 0.5 and (max_pip > 6 or (max_pip == 6 and players < 5))
    hand_size = None if usual else int(rng.integers(1, most + 1))
    switches: dict[str, bool] = {}
    for name in rng.permutation(list(SWITCHES)).tolist():
        on = [other for other, is_on in switches.items() if is_on]
        clashes = any(other in RULES[name].conflicts or name in RULES[other].conflicts for other in on)
        switches[name] = bool(rng.integers(2)) and not clashes
    switches["dealt_engine"] &= hand_size != 1
    return Rules(players, max_pip, hand_size, int(rng.integers(1, max_pip + 2)), **switches)


def bots_for(rules: Rules, rng: np.random.Generator) -> PackedBots:
    """Pack the heuristic bots, a random move scorer, and a random flat network on each observation."""

    def layers(*widths: int) -> tuple[tuple[Array, Array], ...]:
        shapes = [(outputs, inputs) for inputs, outputs in itertools.pairwise(widths)]
        return tuple(
            (rng.standard_normal(shape, np.float32), np.ones(shape[0], np.float32)) for shape in shapes
        )

    models = [Model("move_scorer", "relu", layers(FEATURE_COUNT, 9, 1), FEATURES, rules)]
    for kind in OBSERVERS:
        layout = Layout(kind, rules.players, rules.max_pip)
        network = layers(layout.size, 9, layout.actions)
        models.append(Model("flat_mlp", "tanh", network, tuple(layout.slices), rules, kind))
    return PackedBots([*map(CompiledBot, HEURISTICS), *(CompiledBot("network", model) for model in models)])


def new_state(rules: Rules) -> tuple[Array, Array, Array, Array]:
    """Return a table, hands, a deck and a log for `play` to deal into."""
    tables, hands, decks = new_arrays(rules, 1)
    tables["phase"] = OVER
    boneyard = rules.set_size - rules.players * rules.tiles_each
    return tables, hands[0], decks[0], np.zeros(log_size(rules.set_size, boneyard, rules.knock), np.int16)


def soak(
    rules: Rules, state: tuple[Array, Array, Array, Array], rng: np.random.Generator, steps: int
) -> None:
    layouts, bots = (
        [Layout(kind, rules.players, rules.max_pip) for kind in OBSERVERS],
        bots_for(rules, rng),
    )
    observers = np.array([(one.observer.address, one.size, *one.bounds) for one in layouts], _OBSERVER)
    buffers = np.zeros(observers["size"].max(), np.float32), np.zeros(layouts[0].actions, np.int8)
    try:
        fault, step = play(
            *state, bots.records, bots.weights, observers, *buffers, int(rng.integers(2**62)), steps
        )
    except IndexError:
        raise click.ClickException(f"an index is out of bounds, under {rules}") from None
    if fault:
        raise click.ClickException(f"{FAULTS[fault]}, at step {step} under {rules}")


@click.command(help=__doc__, epilog="Example: python benchmarks/soak.py --steps 1000000")
@click.option(
    "--steps", type=click.IntRange(1), default=1_000_000_000, show_default=True, help="Moves in all."
)
@click.option("--tables", type=click.IntRange(1), default=5000, show_default=True, help="Settings to try.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
def main(steps: int, tables: int, seed: int) -> None:
    rng, process = np.random.default_rng(seed), psutil.Process()
    soak(Rules(), new_state(Rules()), rng, 1)  # Compiling counts as neither time nor growth.
    megabytes, began, each = [process.memory_info().rss / 1e6], time.perf_counter(), -(-steps // tables)
    for done in range(1, tables + 1):
        rules = random_rules(rng)
        soak(rules, new_state(rules), rng, each)
        if done * 10 // tables > (done - 1) * 10 // tables:
            megabytes.append(process.memory_info().rss / 1e6)
            click.echo(
                f"{done * each:>13,} steps {time.perf_counter() - began:5.0f} s {megabytes[-1]:7.1f} MB"
            )
    # The allocator keeps some memory from the largest tables' networks, so compare the two halves' peaks.
    half = (len(megabytes) + 1) // 2
    growth = max(megabytes) - max(megabytes[:half])
    if growth > _ALLOWED_GROWTH_MB:
        raise click.ClickException(f"memory grew by {growth:.1f} MB in the second half")
    click.echo(f"No fault in {tables * each:,} steps at {tables:,} tables.")
    click.echo(f"Memory grew by {growth:.1f} MB in the second half.")


if __name__ == "__main__":
    main()
