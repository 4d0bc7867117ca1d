"""What an evaluation finds, and the conditions that let someone repeat it, as the reports read them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, Generic, Self, TypeAlias, TypeVar

from ..game.rules import Rules
from ..version import __version__
from .entrants import Identity
from .intervals import CONFIDENCE, Estimate

RESULT_VERSION = 1
FEW_DEALS = 30

Measures: TypeAlias = Mapping[str, Estimate]
Part = TypeVar("Part")


@dataclasses.dataclass(frozen=True)
class Conditions:
    """How a result was measured. Its counts are for one line-up."""

    rules: Rules
    seed: int
    deals: int
    requested_matches: int | None
    precision: float | None
    interrupted: bool
    away_from_home: tuple[str, ...] = ()  # the rivals that were trained for other players or another set
    player_notes: tuple[str, ...] = ()  # whole sentences, each naming the player that it is about

    @property
    def matches(self) -> int:
        return self.deals * self.rules.players

    @property
    def notes(self) -> list[str]:
        """What a reader should know before quoting the numbers."""
        notes = []
        if self.interrupted:
            notes.append(f"Interrupted: these results cover the {self.matches:,} matches played so far.")
        elif self.requested_matches is None:
            notes.append(f"Sized from a pilot to reach ±{self.precision:g} pips: {self.matches:,} matches.")
        elif self.requested_matches != self.matches:
            notes.append(
                f"Matches were rounded up from {self.requested_matches:,} to {self.matches:,}, "
                f"so that every deal is played from all {self.rules.players} seats."
            )
        if self.deals < FEW_DEALS:
            enough = FEW_DEALS * self.rules.players
            notes.append(f"With so few deals the intervals are rough. Play at least {enough} matches.")
        if names := self.away_from_home:
            listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
            notes.append(f"Trained for another number of players or another set: {listed}.")
        return [*notes, *self.player_notes]

    def to_dict(self, kind: str) -> dict[str, Any]:
        return {
            "format": f"mexitrain-{kind}",
            "version": RESULT_VERSION,
            "package_version": __version__,
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "matches": self.matches,
            "deals": self.deals,
            "requested_matches": self.requested_matches,
            "precision": self.precision,
            "interrupted": self.interrupted,
            "confidence": CONFIDENCE,
            "notes": self.notes,
        }


class _Value(Generic[Part]):
    """An attribute that reads one overall measure."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, result: Any, _owner: type | None = None) -> Part:
        if result is None:
            return self  # type: ignore[return-value]
        return _flat(result.overall)[self._name]


@dataclasses.dataclass(frozen=True)
class HeadToHead:
    """One bot against one line-up of rivals. Each `_ci` is a 95% interval, `[low, high]`."""

    bot: Identity
    against: tuple[Identity, ...]  # in playing order, from the seat after the bot's
    conditions: Conditions
    overall: Measures
    by_seat: tuple[Measures, ...]
    score_counts: tuple[int, ...]  # how many of the bot's rounds ended on 0 pips, on 1, and so on
    baseline: Self | None = None
    difference: Measures | None = None  # the bot less the baseline, on the same deals

    win_rate = _Value[float]()
    win_rate_ci = _Value[list[float]]()
    margin = _Value[float]()
    margin_ci = _Value[list[float]]()
    pips_per_round = _Value[float]()
    pips_per_round_ci = _Value[list[float]]()
    out_rate = _Value[float]()
    out_rate_ci = _Value[list[float]]()
    mean_place = _Value[float]()
    mean_place_ci = _Value[list[float]]()

    @property
    def matches(self) -> int:
        return self.conditions.matches

    @property
    def verdict(self) -> str | None:
        """The comparison with the baseline in plain words, judged by the margin."""
        if self.baseline is None or self.difference is None:
            return None
        bot, baseline, gap = self.bot.name, self.baseline.bot.name, self.difference["margin"]
        amount = f"{gap.value:+.2f} pips a round (95% interval {gap.low:+.2f} to {gap.high:+.2f})"
        if gap.low > 0 or gap.high < 0:
            return f"{bot} is {'stronger' if gap.low > 0 else 'weaker'} than {baseline}: {amount}."
        if gap.low == gap.high:
            return f"No difference: {bot} and {baseline} had the same margin on every deal."
        return f"No clear difference between {bot} and {baseline}: {amount}. More matches would narrow it."

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON types: what `mexitrain eval --json` prints."""
        return self.conditions.to_dict("evaluation") | self._findings()

    def __repr__(self) -> str:
        margin = f"{self.margin:+.2f} ± {self.overall['margin'].half_width:.2f}"
        return (
            f"<Evaluation of {self.bot.name}: margin {margin}, won {self.win_rate:.1%} of {self.matches:,}>"
        )

    def _findings(self) -> dict[str, Any]:
        findings = {
            "bot": dataclasses.asdict(self.bot),
            "against": [dataclasses.asdict(rival) for rival in self.against],
            **_flat(self.overall),
            "by_seat": [{"seat": seat, **_flat(measures)} for seat, measures in enumerate(self.by_seat)],
        }
        if self.baseline and self.difference:
            compared = {"difference": _flat(self.difference), "verdict": self.verdict}
            findings |= {"baseline": self.baseline._findings(), **compared}
        return findings


One = TypeVar("One", bound=HeadToHead, covariant=True)


@dataclasses.dataclass(frozen=True)
class Curve(Generic[One]):
    """Each checkpoint of a run, on the same deals."""

    run: str
    checkpoints: Mapping[int, One]  # by training steps, oldest first

    @property
    def last(self) -> One:
        return self.checkpoints[max(self.checkpoints)]

    @property
    def conditions(self) -> Conditions:
        return self.last.conditions

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON types: what `mexitrain eval --all-checkpoints --json` prints."""
        return self.conditions.to_dict("learning-curve") | self._findings()

    def _findings(self) -> dict[str, Any]:
        points = [{"steps": steps, **result._findings()} for steps, result in self.checkpoints.items()]
        return {"run": self.run, "checkpoints": points}


OneCurve = TypeVar("OneCurve", bound=Curve[HeadToHead], covariant=True)


@dataclasses.dataclass(frozen=True)
class RoundRobin(Generic[One, OneCurve]):
    """Every bot alone against a table of each other bot, on the same deals."""

    anchor: str
    ratings: Mapping[str, Estimate]  # in pips a round above the anchor, strongest first
    cross_table: Mapping[tuple[str, str], One]  # by (bot, rivals); the anchor also meets itself
    curves: tuple[OneCurve, ...] = ()

    @property
    def conditions(self) -> Conditions:
        return self.cross_table[self.anchor, self.anchor].conditions

    @property
    def against_anchor(self) -> dict[str, One]:
        """Each bot against a table of the anchor, strongest first."""
        return {name: self.cross_table[name, self.anchor] for name in self.ratings}

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON types: what `mexitrain tournament --json` prints."""
        return self.conditions.to_dict("tournament") | {
            "anchor": self.anchor,
            "ratings": [
                {"bot": dataclasses.asdict(result.bot), **_flat({"rating": self.ratings[name]})}
                for name, result in self.against_anchor.items()
            ],
            "cross_table": [result._findings() for result in self.cross_table.values()],
            "learning_curves": [curve._findings() for curve in self.curves],
        }


Findings: TypeAlias = HeadToHead | Curve[HeadToHead] | RoundRobin[HeadToHead, Curve[HeadToHead]]


def _flat(measures: Measures) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, (value, low, high) in measures.items():
        flat |= {name: value, f"{name}_ci": [low, high]}
    return flat
