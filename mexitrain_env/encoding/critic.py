"""What a critic may see in training: every hand, and the top of the boneyard. No player ever reads it."""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import as_record, copy_record, count_bits, stack_array
from ..core.jit import kernel
from ..core.legal import holds_any, open_numbers, trains_for, trains_in_turn
from ..core.scoring import hand_score, tile_score
from ..core.table import (
    MAX_PLAYERS,
    NO_TRAIN,
    OVER,
    Array,
    Record,
    far_of,
    has,
    near_of,
    next_tile,
    seat_after,
    set_size,
)
from .beliefs import BELIEFS, count_unseen
from .feature_names import FEATURE_COUNT, FEATURE_ROW, FEATURES, SITUATION_FEATURES
from .features import hand_unit, hold_within_limit, write_situation_features
from .lookahead import OUTLOOK, PLAN, look_at_hand
from .observations import write_basic, write_tiles

_SEAT_NAMES = [
    "tiles",
    "pips",
    "chain_tiles",
    "chain_turns",
    "chain_pips",
    "spare_tiles",
    "spare_pips",
    "fitting_spares",
    "all_in_chain",
    "nearly_out",
    "turns_needed",
    "turns_behind",
    "pips_at_end",
    "open",
    "can_play",
    "draw_fits",
    "distance",
    "holds_my_numbers",
]
_SEAT = np.dtype([(name, "f4") for name in _SEAT_NAMES])
_SEAT_WIDTH = len(_SEAT_NAMES)
_ALL_SEATS = MAX_PLAYERS * _SEAT_WIDTH

_SITUATION_START = FEATURES.index(next(iter(SITUATION_FEATURES)))
_SITUATION_WIDTH = len(SITUATION_FEATURES)

# After the situation come summaries of: the mover, the next seat, the two opponents nearest to going
# out, and the opponents' mean. So the width does not depend on the number of seats.
_PICKED_SEATS = 4
CRITIC_WIDTH = _SITUATION_WIDTH + (_PICKED_SEATS + 1) * _SEAT_WIDTH
WIDTH_WITHOUT_HANDS = _SITUATION_WIDTH

_TURNS_FOR_AN_UNFIT_SPARE = 2.5


@kernel
def write_every_hand(tables: Array, hands: Array, state: Array) -> None:
    """Write the PettingZoo env's state: seat 0's basic observation, and then each other seat's hand."""
    table = tables[0]
    at = write_basic(table, hands[0], 0, state)
    for seat in range(1, table.players):
        write_tiles(table, hands[seat], state[at:])
        at += set_size(table)


@kernel
def write_critic_view(table: Record, hands: Array, deck: Array, out: Array) -> None:
    """Write CRITIC_WIDTH floats, from the seat to move. They are zeros for a finished game."""
    if table.phase == OVER:
        for column in range(CRITIC_WIDTH):
            out[column] = 0
        return
    _write_situation(table, hands[table.seat], out[:_SITUATION_WIDTH])
    plans, rows = stack_array(MAX_PLAYERS, PLAN), stack_array(_ALL_SEATS, np.float32)
    needs, outlook = stack_array(MAX_PLAYERS, np.float64), stack_array(1, OUTLOOK)[0]
    soonest, first, second = np.inf, 1, 1
    for places in range(table.players):
        seat = seat_after(table, table.seat, places)
        look_at_hand(table, hands[seat], seat, outlook)
        copy_record(outlook.now, plans[places])
        row = as_record(rows[places * _SEAT_WIDTH :], _SEAT)
        row.distance = places / table.players
        needs[places] = _describe_seat(table, seat, plans[places], plans[0], deck, row) + row.distance
        soonest = min(soonest, needs[places])
        if places > 1 and needs[places] < needs[first]:
            first, second = places, first
        elif places > 1 and (second == first or needs[places] < needs[second]):
            second = places
    for places in range(table.players):
        row = as_record(rows[places * _SEAT_WIDTH :], _SEAT)
        row.turns_behind = min(needs[places] - soonest, 12) / 4
        row.pips_at_end = row.pips - _pips_laid(table, plans[places].chain, soonest - row.distance)

    for column in range(_SEAT_WIDTH):
        summaries, total = out[_SITUATION_WIDTH + column :], 0.0
        for index, places in enumerate((0, 1, first, second)):
            summaries[index * _SEAT_WIDTH] = rows[places * _SEAT_WIDTH + column]
        for places in range(1, table.players):
            total += rows[places * _SEAT_WIDTH + column]
        summaries[_PICKED_SEATS * _SEAT_WIDTH] = total / (table.players - 1)


@kernel
def _write_situation(table: Record, hand: Array, out: Array) -> None:
    beliefs, features = stack_array(1, BELIEFS)[0], stack_array(FEATURE_COUNT, np.float32)
    for column in range(FEATURE_COUNT):
        features[column] = 0
    count_unseen(table, hand, beliefs)
    write_situation_features(table, hand, hand_score(table, hand), beliefs, as_record(features, FEATURE_ROW))
    for column in range(_SITUATION_WIDTH):
        out[column] = features[_SITUATION_START + column]
    hold_within_limit(out)


@kernel
def _describe_seat(table: Record, seat: int, plan: Record, movers: Record, deck: Array, row: Record) -> float:
    """Summarise a seat, but for comparisons with others. Return the turns that it needs to go out."""
    chain = plan.chain
    spare = table.hand_sizes[seat] - chain.tiles
    offered = open_numbers(table.ends, trains_for(seat, table.markers, NO_TRAIN) & ~(1 << seat))
    places = (seat - table.seat) % table.players
    wanted = open_numbers(table.ends, trains_in_turn(table, places, table.markers, table.pending))
    fitting, in_common = 0, 0
    for number in range(table.max_pip + 1):
        fitting += count_bits(plan.spares[number]) if has(offered, number) else 0
        in_common += plan.spares[number] != 0 and movers.spares[number] != 0
    fitting = min(fitting, spare)
    needed = chain.turns + fitting + _TURNS_FOR_AN_UNFIT_SPARE * (spare - fitting)
    row.tiles = table.hand_sizes[seat] / 8
    row.pips = hand_score(table, plan.hand) * hand_unit(table)
    row.chain_tiles = chain.tiles / 5
    row.chain_turns = chain.turns / 5
    row.chain_pips = chain.pips * hand_unit(table)
    row.spare_tiles = spare / 4
    row.spare_pips = row.pips - row.chain_pips
    row.fitting_spares = fitting / 2
    row.all_in_chain = spare == 0
    row.nearly_out = 1 / max(needed, 1)  # A seat with no tile left may still owe a cover.
    row.turns_needed = needed / 10
    row.open = has(table.markers, seat)
    row.can_play = holds_any(plan.hand, wanted)
    row.holds_my_numbers = in_common / 4
    row.draw_fits = 0
    if table.boneyard:
        top = next_tile(table, deck)
        row.draw_fits = has(wanted, near_of(top)) or has(wanted, far_of(top))
    return needed


@kernel
def _pips_laid(table: Record, chain: Record, turns: float) -> float:
    pips, turn = 0, 0
    for place in range(chain.tiles):
        near, far = chain.numbers[place], chain.numbers[place + 1]
        pips += tile_score(table, near, far) if turn + 0.999 < turns else 0
        turn += near != far
    return pips * hand_unit(table)
