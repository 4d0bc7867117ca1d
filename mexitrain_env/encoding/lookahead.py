"""The mover's hand and chain as they will stand when a move, and the cover it commits to, are made."""

from __future__ import annotations

import numpy as np

from ..core.jit import kernel
from ..core.legal import needs_cover
from ..core.machine import highest_bit, scratch
from ..core.scoring import tile_score
from ..core.table import (
    MAX_NUMBERS,
    MAX_TRAINS,
    NO_TRAIN,
    Array,
    Record,
    add_tile,
    copy_tiles,
    far_of,
    has,
    is_play,
    near_of,
    remove_tile,
    train_of,
)
from .chain import CHAIN, PATIENT, TILE_WORTH, chain_worth, find_chain, find_spares

PLAN = np.dtype(
    [
        ("chain", CHAIN),  # the best one for the mover's own train
        ("hand", "i4", (MAX_NUMBERS,)),
        ("spares", "i4", (MAX_NUMBERS,)),  # the hand less the chain
        ("ends", "i1", (MAX_TRAINS,)),
        ("markers", "i8"),
        ("pending", "i8"),  # the train of a double that the mover cannot cover from its hand
        ("tiles_shed", "i8"),
        ("pips_shed", "i8"),
        ("loss", "i8"),  # of the chain's worth, not counting what was laid on the own train
    ],
    align=True,
)


@kernel
def _copy_chain(source: Record, target: Record) -> None:
    target.value, target.tiles = source.value, source.tiles
    target.pips, target.turns = source.pips, source.turns
    for place in range(source.tiles + 1):
        target.numbers[place] = source.numbers[place]


@kernel
def _start_from(table: Record, hand: Array, plan: Record) -> None:
    copy_tiles(table, hand, plan.hand)
    for train in range(MAX_TRAINS):
        plan.ends[train] = table.ends[train]
    plan.markers, plan.pending = table.markers, table.pending
    plan.tiles_shed, plan.pips_shed, plan.loss = 0, 0, 0


@kernel
def plan_now(table: Record, hand: Array, seat: int, plan: Record) -> None:
    """Fill a PLAN record for a seat's hand as it stands."""
    _start_from(table, hand, plan)
    find_chain(table, hand, plan.ends[seat], TILE_WORTH, PATIENT, plan.chain)
    find_spares(table, hand, plan.chain, plan.spares)


@kernel
def plan_after(table: Record, now: Record, move: int, plan: Record) -> None:
    """Fill a PLAN record for after a legal move, given the mover's plan before it."""
    seat = table.seat
    _start_from(table, now.hand, plan)
    _copy_chain(now.chain, plan.chain)
    if is_play(move):
        train, near, far = train_of(move), near_of(move), far_of(move)
        chain_stands = _lay(table, now, train, near, far, plan)
        if needs_cover(table, near, far):
            if plan.hand[far]:
                cover = _best_cover(table, now, train, far, plan.hand)
                chain_stands &= _lay(table, now, train, far, cover, plan)
            else:
                plan.pending = train
        if not chain_stands:
            find_chain(table, plan.hand, plan.ends[seat], TILE_WORTH, PATIENT, plan.chain)
        laid_at_home = TILE_WORTH * plan.tiles_shed + plan.pips_shed if train == seat else 0
        plan.loss = chain_worth(now.chain) - chain_worth(plan.chain) - laid_at_home
    find_spares(table, plan.hand, plan.chain, plan.spares)


@kernel
def _lay(table: Record, now: Record, train: int, near: int, far: int, plan: Record) -> bool:
    """Take a tile out of the plan, and say whether the old chain is untouched."""
    remove_tile(plan.hand, near, far)
    plan.ends[train] = far
    plan.pending = NO_TRAIN
    plan.tiles_shed += 1
    plan.pips_shed += tile_score(table, near, far)
    if train == table.seat:
        plan.markers &= ~(1 << train)
    return train != table.seat and has(now.spares[near], far)


@kernel
def _best_cover(table: Record, now: Record, train: int, number: int, hand: Array) -> int:
    """The far end of the cover that leaves the best chain: elsewhere, the heaviest spare tile will do."""
    at_home = train == table.seat
    spare_covers = now.spares[number] & hand[number]
    if spare_covers and not at_home:
        return highest_bit(spare_covers)
    if at_home and now.chain.tiles > 1:  # The best chain from here begins with this very double.
        return now.chain.numbers[2]
    chain = scratch(1, CHAIN)[0]
    best, best_worth = 0, -1
    covers = hand[number]
    while covers:
        far = highest_bit(covers)
        covers ^= 1 << far
        remove_tile(hand, number, far)
        find_chain(table, hand, now.ends[table.seat], TILE_WORTH, PATIENT, chain)
        add_tile(hand, number, far)
        if chain_worth(chain) > best_worth:
            best, best_worth = far, chain_worth(chain)
    return best
