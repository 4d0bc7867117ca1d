"""Move features about the rivals and the state of the table."""

from __future__ import annotations

from ..core.intrinsics import count_bits, lowest_bit
from ..core.jit import kernel
from ..core.legal import is_dead_double, open_numbers, trains_in_turn
from ..core.scoring import DOUBLE_BLANK_PENALTY, hand_score
from ..core.table import (
    KNOCKING,
    MEXICAN,
    NO_TRAIN,
    Array,
    Record,
    far_of,
    has,
    near_of,
    seat_after,
    set_size,
    train_of,
)
from ..core.turn import in_opening_chain
from .beliefs import holds_one_of, places_for, spares_one_of, unseen_with
from .hand_features import hand_unit, shared_trains, tile_unit

# Stands for the hand size of a kind of rival that the table does not have.
_NO_SUCH_RIVAL = 16


@kernel
def write_situation_features(table: Record, hand: Array, beliefs: Record, row: Record) -> None:
    """The features that are the same for every move."""
    seat, rivals = table.seat, table.players - 1
    leader, following = beliefs.leader, seat_after(table, seat, 1)
    runner_up, closed_leader, unbroken_leader = _NO_SUCH_RIVAL, _NO_SUCH_RIVAL, _NO_SUCH_RIVAL
    tiles, streaks = 0, 0
    for places in range(1, table.players):
        rival = seat_after(table, seat, places)
        held = table.hand_sizes[rival]
        tiles += held
        streaks += table.own_streak[rival]
        if rival == leader:
            row.leader_distance = places / table.players
        else:
            runner_up = min(runner_up, held)
        if not has(table.markers, rival):
            closed_leader = min(closed_leader, held)
        if not table.draws[rival]:
            unbroken_leader = min(unbroken_leader, held)
    unseen, unseen_pips = tiles + table.boneyard, 0
    for number in range(table.max_pip + 1):
        unseen_pips += number * (beliefs.unseen[number] + has(unseen_with(table, hand, number), number))
    if table.double_blank_50 and has(unseen_with(table, hand, 0), 0):
        unseen_pips += DOUBLE_BLANK_PENALTY

    row.hand_tiles = table.hand_sizes[seat] / 8
    row.hand_pips = hand_score(table, hand) * hand_unit(table) / 2
    row.own_open = has(table.markers, seat)
    row.must_cover = table.pending != NO_TRAIN
    row.opening_turn = in_opening_chain(table)
    row.asked_to_knock = table.phase == KNOCKING
    row.boneyard = table.boneyard / unseen
    row.boneyard_low = 3 / (3 + table.boneyard)
    row.table_share = 1 - (unseen + table.hand_sizes[seat]) / set_size(table)
    row.unseen_pips = unseen_pips / unseen * tile_unit(table)
    row.per_rival = 1 / rivals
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
    row.rivals_tiles = tiles / rivals / 8
    row.rivals_open = count_bits(table.markers & ~(1 << seat)) / rivals
    row.rivals_streak = streaks / rivals / 4


@kernel
def write_end_features(
    table: Record, beliefs: Record, now: Record, plan: Record, play: int, row: Record
) -> None:
    """The features about the end that a play covers and the one that it leaves."""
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
        rival = seat_after(table, table.seat, places)
        holders += beliefs.holds[rival, far]
        nobody *= 1 - beliefs.holds[rival, far]
        far_left *= 1 - spares_one_of(table, beliefs, rival, 1 << far)
        near_left *= 1 - spares_one_of(table, beliefs, rival, 1 << near)
        if uncovered:
            stalled += nobody
            if rival == leader:
                row.leader_stalled = nobody
    row.rivals_hold_far = holders / (table.players - 1)
    row.nobody_holds_far = nobody
    row.rivals_spare_far = 1 - far_left
    row.rivals_spare_near = 1 - near_left
    row.rivals_stalled = stalled / (table.players - 1)


@kernel
def write_reply_features(table: Record, beliefs: Record, plan: Record, row: Record) -> None:
    """The features about what the rivals can do next."""
    leader = beliefs.leader
    can_play, can_shed = 0.0, 0.0
    for places in range(1, table.players):
        rival = seat_after(table, table.seat, places)
        trains = trains_in_turn(table, places, plan.markers, plan.pending)
        plays = holds_one_of(beliefs, rival, open_numbers(plan.ends, trains))
        sheds = spares_one_of(table, beliefs, rival, open_numbers(plan.ends, trains & ~(1 << rival)))
        can_play += plays
        can_shed += sheds
        if places == 1:
            row.next_can_play, row.next_can_shed = plays, sheds
        if rival == leader:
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
                rival = seat_after(table, table.seat, places)
                wants = spares_one_of(table, beliefs, rival, 1 << end)
                left_alone *= 1 - (beliefs.holds[rival, end] if rival == train else wants)
            all_spoiled *= 1 - left_alone
    row.fit_survives = 1 - all_spoiled
