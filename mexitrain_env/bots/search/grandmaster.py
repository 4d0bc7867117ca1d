"""The champion, with search over inferred hands."""

from __future__ import annotations

import itertools
from typing import ClassVar

import numpy as np

from ...game.checks import check_seed
from ...game.notation import Move
from ...game.view import View
from ..player import Advice, ByView
from .searching import BUDGET, check_settings, checked_batches, search
from .worlds import Sampler, inferred_worlds

_BATCHES_FOR_A_BELIEF = 6
_WORK_FOR_A_BELIEF = 50_000
_WORDS = ((0.9, "very likely"), (0.7, "probably"), (0.0, "perhaps"))


class Grandmaster(ByView):
    """It keeps nothing between moves: the same view and seed always give the same move."""

    games_at_once: ClassVar[int] = 4
    score_meaning = "Expected pips of margin in this round, against the best move."

    def __init__(self, sampler: Sampler = inferred_worlds, *, seed: int = 0, budget: int = BUDGET) -> None:
        check_settings(sampler, budget)
        self.name, self.sampler, self.budget = "grandmaster", sampler, budget
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self.seed = check_seed(0 if seed is None else seed)

    def advise(self, view: View) -> Advice:
        self._check_view(view)
        best, *others = search(view, self.sampler, seed=self.seed, budget=self.budget)
        moves = [(candidate.move, candidate.pips) for candidate in (best, *others)]
        errors = [None, *(candidate.error for candidate in others)]
        return Advice(moves, self.score_meaning, errors, self._belief(view))

    def _scores(self, view: View, moves: list[Move]) -> list[float]:
        found = search(view, self.sampler, seed=self.seed, budget=self.budget)
        pips = {candidate.move: candidate.pips for candidate in found}
        return [pips[move] for move in moves]

    def _belief(self, view: View) -> str | None:
        """The rival and the number that it most surely lacks, of those where that is news and matters now."""
        holds, count, work = np.zeros((view.rules.players, view.rules.max_pip + 1)), 0, 0.0
        for worlds in itertools.islice(checked_batches(self.sampler, view, self.seed), _BATCHES_FOR_A_BELIEF):
            holds, count, work = (
                holds + worlds.holds() * len(worlds),
                count + len(worlds),
                work + worlds._work,
            )
            if work > _WORK_FOR_A_BELIEF:
                break
        if not count:
            return None
        lacks = 1 - holds / count
        seen = {tile.high_first() for tiles in (view.hand, *view.trains.values()) for tile in tiles}
        in_play = {*view.ends.values(), *(move.tile.far for move in view.legal_moves() if move.tile)}
        # A number whose tiles are all in sight is no news.
        seen |= {(view.engine, view.engine)}
        numbers = [n for n in sorted(in_play) if sum(n in tile for tile in seen) <= view.rules.max_pip]
        rivals = [seat for seat in range(view.rules.players) if seat != view.seat]
        if not numbers:
            return "No rival holds any number that is in play."
        seat, number = max(itertools.product(rivals, numbers), key=lambda pair: lacks[pair])
        chance, claim = lacks[seat, number], f"has no {number}"
        if chance < 0.5:
            seat, number = min(itertools.product(rivals, numbers), key=lambda pair: lacks[pair])
            chance, claim = 1 - lacks[seat, number], f"has a tile with {number} on it"
        word = next(word for least, word in _WORDS if chance >= least)
        return f"Seat {seat} {word} {claim}: so it is in {chance:.0%} of the deals that I imagined."
