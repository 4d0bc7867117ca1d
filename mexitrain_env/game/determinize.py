"""Deals that fit a view, each as likely as any other."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.intrinsics import stack_array
from ..core.jit import kernel
from ..core.rng import fold_in, randint
from ..core.table import MAX_NUMBERS, MAX_TILES, Array, Record, add_tile, copy_tiles, far_of, near_of
from ..errors import MexitrainError
from .retracing import moves_seen, retrace
from .rules import copy_of, new_arrays
from .sampling.clues import pose_from_evidence, pose_from_history
from .sampling.exact import ODDS, solve_exactly, work_out_odds
from .sampling.puzzle import MAX_GROUPS, NOBODY, NOWHERE, PUZZLE, random_bits, settle_forced_tiles
from .sampling.swapping import walk_to_a_solution
from .view import View

EXACT_TRIES = 2000

_NO_MOVES = moves_seen((), ())
_NO_DEAL = -1
# A game takes the first streams of its seed for its rounds, so these must be others.
_DEALS_STREAM, _LATER_ROUNDS_STREAM = MAX_NUMBERS, MAX_NUMBERS + 1


class Deals(NamedTuple):
    """Without a history, only the undrawn end of each deck means anything."""

    hands: Array  # int32 (count, players, max_pip + 1), as they are now
    decks: Array  # int16 (count, deck_size)
    owners: Array  # int8 (deck_size,): the seat that got each place of the deck, or NOBODY
    exact: int  # in how many the hidden tiles are exactly uniform; the rest come from `swapping.py`
    later_seed: int  # for dealing the rounds to come


def deals_for(view: View, seed: int, count: int = 1, tries: int = EXACT_TRIES) -> Deals:
    """Independent deals that lead to the view by its history or, if it has none, agree with its evidence."""
    _, hands, decks = new_arrays(view.rules, count)
    owners = np.empty(decks.shape[1], np.int8)
    seen, searched = _NO_MOVES, -1
    if view.state.movers is not None:
        seen = moves_seen(view.state.movers, view.state.moves)
        _, searched = retrace(view.state.tables, copy_of(view.state.tables), hands[0], decks[0], seen)
    workspace = np.empty(1, PUZZLE), np.empty(1, ODDS)
    clues = view.state.tables, view.state.hand, view.seat, seen, searched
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
    searched: int,
    seed: int,
    tries: int,
    puzzles: Array,
    odds: Array,
    hands: Array,
    decks: Array,
    owners: Array,
) -> tuple[int, int]:
    """`searched` is as `retrace` gives it, or negative for a view with no history."""
    table, puzzle = tables[0], puzzles[0]
    puzzle.seat, puzzle.seed, puzzle.numbers_drawn = seat, fold_in(seed, _DEALS_STREAM), 0
    if searched < 0:
        pose_from_evidence(table, hand, seat, puzzle)
    else:
        pose_from_history(table, hand, seat, seen, searched, puzzle)
    for place in range(len(owners)):
        owners[place] = NOBODY if puzzle.group_at[place] == NOWHERE else puzzle.owner[puzzle.group_at[place]]
    if not settle_forced_tiles(puzzle):
        return _NO_DEAL, 0
    work_out_odds(puzzle, odds[0])
    exact, tries_for = 0, stack_array(2, np.int64)
    # The order in which the seat got its own tiles matters only to a record, so it is worth fewer tries.
    tries_for[0], tries_for[1] = tries, tries // 10
    for index in range(len(hands)):
        for part in range(2):
            if not solve_exactly(puzzle, odds[0], part == 1, tries_for[part]):
                tries_for[part] = 0
                if not walk_to_a_solution(puzzle, part == 1):
                    return _NO_DEAL, 0
        exact += tries_for[0] > 0
        _write_hands(table, puzzle, hands[index])
        copy_tiles(table, hand, hands[index, seat])
        _write_deck(puzzle, decks[index])
    return exact, fold_in(seed, _LATER_ROUNDS_STREAM)


@kernel
def _write_hands(table: Record, puzzle: Record, hands: Array) -> None:
    for seat in range(table.players):
        for number in range(table.max_pip + 1):
            hands[seat, number] = 0
    for tile in range(puzzle.tiles):
        owner = puzzle.owner[puzzle.group_of[tile]]
        if puzzle.unplayed[tile] and owner != NOBODY:
            add_tile(hands[owner], near_of(puzzle.tile[tile]), far_of(puzzle.tile[tile]))


@kernel
def _write_deck(puzzle: Record, deck: Array) -> None:
    """Take the tiles in a random order, and put each in the next place of its group."""
    order, following = stack_array(MAX_TILES, np.int64), stack_array(MAX_TILES, np.int64)
    next_place = stack_array(MAX_GROUPS, np.int64)
    for tile in range(puzzle.tiles):
        other = randint(random_bits(puzzle), tile + 1)
        order[tile] = order[other]
        order[other] = tile
    for place in range(len(deck)):
        group = puzzle.group_at[place]
        if group != NOWHERE:
            following[place], next_place[group] = next_place[group], place
    for index in range(puzzle.tiles):
        group = puzzle.group_of[order[index]]
        deck[next_place[group]] = puzzle.tile[order[index]]
        next_place[group] = following[next_place[group]]
