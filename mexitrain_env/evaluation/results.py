"""What the evaluations return. Each kind of result declares its own fields, tables and plots."""

from __future__ import annotations

import abc
import dataclasses
import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from ..bots.bot import Bot
from ..errors import MexitrainError
from ..files import PathLike
from ..game.game import Game
from ..game.rules import Rules
from ..render.captions import counted
from ..version import __version__
from . import match_log, plots, report, tables
from .arena import Matches
from .intervals import CONFIDENCE, Estimate
from .metrics import METRICS
from .report import Section
from .tables import (
    ENDS,
    METRIC_LABELS,
    Cell,
    Summary,
    Table,
    cell,
    cells,
    describe_difference,
    in_columns,
    in_keys,
)

RESULT_VERSION = 1
FEW_DEALS = 30

Metrics: TypeAlias = Mapping[str, Estimate]
Labels: TypeAlias = dict[str, Any]  # the keys that set a line-up apart within a result: `steps` and `method`

MARGIN_AXIS = "Margin, pips per round"
_MARGIN_MEANS = "The margin is the opponents' mean pips per round minus the bot's, so higher is better."
_CSV_COLUMNS = (
    *("row", "bot", "against", "baseline", "steps", "seat"),
    *(name + end for name in (*METRICS, "rating") for end in ENDS),
    *("bot_checksum", "against_checksums"),
)


@dataclasses.dataclass(frozen=True)
class Identity:
    """Who played, as a result records it. A heuristic bot has its version in its name.

    Attributes:
        name: Its name. If two different players have one name, the second gets a number.
        checksum: The checksum of its network, if it has one.
        observation: The observation that its network read, if it has one.
        temperature: The temperature at which it sampled its moves, or 0 if it played its best one.
        settings: Anything else that decides its play, such as the grandmaster's budget.
    """

    name: str
    checksum: str | None = None
    observation: str | None = None
    temperature: float = 0.0
    settings: dict[str, Any] = dataclasses.field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, bot: Bot) -> Identity:
        """Return the identity of a player."""
        return cls(bot.name, bot.checksum, bot.observation, bot.temperature, dict(bot.settings))

    def describe(self, checksum_digits: int | None) -> str:
        """Return everything but the name, in words."""
        details = [
            self.observation and f"{self.observation} observation",
            self.temperature and f"temperature {self.temperature:g}",
            *(f"{name} {value}" for name, value in self.settings.items()),
            self.checksum and f"checksum {self.checksum[:checksum_digits]}",
        ]
        return ", ".join(str(detail) for detail in details if detail)


@dataclasses.dataclass(frozen=True)
class Conditions:
    """How a result was measured. Its counts are for one line-up."""

    rules: Rules
    seed: int
    deals: int
    requested_matches: int | None
    precision: float | None
    interrupted: bool
    rules_note: str | None = None  # says that the rules came from a player's file
    player_notes: tuple[str, ...] = ()

    @property
    def matches(self) -> int:
        """The number of matches: one for each seat of each deal."""
        return self.deals * self.rules.players

    @property
    def notes(self) -> list[str]:
        """What a reader should know before quoting the numbers."""
        notes = [self.rules_note] if self.rules_note else []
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
        return [*notes, *self.player_notes]


