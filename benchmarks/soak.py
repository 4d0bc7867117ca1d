"""Play a great many moves under random rules, with Numba's bounds checks on and the invariants checked."""

from __future__ import annotations

import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # Numba reads it once, on import.

import itertools
import time

import click
import numpy as np
import psutil

from mexitrain_env import Bot, Rules
from mexitrain_env.bots.bot import HEURISTICS, Roster, pack
from mexitrain_env.bots.deciding import choose_move
from mexitrain_env.bots.rival import Rival
from mexitrain_env.core.chance import below, derive
from mexitrain_env.core.evidence import may_hold
from mexitrain_env.core.jit import kernel
from mexitrain_env.core.legal import is_legal, legal_moves
from mexitrain_env.core.machine import count_bits, scratch
from mexitrain_env.core.match import advance, begin_match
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
    near_of,
)
from mexitrain_env.encoding.feature_names import FEATURE_COUNT, FEATURE_LIMIT, FEATURES
from mexitrain_env.encoding.features import MAX_FEATURE_FLOATS, describe_moves
from mexitrain_env.encoding.layout import OBSERVATIONS, Layout
from mexitrain_env.encoding.observation import observe_planner
from mexitrain_env.game.rules import HOUSE_RULES, SETS, new_tables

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
)
SOUND, TILES, COUNTS, EVIDENCE, PENDING, ENDING, CHOICE, MASK, RANGE = range(len(FAULTS))

# Of every 128 moves, how many each bot of `roster_for` makes. The networks are by far the slowest.
_BOT_PICKS = np.repeat(np.arange(6), [83, 32, 10, 1, 1, 1])
_STEPS_PER_OBSERVATION = 16
_STEPS_PER_FEATURES = 128
_ALLOWED_GROWTH_MB = 20


@kernel
def table_fault(table: Record, hands: Array, deck: Array) -> int:
    found = scratch(MAX_NUMBERS, np.int32)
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
    if tiles != len(deck):
        return COUNTS
    if table.pending != NO_TRAIN:
        end = table.ends[table.pending]
        if not has(table.played[end], end):
            return PENDING
    out = table.hand_sizes[table.seat] == 0
    blocked = table.boneyard == 0 and count_bits(table.markers) == table.players
    # Within two laps of the table someone draws or plays, or the round is blocked.
    overdue = table.turn > 4 * len(deck) * table.players
    return ENDING if (not (out or blocked) if table.phase == OVER else out or overdue) else SOUND


@kernel
def _in_range(values: Array) -> bool:
    inside = True
    for index in range(len(values)):
        inside &= abs(values[index]) <= FEATURE_LIMIT  # False for NaN too.
    return inside


@kernel
def encoding_fault(table: Record, hands: Array, step: int, observation: Array, mask: Array) -> int:
    moves = scratch(MAX_MOVES, np.int64)
    seat = table.seat + 0 if step // _STEPS_PER_OBSERVATION % 4 else below(derive(step, 0), table.players + 0)
    count = legal_moves(table, hands[seat], moves) if seat == table.seat else 0
    observe_planner(table, hands[seat], seat, observation, mask)
    if mask.sum() != count + (table.phase == OVER):
        return MASK
    if count and step % _STEPS_PER_FEATURES == _STEPS_PER_OBSERVATION:
        rows = scratch(MAX_FEATURE_FLOATS, np.float32)
        describe_moves(table, hands[seat], moves[:count], rows)
        if not _in_range(rows[: count * FEATURE_COUNT]):
            return RANGE
    return SOUND if _in_range(observation) else RANGE


