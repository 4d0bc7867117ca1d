"""Determinization: sampling the hidden tiles uniformly among the deals that fit a view.

`clues.py` turns a view into the constraints of `constraints.py`. `rejection.py` samples a solution exactly,
and `metropolis.py` takes over in the rare position where that would take too many tries.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.intrinsics import stack_array
from ...core.jit import kernel
from ...core.rng import fold_in, randint
from ...core.table import MAX_NUMBERS, MAX_TILES, Array, Record, add_tile, copy_tiles, far_of, near_of
from ...errors import MexitrainError
from ..retracing import MOVE_SEEN, retrace
from ..rules import new_arrays
from .clues import constrain_by_evidence, constrain_by_history
from .constraints import CONSTRAINTS, MAX_GROUPS, NOBODY, NOWHERE, random_bits, settle_forced_tiles
from .metropolis import sample_by_metropolis
from .rejection import PROPOSAL, fit_proposal, sample_by_rejection

if TYPE_CHECKING:
    from ..game import View

EXACT_TRIES = 2000

_NO_MOVES = np.zeros(0, MOVE_SEEN)
_NO_DEAL = -1
# A game uses the first streams of its seed for its rounds, so these come after them.
_DEALS_STREAM, _LATER_ROUNDS_STREAM = MAX_NUMBERS, MAX_NUMBERS + 1


class Deals(NamedTuple):
    """Sampled deals. If the view has no history, only the undrawn end of each deck is meaningful."""

    hands: Array  # int32 (count, players, max_pip + 1), as they are now
    decks: Array  # int16 (count, deck_size)
    owners: Array  # int8 (deck_size,): the seat that got each place of the deck, or NOBODY
    exact: int  # how many were sampled by rejection, and so are exactly uniform
    later_seed: int  # for dealing the rounds to come


def deals_for(view: View, seed: int, count: int = 1, tries: int = EXACT_TRIES) -> Deals:
    """Sample independent deals that fit a view's history or, if it has none, its evidence.

    Args:
        view: The view to fit.
        seed: Decides the deals.
        count: The number of deals.
        tries: How often to try rejection sampling before the Metropolis sampler takes over.

    Raises:
        MexitrainError: If no deal fits.
    """
    _, hands, decks = new_arrays(view.rules, count)
    owners = np.empty(decks.shape[1], np.int8)
    seen, engine_draws = _NO_MOVES, -1
    if view.state.movers is not None:
        _, seen, engine_draws = retrace(view.state.tables, view.state.movers, view.state.moves)
    workspace = np.empty(1, CONSTRAINTS), np.empty(1, PROPOSAL)
    clues = view.state.tables, view.state.hand, view.seat, seen, engine_draws
    exact, later_seed = _deal(*clues, seed, tries, *workspace, hands, decks, owners)
    if exact == _NO_DEAL:
        source = "evidence.may_hold" if view.state.movers is None else "history"
        raise MexitrainError(
            f"no deal fits this view: the tiles cannot be shared out as its hand, hand_sizes and {source} "
            f"require. Correct them, or leave out the {source.removesuffix('.may_hold')}"
        )
    return Deals(hands, decks, owners, exact, later_seed)


@kernel
def _deal(
    tables: Array,
    hand: Array,
    seat: int,
    seen: Array,
    engine_draws: int,
    seed: int,
    tries: int,
    records: Array,
    proposal: Array,
    hands: Array,
    decks: Array,
    owners: Array,
) -> tuple[int, int]:
    """Fill in `hands`, `decks` and `owners`. `engine_draws` is negative for a view with no history."""
    table, constraints = tables[0], records[0]
    constraints.seat, constraints.seed, constraints.numbers_drawn = seat, fold_in(seed, _DEALS_STREAM), 0
    if engine_draws < 0:
        constrain_by_evidence(table, hand, seat, constraints)
    else:
        constrain_by_history(table, hand, seat, seen, engine_draws, constraints)
    for place in range(len(owners)):
        owners[place] = (
            NOBODY
            if constraints.group_at[place] == NOWHERE
            else constraints.owner[constraints.group_at[place]]
        )
    if not settle_forced_tiles(constraints):
        return _NO_DEAL, 0
    fit_proposal(constraints, proposal[0])
    exact, tries_for = 0, stack_array(2, np.int64)
    # The order in which the seat got its own tiles matters only to a record, so it is worth fewer tries.
    tries_for[0], tries_for[1] = tries, tries // 10
    for index in range(len(hands)):
        for part in range(2):
            if not sample_by_rejection(constraints, proposal[0], part == 1, tries_for[part]):
                tries_for[part] = 0
                if not sample_by_metropolis(constraints, part == 1):
                    return _NO_DEAL, 0
        exact += tries_for[0] > 0
        _write_hands(table, constraints, hands[index])
        copy_tiles(table, hand, hands[index, seat])
        _write_deck(constraints, decks[index])
    return exact, fold_in(seed, _LATER_ROUNDS_STREAM)


@kernel
def _write_hands(table: Record, constraints: Record, hands: Array) -> None:
    for seat in range(table.players):
        for number in range(table.max_pip + 1):
            hands[seat, number] = 0
    for tile in range(constraints.tiles):
        owner = constraints.owner[constraints.group_of[tile]]
        if constraints.unplayed[tile] and owner != NOBODY:
            add_tile(hands[owner], near_of(constraints.tile[tile]), far_of(constraints.tile[tile]))


@kernel
def _write_deck(constraints: Record, deck: Array) -> None:
    """Take the tiles in a random order, and put each in the next place of its group."""
    order, following = stack_array(MAX_TILES, np.int64), stack_array(MAX_TILES, np.int64)
    next_place = stack_array(MAX_GROUPS, np.int64)
    for tile in range(constraints.tiles):
        other = randint(random_bits(constraints), tile + 1)
        order[tile] = order[other]
        order[other] = tile
    for place in range(len(deck)):
        group = constraints.group_at[place]
        if group != NOWHERE:
            following[place], next_place[group] = next_place[group], place
    for index in range(constraints.tiles):
        group = constraints.group_of[order[index]]
        deck[next_place[group]] = constraints.tile[order[index]]
        next_place[group] = following[next_place[group]]
