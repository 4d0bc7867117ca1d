"""The mover's hand and chain as they will stand when a move, and the cover it commits to, are made."""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import copy_record, highest_bit, stack_array
from ..core.jit import kernel
from ..core.legal import needs_cover
from ..core.scoring import tile_score
from ..core.table import (
    MAX_NUMBERS,
    MAX_TRAINS,
    NO_TRAIN,
    Array,
    Record,
    copy_tiles,
    far_of,
    has,
    is_play,
    near_of,
    remove_tile,
    train_of,
)
from .chain import (
    CHAIN,
    MASK_BITS,
    PATIENT,
    ROOT,
    TILE_LIST,
    TILE_WORTH,
    TREE,
    best_step,
    best_step_after,
    chain_worth,
    find_chain,
    grow_tree,
    list_tiles,
    mask_of,
    read_chain,
)

PLAN = np.dtype(
    [
        ("chain", CHAIN),  # the best one for the mover's own train
        ("hand", "i4", (MAX_NUMBERS,)),
        ("spares", "i4", (MAX_NUMBERS,)),  # the hand less the chain
        ("hand_mask", "i8"),  # the same two, as masks of the outlook's list
        ("spares_mask", "i8"),
        ("ends", "i1", (MAX_TRAINS,)),
        ("markers", "i8"),
        ("pending", "i8"),  # the train of a double that the mover cannot cover from its hand
        ("tiles_shed", "i8"),
        ("pips_shed", "i8"),
        ("loss", "i8"),  # of the chain's worth, not counting what was laid on the own train
    ],
    align=True,
)

# What the plans for all the moves of one decision start from.
OUTLOOK = np.dtype([("now", PLAN), ("listed", TILE_LIST), ("tree", TREE)], align=True)


@kernel
def look_at_hand(table: Record, hand: Array, seat: int, outlook: Record) -> None:
    """Fill an OUTLOOK record for a seat's hand as it stands."""
    now, listed, start = outlook.now, outlook.listed, table.ends[seat]
    list_tiles(table, hand, listed)
    copy_tiles(table, hand, now.hand)
    for train in range(MAX_TRAINS):
        now.ends[train] = table.ends[train]
    now.hand_mask, now.markers, now.pending = listed.all, table.markers, table.pending
    now.tiles_shed, now.pips_shed, now.loss = 0, 0, 0
    now.spares_mask = _search(
        table, listed, now.hand, listed.all, start, TILE_WORTH, PATIENT, outlook.tree, now.chain
    )
    _set_spares_apart(now)


@kernel
def plan_now(table: Record, hand: Array, seat: int, plan: Record) -> None:
    """Fill a PLAN record for a seat's hand as it stands."""
    outlook = stack_array(1, OUTLOOK)[0]
    look_at_hand(table, hand, seat, outlook)
    copy_record(outlook.now, plan)


@kernel
def plan_after(table: Record, outlook: Record, move: int, plan: Record) -> None:
    """Fill a PLAN record for after a legal move."""
    now = outlook.now
    copy_record(now, plan)
    if not is_play(move):
        return
    train, near, far = train_of(move), near_of(move), far_of(move)
    chain_stands = _lay(table, outlook, train, near, far, plan)
    if needs_cover(table, near, far):
        if plan.hand[far]:
            cover = _best_cover(table, outlook, train, far, plan)
            chain_stands &= _lay(table, outlook, train, far, cover, plan)
        else:
            plan.pending = train
    if not chain_stands:
        _plan_again(table, outlook, plan)
    laid_at_home = TILE_WORTH * plan.tiles_shed + plan.pips_shed if train == table.seat else 0
    plan.loss = chain_worth(now.chain) - chain_worth(plan.chain) - laid_at_home


