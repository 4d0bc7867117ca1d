"""The champion, with search over inferred hands."""

from __future__ import annotations

import itertools
from typing import ClassVar

from ...game.checks import check_seed
from ...game.notation import Move
from ...game.view import View
from ..bot import Advice, ViewBot
from .belief import state_belief
from .searching import BUDGET, check_settings, checked_batches, search
from .worlds import Sampler, inferred_worlds, uniform_worlds


class Grandmaster(ViewBot):
    """It keeps nothing between moves: the same view and seed always give the same move."""

    games_at_once: ClassVar[int] = 4
    score_meaning = "Expected pips of margin in this round, against the best move."

    def __init__(self, sampler: Sampler = inferred_worlds, *, seed: int = 0, budget: int = BUDGET) -> None:
        check_settings(sampler, budget)
        self.name, self.sampler, self.budget = "grandmaster", sampler, budget
        self.uses_threads = sampler in (inferred_worlds, uniform_worlds)  # A user's may keep state.
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self.seed = check_seed(0 if seed is None else seed)

    def advise(self, view: View) -> Advice:
        self.check_view(view)
        searched, again = itertools.tee(checked_batches(self.sampler, view, self.seed))
        best, *others = search(
            view, lambda _view, _seed: searched, seed=self.seed, budget=self.budget, every_move=True
        )
        moves = [(candidate.move, candidate.pips) for candidate in (best, *others)]
        errors = [None, *(candidate.error for candidate in others)]
        return Advice(moves, self.score_meaning, errors, state_belief(view, again))

    def score_moves(self, view: View, moves: list[Move]) -> list[float]:
        found = search(view, self.sampler, seed=self.seed, budget=self.budget)
        pips = {candidate.move: candidate.pips for candidate in found}
        return [pips[move] for move in moves]
