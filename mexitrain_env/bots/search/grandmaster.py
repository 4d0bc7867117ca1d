"""The grandmaster: the champion, with search over inferred hands."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from ...game.checks import check_seed
from ...game.game import View
from ...game.notation import Move
from ..bot import Advice, ViewBot
from .monte_carlo import BUDGET, check_settings, search
from .worlds import Sampler, Worlds, checked_batches, inferred_worlds, uniform_worlds

_BELIEF_BATCHES, _BELIEF_WORK = 32, 80_000
_CONFIDENCE = ((0.9, "very likely"), (0.7, "probably"), (0.0, "perhaps"))


class Grandmaster(ViewBot):
    """A player that picks each move with `search`.

    It keeps nothing between moves, so the same view and seed always give the same move.

    Args:
        sampler: A function of a view and a seed that yields batches of `Worlds`.
        seed: The seed of every search.
        budget: The most work for one decision, from 1 to `MAX_BUDGET`, in units of about a microsecond.

    Raises:
        MexitrainError: If the budget or the seed is out of range, or the sampler cannot be called.
    """

    games_at_once: ClassVar[int] = 4
    score_meaning = "The best move scores 0. A score of -20 means about 20 pips worse in this round."

    def __init__(self, sampler: Sampler = inferred_worlds, *, seed: int = 0, budget: int = BUDGET) -> None:
        check_settings(sampler, budget)
        self.sampler, self.budget = sampler, int(budget)
        self.name = "grandmaster" if budget == BUDGET else f"grandmaster:budget={budget}"
        self.uses_threads = sampler in (inferred_worlds, uniform_worlds)  # A user's sampler may keep state.
        self.reseed(seed)

    @property
    def settings(self) -> dict[str, Any]:
        """The budget, for results to record."""
        return {"budget": self.budget}

    def reseed(self, seed: int | None) -> None:
        """Set the seed of every later search.

        Args:
            seed: The new seed. None stands for 0.
        """
        self.seed = check_seed(0 if seed is None else seed)
        super().reseed(self.seed)

    def advise(self, view: View) -> Advice:
        """Give a hint, in which the poor moves are measured too.

        Args:
            view: The view of the seat to move.

        Returns:
            Every legal move with its pips and their 95% error, and one belief about an opponent's hand.

        Raises:
            MexitrainError: If the seat has no move to make.
        """
        self.check_view(view)
        searched, again = itertools.tee(checked_batches(self.sampler, view, self.seed))
        best, *others = search(
            view, lambda _view, _seed: searched, seed=self.seed, budget=self.budget, every_move=True
        )
        moves = [(candidate.move, candidate.pips) for candidate in (best, *others)]
        errors = [None, *(candidate.error for candidate in others)]
        return Advice(moves, self.score_meaning, errors, _describe_belief(view, again))

    def score_moves(self, view: View, moves: list[Move]) -> list[float]:
        """Return each move's expected pips against the best move."""
        found = search(view, self.sampler, seed=self.seed, budget=self.budget)
        pips = {candidate.move: candidate.pips for candidate in found}
        return [pips[move] for move in moves]


def _describe_belief(view: View, batches: Iterable[Worlds]) -> str | None:
    """Name the number in play that an opponent most likely lacks or, if none is likely, most likely holds."""
    shares, sizes, work = [], [], 0.0
    for worlds in itertools.islice(batches, _BELIEF_BATCHES):
        shares.append(worlds.holds())
        sizes.append(len(worlds))
        if (work := work + worlds.work) > _BELIEF_WORK:
            break
    opponents = [seat for seat in range(view.rules.players) if seat != view.seat]
    pairs = list(itertools.product(opponents, _numbers_in_doubt(view)))
    if not sizes or not pairs:
        return None
    holds = np.average(shares, axis=0, weights=sizes)
    seat, number = min(pairs, key=holds.__getitem__)
    chance, claim = 1 - holds[seat, number], f"has no {number}"
    if chance < 0.5:
        seat, number = max(pairs, key=holds.__getitem__)
        chance, claim = holds[seat, number], f"has a tile that shows {number}"
    word = next(word for least, word in _CONFIDENCE if chance >= least)
    return f"Seat {seat} {word} {claim} (a chance of about {min(chance, 0.99):.0%})."


def _numbers_in_doubt(view: View) -> list[int]:
    """List the open ends, and the ends that a legal move would open, that still have an unseen tile."""
    in_play = {*view.ends.values(), *(move.tile.far for move in view.legal_moves() if move.tile)}
    in_sight = view.state.table["played"][: len(view.state.hand)] | view.state.hand
    return [number for number in sorted(in_play) if int(in_sight[number]).bit_count() < len(in_sight)]
