"""What some worlds say about the rivals' hands, in one sentence."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

import numpy as np

from ...game.view import View
from .worlds import Worlds

_MOST_BATCHES, _MOST_WORK = 32, 80_000
_WORDS = ((0.9, "very likely"), (0.7, "probably"), (0.0, "perhaps"))


def state_belief(view: View, batches: Iterable[Worlds]) -> str | None:
    """The number in play that a rival most likely lacks or, if none is likely, most likely holds."""
    shares, sizes, work = [], [], 0.0
    for worlds in itertools.islice(batches, _MOST_BATCHES):
        shares.append(worlds.holds())
        sizes.append(len(worlds))
        if (work := work + worlds._work) > _MOST_WORK:
            break
    rivals = [seat for seat in range(view.rules.players) if seat != view.seat]
    pairs = list(itertools.product(rivals, _numbers_in_doubt(view)))
    if not sizes or not pairs:
        return None
    holds = np.average(shares, axis=0, weights=sizes)
    seat, number = min(pairs, key=holds.__getitem__)
    chance, claim = 1 - holds[seat, number], f"has no {number}"
    if chance < 0.5:
        seat, number = max(pairs, key=holds.__getitem__)
        chance, claim = holds[seat, number], f"has a tile that shows {number}"
    word = next(word for least, word in _WORDS if chance >= least)
    return f"Seat {seat} {word} {claim} (true in {chance:.0%} of the imagined deals)."


def _numbers_in_doubt(view: View) -> list[int]:
    """Those that are open ends, or that a legal move would make one, and still have a tile out of sight."""
    in_play = {*view.ends.values(), *(move.tile.far for move in view.legal_moves() if move.tile)}
    in_sight = view.state.table["played"][: len(view.state.hand)] | view.state.hand
    return [number for number in sorted(in_play) if int(in_sight[number]).bit_count() < len(in_sight)]
