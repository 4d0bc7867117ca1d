"""Measuring one bot, the checkpoints of a run, or a field of bots."""

from __future__ import annotations

import dataclasses
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from ..bots.bot import Bot
from ..bots.loading import PLAIN_NAMES, SHIPPED_RIVALS, BotLike
from ..errors import MexitrainError, shown, unknown_name
from ..files import PathLike
from ..game.checks import check_switch
from ..game.rules import Rules
from .intervals import Estimate, mean_interval
from .metrics import Accumulator, Contrast, differences, most_pips
from .results import Evaluation, LearningCurve, Tournament
from .runner import Conclusion, Progress, Runner

MATCHES = 2000
MATCHES_A_CHECKPOINT = 400
MATCHES_A_PAIRING = 400
LADDER = (*PLAIN_NAMES, *SHIPPED_RIVALS)  # the built-in bots that do not search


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
    temperature: float | Mapping[str, float] = 0.0,
    keep_games: bool = False,
) -> Evaluation:
    """Measure a bot against some opponents, playing every deal from every seat.

    Args:
        bot: Anything that ``load_bot`` takes, a ``Policy``, an object with ``choose(view)``, or a class or
            function that makes one.
        against: One such player for all the other seats, or a list with one for each in playing order.
        baseline: A player that takes the bot's place on the same deals, which gives a paired difference.
        rules: The rules to play by. By default they are those that the players' files record, if any.
        matches: How many to play, rounded up to a multiple of the seats. The default is 2,000.
        precision: In place of ``matches``, the half-width in pips that the margin's interval must reach.
            With a baseline it applies to the difference.
        seed: Decides the deals and all sampled moves. None takes a fresh one, which the result records.
        threads: How many to use. The default is every CPU, and the number changes no result.
        trust: Whether a zip with a custom policy may run its code.
        progress: A function that is called as ``progress(played, total)`` while matches finish.
        normalizer: The ``VecNormalize`` or ``NormalizeObservation`` that the bot's zip was trained under,
            or its file. A dict by name or path gives one to each of several players.
        temperature: Above 0, the bot samples from the softmax of its scores divided by this. A dict by
            name or path sets it for any of the players.
        keep_games: Whether to keep every match, for the result's ``rows`` and ``games``.

    Returns:
        Each metric with its 95% interval, overall and by seat.

    Raises:
        MexitrainError: If a setting is invalid, a player cannot be loaded or cannot play at this table, or
            no rules are given and the players' files record different ones.
        BotFailed: If a user's player raises or makes an illegal move.
        Interrupted: On Ctrl-C. It holds the result so far.
    """
    runner = Runner(
        rules=rules,
        matches=MATCHES if matches is None and precision is None else matches,
        precision=precision,
        seed=seed,
        threads=threads,
        trust=trust,
        progress=progress,
        normalizer=normalizer,
        temperature=temperature,
        keep_games=keep_games,
    )
    return _measure(runner, [runner.load(bot, measured=True)], against, baseline, lambda results: results[0])


def learning_curve(
    folder: PathLike,
    against: BotLike | Sequence[BotLike] = "strategist",
    *,
    baseline: BotLike | None = None,
    **settings: Any,
) -> LearningCurve:
    """Measure every checkpoint of a run on the same deals.

    Args:
        folder: A run folder, or the folder of a Stable-Baselines3 ``CheckpointCallback``.
        against: The opponents, as for ``evaluate``.
        baseline: A player that each checkpoint is compared with.
        **settings: The other keywords of ``evaluate``. ``matches`` is for each checkpoint, and
            defaults to 400.

    Returns:
        An evaluation of each checkpoint, by its training steps.

    Raises:
        MexitrainError: If the folder has no checkpoints, or as ``evaluate`` does.
    """
    runner = Runner.of(MATCHES_A_CHECKPOINT, settings)
    checkpoints = runner.load_checkpoints(folder)
    if not checkpoints:
        name = os.fspath(folder) if isinstance(folder, str | os.PathLike) else shown(folder)
        raise MexitrainError(f"{name}: has no checkpoints. Give the folder of a run that has saved some")

    def conclude(results: list[Evaluation]) -> LearningCurve:
        return LearningCurve(os.fspath(folder), dict(zip(checkpoints, results, strict=True)))

    return _measure(runner, list(checkpoints.values()), against, baseline, conclude)


