"""95% confidence intervals, over independent deals and over independent training runs.

SciPy is imported where it is used, because that takes longer than many an evaluation.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95

_TAIL = (1 - CONFIDENCE) / 2
_NO_SPREAD = 1e-6
_DEALS_TO_TRUST = 3
_QUARTILE = 0.25


class Estimate(NamedTuple):
    """A measured value and its 95% confidence interval.

    Attributes:
        value: The point estimate.
        low: The lower end of the interval.
        high: The upper end of the interval.
    """

    value: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        """Half the length of the interval, which is the figure that follows a ± sign."""
        return (self.high - self.low) / 2


class Sample(NamedTuple):
    """The size, mean and unbiased variance of a sample that has one number for each deal."""

    deals: int
    mean: float
    variance: float


def mean_interval(sample: Sample, lowest: float, highest: float) -> Estimate:
    """Return Student's t interval for a mean, clipped to its possible range. One deal gives all of that."""
    return _around(
        sample.mean, _t_half_width(sample.variance / sample.deals, sample.deals - 1), lowest, highest
    )


def proportion_interval(sample: Sample, lowest: float = 0.0, highest: float = 1.0) -> Estimate:
    """Return a Korn-Graubard interval: Clopper and Pearson's, at the deals' effective sample size.

    It is for a mean that can pile up at an end of its range, where the t interval shrinks to nothing.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    if sample.deals < 2:
        return Estimate(sample.mean, lowest, highest)
    span = highest - lowest
    share = (sample.mean - lowest) / span
    binomial_variance = share * (1 - share)
    measured = min(sample.variance / span**2 / binomial_variance, 1.0) if binomial_variance else 1.0
    # About this many deals lie away from the nearer end of the range. With only a few, the measured design
    # effect is unreliable, so it is shrunk towards the worst case, 1, in which each deal is all or nothing.
    informative = sample.deals * (min(binomial_variance / measured, 1.0) if measured else 1.0)
    shrinkage = math.exp(-informative / _DEALS_TO_TRUST)
    design_effect = shrinkage + (1 - shrinkage) * measured
    if design_effect < _NO_SPREAD:
        return Estimate(sample.mean, sample.mean, sample.mean)
    trials = sample.deals / design_effect * (ndtri(1 - _TAIL) / stdtrit(sample.deals - 1, 1 - _TAIL)) ** 2
    hits, misses = trials * share, trials * (1 - share)
    low = float(betaincinv(hits, misses + 1, _TAIL)) if hits else 0.0
    high = float(betaincinv(hits + 1, misses, 1 - _TAIL)) if misses else 1.0
    return Estimate(sample.mean, lowest + span * low, lowest + span * high)


def proportion_difference(
    first: Sample, second: Sample, paired: Sample, lowest: float, highest: float
) -> Estimate:
    """Return the first proportion minus the second, on the same deals, with Newcombe's paired interval.

    That is the method of variance estimates recovery (MOVER): it combines the two proportions' own
    intervals, given their correlation. ``paired`` is the sample of the deal-by-deal differences.
    """
    one, other = (proportion_interval(sample, lowest, highest) for sample in (first, second))
    spreads = math.sqrt(first.variance * second.variance)
    correlation = (first.variance + second.variance - paired.variance) / (2 * spreads) if spreads else 0.0
    # A handful of deals can agree by chance, so their correlation is discounted.
    correlation *= 1 - 1 / paired.deals

    def combined(a: float, b: float) -> float:
        return math.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0.0))

    below = combined(one.value - one.low, other.high - other.value)
    above = combined(one.high - one.value, other.value - other.low)
    span = highest - lowest
    return Estimate(paired.mean, max(paired.mean - below, -span), min(paired.mean + above, span))


def deals_needed(sample: Sample, half_width: float) -> float:
    """Return how many deals like these would give ``mean_interval`` this half-width."""
    ratio = _t_half_width(sample.variance, sample.deals - 1) / half_width
    return ratio * ratio


class Runs(NamedTuple):
    """A method's training runs, all measured on the same deals: a crossed random-effects design.

    Attributes:
        each: The sample of each run.
        average: The sample of the runs' average on each deal.
        is_fixed: True for a single player that stands only for itself, and so has no luck of training.
    """

    each: Sequence[Sample]
    average: Sample
    is_fixed: bool = False

    @property
    def means(self) -> list[float]:
        """Each run's mean over the deals."""
        return [run.mean for run in self.each]

    @property
    def lacks_replicates(self) -> bool:
        """Whether there is one run, from which the spread between runs cannot be estimated."""
        return len(self.each) == 1 and not self.is_fixed

    @property
    def interaction(self) -> float:
        """The part of ``average.variance`` that is independent between runs, by two-way ANOVA."""
        if len(self.each) == 1:
            return 0.0
        return float(np.mean([run.variance for run in self.each]) - self.average.variance) / (
            len(self.each) - 1
        )


