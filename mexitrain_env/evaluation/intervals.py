"""95% intervals for the mean of independent deals."""

from __future__ import annotations

import math
from typing import NamedTuple

CONFIDENCE = 0.95

_TAIL = (1 - CONFIDENCE) / 2
_NO_SPREAD = 1e-6
_DEALS_TO_TRUST = 3


class Estimate(NamedTuple):
    """A measured value and its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


class Sample(NamedTuple):
    """One number for each deal."""

    deals: int
    mean: float
    variance: float


def mean_interval(sample: Sample, lowest: float, highest: float) -> Estimate:
    """Student's interval, within what the measure can be. One deal rules out nothing."""
    if sample.deals < 2:
        return Estimate(sample.mean, lowest, highest)
    reach = _student(sample.deals) * math.sqrt(sample.variance / sample.deals)
    return Estimate(sample.mean, max(sample.mean - reach, lowest), min(sample.mean + reach, highest))


def share_interval(sample: Sample, lowest: float = 0.0, highest: float = 1.0) -> Estimate:
    """For a measure that can pile up at an end of its range, where Student's interval shrinks to nothing.

    It is the Clopper-Pearson interval for the number of independent trials that the deals are worth.
    """
    from scipy.special import betaincinv, ndtri

    if sample.deals < 2:
        return Estimate(sample.mean, lowest, highest)
    span = highest - lowest
    share = (sample.mean - lowest) / span
    most_variance = share * (1 - share)
    measured = min(sample.variance / span**2 / most_variance, 1.0) if most_variance else 1.0
    # About this many deals lie away from the nearer end of the range. With only a few, their variance
    # means little, so lean to the worst case, in which each deal is all or nothing.
    telling = sample.deals * (min(most_variance / measured, 1.0) if measured else 1.0)
    doubt = math.exp(-telling / _DEALS_TO_TRUST)
    spread = doubt + (1 - doubt) * measured
    if spread < _NO_SPREAD:
        return Estimate(sample.mean, sample.mean, sample.mean)
    trials = sample.deals / spread * (ndtri(1 - _TAIL) / _student(sample.deals)) ** 2
    hits, misses = trials * share, trials * (1 - share)
    low = float(betaincinv(hits, misses + 1, _TAIL)) if hits else 0.0
    high = float(betaincinv(hits + 1, misses, 1 - _TAIL)) if misses else 1.0
    return Estimate(sample.mean, lowest + span * low, lowest + span * high)


def share_difference(
    first: Sample, second: Sample, paired: Sample, lowest: float, highest: float
) -> Estimate:
    """The first share less the second, on the same deals, from their intervals and their correlation."""
    one, other = (share_interval(sample, lowest, highest) for sample in (first, second))
    spreads = math.sqrt(first.variance * second.variance)
    correlation = (first.variance + second.variance - paired.variance) / (2 * spreads) if spreads else 0.0
    # A handful of deals can agree by chance, so their correlation is discounted.
    correlation *= 1 - 1 / paired.deals

    def reach(a: float, b: float) -> float:
        return math.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0.0))

    below = reach(one.value - one.low, other.high - other.value)
    above = reach(one.high - one.value, other.value - other.low)
    span = highest - lowest
    return Estimate(paired.mean, max(paired.mean - below, -span), min(paired.mean + above, span))


def deals_needed(sample: Sample, half_width: float) -> float:
    """How many deals like these give `mean_interval` that half-width."""
    ratio = _student(sample.deals) * math.sqrt(sample.variance) / half_width
    return ratio * ratio


def _student(deals: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(deals - 1, 1 - _TAIL))
