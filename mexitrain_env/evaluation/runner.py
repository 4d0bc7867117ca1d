"""Loading the players of an evaluation, and playing their line-ups on the same deals."""

from __future__ import annotations

import dataclasses
import itertools
import math
import numbers
import os
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ..bots.bot import Bot
from ..bots.loading import BotLike, is_built_in, resolve, split_settings
from ..bots.recorded_rules import RuleFlags, choose_rules
from ..bots.run_folder import playable_checkpoints
from ..errors import MexitrainError, shown, unknown_name
from ..game.checks import check_integer, check_seed, check_switch
from ..game.rules import Rules
from ..simulation.threads import check_threads
from .arena import Arena, Matches
from .intervals import deals_needed
from .metrics import Accumulator, Contrast, Sums, estimates
from .results import Conditions, Evaluation, Identity

Progress: TypeAlias = Callable[[int, int], object]
Conclusion = TypeVar("Conclusion")

MAX_MATCHES = 1_000_000_000
PILOT_DEALS = 50

_SECONDS_A_BATCH = 0.5
_MAX_DEALS_A_BATCH = 512


class Interrupted(KeyboardInterrupt):
    """Raised when Ctrl-C stops an evaluation that has finished at least one deal.

    Attributes:
        result: The usual result, for the deals that every line-up had finished.
    """

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result


