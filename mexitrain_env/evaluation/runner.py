"""Playing several line-ups on the same deals, a batch at a time, until there are enough."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ..bots.bot import Bot
from ..bots.loading import BotLike, resolve
from ..core.table import Array
from ..errors import MexitrainError, shown
from ..game.checks import check_integer, check_seed, check_switch
from ..game.rules import Rules, rules_with
from ..simulation.threads import check_threads
from .arena import Arena
from .entrants import Identity
from .intervals import deals_needed
from .metrics import MARGIN, Sums, count_units, estimates
from .results import Conditions, Evaluation

Progress: TypeAlias = Callable[[int, int], object]
Result = TypeVar("Result")

MAX_MATCHES = 1_000_000_000
PILOT_DEALS = 50

_SECONDS_A_BATCH = 0.5
_MAX_DEALS_A_BATCH = 512


class Interrupted(KeyboardInterrupt):
    """Ctrl-C. `result` has what was measured on the deals that every line-up had finished."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result


class Contrasts(NamedTuple):
    """Weighted sums of the line-ups' results, taken deal by deal so that shared luck cancels."""

    weights: Array  # integers (contrasts, line-ups)
    divisor: int = 1


class Tally(NamedTuple):
    """All that is kept of the deals played so far."""

    by_seat: Sums  # (line-ups, seats, MEASURES)
    overall: Sums  # (line-ups, MEASURES)
    contrasts: Sums  # (contrasts, MEASURES)
    score_counts: Array  # (line-ups, scores)

    def plus(self, other: Tally) -> Tally:
        return Tally(
            self.by_seat.plus(other.by_seat),
            self.overall.plus(other.overall),
            self.contrasts.plus(other.contrasts),
            self.score_counts + other.score_counts,
        )


class Run:
    """The settings that every kind of evaluation shares, checked, and the loop that plays it."""

    def __init__(
        self,
        default_matches: int,
        /,
        rules: Rules | None = None,
        seed: int | None = 0,
        threads: int | None = None,
        matches: int | None = None,
        precision: float | None = None,
        progress: Progress | None = None,
        trust: bool = False,
    ) -> None:
        if progress is not None and not callable(progress):
            raise MexitrainError(f"progress must be a function of (played, total), not {shown(progress)}")
        if precision is None:
            matches = check_integer(
                "matches", default_matches if matches is None else matches, 1, MAX_MATCHES
            )
        elif matches is not None:
            raise MexitrainError("precision decides the number of matches. Give only one of the two")
        else:
            precision = _check_precision(precision)
        self.matches, self.precision, self.progress = matches, precision, progress
        self.rules, self.seed, self.threads = rules_with(rules), check_seed(seed), check_threads(threads)
        self.trust = check_switch("trust", trust)

    def load(self, bot: BotLike, normalizer: Any = None) -> Bot:
        player = resolve(bot, self.trust, normalizer)
        player.check_table(self.rules)
        return player

    def play(
        self,
        lineups: Sequence[Sequence[Bot]],
        contrasts: Contrasts,
        conclude: Callable[[list[Evaluation], Tally], Result],
    ) -> Result:
        """`conclude` turns each line-up's evaluation, and the tally behind them, into the result."""
        arenas = [Arena(lineup, self.rules, self.seed, self.threads) for lineup in lineups]
        at_once = min(arena.games_at_once for arena in arenas)
        most = min(max(at_once // self.rules.players, 1), _MAX_DEALS_A_BATCH)
        # A user's player may keep state or sample, so its games' order must not depend on the clock.
        least = 1 if all(arena.is_compiled for arena in arenas) else most
        target = PILOT_DEALS if self.matches is None else -(-self.matches // self.rules.players)
        tally: Tally | None = None
        done, size = 0, least
        try:
            while done < target:
                deals, began = range(done, min(done + size, target)), time.perf_counter()
                batch = self._play_batch(arenas, contrasts, deals, target)
                # One assignment, so that Ctrl-C finds a batch either counted or not.
                tally = batch if tally is None else tally.plus(batch)
                done, seconds = deals.stop, time.perf_counter() - began
                size = max(min(int(len(deals) * _SECONDS_A_BATCH / (seconds + 1e-9)), 8 * size, most), least)
                if done == target and self.precision is not None:
                    target = self._deals_for(self.precision, tally)
            assert tally is not None
            return conclude(self._evaluations(arenas, tally, interrupted=False), tally)
        except KeyboardInterrupt:
            if tally is None:
                raise
            raise Interrupted(conclude(self._evaluations(arenas, tally, interrupted=True), tally)) from None

    def _play_batch(self, arenas: list[Arena], contrasts: Contrasts, deals: range, target: int) -> Tally:
        players, counted = self.rules.players, []
        for arena in arenas:
            counted.append(count_units(arena.play(deals), self.rules))
            if self.progress:
                played = deals.start * len(arenas) + len(deals) * len(counted)
                self.progress(played * players, target * len(arenas) * players)
        by_seat = np.stack([units for units, _ in counted], axis=1)
        overall = by_seat.sum(axis=2)
        return Tally(
            Sums.of(by_seat, 1),
            Sums.of(overall, players),
            Sums.of(contrasts.weights @ overall, players * contrasts.divisor),
            np.stack([counts for _, counts in counted]),
        )

    def _deals_for(self, precision: float, tally: Tally) -> int:
        """Size the run by its widest margin. It is asked again at the end, in case the pilot was lucky."""
        watched = tally.contrasts.rows() or tally.overall.rows()
        deals = max(deals_needed(sums.samples(self.rules)[MARGIN], precision) for sums in watched)
        if deals * self.rules.players > MAX_MATCHES:
            raise MexitrainError(
                f"a precision of {precision:g} would take over {MAX_MATCHES:,} matches. Ask for a wider one"
            )
        return math.ceil(deals)

    def _evaluations(self, arenas: list[Arena], tally: Tally, interrupted: bool) -> list[Evaluation]:
        rules = self.rules
        visitors = {
            entrant.name: home
            for arena in arenas
            for entrant in arena.lineup
            if (home := entrant.trained_for)
            and (home.players, home.max_pip) != (rules.players, rules.max_pip)
        }
        size = tally.overall.deals, self.matches, self.precision
        notes = dict.fromkeys(note for arena in arenas for one in arena.lineup for note in one.notes)
        conditions = Conditions(rules, self.seed, *size, interrupted, tuple(visitors), tuple(notes))
        rows = zip(arenas, tally.overall.rows(), tally.by_seat.rows(), tally.score_counts, strict=True)
        return [
            Evaluation(
                bot=Identity.of(arena.lineup[0]),
                against=tuple(map(Identity.of, arena.lineup[1:])),
                conditions=conditions,
                overall=estimates(overall, rules),
                by_seat=tuple(estimates(seat, rules) for seat in by_seat.rows()),
                score_counts=tuple(np.trim_zeros(score_counts, "b").tolist()),
            )
            for arena, overall, by_seat, score_counts in rows
        ]


def _check_precision(precision: object) -> float:
    if (
        isinstance(precision, bool)
        or not isinstance(precision, numbers.Real)
        or not 0 < float(precision) < math.inf
    ):
        raise MexitrainError(
            f"precision must be a number of pips above 0, such as 0.25, not {shown(precision)}"
        )
    return float(precision)
