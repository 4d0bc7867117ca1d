"""The metrics, and the running sums from which they are estimated.

Every metric is counted in whole units. The sums are then exact, so no result depends on how the deals were
split among batches or threads, and they take the same memory for any number of deals.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.scoring import DOUBLE_BLANK_PENALTY
from ..core.table import MAX_PLAYERS, Array
from ..game.rules import Rules
from .arena import Matches
from .intervals import Estimate, Sample, mean_interval, proportion_difference, proportion_interval

# A weighted sum of line-ups, by their indexes. It is taken deal by deal, so that their shared luck cancels.
Contrast: TypeAlias = Mapping[int, Fraction | int]

# Any number of tied winners can share this many parts evenly.
_PARTS_OF_A_WIN = math.lcm(*range(1, MAX_PLAYERS + 1))


class Outcomes(NamedTuple):
    """How the measured bot fared. Each field has an integer for each match."""

    pips: Array  # its total score
    lead: Array  # the sum, over its opponents, of their total minus its own
    ahead: Array  # the number of seats with a lower total
    level: Array  # the number of seats with the same total, its own included
    went_out: Array  # the number of rounds in which it played its last tile


class Metric(NamedTuple):
    """A figure that every result reports. Its value in a match is ``counter(outcomes) / units(rules)``."""

    label: str  # in tables
    row_key: str  # in the row of a single match
    counter: Callable[[Outcomes], Array]
    units: Callable[[Rules], int]
    bounds: Callable[[Rules], tuple[float, float]]
    is_proportion: bool = False  # It can pile up at a bound, so it needs a binomial interval.
    is_percentage: bool = False
    is_signed: bool = False


def most_pips(rules: Rules) -> int:
    """Return a bound on one seat's score in one round: every pip in the set."""
    return rules.set_size * rules.max_pip + DOUBLE_BLANK_PENALTY * rules.double_blank_50


METRICS = {
    "win_rate": Metric(
        "Win rate",
        "win",
        counter=lambda match: (match.ahead == 0) * _PARTS_OF_A_WIN // match.level,
        units=lambda rules: _PARTS_OF_A_WIN,
        bounds=lambda rules: (0, 1),
        is_proportion=True,
        is_percentage=True,
    ),
    "margin": Metric(
        "Margin",
        "margin",
        counter=lambda match: match.lead,
        units=lambda rules: (rules.players - 1) * rules.round_count,
        bounds=lambda rules: (-most_pips(rules), most_pips(rules)),
        is_signed=True,
    ),
    "pips_per_round": Metric(
        "Pips per round",
        "pips_per_round",
        counter=lambda match: match.pips,
        units=lambda rules: rules.round_count,
        bounds=lambda rules: (0, most_pips(rules)),
    ),
    "out_rate": Metric(
        "Rounds gone out",
        "out_rate",
        counter=lambda match: match.went_out,
        units=lambda rules: rules.round_count,
        bounds=lambda rules: (0, 1),
        is_proportion=True,
        is_percentage=True,
    ),
    "mean_place": Metric(
        "Mean place",
        "place",
        counter=lambda match: 2 * match.ahead + match.level + 1,  # Tied seats share the mean of their places.
        units=lambda rules: 2,
        bounds=lambda rules: (1, rules.players),
        is_proportion=True,
    ),
}


def count_units(matches: Matches, rules: Rules) -> Array:
    """Return the first bot's count of each metric, as integers of shape (deals, seats, metrics)."""
    rows = np.arange(len(matches.scores))
    seats = rows % rules.players
    totals = matches.scores.sum(axis=1, dtype=np.int64)
    own = totals[rows, seats]
    outcomes = Outcomes(
        pips=own,
        lead=totals.sum(axis=1) - rules.players * own,
        ahead=(totals < own[:, None]).sum(axis=1),
        level=(totals == own[:, None]).sum(axis=1),
        went_out=(matches.went_out == seats[:, None]).sum(axis=1),
    )
    counts = [metric.counter(outcomes) for metric in METRICS.values()]
    return np.stack(counts, axis=-1).reshape(-1, rules.players, len(METRICS))