@kernel
def search_chain(
    table: Record,
    listed: Record,
    tiles: Array,
    mask: int,
    start: int,
    per_tile: int,
    horizon: int,
    chain: Record,
) -> int:
    """As `find_chain`, for some listed tiles and their mask. Return the mask of those left over."""
    return _search(table, listed, tiles, mask, start, per_tile, horizon, stack_array(1, TREE)[0], chain)


@kernel
def _search(
    table: Record,
    listed: Record,
    tiles: Array,
    mask: int,
    start: int,
    per_tile: int,
    horizon: int,
    tree: Record,
    chain: Record,
) -> int:
    tree.whole = False
    if not tiles[start]:
        chain.value, chain.tiles, chain.pips, chain.turns = 0, 0, 0, 0
        chain.numbers[0] = start
        return mask
    if listed.count > MASK_BITS:
        find_chain(table, tiles, start, per_tile, horizon, chain)
        return mask
    grow_tree(listed, mask, start, per_tile, horizon, tree)
    return read_chain(tree, mask, best_step(tree, ROOT, tree.steps, 0, 0), chain)


@kernel
def _plan_again(table: Record, outlook: Record, plan: Record) -> None:
    """Find the chain of a hand that has laid some tiles, in the first tree if that has all its chains."""
    listed, tree, held = outlook.listed, outlook.tree, plan.hand_mask
    start, end, laid = outlook.now.ends[table.seat], plan.ends[table.seat], listed.all ^ held
    # The tree's chains lay each double that they come to. So the double of the start, if it is held, must
    # have been laid by a play on the own train, and every other double must still be in hand.
    begun_with = listed.showing[start] if end != start else 0
    if tree.whole and laid & listed.doubles == begun_with & listed.doubles:
        step = best_step(tree, ROOT, tree.steps, laid, 0) if end == start else best_step_after(tree, laid)
        plan.spares_mask = read_chain(tree, held, step, plan.chain)
    else:
        plan.spares_mask = search_chain(table, listed, plan.hand, held, end, TILE_WORTH, PATIENT, plan.chain)
    _set_spares_apart(plan)


@kernel
def _set_spares_apart(plan: Record) -> None:
    for number in range(MAX_NUMBERS):
        plan.spares[number] = plan.hand[number]
    for place in range(plan.chain.tiles):
        remove_tile(plan.spares, plan.chain.numbers[place], plan.chain.numbers[place + 1])


@kernel
def _lay(table: Record, outlook: Record, train: int, near: int, far: int, plan: Record) -> bool:
    """Take a tile out of the plan, and say whether the old chain is untouched."""
    remove_tile(plan.hand, near, far)
    remove_tile(plan.spares, near, far)
    plan.hand_mask &= ~mask_of(outlook.listed, near, far)
    plan.spares_mask &= plan.hand_mask
    plan.ends[train] = far
    plan.pending = NO_TRAIN
    plan.tiles_shed += 1
    plan.pips_shed += tile_score(table, near, far)
    plan.markers &= ~((train == table.seat) << train)
    return (train != table.seat) & has(outlook.now.spares[near], far)


@kernel
def _best_cover(table: Record, outlook: Record, train: int, number: int, plan: Record) -> int:
    """The far end of the cover that leaves the best chain: elsewhere, the heaviest spare tile will do."""
    now, covers, at_home = outlook.now, plan.hand[number], train == table.seat
    if now.spares[number] & covers and not at_home:
        return highest_bit(now.spares[number] & covers)
    if at_home:  # The best chain from here begins with this very double.
        return now.chain.numbers[2]
    if not covers & covers - 1:
        return highest_bit(covers)
    trial = stack_array(1, PLAN)[0]
    best, best_worth = 0, -1
    while covers:
        far = highest_bit(covers)
        covers ^= 1 << far
        copy_record(plan, trial)
        _lay(table, outlook, train, number, far, trial)
        _plan_again(table, outlook, trial)
        if chain_worth(trial.chain) > best_worth:
            best, best_worth = far, chain_worth(trial.chain)
    return best
