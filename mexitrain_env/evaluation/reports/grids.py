"""A result as rows of text, which the terminal, Markdown and the HTML report all show."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...game.rules import Rules
from ...version import __version__
from ..entrants import Identity
from ..findings import Conditions, Curve, Findings, HeadToHead, Measures, RoundRobin
from ..intervals import Estimate
from ..metrics import MEASURES

LABELS = {
    "win_rate": "Win rate",
    "margin": "Margin",
    "pips_per_round": "Pips per round",
    "out_rate": "Rounds gone out",
    "mean_place": "Mean place",
}

_PERCENTAGES = ("win_rate", "out_rate")


class Cell(NamedTuple):
    text: str
    interval: str = ""


class Table(NamedTuple):
    """The first column names the row, and the others hold numbers."""

    title: str
    headers: list[str]
    rows: list[list[Cell]]

    def columns(self, part: slice) -> Table:
        """The first column, and these."""
        rows = [[row[0], *row[part]] for row in self.rows]
        return Table(self.title, [self.headers[0], *self.headers[part]], rows)


def plain(text: str) -> str:
    """A name as it can safely be shown: a file's name can hold control codes, or bytes that are not text."""
    return "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text)


def title_of(result: Findings) -> str:
    if isinstance(result, RoundRobin):
        return f"Tournament of {len(result.ratings)} bots"
    if isinstance(result, Curve):
        return plain(f"Checkpoints of {result.run} against {rivals_of(result.last)}")
    return plain(f"{result.bot.name} against {rivals_of(result)}")


def rivals_of(result: HeadToHead) -> str:
    names = [rival.name for rival in result.against]
    return (
        f"{len(names)} \N{MULTIPLICATION SIGN} {names[0]}"
        if len(set(names)) == 1 < len(names)
        else ", ".join(names)
    )


def facts_of(result: Findings) -> dict[str, str]:
    """All that is needed to get the same numbers again, besides the bots."""
    conditions: Conditions = result.conditions
    each = " for each checkpoint" if isinstance(result, Curve) else ""
    each = " for each pairing" if isinstance(result, RoundRobin) else each
    deals = f"{conditions.deals:,} {'deal' if conditions.deals == 1 else 'deals'}"
    return {
        "Rules": describe_rules(conditions.rules),
        "Matches": f"{conditions.matches:,}{each}: {deals}, played from every seat",
        "Seed": str(conditions.seed),
        "Version": f"mexitrain {__version__}",
    }


def describe_rules(rules: Rules) -> str:
    rounds = f"{rules.round_count} {'round' if rules.round_count == 1 else 'rounds'}"
    house = ", ".join(rules.switches) or "no house rules"
    return f"{rules.players} players, double-{rules.max_pip}, hands of {rules.tiles_each}, {rounds}, {house}"


def checksums_of(result: Findings) -> dict[str, str]:
    """Each rival's checksum, by name."""
    bots: list[Identity] = [bot for _, one in evaluations_in(result) for bot in (one.bot, *one.against)]
    return {plain(bot.name): bot.checksum for bot in bots if bot.checksum}


def evaluations_in(result: Findings) -> Iterator[tuple[int | None, HeadToHead]]:
    """Every line-up's result, once, with its training steps if it is on a learning curve."""
    if isinstance(result, RoundRobin):
        yield from ((None, one) for one in result.cross_table.values())
        for curve in result.curves:
            yield from curve.checkpoints.items()
        return
    last = result.last if isinstance(result, Curve) else result
    yield from result.checkpoints.items() if isinstance(result, Curve) else [(None, result)]
    if last.baseline:
        yield None, last.baseline


def verdict_of(result: Findings) -> str | None:
    last = result.last if isinstance(result, Curve) else result
    return plain(last.verdict) if isinstance(last, HeadToHead) and last.verdict else None


def grids_of(result: Findings) -> list[Table]:
    if isinstance(result, RoundRobin):
        return [ladder_grid(result), cross_grid(result), *map(curve_grid, result.curves)]
    if isinstance(result, Curve):
        return [curve_grid(result)]
    return [overall_grid(result), seat_grid(result)]