class Result(abc.ABC):
    """The outputs that every kind of result has."""

    _format: ClassVar[str]
    _matches_are_for: ClassVar[str] = ""
    _method: ClassVar[str] = "Intervals are 95%. They cover the luck of the deals, and not that of training."
    _more_csv_columns: ClassVar[tuple[str, ...]] = ()

    @functools.cached_property
    def conditions(self) -> Conditions:
        """The rules, the seed, the number of deals, and any notes about them."""
        return self._first.conditions

    @functools.cached_property
    def rows(self) -> list[dict[str, Any]]:
        """A dict for each match, ready for ``pandas.DataFrame``. It needs ``keep_games=True``.

        The keys are ``bot``, ``against``, ``deal``, ``seat`` (the bot's), ``win``, ``margin``,
        ``pips_per_round``, ``out_rate`` and ``place``, with ``steps`` and ``method`` where they apply.
        A baseline's matches are in its own ``rows``.
        """
        return self._log(self.lineups()).rows()

    @functools.cached_property
    def games(self) -> Sequence[Game]:
        """The finished ``Game`` of each of the ``rows``, built when it is asked for."""
        return self._log(self.lineups())

    def save_games(self, folder: PathLike, *, force: bool = False) -> None:
        """Write a record of every match, a baseline's included, and a row for each in ``matches.csv``.

        Args:
            folder: Where to write. Games that were saved there earlier are removed.
            force: Whether to replace other files that have the same names.

        Raises:
            MexitrainError: If the games were not kept, or the folder cannot take them.
        """
        self._log(self._all_lineups()).save(folder, force)

    def to_dict(self) -> dict[str, Any]:
        """Return what ``--json`` prints, in plain JSON types."""
        conditions = self.conditions
        return {
            "format": f"mexitrain-{self._format}",
            "version": RESULT_VERSION,
            "package_version": __version__,
            "rules": conditions.rules.to_dict(),
            "seed": conditions.seed,
            "matches": conditions.matches,
            "deals": conditions.deals,
            "requested_matches": conditions.requested_matches,
            "precision": conditions.precision,
            "interrupted": conditions.interrupted,
            "confidence": CONFIDENCE,
            "notes": conditions.notes,
            **self.fields(),
        }

    def to_csv(self) -> str:
        """Return what ``--csv`` writes. Every row carries the conditions, so that it can stand alone."""
        conditions = self.conditions
        shared = {
            "matches": conditions.matches,
            "deals": conditions.deals,
            "interrupted": conditions.interrupted,
            "seed": conditions.seed,
            **conditions.rules.to_dict(),
            "hand_size": conditions.rules.tiles_each,
            "rounds": conditions.rules.round_count,
            "package_version": __version__,
            "format_version": RESULT_VERSION,
        }
        columns = dict.fromkeys(
            [*_CSV_COLUMNS, *shared, *player_columns(self._first), *self._more_csv_columns]
        )
        return tables.to_csv(list(columns), (row | shared for row in self._csv_rows()))

    def to_markdown(self) -> str:
        """Return what ``--markdown`` prints."""
        return tables.to_markdown(self.summary())

    def to_html(self) -> str:
        """Return the page that ``--report`` writes, with its plots inside."""
        return report.to_html(self.summary(), self._sections(), self.to_dict())

    def summary(self, checksum_digits: int | None = None) -> Summary:
        """Return the title, tables and sentences that the text outputs show.

        Args:
            checksum_digits: The length to which checksums are cut. By default they are whole.
        """
        conditions = self.conditions
        rules = conditions.rules
        facts = {
            "Rules": f"{rules.players} players, double-{rules.max_pip}, hands of {rules.tiles_each}, "
            f"{counted(rules.round_count, 'round')}, {', '.join(rules.switches) or 'no house rules'}",
            "Matches": f"{conditions.matches:,}{self._matches_are_for}: "
            f"{counted(conditions.deals, 'deal')}, played from every seat",
            "Seed": str(conditions.seed),
            "Version": f"mexitrain {__version__}",
        }
        players = [player for one in self._described() for player in (one.bot, *one.against)]
        details = {player.name: text for player in players if (text := player.describe(checksum_digits))}
        method = f"{_MARGIN_MEANS} {self._method}"
        return Summary(
            self._title(), facts, self._tables(), self._verdicts(), conditions.notes, details, method
        )

    @abc.abstractmethod
    def lineups(self) -> Iterator[tuple[Labels, Evaluation]]:
        """Yield the evaluation of every line-up but the baseline's.

        :meta private:
        """

    @abc.abstractmethod
    def _title(self) -> str: ...

    @abc.abstractmethod
    def fields(self) -> dict[str, Any]:
        """Return the JSON keys that are particular to this kind of result.

        :meta private:
        """

    @abc.abstractmethod
    def _tables(self) -> list[Table]: ...

    @abc.abstractmethod
    def _sections(self) -> list[Section]: ...

    def _verdicts(self) -> list[str]:
        return []

    @property
    def _first(self) -> Evaluation:
        return next(self.lineups())[1]

    def _all_lineups(self) -> Iterator[tuple[Labels, Evaluation]]:
        yield from self.lineups()
        if baseline := self._first.baseline:
            yield {}, baseline

    def _described(self) -> Iterator[Evaluation]:
        """Yield the line-ups whose players the text outputs describe."""
        return (one for _, one in self._all_lineups())

    def _csv_rows(self) -> Iterator[dict[str, Any]]:
        for labels, one in self._all_lineups():
            who = player_columns(one) | labels
            yield {"row": "overall", **who, **in_columns(one.overall)}
            for seat, metrics in enumerate(one.by_seat):
                yield {"row": "seat", "seat": seat, **who, **in_columns(metrics)}
            if one.baseline and one.difference:
                yield {
                    "row": "difference",
                    "baseline": one.baseline.bot.name,
                    **who,
                    **in_columns(one.difference),
                }

    def _log(self, lineups: Iterator[tuple[Labels, Evaluation]]) -> match_log.MatchLog:
        if not self._first.batches:
            raise MexitrainError("the matches were not kept. Evaluate again with keep_games=True")
        named = [
            ({"bot": one.bot.name, "against": player_columns(one)["against"]} | more, one)
            for more, one in lineups
        ]
        return match_log.MatchLog(named, self.conditions.rules)


