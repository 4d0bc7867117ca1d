"""One bot, or each checkpoint of a run, against one line-up of rivals."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..bots.bot import Bot
from ..bots.loading import BotLike
from ..bots.run_folder import CHECKPOINTS, list_checkpoints
from ..errors import MexitrainError, shown
from ..files import PathLike
from ..game.rules import Rules
from .metrics import differences
from .results import Evaluation, LearningCurve
from .runner import Contrasts, Progress, Result, Run, Tally

MATCHES = 2000
MATCHES_A_CHECKPOINT = 400


def evaluate(
    bot: BotLike,
    against: BotLike | Sequence[BotLike] = "strategist",
    *,
    baseline: BotLike | None = None,
    rules: Rules | None = None,
    matches: int | None = None,
    precision: float | None = None,
    seed: int | None = 0,
    threads: int | None = None,
    trust: bool = False,
    progress: Progress | None = None,
    normalizer: Any = None,
) -> Evaluation:
    """Play every deal from every seat, and measure the bot with 95% intervals.

    A bot is anything that `load_bot` takes, a Policy, an object with `choose(view)`, or
    a class or function that makes one. `against` is one bot, or one for each rival seat in playing
    order. A `baseline` takes the bot's place on the same deals, for a paired difference.

    `matches` is 2,000 unless given. `precision` instead sizes the run to reach that half-width on
    the margin, or on its difference from the baseline. `trust` lets a `.zip` with a custom policy
    run its code. `progress(played, total)` is called as matches finish. Ctrl-C raises `Interrupted`.
    `normalizer` is the VecNormalize that the bot's zip was trained under, or its file.
    """
    run = Run(MATCHES, rules, seed, threads, matches, precision, progress, trust)
    return _compare(run, [run.load(bot, normalizer)], against, baseline, lambda results: results[0])


def learning_curve(
    folder: PathLike,
    against: BotLike | Sequence[BotLike] = "strategist",
    *,
    baseline: BotLike | None = None,
    **settings: Any,
) -> LearningCurve:
    """Measure each checkpoint of a run folder on the same deals.

    The settings are those of `evaluate`. `matches` is for each checkpoint, and is 400 unless given.
    """
    run = Run(MATCHES_A_CHECKPOINT, **settings)
    checkpoints = load_checkpoints(run, folder)
    if not checkpoints:
        name = os.fspath(folder) if isinstance(folder, str | os.PathLike) else shown(folder)
        raise MexitrainError(f"{name}: has no {CHECKPOINTS}. Give the folder of a run that has saved some")

    def conclude(results: list[Evaluation]) -> LearningCurve:
        return LearningCurve(os.fspath(folder), dict(zip(checkpoints, results, strict=True)))

    return _compare(run, list(checkpoints.values()), against, baseline, conclude)


def load_checkpoints(run: Run, folder: object) -> dict[int, Bot]:
    """By training steps. Anything but a run folder has none."""
    paths = list_checkpoints(Path(folder)) if isinstance(folder, str | os.PathLike) else {}
    return {steps: run.load(path) for steps, path in paths.items()}


def _compare(
    run: Run,
    bots: list[Bot],
    against: BotLike | Sequence[BotLike],
    baseline: BotLike | None,
    conclude: Callable[[list[Evaluation]], Result],
) -> Result:
    rivals = _load_rivals(run, against)
    if baseline is None:
        none = Contrasts(np.zeros((0, len(bots)), np.int64))
        return run.play([[bot, *rivals] for bot in bots], none, lambda results, _: conclude(results))

    def with_baseline(results: list[Evaluation], tally: Tally) -> Result:
        *own, other = tally.overall.rows()
        gaps = [
            differences(sums, other, paired, run.rules)
            for sums, paired in zip(own, tally.contrasts.rows(), strict=True)
        ]
        pairs = zip(results[:-1], gaps, strict=True)
        return conclude(
            [dataclasses.replace(one, baseline=results[-1], difference=gap) for one, gap in pairs]
        )

    each_less_the_last = np.eye(len(bots), len(bots) + 1, dtype=np.int64)
    each_less_the_last[:, -1] = -1
    lineups = [[bot, *rivals] for bot in (*bots, run.load(baseline))]
    return run.play(lineups, Contrasts(each_less_the_last), with_baseline)


def _load_rivals(run: Run, against: BotLike | Sequence[BotLike]) -> list[Bot]:
    seats = run.rules.players - 1
    bots = list(against) if isinstance(against, Sequence) and not isinstance(against, str) else [against]
    if len(bots) not in (1, seats):
        raise MexitrainError(
            f"against names {len(bots)} bots, but a table of {seats + 1} has {seats} rival "
            f"{'seat' if seats == 1 else 'seats'}. Give one bot, or one for each"
        )
    return [run.load(bot) for bot in bots] * (seats // len(bots))
