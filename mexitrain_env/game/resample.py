"""A new deal that one seat cannot tell from the real one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .notation import Move, Tile
from .rules import Rules
from .stepping import TOOK_A_TILE

Event = tuple[int, Move, int]  # the mover, its move, and what that showed (see `stepping.try_move`)


def resample_deal(
    rules: Rules, deal: list[Tile], events: Sequence[Event], seat: int, rng: np.random.Generator
) -> list[Tile]:
    """Shuffle what `seat` has not seen, so that every move of the round so far is still legal.

    Nothing here depends on where the hidden tiles really are.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only needed here.

    size = rules.tiles_each
    # For each seat, the places in the deal that it still holds, each with the numbers it cannot show.
    held = [dict.fromkeys(range(other * size, (other + 1) * size), 0) for other in range(rules.players)]
    known = {place: deal[place] for place in held[seat]}
    top = rules.players * size
    for mover, move, shown in events:
        hand = held[mover]
        if shown & ~TOOK_A_TILE:
            hand.update({place: barred | shown for place, barred in hand.items()})
        if shown & TOOK_A_TILE:
            hand[top] = 0
            if mover == seat:
                known[top] = deal[top]
            top += 1
        if move.tile is not None and mover != seat:
            # Of the places that could have held this tile, the oldest leaves the others most freedom.
            place = next(place for place, barred in hand.items() if not barred & _numbers(move.tile))
            known[place] = move.tile.high_first()
            del hand[place]

    barred_at = {place: barred for hand in held for place, barred in hand.items()}
    places = [place for place in range(len(deal)) if place not in known]
    tiles = sorted(set(deal) - set(known.values()))
    barred_numbers = np.array([barred_at.get(place, 0) for place in places], int)
    costs = rng.random((len(places), len(tiles)))
    costs[barred_numbers[:, None] & np.array([_numbers(tile) for tile in tiles], int) != 0] = np.inf
    for row, column in zip(*linear_sum_assignment(costs), strict=True):
        known[places[row]] = tiles[column]
    return [known[place] for place in range(len(deal))]


def _numbers(tile: Tile) -> int:
    return 1 << tile.near | 1 << tile.far