@dataclasses.dataclass(frozen=True)
class Evaluation(Result):
    """How one bot fared against one line-up of opponents.

    Each metric is an attribute: ``win_rate``, ``margin``, ``pips_per_round``, ``out_rate`` and
    ``mean_place``. Its 95% interval, as ``[low, high]``, has ``_ci`` after that name.

    Attributes:
        bot: The measured player.
        against: Its opponents in playing order, from the seat after its own.
        overall: An ``Estimate`` of each metric, by name.
        by_seat: The same for each seat that the bot played from.
        score_counts: How many of the bot's rounds ended on 0 pips, on 1, and so on.
        baseline: The baseline's own evaluation, if one was given.
        difference: Each metric of the bot minus the baseline's, paired on the same deals.
    """

    _format = "evaluation"

    bot: Identity
    against: tuple[Identity, ...]
    conditions: Conditions = dataclasses.field()
    overall: Metrics
    by_seat: tuple[Metrics, ...]
    score_counts: tuple[int, ...]
    baseline: Evaluation | None = None
    difference: Metrics | None = None
    batches: Sequence[Matches] = dataclasses.field(default=(), compare=False)  # with `keep_games`

    if TYPE_CHECKING:  # The metrics' attributes are added below the class.

        def __getattr__(self, name: str) -> Any: ...

    @property
    def matches(self) -> int:
        """The number of matches that the bot played."""
        return self.conditions.matches

    @property
    def verdict(self) -> str | None:
        """Whether the bot's margin is clearly above or below the baseline's, in words, if there is one."""
        if self.baseline is None or self.difference is None:
            return None
        bot, baseline, gap = self.bot.name, self.baseline.bot.name, self.difference["margin"]
        if gap.low == gap.high == 0:
            finding = f"No difference: {bot} and {baseline} had the same margin on every deal."
        else:
            finding = describe_difference(bot, baseline, gap, "More matches would narrow it.")
        players = "networks" if self.bot.observation and self.baseline.bot.observation else "players"
        return (
            f"{finding} This is about these two {players} only. "
            "To judge training methods, use compare with several runs of each."
        )

    def __repr__(self) -> str:
        margin = f"{self.margin:+.2f} ± {self.overall['margin'].half_width:.2f}"
        return (
            f"<Evaluation of {self.bot.name}: margin {margin}, won {self.win_rate:.1%} of {self.matches:,}>"
        )

    def lineups(self) -> Iterator[tuple[Labels, Evaluation]]:
        yield {}, self

    def _title(self) -> str:
        return f"{self.bot.name} against {describe_opponents(self)}"

    def _verdicts(self) -> list[str]:
        return [self.verdict] if self.verdict else []

    def fields(self) -> dict[str, Any]:
        fields = {
            "bot": dataclasses.asdict(self.bot),
            "against": [dataclasses.asdict(opponent) for opponent in self.against],
            **in_keys(self.overall),
            "by_seat": [{"seat": seat, **in_keys(metrics)} for seat, metrics in enumerate(self.by_seat)],
        }
        if self.baseline and self.difference:
            fields["baseline"] = self.baseline.fields()
            fields |= {"difference": in_keys(self.difference), "verdict": self.verdict}
        return fields

    def _tables(self) -> list[Table]:
        columns = [(self.bot.name, cells(self.overall))]
        if self.baseline and self.difference:
            columns.append((self.baseline.bot.name, cells(self.baseline.overall)))
            columns.append(("Difference", cells(self.difference, signed=True)))
        overall = zip(map(Cell, METRIC_LABELS), *(column for _, column in columns), strict=True)
        by_seat = [[Cell(str(seat)), *cells(metrics)] for seat, metrics in enumerate(self.by_seat)]
        return [
            Table("Overall", ["Metric", *(header for header, _ in columns)], [list(row) for row in overall]),
            Table("By seat", ["Seat", *METRIC_LABELS], by_seat),
        ]

    def _sections(self) -> list[Section]:
        bots = [one for _, one in self._all_lineups()]
        margins = [(one.bot.name, one.overall["margin"]) for one in bots]
        if self.difference:
            margins.append(("paired difference", self.difference["margin"]))
        seats = [(f"seat {seat}", metrics["margin"]) for seat, metrics in enumerate(self.by_seat)]
        overall, by_seat = self._tables()
        return [
            Section(
                "Overall",
                f"The margin against {describe_opponents(self)}, with its 95% interval.",
                plots.intervals(margins, MARGIN_AXIS),
                [overall],
            ),
            Section(
                "By seat",
                f"The margin of {self.bot.name} from each seat. Seat 0 starts the first round.",
                plots.intervals(seats, MARGIN_AXIS),
                [by_seat],
            ),
            _score_section({one.bot.name: one for one in bots}, "the bot"),
        ]


