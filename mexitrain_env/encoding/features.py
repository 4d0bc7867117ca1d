"""A row of features for each legal move, made from the table and the mover's hand alone.

`feature_names.py` says what each feature means. Their values are frozen, since trained models read them.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.intrinsics import as_record, count_bits, fetch_some, highest_bit, lowest_bit, stack_array
from ..core.jit import inline_kernel, kernel
from ..core.legal import (
    holds_any,
    is_dead_double,
    open_numbers,
    owes_a_cover,
    playable_ends,
    trains_in_turn,
    usable_trains,
)
from ..core.scoring import DOUBLE_BLANK_PENALTY, tile_score
from ..core.table import (
    KNOCK,
    KNOCKING,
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
    seat_after,
    set_size,
    train_in_slot,
    train_of,
)
from ..core.turn import in_opening_chain
from .beliefs import (
    BELIEFS,
    chances_to_reply,
    count_unseen,
    estimate_holders,
    gladly_plays,
    places_for,
    unseen_with,
)
from .chain import weigh_again
from .feature_names import FEATURE_COUNT, FEATURE_LIMIT, FEATURE_ROW
from .lookahead import (
    OUTLOOK,
    PLAN,
    best_hurried_chain,
    best_spare_run,
    look_at_hand,
    offered_numbers,
    plan_after,
    shared_trains,
)

MAX_FEATURE_FLOATS = MAX_MOVES * FEATURE_COUNT

# In a hurry, pips matter and tiles hardly do. The round may outlast the leader's tiles by a few turns.
_HURRIED_TILE_WORTH = 2
_TURNS_OF_GRACE = 3

# The hand size that is written when the table has no opponent of some kind.
_NO_SUCH_RIVAL = 16

# How hard a tile is to get rid of, by how many unseen tiles could open a train for it.
_RARITY = 4 / (4 + np.arange(2 * MAX_NUMBERS))


@inline_kernel
def describe_moves(table: Record, hand: Array, moves: Array, rows: Array) -> None:
    """Write FEATURE_COUNT floats for each of the mover's legal moves, one row after another."""
    describe_moves_fetching(table, hand, moves, rows, rows[:0])


@kernel
def describe_moves_fetching(table: Record, hand: Array, moves: Array, rows: Array, output: Array) -> None:
    """Do as `describe_moves`, and meanwhile fetch into the cache an `output` that will be written next."""
    outlook, plan, beliefs = stack_array(1, OUTLOOK)[0], stack_array(1, PLAN)[0], stack_array(1, BELIEFS)[0]
    at = fetch_some(output, 0)
    look_at_hand(table, hand, table.seat, outlook)
    at = fetch_some(output, at)
    count_unseen(table, hand, beliefs)
    estimate_holders(table, _ends_in_reach(table, hand), beliefs)
    at = fetch_some(output, at)
    now, leader = outlook.now, beliefs.leader
    horizon = table.hand_sizes[leader] + _TURNS_OF_GRACE
    if outlook.tree.whole:
        weigh_again(outlook.tree, _HURRIED_TILE_WORTH, horizon - 1)
    situation = stack_array(FEATURE_COUNT, np.float32)
    for column in range(FEATURE_COUNT):
        situation[column] = 0
    write_situation_features(table, hand, outlook.listed.pips, beliefs, as_record(situation, FEATURE_ROW))

    hurried, most_hurried = stack_array(MAX_MOVES, np.float64), 0.0
    # A local row cannot overlap the table, so LLVM need not read the table again after each feature.
    floats = stack_array(FEATURE_COUNT, np.float32)
    row = as_record(floats, FEATURE_ROW)
    for index in range(len(moves)):
        move, finished = moves[index], rows[index * FEATURE_COUNT :]
        for column in range(FEATURE_COUNT):
            floats[column] = situation[column]
        at = fetch_some(output, at)
        plan_after(table, outlook, move, plan)
        offered = offered_numbers(table, plan)
        write_planner_features(table, outlook, leader, plan, offered, move, row)
        _write_chain_features(table, now, leader, plan, offered, row)
        at = fetch_some(output, at)
        _write_spare_features(table, outlook.listed, beliefs, plan, offered, row)
        _write_reply_features(table, beliefs, plan, row)
        if is_play(move):
            _write_end_features(table, beliefs, now, plan, move, row)
        at = fetch_some(output, at)
        hurried[index] = _write_hurry_features(table, outlook, horizon, plan, row)
        most_hurried = max(most_hurried, hurried[index])
        for column in range(FEATURE_COUNT):
            finished[column] = _within_limit(floats[column])
    for index in range(len(moves)):
        gain = np.float32(hurried[index] - most_hurried)
        as_record(rows[index * FEATURE_COUNT :], FEATURE_ROW).hurried_gain = _within_limit(gain)


