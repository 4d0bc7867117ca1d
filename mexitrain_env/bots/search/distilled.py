"""A small network distilled from the champion, for the many thousands of moves that a search simulates.

It runs one chain search for each decision, where the champion runs several for each legal move.
`python -m mexitrain_training.understudy` fits its weights to the champion's choices.
"""

from __future__ import annotations

from importlib import resources

import numpy as np

from ...core.evidence import may_hold
from ...core.intrinsics import LANES, add_scaled, as_record, copy_vector, count_bits, stack_array
from ...core.jit import float_kernel, kernel
from ...core.legal import needs_cover, open_numbers, trains_for
from ...core.scoring import tile_score
from ...core.table import (
    KNOCK,
    MAX_MOVES,
    MAX_NUMBERS,
    MEXICAN,
    NO_TRAIN,
    Array,
    Record,
    far_of,
    has,
    is_play,
    near_of,
    train_of,
)
from ...core.turn import in_opening_chain
from ...encoding.beliefs import leading_opponent, unseen_with
from ...encoding.chain import CHAIN, PATIENT, TILE_WORTH, find_chain, find_spares
from ..compiled import SCORER, CompiledBot

WEIGHTS_FILE = resources.files(__package__) / "distilled.safetensors"

_SITUATION_NAMES = """tiles chain_tiles chain_pips spare_tiles no_spares fitting_spares leader_tiles urgency
    turns_short own_open must_cover opening boneyard_low""".split()  # noqa: SIM905
_MOVE_NAMES = """knocks passes on_own on_rival pips double uncovered spare_covers next_link spare last_link
    tiles_lost pips_lost rejoins far_spares far_links far_spare_double far_unseen far_double_unseen
    far_offered near_spares near_offered near_unseen owner_urgency owner_lacks_far owner_lacks_near
    leader_lacks_far""".split()  # noqa: SIM905
_SITUATION = np.dtype([(name, "f4") for name in _SITUATION_NAMES])
_MOVE = np.dtype([(name, "f4") for name in _MOVE_NAMES])

SITUATION_WIDTH, MOVE_WIDTH, HIDDEN = len(_SITUATION_NAMES), len(_MOVE_NAMES), LANES
_MAX_INPUTS = SITUATION_WIDTH + MAX_MOVES * MOVE_WIDTH


class DistilledPolicy(CompiledBot):
    """The distilled network, as a compiled player."""

    def __init__(self) -> None:
        super().__init__("strategist-v1", seed=0)
        self.name = "distilled"

    def pack(self, record: Record, start: int) -> list[Array]:
        """Point the player's record at this network, and return its weights."""
        from safetensors.numpy import load

        record["scorer"], record["network"]["start"] = SCORER.address_of(_score), start
        tensors = load(WEIGHTS_FILE.read_bytes())
        return [tensors[name].ravel() for name in ("biases", "situation", "move", "output")]