def overall_grid(result: HeadToHead) -> Table:
    columns = [(plain(result.bot.name), _cells(result.overall))]
    if result.baseline and result.difference:
        columns.append((plain(result.baseline.bot.name), _cells(result.baseline.overall)))
        columns.append(("Difference", _cells(result.difference, signed=True)))
    rows = [
        [Cell(LABELS[name]), *(cells[index] for _, cells in columns)] for index, name in enumerate(MEASURES)
    ]
    return Table("Overall", ["Measure", *(header for header, _ in columns)], rows)


def seat_grid(result: HeadToHead) -> Table:
    rows = [[Cell(str(seat)), *_cells(measures)] for seat, measures in enumerate(result.by_seat)]
    return Table("By seat", ["Seat", *LABELS.values()], rows)


def curve_grid(curve: Curve) -> Table:
    headers, rows = ["Steps", *LABELS.values()], []
    for steps, result in curve.checkpoints.items():
        gap = [_cell("margin", result.difference["margin"])] if result.difference else []
        rows.append([Cell(f"{steps:,}"), *_cells(result.overall), *gap])
    if curve.last.baseline:
        headers.append(plain(f"Margin over {curve.last.baseline.bot.name}"))
    return Table(plain(f"Learning curve of {curve.run}"), headers, rows)


def ladder_grid(result: RoundRobin) -> Table:
    rows = []
    for name, against_anchor in result.against_anchor.items():
        rating = Cell("0", "anchor") if name == result.anchor else _cell("margin", result.ratings[name])
        rows.append([Cell(plain(name)), rating, *_cells(against_anchor.overall)])
    rivals = rivals_of(result.cross_table[result.anchor, result.anchor])
    return Table(
        plain(f"Ladder: rating, then play against {rivals}"), ["Bot", "Rating", *LABELS.values()], rows
    )


def cross_grid(result: RoundRobin) -> Table:
    def margin(bot: str, rival: str) -> Cell:
        return Cell("") if bot == rival else _cell("margin", result.cross_table[bot, rival].overall["margin"])

    names = list(result.ratings)
    rows = [[Cell(plain(bot)), *(margin(bot, rival) for rival in names)] for bot in names]
    title = "Cross-table: the margin of each row's bot, alone against the column's"
    return Table(title, ["Bot", *map(plain, names)], rows)


def to_markdown(result: Findings) -> str:
    blocks = []
    for grid in grids_of(result):
        rows = [[f"{text} ({more})" if more else text for text, more in row] for row in grid.rows]
        rule = "| --- |" + " ---: |" * (len(grid.headers) - 1)
        lines = [_markdown_row(grid.headers), rule, *map(_markdown_row, rows)]
        blocks += [f"**{_escaped(grid.title)}**", "\n".join(lines)]
    blocks += map(_escaped, filter(None, [verdict_of(result), *map(plain, result.conditions.notes)]))
    facts = facts_of(result) | {f"Checksum of {name}": text for name, text in checksums_of(result).items()}
    return "\n\n".join([*blocks, "\n".join(_escaped(f"- {key}: {text}") for key, text in facts.items())])


def _markdown_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&]", r"\\\g<0>", text)


def _cells(measures: Measures, signed: bool = False) -> Sequence[Cell]:
    return [_cell(name, measures[name], signed) for name in MEASURES]


def _cell(measure: str, estimate: Estimate, signed: bool = False) -> Cell:
    sign = "+" if signed or measure == "margin" else ""
    if measure in _PERCENTAGES:
        value, low, high = (f"{100 * number:{sign}z.1f}" for number in estimate)
        return Cell(f"{value}%", f"{low} to {high}")
    value, low, high = (f"{number:{sign}z.2f}" for number in estimate)
    if measure == "mean_place" or abs(estimate.low + estimate.high - 2 * estimate.value) > 1e-6:
        return Cell(value, f"{low} to {high}")
    return Cell(value, f"±{estimate.half_width:.2f}")