@kernel
def _ends_in_reach(table: Record, hand: Array) -> int:
    """Return one bit for each number that is an open end now, or could be after the mover's move."""
    trains, numbers = usable_trains(table), 0
    for slot in range(table.players + 1):
        train = train_in_slot(table, table.seat, slot)
        numbers |= 1 << table.ends[train] | playable_ends(table, hand, trains, train)
    return numbers


@kernel
def tile_unit(table: Record) -> float:
    """Return the scale of a single tile's score: an average tile is 1."""
    return 1 / table.max_pip


@kernel
def hand_unit(table: Record) -> float:
    """Return the scale of a hand's score: five average tiles are 1."""
    return 0.2 / table.max_pip


@inline_kernel
def hold_within_limit(features: Array) -> None:
    """Clip features to FEATURE_LIMIT, in place."""
    for index in range(len(features)):
        features[index] = _within_limit(features[index])


@kernel
def _within_limit(feature: Any) -> Any:
    return min(max(feature, np.float32(-FEATURE_LIMIT)), np.float32(FEATURE_LIMIT))


@inline_kernel
def write_planner_features(
    table: Record, outlook: Record, leader: int, plan: Record, offered: int, move: int, row: Record
) -> None:
    """Write the features of the `planner` observation for one move, into a row of zeros."""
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


@inline_kernel
def _write_chain_features(
    table: Record, now: Record, leader: int, plan: Record, offered: int, row: Record
) -> None:
    """Write the features about the chain that the move leaves."""
    seat, chain = table.seat, plan.chain
    left = table.hand_sizes[seat] - plan.tiles_shed
    row.goes_out = left == 0 and not owes_a_cover(table, plan.pending)
    row.all_in_chain = left == chain.tiles
    row.turns_to_go_out = (chain.turns + left - chain.tiles) / 8

    turns_in_time = table.hand_sizes[leader] - 1
    turn, first, first_three, in_time, also_fit = 0, 0, 0, 0, 0
    for place in range(chain.tiles):
        near, far = chain.numbers[place], chain.numbers[place + 1]
        score = tile_score(table, near, far)
        first += score if turn < 1 else 0
        first_three += score if turn < 3 else 0
        in_time += score if turn < turns_in_time else 0
        also_fit += has(offered, near) | has(offered, far)
        turn += near != far
    row.chain_ends_in_double = chain.turns > turn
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


@inline_kernel
def _write_spare_features(
    table: Record, listed: Record, beliefs: Record, plan: Record, offered: int, row: Record
) -> None:
    """Write the features about the spare tiles, which are those outside that chain."""
    links, doubles, heaviest, heaviest_fitting, waiting, spare_numbers = 0, 0, 0, 0, 0, 0
    for number in range(table.max_pip + 1):
        others = plan.spares[number]
        spare_numbers |= others
        links += max(count_bits(others) - 1, 0)
        doubles += has(others, number)
        score = number + highest_bit(others) if others else 0
        heaviest = max(heaviest, score)
        heaviest_fitting = max(heaviest_fitting, score * has(offered, number))
        waiting |= (others & ~offered & (2 << number) - 1 != 0) << number
    if table.double_blank_50 and has(plan.spares[0], 0):
        heaviest = DOUBLE_BLANK_PENALTY
        heaviest_fitting = DOUBLE_BLANK_PENALTY if has(offered, 0) else heaviest_fitting

    wait, wait_pips, worst_wait = 0.0, 0.0, 0.0
    waiting &= ~offered  # These are the high ends of the spare tiles that fit nowhere.
    while waiting:
        high = lowest_bit(waiting)
        waiting &= waiting - 1
        lows = plan.spares[high] & ~offered & (2 << high) - 1
        while lows:
            low = lowest_bit(lows)
            lows &= lows - 1
            outlets = beliefs.unseen[high] + beliefs.unseen[low] * (low != high)
            rarity = _RARITY[outlets]
            wait += rarity
            wait_pips += rarity * tile_score(table, high, low)
            worst_wait = max(worst_wait, rarity)
    row.spare_links = links / 3
    row.spare_doubles = doubles
    row.heaviest_spare = heaviest * tile_unit(table)
    row.heaviest_fitting_spare = heaviest_fitting * tile_unit(table)
    row.spare_wait = wait
    row.spare_wait_pips = wait_pips * tile_unit(table)
    row.worst_spare_wait = worst_wait

    best, starts = 0, offered & spare_numbers
    while starts:
        value, tiles, pips = best_spare_run(table, listed, plan, lowest_bit(starts))
        starts &= starts - 1
        if value > best:
            best = value
            row.spare_run_tiles = tiles / 3
            row.spare_run_pips = pips * hand_unit(table)


