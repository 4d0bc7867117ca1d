"""Comparing training methods: finding the runs of each, and playing them all on the same deals."""

from __future__ import annotations

import glob
import itertools
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from ..bots.bot import Bot
from ..bots.loading import BotLike, file_of, split_settings
from ..errors import MexitrainError, shown
from ..game.checks import check_switch
from . import intervals
from .api import MATCHES, MATCHES_A_CHECKPOINT
from .comparison import Comparison, MethodCurve
from .metrics import Accumulator, Contrast, most_pips
from .results import (
    Evaluation,
    LearningCurve,
)
from .runner import Runner

_MAX_CURVE_POINTS = 50
_INTERPOLATION_PARTS = 1024  # Interpolation weights are multiples of its reciprocal, which keeps sums exact.
_SAME_STEP = 1.1  # Runs whose checkpoints do not overlap are still averaged if they are within this ratio.

Methods: TypeAlias = Mapping[str, BotLike | Iterable[BotLike]]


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
        self._groups = {name: _by_training_run(bots) for name, bots in runs.items()}
        if baseline:
            self._baseline = f"{baseline.name} (baseline)" if baseline.name in runs else baseline.name
            self.finals[self._baseline], self._groups[self._baseline] = [self._seat(baseline)], [[0]]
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
            each = [margins["run", name, steps, index] for index in range(len(self._groups[name]))]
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
            replicates={name: len(self._groups[name]) for name in self._runs},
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

    def _add_point(self, name: str, steps: int | None, players: Sequence[Contrast]) -> None:
        runs = [_average([players[index] for index in group]) for group in self._groups[name]]
        self.contrasts |= {("run", name, steps, index): run for index, run in enumerate(runs)}
        self.contrasts["average", name, steps] = _average(runs)


def _average(parts: Sequence[Contrast]) -> Contrast:
    return {lineup: Fraction(weight, len(parts)) for part in parts for lineup, weight in part.items()}


def _by_training_run(bots: Sequence[Bot]) -> list[list[int]]:
    """Group the indexes of the players that come from one run, since they are not independent evidence."""
    groups: list[list[int]] = []
    for index, bot in enumerate(bots):
        related = [group for group in groups if any(_share_a_run(bot, bots[other]) for other in group)]
        groups = [group for group in groups if group not in related] + [[*itertools.chain(*related), index]]
    return groups


def _share_a_run(one: Bot, other: Bot) -> bool:
    first, second = (bot.model and bot.model.provenance.get("recipe") for bot in (one, other))
    is_copy = one.checksum is not None and one.checksum == other.checksum
    if isinstance(first, dict) and isinstance(second, dict):
        # Two seeds can end with one network, as when neither improves on the policy that they start from.
        return first == second or (is_copy and first.get("seed") == second.get("seed"))
    return is_copy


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
    if os.path.exists(name) or glob.escape(pattern) == name or "\0" in name:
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