@kernel
def _score(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    inputs = stack_array(_MAX_INPUTS, np.float32)
    write_inputs(table, hand, moves, inputs)
    _run_network(weights[player.network.start :], inputs, scores[: len(moves)])


@float_kernel
def _run_network(weights: Array, inputs: Array, scores: Array) -> None:
    """Run the hidden layer, which is one SIMD vector wide. All moves share the situation's part of it."""
    shared, sums = stack_array(HIDDEN, np.float32), stack_array(HIDDEN, np.float32)
    copy_vector(weights, 0, shared, 0)
    for row in range(SITUATION_WIDTH):
        add_scaled(shared, inputs[row], weights, (1 + row) * HIDDEN)
    of_moves = weights[(1 + SITUATION_WIDTH) * HIDDEN :]
    for index in range(len(scores)):
        copy_vector(shared, 0, sums, 0)
        for row in range(MOVE_WIDTH):
            add_scaled(sums, inputs[SITUATION_WIDTH + index * MOVE_WIDTH + row], of_moves, row * HIDDEN)
        score = np.float32(0)
        for unit in range(HIDDEN):
            score += max(sums[unit], np.float32(0)) * of_moves[MOVE_WIDTH * HIDDEN + unit]
        scores[index] = score


@kernel
def write_inputs(table: Record, hand: Array, moves: Array, inputs: Array) -> None:
    """Write the network's inputs: SITUATION_WIDTH floats, then MOVE_WIDTH floats for each move."""
    seat, leader = table.seat, leading_opponent(table)
    chain, spares = stack_array(1, CHAIN)[0], stack_array(MAX_NUMBERS, np.int32)
    find_chain(table, hand, table.ends[seat], TILE_WORTH, PATIENT, chain)
    find_spares(table, hand, chain, spares)
    shared = trains_for(seat, table.markers, NO_TRAIN) & ~(1 << seat)
    offered, fitting = open_numbers(table.ends, shared), 0
    for number in range(table.max_pip + 1):
        fitting += count_bits(spares[number]) * has(offered, number)

    row, spare_tiles = as_record(inputs, _SITUATION), table.hand_sizes[seat] - chain.tiles
    row.tiles, row.chain_tiles, row.spare_tiles = table.hand_sizes[seat] / 8, chain.tiles / 4, spare_tiles / 4
    row.chain_pips = chain.pips / (4 * table.max_pip)
    row.no_spares, row.fitting_spares = spare_tiles == 0, fitting / 2
    row.leader_tiles, row.urgency = table.hand_sizes[leader] / 8, 2 / (1 + table.hand_sizes[leader])
    row.turns_short = min(max(chain.turns - table.hand_sizes[leader], -4), 4) / 2
    row.own_open, row.must_cover = has(table.markers, seat), table.pending != NO_TRAIN
    row.opening, row.boneyard_low = in_opening_chain(table), 3 / (3 + table.boneyard)

    for column in range(len(moves) * MOVE_WIDTH):
        inputs[SITUATION_WIDTH + column] = 0
    for index in range(len(moves)):
        move, described = moves[index], as_record(inputs[SITUATION_WIDTH + index * MOVE_WIDTH :], _MOVE)
        if is_play(move):
            _describe_tile(table, hand, chain, spares, move, described)
            _describe_ends(table, hand, shared, leader, move, described)
        else:
            described.knocks, described.passes = move == KNOCK, move != KNOCK


@kernel
def _describe_tile(table: Record, hand: Array, chain: Record, spares: Array, play: int, row: Record) -> None:
    near, far, at_home = near_of(play), far_of(play), train_of(play) == table.seat
    row.on_own, row.pips = at_home, tile_score(table, near, far) / table.max_pip
    row.spare = has(spares[near], far)
    row.next_link = at_home and chain.tiles > 0 and far == chain.numbers[1]
    others = ~(1 << near)
    if near == far:
        row.double = 1
        row.uncovered = needs_cover(table, near, far) and hand[far] & others == 0
        row.spare_covers = spares[far] & others != 0
    row.far_spares = count_bits(spares[far] & others) / 2
    row.far_links = count_bits(hand[far] & ~spares[far] & others) / 2
    row.far_spare_double = near != far and has(spares[far], far)
    row.near_spares = count_bits(spares[near] & ~(1 << far)) / 2

    # A play on the own train loses the chain up to its far end. A play elsewhere loses the chain after it.
    tiles, pips, lost_tiles, lost_pips = 0, 0, chain.tiles * at_home, chain.pips * at_home
    for place in range(chain.tiles - 1, -1, -1):
        a, b = chain.numbers[place], chain.numbers[place + 1]
        is_this = (a == near and b == far) or (a == far and b == near)
        if is_this:
            row.last_link = tiles == 0
            if not at_home and a != b:
                lost_tiles, lost_pips = tiles, pips
        tiles, pips = tiles + 1, pips + a + b
        if at_home and (a == far or (is_this and place == 0)):
            row.rejoins, lost_tiles, lost_pips = 1, place, chain.pips - pips
    row.tiles_lost, row.pips_lost = lost_tiles / 4, lost_pips / (4 * table.max_pip)


@kernel
def _describe_ends(table: Record, hand: Array, shared: int, leader: int, play: int, row: Record) -> None:
    train, near, far = train_of(play), near_of(play), far_of(play)
    unseen, elsewhere = unseen_with(table, hand, far), open_numbers(table.ends, shared & ~(1 << train))
    row.far_unseen, row.far_double_unseen = count_bits(unseen) * 2 / table.max_pip, has(unseen, far)
    row.near_unseen = count_bits(unseen_with(table, hand, near)) * 2 / table.max_pip
    row.far_offered, row.near_offered = has(elsewhere, far), has(elsewhere, near)
    row.leader_lacks_far = may_hold(table, leader, far) <= 1
    if train != table.seat and train != MEXICAN:
        row.on_rival, row.owner_urgency = 1, 2 / (1 + table.hand_sizes[train])
        row.owner_lacks_far = may_hold(table, train, far) <= 1
        row.owner_lacks_near = may_hold(table, train, near) <= 1