@inline_kernel
def _write_hurry_features(table: Record, outlook: Record, horizon: int, plan: Record, row: Record) -> float:
    """Write the features for a round that is about to end. Return this move's part of `hurried_gain`."""
    value, tiles = best_hurried_chain(table, outlook, plan, _HURRIED_TILE_WORTH, horizon - 1)
    weighted = value / horizon
    row.hurried_pips = weighted * hand_unit(table)
    row.hurried_tiles = tiles / 5
    row.hurried_risk = (outlook.listed.pips - plan.pips_shed - weighted) * hand_unit(table)
    return (weighted + plan.pips_shed + _HURRIED_TILE_WORTH * plan.tiles_shed) * tile_unit(table)


@inline_kernel
def write_situation_features(table: Record, hand: Array, pips: int, beliefs: Record, row: Record) -> None:
    """Write the features that are the same for every move. `pips` is the hand's score."""
    seat, opponents = table.seat, table.players - 1
    leader, following = beliefs.leader, seat_after(table, seat, 1)
    runner_up, closed_leader, unbroken_leader = _NO_SUCH_RIVAL, _NO_SUCH_RIVAL, _NO_SUCH_RIVAL
    tiles, streaks = 0, 0
    for places in range(1, table.players):
        other = seat_after(table, seat, places)
        held = table.hand_sizes[other]
        tiles += held
        streaks += table.own_streak[other]
        if other == leader:
            row.leader_distance = places / table.players
        else:
            runner_up = min(runner_up, held)
        if not has(table.markers, other):
            closed_leader = min(closed_leader, held)
        if not table.draws[other]:
            unbroken_leader = min(unbroken_leader, held)
    unseen, unseen_pips = tiles + table.boneyard, 0
    for number in range(table.max_pip + 1):
        unseen_pips += number * (beliefs.unseen[number] + has(unseen_with(table, hand, number), number))
    if table.double_blank_50 and has(unseen_with(table, hand, 0), 0):
        unseen_pips += DOUBLE_BLANK_PENALTY

    row.hand_tiles = table.hand_sizes[seat] / 8
    row.hand_pips = pips * hand_unit(table) / 2
    row.own_open = has(table.markers, seat)
    row.must_cover = table.pending != NO_TRAIN
    row.opening_turn = in_opening_chain(table)
    row.asked_to_knock = table.phase == KNOCKING
    row.boneyard = table.boneyard / unseen
    row.boneyard_low = 3 / (3 + table.boneyard)
    row.table_share = 1 - (unseen + table.hand_sizes[seat]) / set_size(table)
    row.unseen_pips = unseen_pips / unseen * tile_unit(table)
    row.per_rival = 1 / opponents
    row.set_size = table.max_pip / 12
    row.knock_rule = table.knock
    row.strict_rule = table.strict_doubles
    row.leader_urgency = 1 / table.hand_sizes[leader]
    row.leader_open = has(table.markers, leader)
    row.leader_streak = table.own_streak[leader] / 4
    row.leader_draws = table.draws[leader] / 3
    row.leader_train = table.lengths[leader] / 8
    row.runner_up_tiles = runner_up / 8
    row.closed_leader_tiles = closed_leader / 8
    row.unbroken_leader_tiles = unbroken_leader / 8
    row.next_tiles = table.hand_sizes[following] / 8
    row.next_open = has(table.markers, following)
    row.rivals_tiles = tiles / opponents / 8
    row.rivals_open = count_bits(table.markers & ~(1 << seat)) / opponents
    row.rivals_streak = streaks / opponents / 4


