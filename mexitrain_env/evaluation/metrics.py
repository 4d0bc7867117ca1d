"""What is measured, kept as running sums.

Every measure is counted in whole units. The sums are then exact, so that no result depends on how
the deals were split among batches or threads, and they take the same memory for any number of deals.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.scoring import DOUBLE_BLANK_PENALTY
from ..core.table import MAX_PLAYERS, Array
from ..game.rules import Rules
from .arena import Matches
from .intervals import Estimate, Sample, mean_interval, share_difference, share_interval

MEASURES = ("win_rate", "margin", "pips_per_round", "out_rate", "mean_place")
MARGIN = MEASURES.index("margin")

# Any number of tied winners can share this many parts evenly.
_PARTS_OF_A_WIN = math.lcm(*range(1, MAX_PLAYERS + 1))


class _Scale(NamedTuple):
    units: int  # that make 1, in one match
    lowest: float
    highest: float
    is_share: bool


def _scales(rules: Rules) -> tuple[_Scale, ...]:
    rounds, most = rules.round_count, float(_most_pips(rules))
    return (
        _Scale(_PARTS_OF_A_WIN, 0.0, 1.0, is_share=True),
        _Scale((rules.players - 1) * rounds, -most, most, is_share=False),
        _Scale(rounds, 0.0, most, is_share=False),
        _Scale(rounds, 0.0, 1.0, is_share=True),
        _Scale(2, 1.0, float(rules.players), is_share=True),
    )


def _most_pips(rules: Rules) -> int:
    return rules.set_size * rules.max_pip + DOUBLE_BLANK_PENALTY * rules.double_blank_50


def count_units(matches: Matches, rules: Rules) -> tuple[Array, Array]:
    """The first bot's measures (deals, seats, MEASURES), and how many of its rounds ended on each score."""
    rows = np.arange(len(matches.steps))
    seats = rows % rules.players
    totals = matches.scores.sum(axis=1, dtype=np.int64)
    own = totals[rows, seats]
    ahead, level = (totals < own[:, None]).sum(axis=1), (totals == own[:, None]).sum(axis=1)
    units = [
        (ahead == 0) * _PARTS_OF_A_WIN // level,
        totals.sum(axis=1) - rules.players * own,
        own,
        (matches.went_out == seats[:, None]).sum(axis=1),
        2 * ahead + level + 1,  # Tied seats share the mean of their places.
    ]
    score_counts = np.bincount(matches.scores[rows, :, seats].ravel(), minlength=_most_pips(rules) + 1)
    return np.stack(units, axis=-1).reshape(-1, rules.players, len(MEASURES)), score_counts


class Sums(NamedTuple):
    """Sums over deals, in Python's integers, which cannot overflow. The last axis is MEASURES."""

    deals: int
    matches_each: int  # that one deal's units are spread over
    total: Array
    squares: Array

    @classmethod
    def of(cls, units: Array, matches_each: int) -> Sums:
        exact = units.astype(object)
        return cls(len(units), matches_each, exact.sum(axis=0), (exact * exact).sum(axis=0))

    def plus(self, other: Sums) -> Sums:
        return Sums(
            self.deals + other.deals,
            self.matches_each,
            self.total + other.total,
            self.squares + other.squares,
        )

    def rows(self) -> list[Sums]:
        pairs = zip(self.total, self.squares, strict=True)
        return [Sums(self.deals, self.matches_each, total, squares) for total, squares in pairs]

    def samples(self, rules: Rules) -> list[Sample]:
        deals, samples = self.deals, []
        for scale, total, squares in zip(_scales(rules), self.total, self.squares, strict=True):
            units = scale.units * self.matches_each
            variance = (deals * squares - total * total) / (deals * max(deals - 1, 1) * units * units)
            samples.append(Sample(deals, total / (deals * units), variance))
        return samples


def estimates(sums: Sums, rules: Rules) -> dict[str, Estimate]:
    return {
        name: (share_interval if scale.is_share else mean_interval)(sample, scale.lowest, scale.highest)
        for name, scale, sample in zip(MEASURES, _scales(rules), sums.samples(rules), strict=True)
    }


def differences(first: Sums, second: Sums, paired: Sums, rules: Rules) -> dict[str, Estimate]:
    """`paired` holds the first's units less the second's, deal by deal."""
    found = {}
    columns: Sequence[list[Sample]] = [sums.samples(rules) for sums in (first, second, paired)]
    for name, scale, one, other, both in zip(MEASURES, _scales(rules), *columns, strict=True):
        span = scale.highest - scale.lowest
        if scale.is_share:
            found[name] = share_difference(one, other, both, scale.lowest, scale.highest)
        else:
            found[name] = mean_interval(both, -span, span)
    return found


def margin_difference(paired: Sums, rules: Rules) -> Estimate:
    span = 2.0 * _most_pips(rules)
    return mean_interval(paired.samples(rules)[MARGIN], -span, span)