def mean_over_runs(runs: Runs, bound: float) -> Estimate:
    """Return a method's mean, with Student's t interval over its runs, widened for the shared deals.

    Here and below, ``bound`` is the largest size that the value can have, and one run gives that whole range.
    """
    half_width = _widened_for_deals(_welch_half_width([runs]), runs.average, runs.interaction)
    return _around(runs.average.mean, half_width, -bound, bound)


def interquartile_mean(runs: Runs, bound: float) -> Estimate:
    """Return the 25% trimmed mean of the runs, with the Tukey-McLaughlin interval, widened for the deals."""
    from scipy import stats

    count = len(runs.each)
    kept = count - 2 * int(_QUARTILE * count)
    if kept == count:
        return mean_over_runs(runs, bound)
    winsorized = stats.mstats.winsorize(np.array(runs.means), (_QUARTILE, _QUARTILE))
    over_runs = _t_half_width(float(winsorized.var()) * count / (kept * (kept - 1)), kept - 1)
    half_width = _widened_for_deals(over_runs, runs.average, runs.interaction)
    return _around(float(stats.trim_mean(runs.means, _QUARTILE)), half_width, -bound, bound)


def difference_over_runs(first: Runs, second: Runs, paired: Sample, bound: float) -> Estimate:
    """Return the first method's mean minus the second's, with Welch's t interval, widened for the deals.

    ``paired`` is the sample of the deal-by-deal differences between the two methods' averages.
    """
    over_runs = _welch_half_width([first, second])
    half_width = _widened_for_deals(over_runs, paired, first.interaction + second.interaction)
    return _around(paired.mean, half_width, -bound, bound)


def probability_of_improvement(first: Runs, second: Runs, paired: Sample) -> Estimate:
    """Return the chance that a run of the first method beats a run of the second. A tie counts as half.

    The value is the Mann-Whitney U statistic over the number of pairs. It varies no more than a proportion of
    the smaller method's runs would, so it gets Wilson's score interval for that many trials. Each end is
    taken with the runs shifted by as much as the shared deals may have favoured one method.
    """
    from scipy import special, stats

    def statistic(shift: float) -> float:
        test = stats.mannwhitneyu(np.add(first.means, shift), second.means, method="asymptotic")
        return float(test.statistic) / (len(first.each) * len(second.each))

    def lower_end(share: float) -> float:
        trials = min(len(runs.each) for runs in (first, second) if not runs.is_fixed)
        weight = float(special.ndtri(1 - _TAIL)) ** 2 / trials
        return share * share / (share + weight / 2 + math.sqrt(weight * (share * (1 - share) + weight / 4)))

    if first.lacks_replicates or second.lacks_replicates or paired.deals < 2:
        return Estimate(statistic(0.0), 0.0, 1.0)
    shift = _shared_half_width(paired, first.interaction + second.interaction)
    return Estimate(statistic(0.0), lower_end(statistic(-shift)), 1 - lower_end(1 - statistic(shift)))


def _welch_half_width(methods: Sequence[Runs]) -> float:
    """Return the t half-width of one method's mean, or of the difference between two methods' means."""
    if any(runs.lacks_replicates for runs in methods):
        return math.inf
    counts = np.array([len(runs.each) for runs in methods if not runs.is_fixed])
    variances = np.array([np.var(runs.means, ddof=1) for runs in methods if not runs.is_fixed]) / counts
    if not variances.any():
        return 0.0
    satterthwaite = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    # Two or three runs can agree by chance, and must not then borrow all the freedom of a larger method.
    return _t_half_width(variances.sum(), min(satterthwaite, 2 * (counts.min() - 1)))


def _widened_for_deals(over_runs: float, by_deal: Sample, interaction: float) -> float:
    """Add, in quadrature, the luck of the deals that all runs share and their spread therefore hides.

    The runs can agree by chance, so the result is never narrower than the interval over the deals alone.
    """
    combined = math.hypot(over_runs, _shared_half_width(by_deal, interaction))
    return max(combined, _shared_half_width(by_deal, 0.0))


def _shared_half_width(by_deal: Sample, interaction: float) -> float:
    return _t_half_width(max(by_deal.variance - interaction, 0.0) / by_deal.deals, by_deal.deals - 1)


def _t_half_width(variance: float, freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - _TAIL)) * math.sqrt(variance) if freedom else math.inf


def _around(value: float, half_width: float, lowest: float, highest: float) -> Estimate:
    return Estimate(value, max(value - half_width, lowest), min(value + half_width, highest))
