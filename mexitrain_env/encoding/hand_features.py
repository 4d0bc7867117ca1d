"""Move features about the mover's own hand and chain."""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import count_bits, lowest_bit, stack_array
from ..core.jit import kernel
from ..core.legal import holds_any, open_numbers, owes_a_cover, trains_for
from ..core.scoring import tile_score
from ..core.table import KNOCK, MEXICAN, NO_TRAIN, Array, Record, far_of, has, is_play, near_of, train_of
from .beliefs import unseen_with
from .chain import CHAIN, PATIENT, TILE_WORTH
from .feature_names import FEATURE_LIMIT
from .lookahead import search_chain

# In a hurry, pips matter and tiles hardly do. The round may outlast the leader's tiles by a few turns.
_HURRIED_TILE_WORTH = 2
_TURNS_OF_GRACE = 3


@kernel
def tile_unit(table: Record) -> float:
    """Scores of single tiles are measured in average tiles, and those of hands in five times that."""
    return 1 / table.max_pip


@kernel
def hand_unit(table: Record) -> float:
    return 0.2 / table.max_pip


@kernel
def hold_within_limit(features: Array) -> None:
    limit = np.float32(FEATURE_LIMIT)
    for index in range(len(features)):
        features[index] = min(max(features[index], -limit), limit)


@kernel
def shared_trains(table: Record, plan: Record) -> int:
    """One bit for each train, other than its own, that the mover may use when no double is pending."""
    return trains_for(table.seat, plan.markers, NO_TRAIN) & ~(1 << table.seat)


@kernel
def write_planner_features(
    table: Record, outlook: Record, leader: int, plan: Record, move: int, row: Record
) -> None:
    seat, now, chain = table.seat, outlook.now, plan.chain
    row.legal = 1
    row.knocks = move == KNOCK
    if is_play(move):
        train = train_of(move)
        row.on_own = train == seat
        row.on_mexican = train == MEXICAN
        row.on_rival = train != seat and train != MEXICAN
        row.closes_train = train == seat and has(table.markers, seat)
        row.is_double = near_of(move) == far_of(move)
        row.uncovered_double = plan.pending != NO_TRAIN
        row.far_unseen = count_bits(unseen_with(table, now.hand, plan.ends[train])) * 2 / table.max_pip
    row.pips_shed = plan.pips_shed * tile_unit(table)
    row.keeps_chain = plan.loss <= 0
    row.chain_loss = plan.loss / 64
    row.chain_tiles = chain.tiles / 5
    row.chain_pips = chain.pips * hand_unit(table)
    row.chain_turns = chain.turns / 5
    row.spare_tiles = (table.hand_sizes[seat] - plan.tiles_shed - chain.tiles) / 4
    row.spare_pips = (outlook.listed.pips - plan.pips_shed - chain.pips) * hand_unit(table)
    row.leader_tiles = table.hand_sizes[leader] / 8

    offered = open_numbers(plan.ends, shared_trains(table, plan))
    fitting, stranded = 0, 0
    while offered:  # A tile that fits at both ends is counted at the higher one.
        number = lowest_bit(offered)
        offered &= offered - 1
        fitting += count_bits(plan.spares[number] & ~offered)
    doubles = outlook.listed.numbers_doubled
    while doubles:
        stranded += plan.spares[lowest_bit(doubles)] == doubles & -doubles
        doubles &= doubles - 1
    row.spares_that_fit = fitting / 2
    row.stranded_doubles = stranded


