"""The result of comparing training methods, with its tables and plots."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..render.captions import counted
from . import plots
from .intervals import Estimate
from .report import Section
from .results import (
    MARGIN_AXIS,
    Evaluation,
    Labels,
    LearningCurve,
    Metrics,
    Result,
    describe_opponents,
    player_columns,
)
from .tables import ENDS, Cell, Table, cell, describe_difference, in_columns, in_keys


class MethodCurve(NamedTuple):
    """A method's learning curve.

    Attributes:
        margin: Its mean margin over the runs, as an ``Estimate``, by training steps.
        runs: The ``LearningCurve`` of each run, at the steps where that run saved.
    """

    margin: Mapping[int, Estimate]
    runs: tuple[LearningCurve, ...]


@dataclasses.dataclass(frozen=True)
class Comparison(Result):
    """Training methods, each measured over its runs, with every run on the same deals.

    The intervals cover the luck of both training and the deals. A method with one run has no measurable
    spread, so its intervals span every possible value. Each pair of names is a key both ways round, and a
    baseline has an entry under its own name, as a method has.

    Attributes:
        runs: The ``Evaluation`` of each run, by method.
        replicates: How many independent runs each method has. Copies of one network, and checkpoints of
            one run, are averaged and count once.
        margin: Each method's mean margin over its runs, as an ``Estimate``.
        interquartile_mean: The mean of the middle half of its runs' margins, which resists outliers.
        difference: For ``(a, b)``, the mean margin of ``a`` minus that of ``b``.
        probability_of_improvement: For ``(a, b)``, the chance that a run of ``a`` beats a run of ``b``.
        curves: With ``all_checkpoints``, each method's learning curve.
        baseline: The baseline's evaluation, if one was given.
    """

    _format = "comparison"
    _matches_are_for = " for each run"
    _method = (
        "Intervals are 95%, and cover the luck of both training and the deals. They are Student's t over "
        "runs for a mean, Tukey-McLaughlin for an interquartile mean, Welch's t for a difference, and "
        "Wilson's for the Mann-Whitney probability of improvement, each widened for the deals that all "
        "runs share. In the table of runs, the intervals cover only the deals."
    )
    _more_csv_columns = (
        *("method", "other_method", "runs", "verdict"),
        *(name + end for name in ("interquartile_mean", "probability_of_improvement") for end in ENDS),
    )

    runs: Mapping[str, tuple[Evaluation, ...]]
    replicates: Mapping[str, int]
    margin: Mapping[str, Estimate]
    interquartile_mean: Mapping[str, Estimate]
    difference: Mapping[tuple[str, str], Estimate]
    probability_of_improvement: Mapping[tuple[str, str], Estimate]
    curves: Mapping[str, MethodCurve]
    baseline: Evaluation | None = None

    @property
    def verdict(self) -> dict[tuple[str, str], str | None]:
        """For each pair, what the difference shows, in words. It is None if either method has one run."""
        return {
            pair: describe_difference(*pair, gap, "More runs or matches would narrow it.")
            if self._has_spread(*pair)
            else None
            for pair, gap in self.difference.items()
        }

    def __repr__(self) -> str:
        margins = (
            "{} {} ({})".format(name, *self._cell(margin, name)) for name, margin in self.margin.items()
        )
        return f"<Comparison of margins: {', '.join(margins)}>"

    def _has_spread(self, *methods: str) -> bool:
        return all(self.replicates[name] > 1 for name in methods if name in self.runs)

    def _shown(self, estimate: Estimate, method: str) -> Estimate:
        """Return an estimate to plot, without the boundless interval of a single run."""
        return estimate if self._has_spread(method) else Estimate(*[estimate.value] * 3)

    def _cell(self, estimate: Estimate, *methods: str, metric: str = "margin") -> Cell:
        shown = cell(metric, estimate)
        return shown if self._has_spread(*methods) else Cell(shown.text, "one run")

    def _pairs(self) -> Iterator[tuple[str, str]]:
        return itertools.combinations(self.margin, 2)

    def lineups(self) -> Iterator[tuple[Labels, Evaluation]]:
        for method, runs in self.runs.items():
            yield from (({"method": method}, one) for one in runs)
        for method, curve in self.curves.items():
            yield from (({"method": method} | more, one) for run in curve.runs for more, one in run.lineups())

    def _all_lineups(self) -> Iterator[tuple[Labels, Evaluation]]:
        yield from self.lineups()
        if self.baseline:
            yield {}, self.baseline

    def _described(self) -> Iterator[Evaluation]:
        return (one for labels, one in self._all_lineups() if "steps" not in labels)

    def _title(self) -> str:
        return f"Comparison of {', '.join(self.margin)} against {describe_opponents(self._first)}"

    def _verdicts(self) -> list[str]:
        verdicts = self.verdict
        return [
            *filter(None, (verdicts[pair] for pair in self._pairs())),
            *(
                f"The {len(runs)} players of {name} count as {counted(self.replicates[name], 'run')}, "
                "because some are copies or checkpoints of the same run."
                for name, runs in self.runs.items()
                if self.replicates[name] < len(runs)
            ),
            *(
                f"No verdict on {name}: one run cannot show the luck of training. Train more seeds."
                for name in self.runs
                if not self._has_spread(name)
            ),
        ]

    def _of_method(self, name: str) -> Metrics:
        return {"margin": self.margin[name], "interquartile_mean": self.interquartile_mean[name]}

    def fields(self) -> dict[str, Any]:
        verdicts = self.verdict
        return {
            "statistics": self._method,
            "methods": [
                {"method": name, **in_keys(self._of_method(name)), "runs": [one.fields() for one in runs]}
                for name, runs in self.runs.items()
            ],
            "baseline": self.baseline.fields() if self.baseline else None,
            "pairs": [
                {
                    "methods": list(pair),
                    **in_keys({"difference": self.difference[pair]}),
                    **in_keys({"probability_of_improvement": self.probability_of_improvement[pair]}),
                    "verdict": verdicts[pair],
                }
                for pair in self._pairs()
            ],
            "learning_curves": [
                {
                    "method": name,
                    "points": [
                        {"steps": steps, **in_keys({"margin": at})} for steps, at in curve.margin.items()
                    ],
                    "runs": [run.fields() for run in curve.runs],
                }
                for name, curve in self.curves.items()
            ],
        }

    def _csv_rows(self) -> Iterator[dict[str, Any]]:
        against = {
            key: value for key, value in player_columns(self._first).items() if key.startswith("against")
        }
        for name, count in self.replicates.items():
            yield {
                "row": "method",
                "method": name,
                "runs": count,
                **against,
                **in_columns(self._of_method(name)),
            }
        for first, second in self._pairs():
            pair = first, second
            found = {
                "margin": self.difference[pair],
                "probability_of_improvement": self.probability_of_improvement[pair],
            }
            labels = {"method": first, "other_method": second, "verdict": self.verdict[pair]}
            yield {"row": "pair", **labels, **against, **in_columns(found)}
        for name, curve in self.curves.items():
            for steps, margin in curve.margin.items():
                yield {
                    "row": "curve",
                    "method": name,
                    "steps": steps,
                    **against,
                    **in_columns({"margin": margin}),
                }
        yield from super()._csv_rows()

    def _tables(self) -> list[Table]:
        return [*self._method_tables(), *self._pair_tables(), *self._curve_tables()]

    def _method_tables(self) -> list[Table]:
        methods = [
            [
                Cell(name),
                Cell(str(self.replicates.get(name, "baseline"))),
                *(self._cell(estimate, name) for estimate in self._of_method(name).values()),
            ]
            for name in self.margin
        ]
        runs = [
            [
                Cell(one.bot.name),
                Cell(name),
                *(cell(metric, one.overall[metric]) for metric in ("margin", "win_rate")),
            ]
            for name, evaluations in self.runs.items()
            for one in evaluations
        ]
        return [
            Table("Methods", ["Method", "Runs", "Mean margin", "Interquartile mean"], methods),
            Table("Runs", ["Run", "Method", "Margin", "Win rate"], runs),
        ]

    def _pair_tables(self) -> list[Table]:
        rows = [
            [
                Cell(" minus ".join(pair)),
                self._cell(self.difference[pair], *pair),
                self._cell(self.probability_of_improvement[pair], *pair, metric="win_rate"),
            ]
            for pair in self._pairs()
        ]
        return [Table("Pairs", ["Pair", "Difference", "Probability of improvement"], rows)] if rows else []

    def _curve_tables(self) -> list[Table]:
        return [
            Table(
                f"Learning curve of {name}",
                ["Steps", "Mean margin"],
                [[Cell(f"{steps:,}"), self._cell(margin, name)] for steps, margin in curve.margin.items()],
            )
            for name, curve in self.curves.items()
        ]

    def _sections(self) -> list[Section]:
        margins = [(name, self._shown(margin, name)) for name, margin in self.margin.items()]
        singles = [[one.margin for one in runs] for runs in self.runs.values()]
        sections = [
            Section(
                "Methods",
                f"Each method's mean margin against {describe_opponents(self._first)}, with its 95% "
                "interval. Each orange mark is one run.",
                plots.intervals(margins, MARGIN_AXIS, singles, zero=False),
                self._method_tables(),
            )
        ]
        if pairs := list(self._pairs()):
            gaps = [
                (f"{a} minus {b}", self._shown(self._shown(self.difference[a, b], a), b)) for a, b in pairs
            ]
            caption = "The difference between mean margins. An interval that excludes 0 gives a verdict."
            plot = plots.intervals(gaps, "Difference in margin, pips per round")
            sections.append(Section("Pairs", caption, plot, self._pair_tables()))
        if self.curves:
            curves = {
                name: {steps: {"margin": self._shown(margin, name)} for steps, margin in curve.margin.items()}
                for name, curve in self.curves.items()
            }
            caption = (
                "Each method's mean margin, with a 95% band. Its runs are interpolated to common steps, "
                "over the range that all of them cover."
            )
            baseline = (self.baseline.bot.name, self.baseline.overall) if self.baseline else None
            plot = plots.learning_curves(curves, {"margin": 0}, baseline)
            sections.append(Section("Learning curves", caption, plot, self._curve_tables()))
        return sections
