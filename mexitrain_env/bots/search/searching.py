"""Choosing among the champion's best moves by playing each of them out in the same worlds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...core.rng import fold_in
from ...core.table import Array
from ...errors import MexitrainError, shown
from ...game.checks import check_integer, check_seed, check_switch
from ...game.notation import Move, encode_move
from ...game.rules import new_arrays
from ...game.view import View
from .rollouts import roll_out
from .styles import bot_named, pack_styles
from .tally import Tally
from .worlds import Sampler, Worlds, inferred_worlds

BUDGET = 250_000
MAX_BUDGET = 60_000_000

_MOST_CANDIDATES = 6
_WORLDS_FOR_A_POOR_MOVE = 320
_WORK_OF_A_BATCH = 300.0
_TIE_BREAK = 1e-4
_ROLLOUTS_STREAM = 1 << 41  # A sampler is given the same seed.


class Candidate(NamedTuple):
    move: Move
    pips: float  # of margin in this round, against the best move: 0 for that one, and less for the others
    error: float  # the half-width of a 95% interval for `pips`
    worlds: int  # in how many it was played out; with none, `pips` comes from the champion alone


def search(
    view: View,
    sampler: Sampler = inferred_worlds,
    *,
    seed: int = 0,
    budget: int = BUDGET,
    every_move: bool = False,
) -> list[Candidate]:
    """Every legal move, best first. `budget` is the most work to do, in units of about a microsecond.

    With `every_move`, what is left of it measures the poor moves too. That never changes the best one.
    """
    check_settings(sampler, budget)
    check_switch("every_move", every_move)
    seed = check_seed(0 if seed is None else seed)
    moves, logits = zip(*bot_named("champion").rank(view), strict=True)
    codes = np.array([encode_move(move) for move in moves], np.int64)
    tally, batches = Tally(view, np.array(logits)), enumerate(checked_batches(sampler, view, seed))

    def measure(which: Array, work: float) -> float:
        """Play these moves out in one more batch, and return the work done by then."""
        batch, worlds = next(batches, (0, None))
        if worlds is None:
            return budget
        work += worlds._work + _WORK_OF_A_BATCH
        rng_key = fold_in(fold_in(seed, _ROLLOUTS_STREAM), batch)
        scores, spent = play_out(worlds, codes[which], rng_key, budget - work)
        tally.add(which, margins(scores, view.seat))
        return work + spent

    close, work = np.arange(min(len(moves), _MOST_CANDIDATES)), 0.0
    while work < budget and len(close := tally.still_close(close, work / budget)) > 1:
        work = measure(close, work)
    best = int(tally.means.argmax())
    while every_move and work < budget and (tally.worlds[1:] < _WORLDS_FOR_A_POOR_MOVE).any():
        work = measure(np.union1d([0], np.flatnonzero(tally.worlds < _WORLDS_FOR_A_POOR_MOVE)), work)
    return _candidates(moves, best, tally)


def check_settings(sampler: object, budget: object) -> None:
    check_integer("budget", budget, 1, MAX_BUDGET)
    if not callable(sampler):
        raise MexitrainError(f"sampler must be a function such as inferred_worlds, not {shown(sampler)}")


def play_out(worlds: Worlds, moves: Array, seed: int, most_work: float) -> tuple[Array, float]:
    """The round's scores (worlds, moves, seats), for as many worlds as the work allows, and that work."""
    view, styles = worlds.view, pack_styles(worlds._styles)
    _, hands, decks = new_arrays(view.rules, 1)
    scores = np.empty((len(worlds), len(moves), view.rules.players))
    room = hands[0], decks[0], scores
    count, work = roll_out(
        view.state.tables, worlds._hands, worlds._seat_styles, *styles, moves, seed, most_work, *room
    )
    return scores[:count], work


def margins(scores: Array, seat: int) -> Array:
    """The rivals' mean score less the seat's own, over the last axis."""
    players = scores.shape[-1]
    return (scores.sum(axis=-1) - players * scores[..., seat]) / (players - 1)


def _candidates(moves: tuple[Move, ...], best: int, tally: Tally) -> list[Candidate]:
    others = [move for move in np.argsort(-tally.means, kind="stable").tolist() if move != best]
    pips = np.minimum(tally.means - tally.means[best], 0) - _TIE_BREAK
    errors = 1.96 * np.sqrt(tally.variances + tally.variances[best])
    pips[best] = errors[best] = 0
    return [
        Candidate(moves[move], float(pips[move]), float(errors[move]), int(tally.worlds[move]))
        for move in (best, *others)
    ]


def checked_batches(sampler: Sampler, view: View, seed: int) -> Iterator[Worlds]:
    """Kernels check nothing, so a sampler's worlds must be for this very view."""
    batches = sampler(view, seed)
    for worlds in batches if isinstance(batches, Iterable) else [None]:
        if not isinstance(worlds, Worlds) or not (worlds.view is view or worlds.view == view):
            raise MexitrainError(
                "a sampler must yield Worlds for the view that it is given, as in `Worlds.of(view, games)`"
            )
        yield worlds