@kernel
def write_chain_features(table: Record, now: Record, leader: int, plan: Record, row: Record) -> None:
    seat, chain = table.seat, plan.chain
    left = table.hand_sizes[seat] - plan.tiles_shed
    row.goes_out = left == 0 and not owes_a_cover(table, plan.pending)
    row.all_in_chain = left == chain.tiles
    row.turns_to_go_out = (chain.turns + left - chain.tiles) / 8

    offered = open_numbers(plan.ends, shared_trains(table, plan))
    turns_in_time = table.hand_sizes[leader] - 1
    turn, first, first_three, in_time, also_fit = 0, 0, 0, 0, 0
    for place in range(chain.tiles):
        near, far = chain.numbers[place], chain.numbers[place + 1]
        score = tile_score(table, near, far)
        first += score if turn < 1 else 0
        first_three += score if turn < 3 else 0
        in_time += score if turn < turns_in_time else 0
        also_fit += has(offered, near) or has(offered, far)
        turn += near != far
        row.chain_ends_in_double = near == far
    row.chain_pips_1 = first * tile_unit(table)
    row.chain_pips_3 = first_three * hand_unit(table)
    row.chain_pips_in_time = in_time * hand_unit(table)
    row.chain_fits_shared = also_fit / 3

    held, spare_numbers = 0, 0
    for number in range(table.max_pip + 1):
        held |= plan.hand[number]
        spare_numbers |= plan.spares[number]
    own_end = plan.ends[seat]
    at_tail = unseen_with(table, now.hand, chain.numbers[chain.tiles])
    at_own_end = unseen_with(table, now.hand, own_end)
    row.tail_unseen = count_bits(at_tail) * 2 / table.max_pip
    row.tail_bridges = count_bits(at_tail & spare_numbers) / 3
    row.own_end_tiles = count_bits(plan.hand[own_end]) / 2
    row.own_end_recovery = count_bits(at_own_end & held) / max(count_bits(at_own_end), 1)
    row.can_play_next = holds_any(plan.hand, offered | 1 << own_end)
    row.numbers_held = count_bits(held) / (table.max_pip + 1)
    row.spare_numbers = count_bits(spare_numbers) / (table.max_pip + 1)


@kernel
def write_spare_features(table: Record, listed: Record, beliefs: Record, plan: Record, row: Record) -> None:
    offered = open_numbers(plan.ends, shared_trains(table, plan))
    links, doubles, heaviest, heaviest_fitting = 0, 0, 0, 0
    wait, wait_pips, worst_wait = 0.0, 0.0, 0.0
    for high in range(table.max_pip + 1):
        links += max(count_bits(plan.spares[high]) - 1, 0)
        lows = plan.spares[high] & (2 << high) - 1
        while lows:
            low = lowest_bit(lows)
            lows &= lows - 1
            score = tile_score(table, high, low)
            doubles += high == low
            heaviest = max(heaviest, score)
            if has(offered, high) or has(offered, low):
                heaviest_fitting = max(heaviest_fitting, score)
            else:
                outlets = beliefs.unseen[high] + (beliefs.unseen[low] if low != high else 0)
                rarity = 4 / (4 + outlets)
                wait += rarity
                wait_pips += rarity * score
                worst_wait = max(worst_wait, rarity)
    row.spare_links = links / 3
    row.spare_doubles = doubles
    row.heaviest_spare = heaviest * tile_unit(table)
    row.heaviest_fitting_spare = heaviest_fitting * tile_unit(table)
    row.spare_wait = wait
    row.spare_wait_pips = wait_pips * tile_unit(table)
    row.worst_spare_wait = worst_wait

    run = stack_array(1, CHAIN)[0]
    best = 0
    while offered:
        number = lowest_bit(offered)
        offered &= offered - 1
        if plan.spares[number]:
            search_chain(table, listed, plan.spares, plan.spares_mask, number, TILE_WORTH, PATIENT, run)
            if run.value > best:
                best = run.value
                row.spare_run_tiles = run.tiles / 3
                row.spare_run_pips = run.pips * hand_unit(table)


@kernel
def write_hurry_features(table: Record, listed: Record, leader: int, plan: Record, row: Record) -> float:
    """Write all but `hurried_gain`, and return this move's part of it."""
    horizon = table.hand_sizes[leader] + _TURNS_OF_GRACE
    chain = stack_array(1, CHAIN)[0]
    search_chain(
        table,
        listed,
        plan.hand,
        plan.hand_mask,
        plan.ends[table.seat],
        _HURRIED_TILE_WORTH,
        horizon - 1,
        chain,
    )
    weighted = chain.value / horizon
    row.hurried_pips = weighted * hand_unit(table)
    row.hurried_tiles = chain.tiles / 5
    row.hurried_risk = (listed.pips - plan.pips_shed - weighted) * hand_unit(table)
    return (weighted + plan.pips_shed + _HURRIED_TILE_WORTH * plan.tiles_shed) * tile_unit(table)