def tournament(
    bots: Sequence[BotLike] = LADDER,
    *,
    anchor: BotLike | None = None,
    all_checkpoints: bool = False,
    **settings: Any,
) -> Tournament:
    """Seat each bot alone against a table of each other bot, and rate them in pips a round.

    The ratings are the least-squares fit of ``margin = own rating - opponents' rating``.

    Args:
        bots: Two or more players. The default is the six built-in ones that do not search.
        anchor: The bot that is rated 0. The default is the strategist if it plays, and otherwise the first.
        all_checkpoints: Whether to add the learning curve of each run folder, against the anchor.
        **settings: The keywords of ``evaluate``, except ``baseline``. ``matches`` is for each pairing, and
            defaults to 400. ``precision`` applies to every rating, and a single ``temperature`` to every bot.

    Returns:
        The ratings and the cross-table.

    Raises:
        MexitrainError: If there are fewer than two bots, the anchor is not among them, or as
            ``evaluate`` does.
    """
    runner = Runner.of(MATCHES_A_PAIRING, settings)
    if isinstance(bots, str) or not isinstance(bots, Sequence) or len(bots) < 2:
        raise MexitrainError(f"a tournament needs a list of at least two bots, not {shown(bots)}")
    players = [runner.load(bot, measured=True, apart=True) for bot in bots]
    names = [player.name for player in players]
    zero = _find_anchor(anchor, bots, names)
    runs: dict[str, dict[int, Bot]] = {}
    if check_switch("all_checkpoints", all_checkpoints):
        runs = {
            name: run for name, bot in zip(names, bots, strict=True) if (run := runner.load_checkpoints(bot))
        }
        if not runs:
            raise MexitrainError(
                "none of these bots has checkpoints. Add the folder of a run that has saved some"
            )
    rules = runner.choose_rules()

    pairs = [*itertools.permutations(range(len(bots)), 2), (zero, zero)]
    seated = [(players[bot], players[opponent]) for bot, opponent in pairs]
    seated += [(checkpoint, players[zero]) for run in runs.values() for checkpoint in run.values()]

    def conclude(results: list[Evaluation], totals: Accumulator) -> Tournament:
        bound = 2.0 * most_pips(rules)
        ratings = {name: Estimate(0.0, 0.0, 0.0) for name in names}
        for name, sums in totals.contrasts.items():
            ratings[str(name)] = mean_interval(sums.samples(rules)["margin"], -bound, bound)
        ladder = dict(sorted(ratings.items(), key=lambda rated: -rated[1].value))
        remaining = iter(results)
        cross_table = {(names[bot], names[opponent]): next(remaining) for bot, opponent in pairs}
        curves = [LearningCurve(name, {steps: next(remaining) for steps in runs[name]}) for name in runs]
        return Tournament(names[zero], ladder, cross_table, tuple(curves))

    lineups = [[bot, *[opponent] * (rules.players - 1)] for bot, opponent in seated]
    contrasts = {name: _rating(pairs, bot, zero, len(bots)) for bot, name in enumerate(names) if bot != zero}
    return runner.play(lineups, contrasts, conclude)


def _measure(
    runner: Runner,
    bots: list[Bot],
    against: BotLike | Sequence[BotLike],
    baseline: BotLike | None,
    conclude: Callable[[list[Evaluation]], Conclusion],
) -> Conclusion:
    """Play each bot, and the baseline if there is one, against the same opponents."""
    baselines = [] if baseline is None else [runner.load(baseline)]
    opponents = runner.load_opponents(against)
    lineups = [[bot, *opponents] for bot in (*bots, *baselines)]
    if not baselines:
        return runner.play(lineups, {}, lambda results, _: conclude(results))

    def with_baseline(results: list[Evaluation], totals: Accumulator) -> Conclusion:
        overall = totals.overall.rows()
        for index in range(len(bots)):
            gap = differences(overall[index], overall[-1], totals.contrasts[index], runner.table)
            results[index] = dataclasses.replace(results[index], baseline=results[-1], difference=gap)
        return conclude(results[:-1])

    return runner.play(
        lineups, {index: {index: 1, len(bots): -1} for index in range(len(bots))}, with_baseline
    )


def _rating(pairs: list[tuple[int, int]], bot: int, anchor: int, bots: int) -> Contrast:
    """Return a bot's least-squares rating above the anchor, as a weighted sum of the pairings.

    In a full cross-table it is the bot's row sum minus its column sum, over twice the number of bots. That is
    linear, so each deal has ratings of its own, and their spread gives the intervals.
    """
    signs = (
        ((row == bot) - (column == bot)) - ((row == anchor) - (column == anchor)) for row, column in pairs
    )
    return {lineup: Fraction(sign, 2 * bots) for lineup, sign in enumerate(signs) if sign}


def _find_anchor(anchor: BotLike | None, bots: Sequence[BotLike], names: list[str]) -> int:
    if anchor is None:
        return names.index(PLAIN_NAMES["strategist"]) if PLAIN_NAMES["strategist"] in names else 0
    for index, bot in enumerate(bots):
        if bot is anchor or (isinstance(bot, str) and bot == anchor):
            return index
    if isinstance(anchor, str | os.PathLike):
        text = os.fspath(anchor).strip()
        known = [os.path.normpath(name) for name in names]
        for spelling in (os.path.normpath(text), PLAIN_NAMES.get(text.lower(), text.lower())):
            if spelling in known:
                return known.index(spelling)
    raise MexitrainError(
        f"the anchor must be one of the bots that play: {unknown_name('bot', anchor, names)}"
    )