def count_scores(matches: Matches, rules: Rules) -> Array:
    """Return how many of the first bot's rounds ended on each score."""
    rows = np.arange(len(matches.scores))
    return np.bincount(matches.scores[rows, :, rows % rules.players].ravel(), minlength=most_pips(rules) + 1)


class Sums(NamedTuple):
    """Sums over deals, in Python's integers, which cannot overflow. The last axis is the metrics."""

    deals: int
    divisor: int  # turns one deal's count into the count of an average match
    total: Array
    squares: Array

    @classmethod
    def of(cls, counts: Array, divisor: int) -> Sums:
        """Sum counts whose first axis is the deals."""
        exact = counts.astype(object)
        return cls(len(counts), divisor, exact.sum(axis=0), (exact * exact).sum(axis=0))

    def plus(self, other: Sums) -> Sums:
        """Return the sums over the deals of both."""
        return Sums(
            self.deals + other.deals, self.divisor, self.total + other.total, self.squares + other.squares
        )

    def rows(self) -> list[Sums]:
        """Split along the first axis."""
        return [Sums(self.deals, self.divisor, *row) for row in zip(self.total, self.squares, strict=True)]

    def samples(self, rules: Rules) -> dict[str, Sample]:
        """Return each metric's mean and variance over the deals."""
        deals, samples = self.deals, {}
        for (name, metric), total, squares in zip(METRICS.items(), self.total, self.squares, strict=True):
            units = metric.units(rules) * self.divisor
            variance = (deals * squares - total * total) / (deals * max(deals - 1, 1) * units * units)
            samples[name] = Sample(deals, total / (deals * units), variance)
        return samples


class Accumulator(NamedTuple):
    """The running totals of several line-ups that play the same deals."""

    by_seat: Sums  # (line-ups, seats, metrics)
    overall: Sums  # (line-ups, metrics)
    contrasts: dict[Hashable, Sums]  # each (metrics,)
    score_counts: Array  # (line-ups, scores)

    @classmethod
    def of(
        cls, played: Sequence[Matches], contrasts: Mapping[Hashable, Contrast], rules: Rules
    ) -> Accumulator:
        """Total one batch of deals, given the matches of each line-up."""
        by_seat = np.stack([count_units(matches, rules) for matches in played], axis=1)
        overall = by_seat.sum(axis=2)

        def weighted(contrast: Contrast) -> Sums:
            denominator = math.lcm(*(weight.denominator for weight in contrast.values()))
            weights = np.array([int(weight * denominator) for weight in contrast.values()])
            return Sums.of(weights @ overall[:, list(contrast)], rules.players * denominator)

        return cls(
            Sums.of(by_seat, 1),
            Sums.of(overall, rules.players),
            {key: weighted(contrast) for key, contrast in contrasts.items()},
            np.stack([count_scores(matches, rules) for matches in played]),
        )

    def plus(self, other: Accumulator) -> Accumulator:
        """Return the totals over the deals of both."""
        return Accumulator(
            self.by_seat.plus(other.by_seat),
            self.overall.plus(other.overall),
            {key: sums.plus(other.contrasts[key]) for key, sums in self.contrasts.items()},
            self.score_counts + other.score_counts,
        )


def estimates(sums: Sums, rules: Rules) -> dict[str, Estimate]:
    """Return every metric of one line-up, with its interval."""
    found = {}
    for name, sample in sums.samples(rules).items():
        interval = proportion_interval if METRICS[name].is_proportion else mean_interval
        found[name] = interval(sample, *map(float, METRICS[name].bounds(rules)))
    return found


def differences(first: Sums, second: Sums, paired: Sums, rules: Rules) -> dict[str, Estimate]:
    """Return every metric's difference between two line-ups. ``paired`` is that difference, deal by deal."""
    one, other, both = (sums.samples(rules) for sums in (first, second, paired))
    found = {}
    for name, metric in METRICS.items():
        lowest, highest = map(float, metric.bounds(rules))
        if metric.is_proportion:
            found[name] = proportion_difference(one[name], other[name], both[name], lowest, highest)
        else:
            found[name] = mean_interval(both[name], lowest - highest, highest - lowest)
    return found
