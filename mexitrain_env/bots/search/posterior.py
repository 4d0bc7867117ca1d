"""A normal posterior for each move's advantage over the champion's move, and the rule for stopping.

The champion's logits give the prior, and the rollouts are the evidence. The constants were fitted to
advantages that were measured against strategists.
"""

from __future__ import annotations

import math

import numpy as np

from ...core.table import Array
from ...game.game import View

# The prior, in pips with a double-12 set. Its deviation grows with the gap between the logits, and as the
# round nears its end.
_PIPS_PER_LOGIT = 1.0
_DEVIATION, _DEVIATION_PER_LOGIT = 1.4, 0.16
_EARLY, _LATE = 0.75, 4.0

_MIN_WORLDS = 32  # Fewer say too little about their own variance.
_RARE_OUTCOME = 24.0  # An outcome that has not come up yet may still cost this many pips.
_AUTOCORRELATION = 1.35  # The variance is this much higher, because neighbouring batches are alike.

# In pips: the expected gain for which a move is tried at all, and the price of the whole budget.
_MIN_GAIN, _PRICE = 0.005, 0.017
_LOOKAHEADS = (0.04, 0.15, 0.5)  # shares of the remaining budget


class Posterior:
    """What is known about each move's advantage. A move's index is its rank in the champion's order.

    Args:
        view: The position.
        logits: The champion's logits, highest first.

    Attributes:
        means: Each move's expected advantage over move 0, in pips.
        variances: The variance of each of those.
        worlds: The number of worlds in which each move has been rolled out.
    """

    def __init__(self, view: View, logits: Array) -> None:
        self._scale = view.rules.max_pip / 12
        gaps, lateness = logits[0] - logits, _EARLY + _LATE / (1 + min(view.hand_sizes))
        self._prior_means = -gaps * _PIPS_PER_LOGIT * self._scale
        self._prior_variances = ((_DEVIATION + _DEVIATION_PER_LOGIT * gaps) * lateness * self._scale) ** 2
        self._prior_variances[0] = 0
        self.means, self.variances = self._prior_means, self._prior_variances
        self.worlds, self._batches = np.zeros((2, len(logits)))
        self._sums, self._squares, self._batch_squares = np.zeros((3, len(logits)))
        self._noise = np.full(len(logits), np.inf)  # the variance of each move's sample mean

    def update(self, moves: Array, margins: Array) -> None:
        """Add one batch of margins, of shape (worlds, moves). The first of `moves` must be move 0."""
        if not len(margins):
            return
        gains = margins - margins[:, :1]
        self.worlds[moves] += len(gains)
        self._batches[moves] += 1
        self._sums[moves] += gains.sum(axis=0)
        self._squares[moves] += (gains**2).sum(axis=0)
        self._batch_squares[moves] += gains.sum(axis=0) ** 2 / len(gains)

        # Batch means reveal a chain that mixes slowly. While there are few batches, the variance between
        # single worlds stands in for theirs.
        worlds = np.maximum(self.worlds, 1)
        means = self._sums / worlds
        within = (self._squares + (_RARE_OUTCOME * self._scale) ** 2) / worlds - means**2
        between = (self._batch_squares - worlds * means**2 + 3 * within) / (self._batches + 2)
        noise = _AUTOCORRELATION * np.maximum(within, between) / worlds
        self._noise = np.where(self.worlds < _MIN_WORLDS, np.inf, noise)
        weight = self._prior_variances / (self._prior_variances + self._noise)
        self.means = self._prior_means + weight * (means - self._prior_means)
        self.variances = (1 - weight) * self._prior_variances

    def worth_measuring(self, moves: Array, spent: float) -> Array:
        """Return those of `moves` that deserve more rollouts, when the share `spent` of the budget is gone.

        Move 0 is always among them, because the others are measured against it.
        """
        best = int(self.means.argmax())
        close = [move for move in moves.tolist() if move != best and self._is_close(move, best, spent)]
        return np.array(sorted({0, best, *close}) if close else [0])

    def _is_close(self, move: int, best: int, spent: float) -> bool:
        """Return whether some amount of further work is expected to gain more than its price."""
        lead, variance = self.means[best] - self.means[move], self.variances[best] + self.variances[move]
        noise = max(self._noise[move], self._noise[best])
        if noise == np.inf:
            return _value_of_information(lead, variance) > _MIN_GAIN * self._scale
        return any(
            _value_of_information(lead, variance**2 / (variance + noise * spent / share))
            > _PRICE * self._scale * share
            for share in (part * (1 - spent) for part in _LOOKAHEADS)
        )


def _value_of_information(lead: float, variance: float) -> float:
    """Return the expected value of information that changes a lead by a normally distributed amount."""
    deviation = math.sqrt(variance)
    z = lead / deviation
    return deviation * (math.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * math.erfc(z / math.sqrt(2)) / 2)