@dataclasses.dataclass(kw_only=True)
class Runner:
    """The settings that every kind of evaluation shares, which ``evaluate`` documents.

    Use it in three steps: ``load`` every player, ``choose_rules``, and then ``play``.
    """

    rules: Rules | RuleFlags | None = None
    matches: int | None = None
    precision: float | None = None
    seed: int | None = 0
    threads: int | None = None
    trust: bool = False
    progress: Progress | None = None
    normalizer: Any = None
    temperature: float | Mapping[str, float] = 0.0
    keep_games: bool = False

    @classmethod
    def of(cls, default_matches: int, settings: Mapping[str, Any]) -> Runner:
        """Return a runner with a user's keyword arguments, and refuse any that is unknown."""
        known = [field.name for field in dataclasses.fields(cls)]
        for name in settings.keys() - known:
            raise unknown_name("setting", name, known)
        if settings.get("matches") is None and settings.get("precision") is None:
            settings = {**settings, "matches": default_matches}
        return cls(**settings)

    def __post_init__(self) -> None:
        if self.progress is not None and not callable(self.progress):
            raise MexitrainError(
                f"progress must be a function of (played, total), not {shown(self.progress)}"
            )
        if self.precision is None:
            self.matches = check_integer("matches", self.matches, 1, MAX_MATCHES)
        elif self.matches is not None:
            raise MexitrainError("precision decides the number of matches. Give only one of the two")
        else:
            self.precision = _check_precision(self.precision)
        self._seed, self._threads = check_seed(self.seed), check_threads(self.threads)
        self.trust = check_switch("trust", self.trust)
        self.keep_games = check_switch("keep_games", self.keep_games)
        # Each source is held beside its player, so that no later object can take over its id.
        self._loaded: dict[Hashable, tuple[BotLike, Bot]] = {}
        self._by_name: dict[str, Bot] = {}
        self._players: list[Bot] = []
        self._given_names: set[str] = set()

    def load(
        self, source: BotLike, *, measured: bool = False, apart: bool = False, run: BotLike | None = None
    ) -> Bot:
        """Load a player, under a name that no different player has.

        Args:
            source: Anything that can take a seat.
            measured: Whether a single ``normalizer`` or ``temperature`` is meant for this player.
            apart: Whether it needs a name of its own even if the same player has been loaded already.
            run: For a checkpoint, its folder, whose ``normalizer`` and ``temperature`` it takes.
        """
        name = _name_of(source if run is None else run)
        self._given_names.add(name)

        def own(setting: Any, default: Any) -> Any:
            if isinstance(setting, Mapping):
                return setting.get(name, default)
            return setting if measured else default

        normalizer, temperature = own(self.normalizer, None), own(self.temperature, 0.0)
        key = _name_of(source) or id(source), id(normalizer), repr(temperature)
        if key not in self._loaded:
            self._loaded[key] = source, resolve(source, self.trust, normalizer, temperature)
        bot = original = self._loaded[key][1]
        for number in itertools.count(2):
            namesake = self._by_name.get(bot.name)
            if namesake is None or (not apart and _play_alike(namesake, original)):
                break
            bot = original.named(f"{original.name} ({number})")
        self._by_name.setdefault(bot.name, original)
        self._players.append(bot)
        return bot

    def load_checkpoints(self, folder: BotLike) -> dict[int, Bot]:
        """Load a run's checkpoints, by their training steps. Anything but a run folder has none."""
        if not isinstance(folder, str | os.PathLike) or is_built_in(folder):
            return {}
        name, settings = split_settings(folder)
        return {
            steps: self.load(":".join([str(path), *settings]), measured=True, run=folder)
            for steps, path in playable_checkpoints(Path(name)).items()
        }

    def load_opponents(self, against: BotLike | Sequence[BotLike]) -> list[Bot]:
        """Load the opponents, which are the last players, choose the rules, and return one for each seat."""
        sources = against if isinstance(against, Sequence) and not isinstance(against, str) else [against]
        bots = [self.load(source) for source in sources]
        seats = self.choose_rules().players - 1
        if len(bots) not in (1, seats):
            raise MexitrainError(
                f"against names {len(bots)} bots, but a table of {seats + 1} has {seats} other "
                f"{'seat' if seats == 1 else 'seats'}. Give one bot, or one for each"
            )
        return bots * (seats // len(bots))

    def choose_rules(self) -> Rules:
        """Settle the rules, once every player is loaded, and check that each can play by them."""
        for setting in ("normalizer", "temperature"):
            by_name = getattr(self, setting)
            for name in by_name.keys() - self._given_names if isinstance(by_name, Mapping) else ():
                raise MexitrainError(
                    f"{setting}: {unknown_name('bot', name, sorted(self._given_names - {''}))}"
                )
        self.table, self._rules_note = choose_rules(self.rules, self._players)
        for player in self._players:
            player.check_table(self.table)
        return self.table

    def play(
        self,
        lineups: Sequence[Sequence[Bot]],
        contrasts: Mapping[Any, Contrast],
        conclude: Callable[[list[Evaluation], Accumulator], Conclusion],
        watched: Callable[[Accumulator], list[Sums]] = lambda totals: [*totals.contrasts.values()],
    ) -> Conclusion:
        """Play the line-ups on the same deals, a batch at a time, until there are enough.

        Args:
            lineups: The players of each, in playing order. The first is the one that is measured.
            contrasts: The weighted sums of line-ups whose totals ``conclude`` needs, under any keys.
            conclude: Turns each line-up's evaluation, and the totals behind them, into the result.
            watched: Picks the margins that must reach the ``precision``. With none, each line-up's must.

        Raises:
            Interrupted: On Ctrl-C, once a deal is finished.
        """
        rules = self.table
        arenas = [Arena(lineup, rules, self._seed, self._threads, self.keep_games) for lineup in lineups]
        at_once = min(arena.games_at_once for arena in arenas)
        most = min(max(at_once // rules.players, 1), _MAX_DEALS_A_BATCH)
        # A user's player may use a random stream of its own, so its batches must not depend on the clock.
        least = 1 if all(arena.is_compiled for arena in arenas) else most
        target = PILOT_DEALS if self.matches is None else -(-self.matches // rules.players)
        totals: Accumulator | None = None
        kept: list[list[Matches]] = []
        done, size = 0, least
        try:
            while done < target:
                deals, began = range(done, min(done + size, target)), time.perf_counter()
                played = self._play_batch(arenas, deals, target)
                if self.keep_games:
                    kept.append(played)
                batch = Accumulator.of(played, contrasts, rules)
                totals = totals.plus(batch) if totals else batch  # One assignment, so Ctrl-C cannot split it.
                done, seconds = deals.stop, time.perf_counter() - began
                size = max(min(int(len(deals) * _SECONDS_A_BATCH / (seconds + 1e-9)), 8 * size, most), least)
                if (
                    done == target and self.precision is not None
                ):  # This is asked again, as a pilot can be lucky.
                    target = self._deals_for(self.precision, watched(totals) or totals.overall.rows())
            assert totals is not None
            return conclude(self._evaluations(lineups, totals, kept, interrupted=False), totals)
        except KeyboardInterrupt:
            if totals is None:
                raise
            if sum(len(played[0].scores) for played in kept) > totals.overall.deals * rules.players:
                kept.pop()
            raise Interrupted(
                conclude(self._evaluations(lineups, totals, kept, interrupted=True), totals)
            ) from None

    def _play_batch(self, arenas: list[Arena], deals: range, target: int) -> list[Matches]:
        seats, played = self.table.players, []
        for arena in arenas:
            played.append(arena.play(deals))
            if self.progress:
                self.progress(
                    (deals.start * len(arenas) + len(deals) * len(played)) * seats,
                    target * len(arenas) * seats,
                )
        return played

    def _deals_for(self, precision: float, watched: list[Sums]) -> int:
        deals = max(deals_needed(sums.samples(self.table)["margin"], precision) for sums in watched)
        if deals * self.table.players > MAX_MATCHES:
            raise MexitrainError(
                f"a precision of {precision:g} would take over {MAX_MATCHES:,} matches. Ask for a wider one"
            )
        return math.ceil(deals)

    def _evaluations(
        self,
        lineups: Sequence[Sequence[Bot]],
        totals: Accumulator,
        kept: list[list[Matches]],
        interrupted: bool,
    ) -> list[Evaluation]:
        rules, size = self.table, (totals.overall.deals, self.matches, self.precision)
        conditions = Conditions(rules, self._seed, *size, interrupted, self._rules_note, self._player_notes())
        overall, by_seat = totals.overall.rows(), totals.by_seat.rows()
        return [
            Evaluation(
                bot=Identity.of(bot),
                against=tuple(map(Identity.of, opponents)),
                conditions=conditions,
                overall=estimates(overall[index], rules),
                by_seat=tuple(estimates(seat, rules) for seat in by_seat[index].rows()),
                score_counts=tuple(np.trim_zeros(totals.score_counts[index], "b").tolist()),
                batches=[played[index] for played in kept],
            )
            for index, (bot, *opponents) in enumerate(lineups)
        ]

    def _player_notes(self) -> tuple[str, ...]:
        size = self.table.players, self.table.max_pip
        trained = {player.name: player.model and player.model.rules for player in self._players}
        names = [name for name, rules in trained.items() if rules and (rules.players, rules.max_pip) != size]
        listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
        return (f"Trained for another number of players or another set: {listed}.",) if names else ()


def _name_of(source: object) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else ""


def _play_alike(one: Bot, other: Bot) -> bool:
    """Return whether two players of one name are known to be the same player."""
    return one is other or (Identity.of(one) == Identity.of(other) and bool(one.checksum or one.is_compiled))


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
