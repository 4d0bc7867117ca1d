"""Monte Carlo search: the champion's best moves are rolled out in the same worlds, and compared."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.rng import fold_in
from ...core.table import Array
from ...errors import MexitrainError, shown
from ...game.checks import check_integer, check_seed, check_switch
from ...game.game import View
from ...game.notation import Move, encode_move
from .opponent_models import model_bot
from .posterior import Posterior
from .rollouts import roll_out
from .worlds import Sampler, checked_batches, inferred_worlds

BUDGET = 350_000
MAX_BUDGET = 60_000_000

_MAX_CANDIDATES = 6
_WORLDS_FOR_A_POOR_MOVE = 320
_WORK_OF_A_BATCH = 300.0
_TIE_BREAK = 1e-4
_STREAM = 1 << 41  # for the rollouts, since the sampler is given the same seed


class Candidate(NamedTuple):
    """A legal move, and what the search found out about it.

    Attributes:
        move: The move.
        pips: Its expected margin in this round, less that of the best move. It is 0 for the best move,
            and negative for the others.
        error: The half-width of a 95% interval for `pips`.
        worlds: The number of worlds in which it was rolled out. With none, `pips` comes from the
            champion's logits alone.
    """

    move: Move
    pips: float
    error: float
    worlds: int


def search(
    view: View,
    sampler: Sampler = inferred_worlds,
    *,
    seed: int = 0,
    budget: int = BUDGET,
    every_move: bool = False,
) -> list[Candidate]:
    """Estimate the value of every legal move, by rollouts in sampled worlds.

    The champion's logits are the prior, so its move stands unless the rollouts outweigh it. The search stops
    when the budget is spent, or sooner when more rollouts are unlikely to change the choice.

    Args:
        view: The view of the seat to move.
        sampler: A function of a view and a seed that yields batches of `Worlds`.
        seed: The same arguments and seed give the same result.
        budget: The most work to do, from 1 to `MAX_BUDGET`, in units of about a microsecond. The first
            batch of inferred worlds is always drawn, which can take 75,000.
        every_move: Whether to spend what is left of the budget on the poor moves, as a hint does. This never
            changes which move is best.

    Returns:
        A candidate for each legal move, best first.

    Raises:
        MexitrainError: If the seat has no move to make, a setting is invalid, or the sampler yields
            anything but worlds for this view.
    """
    check_settings(sampler, budget)
    check_switch("every_move", every_move)
    seed = check_seed(0 if seed is None else seed)
    moves, logits = zip(*model_bot("champion").rank(view), strict=True)
    codes = np.array([encode_move(move) for move in moves], np.int64)
    posterior, batches = Posterior(view, np.array(logits)), enumerate(checked_batches(sampler, view, seed))

    def measure(which: Array, work: float) -> float:
        """Roll these moves out in one more batch, and return the total work so far."""
        batch, worlds = next(batches, (0, None))
        if worlds is None:
            return budget
        work += worlds.work + _WORK_OF_A_BATCH
        margins, spent = roll_out(worlds, codes[which], fold_in(fold_in(seed, _STREAM), batch), budget - work)
        posterior.update(which, margins)
        return work + spent

    close, work = np.arange(min(len(moves), _MAX_CANDIDATES)), 0.0
    while work < budget and len(close := posterior.worth_measuring(close, work / budget)) > 1:
        work = measure(close, work)
    best = int(posterior.means.argmax())
    while every_move and work < budget and (posterior.worlds[1:] < _WORLDS_FOR_A_POOR_MOVE).any():
        work = measure(np.union1d([0], np.flatnonzero(posterior.worlds < _WORLDS_FOR_A_POOR_MOVE)), work)
    return _candidates(moves, best, posterior)


def check_settings(sampler: object, budget: object) -> None:
    """Refuse a budget outside its limits, or a sampler that cannot be called."""
    check_integer("budget", budget, 1, MAX_BUDGET)
    if not callable(sampler):
        raise MexitrainError(f"sampler must be a function such as inferred_worlds, not {shown(sampler)}")


def _candidates(moves: tuple[Move, ...], best: int, posterior: Posterior) -> list[Candidate]:
    others = [move for move in np.argsort(-posterior.means, kind="stable").tolist() if move != best]
    pips = np.minimum(posterior.means - posterior.means[best], 0) - _TIE_BREAK
    errors = 1.96 * np.sqrt(posterior.variances + posterior.variances[best])
    pips[best] = errors[best] = 0
    return [
        Candidate(moves[move], float(pips[move]), float(errors[move]), int(posterior.worlds[move]))
        for move in (best, *others)
    ]
