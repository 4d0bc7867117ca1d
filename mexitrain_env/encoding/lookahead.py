"""The mover's hand and best chain as they will be after a move, and after the cover of a double."""

from __future__ import annotations

import numpy as np

from ..core.intrinsics import copy_record, highest_bit, stack_array
from ..core.jit import inline_kernel, kernel
from ..core.legal import needs_cover, open_numbers, trains_for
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
    best_by_other_weights,
    best_step,
    branch_of,
    chain_worth,
    find_chain,
    find_spares,
    grow_tree,
    list_tiles,
    mask_of,
    measure_chain,
    read_chain,
    weigh_again,
)

PLAN = np.dtype(
    [
        ("chain", CHAIN),  # the best one for the mover's own train
        ("hand", "i4", (MAX_NUMBERS,)),
        ("spares", "i4", (MAX_NUMBERS,)),  # the hand less the chain
        ("hand_mask", "i8"),  # the same two, as masks of the outlook's list
        ("spares_mask", "i8"),
        ("first", "i8"),  # the range of the outlook's tree that has this hand's chains; empty if it has not
        ("stop", "i8"),
        ("unused", "i8"),  # the mask of the tiles that those chains must avoid
        ("ends", "u1", (MAX_TRAINS,)),  # unsigned, so that Numba need not test the sign of an index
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


@inline_kernel
def look_at_hand(table: Record, hand: Array, seat: int, outlook: Record) -> None:
    """Fill an OUTLOOK record for a seat's hand as it stands."""
    now, listed, tree = outlook.now, outlook.listed, outlook.tree
    list_tiles(table, hand, listed)
    copy_tiles(table, hand, now.hand)
    for train in range(MAX_TRAINS):
        now.ends[train] = table.ends[train]
    now.hand_mask, now.markers, now.pending = listed.all, table.markers, table.pending
    now.tiles_shed, now.pips_shed, now.loss = 0, 0, 0
    _search(table, listed, table.ends[seat], tree, now)
    now.first, now.stop, now.unused = ROOT, tree.steps if tree.whole else ROOT, 0


@inline_kernel
def plan_after(table: Record, outlook: Record, move: int, plan: Record) -> None:
    """Fill a PLAN record for the mover's hand after a legal move."""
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
def shared_trains(table: Record, plan: Record) -> int:
    """Return one bit for each train but its own that the mover may use when no double is pending."""
    return trains_for(table.seat, plan.markers, NO_TRAIN) & ~(1 << table.seat)


@inline_kernel
def offered_numbers(table: Record, plan: Record) -> int:
    """Return one bit for each number that is the open end of a shared train."""
    return open_numbers(plan.ends, shared_trains(table, plan))


@inline_kernel
def best_spare_run(table: Record, listed: Record, plan: Record, start: int) -> tuple[int, int, int]:
    """Return the value, tiles and pips of the best chain of a plan's spare tiles from a number."""
    if listed.count > MASK_BITS:
        chain = stack_array(1, CHAIN)[0]
        find_chain(table, plan.spares, start, TILE_WORTH, PATIENT, chain)
        return chain.value, chain.tiles, chain.pips
    tree = stack_array(1, TREE)[0]
    return measure_chain(tree, ROOT, grow_tree(listed, plan.spares_mask, start, tree))


@inline_kernel
def best_hurried_chain(
    table: Record, outlook: Record, plan: Record, per_tile: int, horizon: int
) -> tuple[int, int]:
    """Return the value and tiles of a plan's best chain on the own train, as `find_chain` would.

    If the outlook's tree is whole, `weigh_again` must have been called on it with the same weights.
    """
    start, tree = plan.ends[table.seat], outlook.tree
    first, stop, unused = plan.first, plan.stop, plan.unused
    if not plan.hand[start]:
        return 0, 0
    if outlook.listed.count > MASK_BITS:
        chain = stack_array(1, CHAIN)[0]
        find_chain(table, plan.hand, start, per_tile, horizon, chain)
        return chain.value, chain.tiles
    if first >= stop:
        tree = stack_array(1, TREE)[0]
        grow_tree(outlook.listed, plan.hand_mask, start, tree)
        weigh_again(tree, per_tile, horizon)
        first, stop, unused = ROOT, tree.steps, 0
    return best_by_other_weights(tree, first, stop, unused)


@kernel
def _search(table: Record, listed: Record, start: int, tree: Record, plan: Record) -> None:
    """Find a plan's chain and spare tiles by a new search."""
    if listed.count > MASK_BITS:
        tree.whole = False
        find_chain(table, plan.hand, start, TILE_WORTH, PATIENT, plan.chain)
        find_spares(table, plan.hand, plan.chain, plan.spares)
    else:
        _take_chain(tree, ROOT, grow_tree(listed, plan.hand_mask, start, tree), plan)


@inline_kernel
def _take_chain(tree: Record, first: int, last: int, plan: Record) -> None:
    plan.spares_mask = plan.hand_mask & tree.left[last]
    for number in range(MAX_NUMBERS):
        plan.spares[number] = plan.hand[number]
    read_chain(tree, first, last, plan.chain, plan.spares)


@kernel
def _plan_again(table: Record, outlook: Record, plan: Record) -> None:
    """Find the chain of a hand that has laid some tiles, in the outlook's tree where that is possible."""
    listed, tree = outlook.listed, outlook.tree
    start, end = outlook.now.ends[table.seat], plan.ends[table.seat]
    # A chain in the tree lays each double that it comes to, so a first turn lays the double of the start.
    if end != start and tree.whole and plan.unused & listed.doubles == listed.showing[start] & listed.doubles:
        plan.first, plan.stop = branch_of(tree, plan.unused)
        plan.unused = 0
    if plan.first < plan.stop:
        _take_chain(tree, plan.first, best_step(tree, tree.sums, plan.first, plan.stop, plan.unused), plan)
    else:
        _search(table, listed, end, stack_array(1, TREE)[0], plan)


@inline_kernel
def _lay(table: Record, outlook: Record, train: int, near: int, far: int, plan: Record) -> bool:
    """Take a tile out of a plan, and return whether the old chain is untouched."""
    tile, at_home = mask_of(outlook.listed, near, far), train == table.seat
    remove_tile(plan.hand, near, far)
    remove_tile(plan.spares, near, far)
    plan.hand_mask &= ~tile
    plan.spares_mask &= ~tile
    plan.unused |= tile
    if at_home | (near == far):  # The tree's chains start at the old end, and lay each double that they meet.
        plan.stop = ROOT
    plan.ends[train] = far
    plan.pending = NO_TRAIN
    plan.tiles_shed += 1
    plan.pips_shed += tile_score(table, near, far)
    plan.markers &= ~(at_home << train)
    return (not at_home) & has(outlook.now.spares[near], far)


@kernel
def _best_cover(table: Record, outlook: Record, train: int, number: int, plan: Record) -> int:
    """Return the far end of the cover that leaves the best chain, or else of the heaviest spare cover."""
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
