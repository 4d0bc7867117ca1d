"""A tournament: the cross-table, and the ratings that fit it best."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..bots.bot import Bot
from ..bots.loading import BUILT_IN, PLAIN_NAMES, SHIPPED_RIVALS, BotLike
from ..errors import MexitrainError, shown, unknown_name
from ..game.checks import check_switch
from .head_to_head import load_checkpoints
from .intervals import Estimate
from .metrics import margin_difference
from .results import Evaluation, LearningCurve, Tournament
from .runner import Contrasts, Run, Tally

MATCHES_A_PAIRING = 400
LADDER = (*PLAIN_NAMES, *SHIPPED_RIVALS)  # the built-in bots that do not search


def tournament(
    bots: Sequence[BotLike] = LADDER,
    *,
    anchor: BotLike | None = None,
    all_checkpoints: bool = False,
    **settings: Any,
) -> Tournament:
    """Seat each bot alone against a table of each other bot, and rate them in pips a round.

    The `anchor` is rated 0: the strategist if it plays, else the first bot. `matches` is for each
    pairing, 400 unless given, and `precision` is for the widest rating. `all_checkpoints` adds the
    learning curve, against the anchor, of each run folder. The settings are those of `evaluate`.
    """
    run = Run(MATCHES_A_PAIRING, **settings)
    if isinstance(bots, str) or not isinstance(bots, Sequence) or len(bots) < 2:
        raise MexitrainError(f"a tournament needs a list of at least two bots, not {shown(bots)}")
    entrants = _named_apart([run.load(bot) for bot in bots])
    names = [entrant.name for entrant in entrants]
    zero = _find_anchor(anchor, bots, names)
    runs = _load_runs(run, bots, names) if check_switch("all_checkpoints", all_checkpoints) else {}

    pairs = [*itertools.permutations(range(len(bots)), 2), (zero, zero)]
    seated = [(entrants[bot], entrants[rival]) for bot, rival in pairs]
    seated += [(entrant, entrants[zero]) for checkpoints in runs.values() for entrant in checkpoints.values()]

    def conclude(results: list[Evaluation], tally: Tally) -> Tournament:
        ratings = [margin_difference(sums, run.rules) for sums in tally.contrasts.rows()]
        ratings[zero] = Estimate(0.0, 0.0, 0.0)
        ladder = dict(sorted(zip(names, ratings, strict=True), key=lambda rated: -rated[1].value))
        remaining = iter(results)
        cross_table = {(names[bot], names[rival]): next(remaining) for bot, rival in pairs}
        curves = [LearningCurve(name, {steps: next(remaining) for steps in runs[name]}) for name in runs]
        return Tournament(names[zero], ladder, cross_table, tuple(curves))

    lineups = [[bot, *[rival] * (run.rules.players - 1)] for bot, rival in seated]
    return run.play(lineups, _rating_contrasts(pairs, len(bots), len(lineups), zero), conclude)


def _rating_contrasts(pairs: list[tuple[int, int]], bots: int, lineups: int, anchor: int) -> Contrasts:
    """The least-squares fit of `margin = own rating - rivals' rating` to a full cross-table.

    It is a bot's row sum less its column sum, over twice the number of bots. That is linear, so each
    deal has ratings of its own, and their spread gives the intervals.
    """
    weights = np.zeros((bots, lineups), np.int64)
    for column, (bot, rival) in enumerate(pairs):
        weights[bot, column] += 1
        weights[rival, column] -= 1
    return Contrasts(weights - weights[anchor], 2 * bots)


def _named_apart(entrants: list[Bot]) -> list[Bot]:
    named: dict[str, Bot] = {}
    for entrant in entrants:
        name, copies = entrant.name, 1
        while name in named:
            copies += 1
            name = f"{entrant.name} ({copies})"
        named[name] = entrant if name == entrant.name else entrant.named(name)
    return list(named.values())


def _find_anchor(anchor: BotLike | None, bots: Sequence[BotLike], names: list[str]) -> int:
    if anchor is None:
        return names.index(PLAIN_NAMES["strategist"]) if PLAIN_NAMES["strategist"] in names else 0
    for index, bot in enumerate(bots):
        if bot is anchor:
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


def _load_runs(run: Run, bots: Sequence[BotLike], names: list[str]) -> dict[str, dict[int, Bot]]:
    found = {
        name: load_checkpoints(run, bot) for name, bot in zip(names, bots, strict=True) if bot not in BUILT_IN
    }
    if not any(found.values()):
        raise MexitrainError(
            "none of these bots has checkpoints. Add the folder of a run that has saved some"
        )
    return {name: checkpoints for name, checkpoints in found.items() if checkpoints}
