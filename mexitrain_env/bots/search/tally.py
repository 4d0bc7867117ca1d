"""What is known of each move's worth against the champion's move, and whether more is worth finding out.

The champion's logits give the prior and the rollouts are the evidence, so its move stands unless they
outweigh it. The constants were fitted to moves whose worth was measured against strategists.
"""

from __future__ import annotations

import math

import numpy as np

from ...core.table import Array
from ...game.view import View

# The prior, in pips with a double-12 set. Its deviation grows with the gap, and as the round nears its end.
_PIPS_PER_LOGIT = 1.1
_DEVIATION, _DEVIATION_PER_LOGIT = 1.3, 0.3
_EARLY, _LATE = 0.75, 2.0

_FEWEST_WORLDS = 32  # Fewer say too little about their own noise.
_RARE_OUTCOME = 24.0  # One that has not come up yet may still cost this many pips.
_LIKENESS = 1.35  # Neighbouring worlds of a walk are alike, and so are neighbouring batches.

# In pips: what a move must stand to gain if it is to be tried at all, and what the whole budget must earn.
_STAKE, _PRICE = 0.005, 0.025
_SHARES_OF_WHAT_IS_LEFT = (0.04, 0.15, 0.5)


class Tally:
    """Moves are known by their place in the champion's order."""

    def __init__(self, view: View, logits: Array) -> None:
        self._scale = view.rules.max_pip / 12
        gaps, lateness = logits[0] - logits, _EARLY + _LATE / (1 + min(view.hand_sizes))
        self._prior_means = -gaps * _PIPS_PER_LOGIT * self._scale
        self._prior_variances = ((_DEVIATION + _DEVIATION_PER_LOGIT * gaps) * lateness * self._scale) ** 2
        self._prior_variances[0] = 0
        self.means, self.variances = self._prior_means, self._prior_variances
        self.worlds, self._batches, self._sums, self._squares, self._batch_squares = np.zeros(
            (5, len(logits))
        )
        self._noise = np.full(len(logits), np.inf)

    def add(self, moves: Array, outcomes: Array) -> None:
        """Count a batch of outcomes (worlds, moves), whose first move is the champion's."""
        if not len(outcomes):
            return
        gains = outcomes - outcomes[:, :1]
        self.worlds[moves] += len(gains)
        self._batches[moves] += 1
        self._sums[moves] += gains.sum(axis=0)
        self._squares[moves] += (gains**2).sum(axis=0)
        self._batch_squares[moves] += gains.sum(axis=0) ** 2 / len(gains)

        # The spread between batches shows a slow walk, and that between worlds stands in while they are few.
        worlds = np.maximum(self.worlds, 1)
        means = self._sums / worlds
        within = (self._squares + (_RARE_OUTCOME * self._scale) ** 2) / worlds - means**2
        between = (self._batch_squares - worlds * means**2 + 3 * within) / (self._batches + 2)
        noise = _LIKENESS * np.maximum(within, between) / worlds
        self._noise = np.where(self.worlds < _FEWEST_WORLDS, np.inf, noise)
        trust = self._prior_variances / (self._prior_variances + self._noise)
        self.means = self._prior_means + trust * (means - self._prior_means)
        self.variances = (1 - trust) * self._prior_variances

    def still_close(self, moves: Array, spent: float) -> Array:
        """Those of these moves that deserve more worlds, when that share of the budget is spent.

        The champion's move is the yardstick, so it always stays.
        """
        best = int(self.means.argmax())
        doubts = [move for move in moves.tolist() if move != best and self._is_close(move, best, spent)]
        return np.array(sorted({0, best, *doubts}) if doubts else [0])

    def _is_close(self, move: int, best: int, spent: float) -> bool:
        """Would some amount of further work be likely to pay for itself?"""
        lead, variance = self.means[best] - self.means[move], self.variances[best] + self.variances[move]
        noise = max(self._noise[move], self._noise[best])
        if noise == np.inf:
            return _gain(lead, variance) > _STAKE * self._scale
        return any(
            _gain(lead, variance**2 / (variance + noise * spent / share)) > _PRICE * self._scale * share
            for share in (part * (1 - spent) for part in _SHARES_OF_WHAT_IS_LEFT)
        )


def _gain(lead: float, variance: float) -> float:
    """What it is worth to hear news that will move a lead by a normal amount, and so may overturn it."""
    deviation = math.sqrt(variance)
    z = lead / deviation
    return deviation * (math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * math.erfc(z / math.sqrt(2)) / 2)