@inline_kernel
def _write_end_features(
    table: Record, beliefs: Record, now: Record, plan: Record, play: int, row: Record
) -> None:
    """Write the features about the end that a play covers and the one that it leaves."""
    train, near = train_of(play), near_of(play)
    far, leader = plan.ends[train], beliefs.leader
    elsewhere = open_numbers(plan.ends, (plan.markers | 1 << MEXICAN) & ~(1 << train))
    row.far_double_unseen = has(unseen_with(table, now.hand, far), far)
    row.far_spares = count_bits(plan.spares[far]) / 2
    row.far_chain_tiles = count_bits(plan.hand[far] & ~plan.spares[far]) / 2
    row.far_repeated = has(elsewhere, far)
    row.near_repeated = has(elsewhere, near)
    row.near_unseen = beliefs.unseen[near] * 2 / table.max_pip
    row.next_holds_far = beliefs.holds[seat_after(table, table.seat, 1), far]
    row.leader_holds_far = beliefs.holds[leader, far]
    row.dead_double = near == far_of(play) and is_dead_double(table, near)
    if train != table.seat and train != MEXICAN:
        row.owner_tiles = table.hand_sizes[train] / 8
        row.owner_is_leader = train == leader
        row.owner_holds_far = beliefs.holds[train, far]
        row.owner_holds_near = beliefs.holds[train, near]

    uncovered = plan.pending != NO_TRAIN
    if uncovered and table.boneyard:
        row.draw_covers = beliefs.unseen[far] / max(places_for(table, far), 1)
    holders, nobody, far_left, near_left, stalled = 0.0, 1.0, 1.0, 1.0, 0.0
    for places in range(1, table.players):
        other = seat_after(table, table.seat, places)
        holders += beliefs.holds[other, far]
        nobody *= 1 - beliefs.holds[other, far]
        far_left *= 1 - gladly_plays(beliefs, other, far)
        near_left *= 1 - gladly_plays(beliefs, other, near)
        if uncovered:
            stalled += nobody
            if other == leader:
                row.leader_stalled = nobody
    row.rivals_hold_far = holders / (table.players - 1)
    row.nobody_holds_far = nobody
    row.rivals_spare_far = 1 - far_left
    row.rivals_spare_near = 1 - near_left
    row.rivals_stalled = stalled / (table.players - 1)


@inline_kernel
def _write_reply_features(table: Record, beliefs: Record, plan: Record, row: Record) -> None:
    """Write the features about what the opponents can do next."""
    leader = beliefs.leader
    can_play, can_shed = 0.0, 0.0
    for places in range(1, table.players):
        other = seat_after(table, table.seat, places)
        trains = trains_in_turn(table, places, plan.markers, plan.pending)
        elsewhere = open_numbers(plan.ends, trains & ~(1 << other))
        plays, sheds = chances_to_reply(beliefs, other, (trains >> other & 1) << plan.ends[other], elsewhere)
        can_play += plays
        can_shed += sheds
        if places == 1:
            row.next_can_play, row.next_can_shed = plays, sheds
        if other == leader:
            row.leader_can_play, row.leader_can_shed = plays, sheds
    row.rivals_can_play = can_play / (table.players - 1)
    row.rivals_can_shed = can_shed / (table.players - 1)

    all_spoiled = 1.0
    trains = shared_trains(table, plan)
    while trains:
        train = lowest_bit(trains)
        trains &= trains - 1
        end = plan.ends[train]
        if plan.spares[end]:
            left_alone = 1.0
            for places in range(1, table.players):
                other = seat_after(table, table.seat, places)
                wants = gladly_plays(beliefs, other, end)
                left_alone *= 1 - (beliefs.holds[other, end] if other == train else wants)
            all_spoiled *= 1 - left_alone
    row.fit_survives = 1 - all_spoiled