def _add_metric_attributes(name: str, label: str) -> None:
    value = property(lambda self: self.overall[name].value, doc=f"{label}, over all matches.")
    interval = property(lambda self: list(self.overall[name][1:]), doc=f"The 95% interval of ``{name}``.")
    setattr(Evaluation, name, value)
    setattr(Evaluation, f"{name}_ci", interval)


for _name, _metric in METRICS.items():
    _add_metric_attributes(_name, _metric.label)


@dataclasses.dataclass(frozen=True)
class LearningCurve(Result):
    """Each checkpoint of one run, measured on the same deals.

    Attributes:
        run: The run's folder.
        checkpoints: An ``Evaluation`` of each checkpoint by its training steps, oldest first.
    """

    _format = "learning-curve"
    _matches_are_for = " for each checkpoint"

    run: str
    checkpoints: Mapping[int, Evaluation]

    @property
    def last(self) -> Evaluation:
        """The evaluation of the newest checkpoint."""
        return self.checkpoints[max(self.checkpoints)]

    def lineups(self) -> Iterator[tuple[Labels, Evaluation]]:
        return (({"steps": steps}, one) for steps, one in self.checkpoints.items())

    def _title(self) -> str:
        return f"Checkpoints of {self.run} against {describe_opponents(self.last)}"

    def _verdicts(self) -> list[str]:
        return self.last._verdicts()

    def fields(self) -> dict[str, Any]:
        return {"run": self.run, "checkpoints": [labels | one.fields() for labels, one in self.lineups()]}

    def _tables(self) -> list[Table]:
        headers, rows = ["Steps", *METRIC_LABELS], []
        for steps, one in self.checkpoints.items():
            gap = [cell("margin", one.difference["margin"])] if one.difference else []
            rows.append([Cell(f"{steps:,}"), *cells(one.overall), *gap])
        if self.last.baseline:
            headers.append(f"Margin over {self.last.baseline.bot.name}")
        return [Table(f"Learning curve of {self.run}", headers, rows)]

    def _sections(self) -> list[Section]:
        points = list(self.checkpoints.items())
        first_middle_last = (points[index] for index in (0, len(points) // 2, -1))
        shown = {f"{steps:,} steps": one for steps, one in first_middle_last}
        return [_curve_section([self]), _score_section(shown, "a checkpoint")]


@dataclasses.dataclass(frozen=True)
class Tournament(Result):
    """Every bot alone against a table of each other bot, on the same deals.

    Attributes:
        anchor: The name of the bot that is rated 0.
        ratings: Each bot's rating in pips a round above the anchor, as an ``Estimate``, strongest first.
        cross_table: An ``Evaluation`` for each pair of names, ``(bot, opponents)``. The anchor also
            meets itself.
        curves: With ``all_checkpoints``, the learning curve of each run against the anchor.
    """

    _format = "tournament"
    _matches_are_for = " for each pairing"

    anchor: str
    ratings: Mapping[str, Estimate]
    cross_table: Mapping[tuple[str, str], Evaluation]
    curves: tuple[LearningCurve, ...] = ()

    @property
    def against_anchor(self) -> dict[str, Evaluation]:
        """The evaluation of each bot against a table of the anchor, strongest first."""
        return {name: self.cross_table[name, self.anchor] for name in self.ratings}

    def lineups(self) -> Iterator[tuple[Labels, Evaluation]]:
        yield from (({}, one) for one in self.cross_table.values())
        for curve in self.curves:
            yield from curve.lineups()

    def _title(self) -> str:
        return f"Tournament of {len(self.ratings)} bots"

    def fields(self) -> dict[str, Any]:
        return {
            "anchor": self.anchor,
            "ratings": [
                {"bot": dataclasses.asdict(one.bot), **in_keys({"rating": self.ratings[name]})}
                for name, one in self.against_anchor.items()
            ],
            "cross_table": [one.fields() for one in self.cross_table.values()],
            "learning_curves": [curve.fields() for curve in self.curves],
        }

    def _csv_rows(self) -> Iterator[dict[str, Any]]:
        for name, one in self.against_anchor.items():
            yield {"row": "rating", **player_columns(one), **in_columns({"rating": self.ratings[name]})}
        yield from super()._csv_rows()

    def _tables(self) -> list[Table]:
        ladder, cross = [], []
        for name, one in self.against_anchor.items():
            rating = Cell("0", "anchor") if name == self.anchor else cell("margin", self.ratings[name])
            ladder.append([Cell(name), rating, *cells(one.overall)])
            margins = [
                Cell("") if other == name else cell("margin", self.cross_table[name, other].overall["margin"])
                for other in self.ratings
            ]
            cross.append([Cell(name), *margins])
        opponents = describe_opponents(self.against_anchor[self.anchor])
        return [
            Table(
                f"Ladder: rating, then play against {opponents}", ["Bot", "Rating", *METRIC_LABELS], ladder
            ),
            Table(
                "Cross-table: the margin of each row's bot, alone against the column's",
                ["Bot", *self.ratings],
                cross,
            ),
            *(table for curve in self.curves for table in curve._tables()),
        ]

    def _sections(self) -> list[Section]:
        ladder, cross, *_ = self._tables()
        opponents = describe_opponents(self.against_anchor[self.anchor])
        pairings = {pair: (one.margin, one.win_rate) for pair, one in self.cross_table.items()}
        return [
            Section(
                "Ladder",
                "Ratings with 95% intervals: the least-squares fit to every margin in the cross-table. The "
                f"table's other columns are each bot's play against {opponents}.",
                plots.intervals(list(self.ratings.items()), "Rating, pips per round above the anchor"),
                [ladder],
            ),
            Section(
                "Cross-table",
                "The margin of each row's bot, alone against a table of the column's. Blue favours the row.",
                plots.heat_map(list(self.ratings), pairings),
                [cross],
            ),
            _score_section(self.against_anchor, "each bot"),
            *([_curve_section(self.curves)] if self.curves else []),
        ]


def describe_opponents(result: Evaluation) -> str:
    """Return the opponents' names, with a count if they are all the same."""
    names = [opponent.name for opponent in result.against]
    return (
        f"{len(names)} \N{MULTIPLICATION SIGN} {names[0]}"
        if len(set(names)) == 1 < len(names)
        else ", ".join(names)
    )


def player_columns(result: Evaluation) -> dict[str, Any]:
    """Return the CSV columns that say who played."""
    opponents = result.against[:1] if len(set(result.against)) == 1 else result.against
    columns = {}
    for field, value in dataclasses.asdict(result.bot).items():
        theirs = [_as_text(getattr(opponent, field)) for opponent in opponents]
        own, against = (
            ("bot", "against") if field == "name" else (f"bot_{field}", f"against_{field.rstrip('s')}s")
        )
        columns[own] = _as_text(value)
        columns[against] = " | ".join(text or "none" for text in theirs) if any(theirs) else None
    return columns


def is_result_csv(start: bytes) -> bool:
    """Return whether a file that starts with these bytes was written by a result's ``to_csv``."""
    return start.startswith(",".join(_CSV_COLUMNS[:7]).encode())


def _score_section(results: Mapping[str, Evaluation], subject: str) -> Section:
    opponents = describe_opponents(next(iter(results.values())))
    caption = (
        f"How many pips {subject} held when a round ended, against {opponents}. "
        "Green is a score of zero, the dashed line is the mean, and the last bar includes all higher scores."
    )
    plot = plots.score_distributions({name: one.score_counts for name, one in results.items()})
    return Section("Score distributions", caption, plot)


def _curve_section(curves: Sequence[LearningCurve]) -> Section:
    last, baseline = curves[0].last, curves[0].last.baseline
    points = {curve.run: {steps: one.overall for steps, one in curve.checkpoints.items()} for curve in curves}
    levels = {"margin": 0, "win_rate": 1 / len(last.by_seat)}
    return Section(
        "Learning curve",
        f"Each checkpoint against {describe_opponents(last)}, on the same deals, with 95% bands.",
        plots.learning_curves(points, levels, (baseline.bot.name, baseline.overall) if baseline else None),
        [table for curve in curves for table in curve._tables()],
    )


def _as_text(value: object) -> str | None:
    if value is None or value == {}:
        return None
    return value if isinstance(value, str) else json.dumps(value)