@kernel
def play(
    tables: Array,
    hands: Array,
    deck: Array,
    players: Array,
    weights: Array,
    observation: Array,
    mask: Array,
    seed: int,
    steps: int,
) -> tuple[int, int]:
    """Play on, match after match. Return the first fault and its step, or SOUND."""
    table, luck, match_seed = tables[0], scratch(1, np.int64), seed
    luck[0] = seed
    for step in range(steps):
        if table.phase == OVER:
            match_seed = derive(match_seed, -1)
            begin_match(table, hands, deck, match_seed, step * 0, table.rounds - 1)
        player = players[_BOT_PICKS[below(derive(seed, step), len(_BOT_PICKS))]]
        move = choose_move(player, weights, table, hands[table.seat], luck)
        if not is_legal(table, hands[table.seat], move):
            return CHOICE, step
        advance(table, hands, deck, match_seed, move)
        fault = table_fault(table, hands, deck)
        if not fault and step % _STEPS_PER_OBSERVATION == 0:
            fault = encoding_fault(table, hands, step, observation, mask)
        if fault:
            return fault, step
    return SOUND, steps


def random_rules(rng: np.random.Generator) -> Rules:
    players, max_pip = int(rng.integers(2, 9)), int(rng.choice(SETS))
    most = (Rules(max_pip=max_pip).set_size - 1) // players
    usual = rng.random() < 0.5 and (max_pip > 6 or players < 5)
    hand_size = None if usual else int(rng.integers(1, most + 1))
    switches = {name: bool(rng.integers(2)) for name in HOUSE_RULES}
    return Rules(players, max_pip, hand_size, int(rng.integers(1, max_pip + 2)), **switches)


def roster_for(rules: Rules, rng: np.random.Generator) -> Roster:
    """The heuristic bots, a move scorer, and a flat network on each observation, with random weights."""

    def layers(*widths: int) -> tuple[tuple[Array, Array], ...]:
        shapes = [(outputs, inputs) for inputs, outputs in itertools.pairwise(widths)]
        return tuple(
            (rng.standard_normal(shape, np.float32), np.ones(shape[0], np.float32)) for shape in shapes
        )

    rivals = [Rival("move_scorer", "relu", layers(FEATURE_COUNT, 9, 1), FEATURES, rules)]
    for kind in OBSERVATIONS:
        layout = Layout(kind, rules.players, rules.max_pip)
        network = layers(layout.size, 9, layout.actions)
        rivals.append(Rival("flat_mlp", "tanh", network, tuple(layout.slices), rules, kind))
    return pack([*map(Bot, HEURISTICS), *(Bot("network", rival) for rival in rivals)])


def new_state(rules: Rules) -> tuple[Array, Array, Array]:
    """A table, hands and a deck that `play` will deal."""
    tables = new_tables(rules, 1)
    tables["phase"] = OVER
    hands = np.zeros((rules.players, rules.max_pip + 1), np.int32)
    return tables, hands, np.zeros(rules.set_size - 1, np.int16)


def soak(rules: Rules, state: tuple[Array, Array, Array], rng: np.random.Generator, steps: int) -> None:
    layout = Layout("planner", rules.players, rules.max_pip)
    buffers = np.zeros(layout.size, np.float32), np.zeros(layout.actions, np.int8)
    try:
        fault, step = play(*state, *roster_for(rules, rng), *buffers, int(rng.integers(2**62)), steps)
    except IndexError:
        raise click.ClickException(f"an index is out of bounds, under {rules}") from None
    if fault:
        raise click.ClickException(f"{FAULTS[fault]}, at step {step} under {rules}")


@click.command(help=__doc__, epilog="Example: python benchmarks/soak.py --steps 1000000")
@click.option("--steps", type=click.IntRange(1), default=100_000_000, show_default=True, help="Moves in all.")
@click.option("--tables", type=click.IntRange(1), default=2000, show_default=True, help="Settings to try.")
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
    growth = max(megabytes) - megabytes[0]
    if growth > _ALLOWED_GROWTH_MB:
        raise click.ClickException(f"memory grew by {growth:.1f} MB")
    click.echo(f"No fault in {tables * each:,} steps at {tables:,} tables. Memory grew by {growth:.1f} MB.")


if __name__ == "__main__":
    main()
