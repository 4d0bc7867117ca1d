"""Comparing training methods, each by several runs."""

from __future__ import annotations

import dataclasses
import glob
import itertools
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..bots.bot import Bot
from ..bots.loading import BotLike, file_of, split_settings
from ..errors import MexitrainError, shown
from ..game.checks import check_switch
from . import intervals, plots
from .api import MATCHES, MATCHES_A_CHECKPOINT
from .intervals import Estimate
from .metrics import Accumulator, Contrast, most_pips
from .report import Section
from .results import (
    MARGIN_AXIS,
    Evaluation,
    Identity,
    Labels,
    LearningCurve,
    Metrics,
    Result,
    describe_opponents,
    player_columns,
)
from .runner import Runner
from .tables import ENDS, Cell, Table, cell, describe_difference, in_columns, in_keys

_MAX_CURVE_POINTS = 50
_INTERPOLATION_PARTS = 1024  # Interpolation weights are multiples of its reciprocal, which keeps sums exact.
_SAME_STEP = 1.1  # Runs whose checkpoints do not overlap are still averaged if they are within this ratio.

Methods: TypeAlias = Mapping[str, BotLike | Iterable[BotLike]]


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

    The intervals cover the luck of both training and the deals. A method with one run, or with copies
    of one network, has no measurable spread, so its intervals span every possible value. Each pair of names
    is a key both ways round, and a baseline has an entry under its own name, as a method has.

    Attributes:
        runs: The ``Evaluation`` of each run, by method.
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
        return all(
            _are_replicates([one.bot for one in self.runs[name]]) for name in methods if name in self.runs
        )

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
                f"No verdict on {name}: one network cannot show the luck of training. Train more seeds."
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
        for name, runs in self.runs.items():
            yield {
                "row": "method",
                "method": name,
                "runs": len(runs),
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
                Cell(str(len(self.runs[name])) if name in self.runs else "baseline"),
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


def compare(
    methods: Methods,
    against: BotLike | Sequence[BotLike] = "strategist",
    *,
    baseline: BotLike | None = None,
    all_checkpoints: bool = False,
    **settings: Any,
) -> Comparison:
    """Compare training methods over their runs, with intervals that cover both training and the deals.

    Every run plays the same deals against the same opponents, and is scored by its margin.

    Args:
        methods: The runs of each method, by the method's name. Runs should differ only in their seed. A run
            is anything that ``evaluate`` takes, or a pattern such as ``"runs/ppo-*"``.
        against: The opponents, as for ``evaluate``.
        baseline: A fixed player, such as ``"champion"``, that each method is also compared with.
        all_checkpoints: Whether to add the learning curve of each method whose runs are run folders.
        **settings: The other keywords of ``evaluate``. ``matches`` and ``precision`` are for each run.
            The default is 2,000 matches, or 400 with ``all_checkpoints``.

    Returns:
        Each method's mean and interquartile mean, and each pair's difference, probability of improvement
        and verdict.

    Raises:
        MexitrainError: If a method has no runs, a pattern matches nothing, a run is listed twice, no rules
            are given and the runs record different ones, or as ``evaluate`` does.
    """
    check_switch("all_checkpoints", all_checkpoints)
    runner = Runner.of(MATCHES_A_CHECKPOINT if all_checkpoints else MATCHES, settings)
    sources = expand_runs(methods)
    runs = {
        name: [runner.load(run, measured=True, apart=True) for run in listed]
        for name, listed in sources.items()
    }
    _refuse_repeats(sources, runs)
    checkpoints = _load_checkpoints(runner, sources, runs) if all_checkpoints else {}
    design = _Design(runs, checkpoints, None if baseline is None else runner.load(baseline))
    opponents = runner.load_opponents(against)
    return runner.play(
        [[bot, *opponents] for bot in design.bots],
        design.contrasts,
        design.conclude,
        watched=lambda totals: totals.overall.rows()[: sum(map(len, design.finals.values()))],
    )


class _Design:
    """The line-ups that a comparison plays, and the contrasts between them that its statistics need.

    A point is a method at some number of steps, where None stands for its final policies.
    """

    def __init__(
        self,
        runs: Mapping[str, list[Bot]],
        checkpoints: Mapping[str, list[dict[int, Bot]]],
        baseline: Bot | None,
    ) -> None:
        self.bots: list[Bot] = []  # the measured player of each line-up, with the checkpoints last
        self.finals = {name: [self._seat(bot) for bot in bots] for name, bots in runs.items()}
        self._runs, self._baseline = runs, None
        if baseline:
            self._baseline = f"{baseline.name} (baseline)" if baseline.name in runs else baseline.name
            self.finals[self._baseline] = [self._seat(baseline)]
        self._saved = {
            name: [{steps: self._seat(bot) for steps, bot in run.items()} for run in saved]
            for name, saved in checkpoints.items()
        }
        self._steps = {name: _common_steps(name, saved) for name, saved in self._saved.items()}
        self._pairs = list(itertools.permutations(self.finals, 2))

        self.contrasts: dict[Hashable, Contrast] = {}
        for name, final in self.finals.items():
            self._add_point(name, None, [{lineup: 1} for lineup in final])
            for steps in self._steps.get(name, ()):
                self._add_point(name, steps, [_interpolated(run, steps) for run in self._saved[name]])
        for pair in self._pairs:
            first, second = (self.contrasts["average", name, None] for name in pair)
            self.contrasts["difference", pair] = {
                **first,
                **{lineup: -weight for lineup, weight in second.items()},
            }

    def conclude(self, results: list[Evaluation], totals: Accumulator) -> Comparison:
        """Return the comparison, given each line-up's evaluation and the totals of the contrasts."""
        rules = results[0].conditions.rules
        margins = {key: sums.samples(rules)["margin"] for key, sums in totals.contrasts.items()}
        bound = float(most_pips(rules))

        def at(name: str, steps: int | None = None) -> intervals.Runs:
            count = len(self._runs[name]) if _are_replicates(self._runs.get(name, [])) else 1
            each = [margins["run", name, steps, index] for index in range(count)]
            return intervals.Runs(each, margins["average", name, steps], is_fixed=name == self._baseline)

        def curve(name: str) -> MethodCurve:
            runs = (
                LearningCurve(bot.name, {steps: results[lineup] for steps, lineup in saved.items()})
                for bot, saved in zip(self._runs[name], self._saved[name], strict=True)
            )
            margin = {steps: intervals.mean_over_runs(at(name, steps), bound) for steps in self._steps[name]}
            return MethodCurve(margin, tuple(runs))

        paired = {(a, b): (at(a), at(b), margins["difference", (a, b)]) for a, b in self._pairs}
        return Comparison(
            runs={name: tuple(results[lineup] for lineup in self.finals[name]) for name in self._runs},
            margin={name: intervals.mean_over_runs(at(name), bound) for name in self.finals},
            interquartile_mean={name: intervals.interquartile_mean(at(name), bound) for name in self.finals},
            difference={pair: intervals.difference_over_runs(*paired[pair], 2 * bound) for pair in paired},
            probability_of_improvement={
                pair: intervals.probability_of_improvement(*paired[pair]) for pair in paired
            },
            curves={name: curve(name) for name in self._saved},
            baseline=results[self.finals[self._baseline][0]] if self._baseline else None,
        )

    def _seat(self, bot: Bot) -> int:
        self.bots.append(bot)
        return len(self.bots) - 1

    def _add_point(self, name: str, steps: int | None, runs: Sequence[Contrast]) -> None:
        self.contrasts |= {("run", name, steps, index): run for index, run in enumerate(runs)}
        self.contrasts["average", name, steps] = {
            lineup: Fraction(weight, len(runs)) for run in runs for lineup, weight in run.items()
        }


def _are_replicates(runs: Sequence[Bot | Identity]) -> bool:
    """Return whether these runs can show a spread. Runs that were all trained with one seed cannot."""
    return len({run.checksum or run.name for run in runs}) > 1


def expand_runs(methods: Methods) -> dict[str, list[Any]]:
    """Return each method's runs as a list, with every pattern replaced by the paths that it matches."""
    if not isinstance(methods, Mapping) or not methods:
        raise MexitrainError(
            'compare needs the runs of each method by its name, as in {"ppo": ["runs/a", "runs/b"]}, '
            f"not {shown(methods)}"
        )
    expanded = {}
    for name, runs in methods.items():
        if not isinstance(name, str) or not name.strip():
            raise MexitrainError(f"a method's name must be some text, not {shown(name)}")
        listed = runs if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
        expanded[name] = [match for run in listed for match in _matches(name, run)]
        if not expanded[name]:
            raise MexitrainError(f"the method {name} has no runs. Give it at least one, or leave it out")
    return expanded


def _matches(method: str, run: Any) -> list[Any]:
    if not isinstance(run, str | os.PathLike):
        return [run]
    name, settings = split_settings(run)
    pattern = os.path.expanduser(name)
    if os.path.exists(name) or glob.escape(pattern) == name:
        return [run]
    if not (paths := sorted(glob.glob(pattern))):
        raise MexitrainError(
            f"the method {method} has no runs that match {pattern}. Check the pattern and the current folder"
        )
    return [":".join([path, *settings]) for path in paths]


def _refuse_repeats(sources: Mapping[str, list[Any]], bots: Mapping[str, list[Bot]]) -> None:
    """Refuse a run that is listed twice, however it is spelt, as it would count as independent evidence."""
    method_of: dict[Hashable, str] = {}
    for method, runs in sources.items():
        for run, bot in zip(runs, bots[method], strict=True):
            if isinstance(run, str | os.PathLike):
                file = file_of(run)
                key: Hashable = (os.path.realpath(file), bot.temperature) if file else os.fspath(run).strip()
            else:
                run, key = bot.name, id(run)
            if other := method_of.get(key):
                places = f"twice in {method}" if other == method else f"in both {other} and {method}"
                raise MexitrainError(
                    f"the run {os.fspath(run)} is {places}. List each run once, in one method"
                )
            method_of[key] = method


def _load_checkpoints(
    runner: Runner, sources: Mapping[str, list[Any]], bots: Mapping[str, list[Bot]]
) -> dict[str, list[dict[int, Bot]]]:
    """Load the checkpoints of every run of the methods that have any."""
    found = {name: [runner.load_checkpoints(run) for run in runs] for name, runs in sources.items()}
    found = {name: runs for name, runs in found.items() if any(runs)}
    if not found:
        raise MexitrainError(
            "none of these runs has checkpoints. Give the folders of runs that have saved some"
        )
    for name, runs in found.items():
        if not all(runs):
            raise MexitrainError(
                f"{bots[name][runs.index({})].name}: has no checkpoints, unlike the other runs of {name}. "
                "Give its run folder, or leave it out"
            )
    return found


def _common_steps(method: str, runs: Sequence[Mapping[int, int]]) -> list[int]:
    """Return the steps of the run with the most checkpoints, within the range that every run covers."""
    first, last = max(min(run) for run in runs), min(max(run) for run in runs)
    if first > _SAME_STEP * last:
        raise MexitrainError(
            f"the runs of {method} share no range of steps: one has no checkpoint after {last:,}, and "
            f"another none before {first:,}. Leave out the run that stopped early"
        )
    steps = np.unique(np.clip([first, *max(runs, key=len), last], first, last))
    return steps[
        np.linspace(0, len(steps) - 1, min(len(steps), _MAX_CURVE_POINTS)).round().astype(int)
    ].tolist()


def _interpolated(run: Mapping[int, int], steps: int) -> Contrast:
    """Return a run at some step, as a linear mix of the line-ups of the checkpoints on either side."""
    lineups = list(run.values())
    position = round(float(np.interp(steps, list(run), range(len(run)))) * _INTERPOLATION_PARTS)
    before, share = divmod(Fraction(position, _INTERPOLATION_PARTS), 1)
    return {lineups[before]: 1 - share, lineups[before + 1]: share} if share else {lineups[before]: 1}
