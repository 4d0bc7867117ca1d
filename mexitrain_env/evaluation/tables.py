"""Results as text: the tables that the terminal, Markdown and the HTML report share, and CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import printable
from .intervals import Estimate
from .metrics import METRICS

ENDS = ("", "_low", "_high")  # the suffixes of an estimate's three CSV columns
METRIC_LABELS = [metric.label for metric in METRICS.values()]

_FORMULA_STARTS = ("=", "+", "-", "@")


class Cell(NamedTuple):
    """A value, and the interval that is shown in smaller type with it."""

    text: str
    interval: str = ""


class Table(NamedTuple):
    """A table whose first column names each row, and whose other columns hold numbers."""

    title: str
    headers: list[str]
    rows: list[list[Cell]]

    def columns(self, part: slice) -> Table:
        """Return a table of the first column and this slice of the others."""
        rows = [[row[0], *row[part]] for row in self.rows]
        return Table(self.title, [self.headers[0], *self.headers[part]], rows)


class Summary(NamedTuple):
    """Everything that a result says in words and tables. Each output escapes the names in its own way."""

    title: str
    facts: dict[str, str]  # what is needed, besides the players, to get the same numbers again
    tables: list[Table]
    verdicts: list[str]
    notes: list[str]
    players: dict[str, str]  # by name: what each one reads, its settings and its checksum
    method: str  # what the intervals cover


def cell(metric: str, estimate: Estimate, signed: bool = False) -> Cell:
    """Format one metric's estimate. A symmetric t interval is shown as ±, and any other by its ends."""
    style = METRICS[metric]
    sign = "+" if signed or style.is_signed else ""
    if style.is_percentage:
        value, low, high = (f"{100 * number:{sign}z.1f}" for number in estimate)
        return Cell(f"{value}%", f"{low} to {high}")
    value, low, high = (f"{number:{sign}z.2f}" for number in estimate)
    if style.is_proportion or abs(estimate.low + estimate.high - 2 * estimate.value) > 1e-6:
        return Cell(value, f"{low} to {high}")
    return Cell(value, f"±{estimate.half_width:.2f}")


def cells(metrics: Mapping[str, Estimate], signed: bool = False) -> list[Cell]:
    """Format every metric, in the order of ``METRIC_LABELS``."""
    return [cell(name, metrics[name], signed) for name in METRICS]


def describe_difference(first: str, second: str, gap: Estimate, advice: str) -> str:
    """Say which has the clearly higher margin. If neither has, say so and add the advice."""
    amount = f"{gap.value:+.2f} pips a round (95% interval {gap.low:+.2f} to {gap.high:+.2f})"
    if gap.low > 0 or gap.high < 0:
        return f"{first} is {'stronger' if gap.low > 0 else 'weaker'} than {second}: {amount}."
    return f"No clear difference between {first} and {second}: {amount}. {advice}"


def in_keys(metrics: Mapping[str, Estimate]) -> dict[str, Any]:
    """Spread estimates over JSON keys, such as ``margin`` and ``margin_ci``."""
    keys: dict[str, Any] = {}
    for name, (value, low, high) in metrics.items():
        keys |= {name: value, f"{name}_ci": [low, high]}
    return keys


def in_columns(metrics: Mapping[str, Estimate]) -> dict[str, float]:
    """Spread estimates over CSV columns, such as ``margin``, ``margin_low`` and ``margin_high``."""
    return {
        name + end: number for name, found in metrics.items() for end, number in zip(ENDS, found, strict=True)
    }


def to_markdown(summary: Summary) -> str:
    """Return the summary as GitHub's Markdown, in which no name is read as markup."""
    blocks = []
    for table in summary.tables:
        rows = [
            [f"{text} ({interval})" if interval else text for text, interval in row] for row in table.rows
        ]
        rule = "| --- |" + " ---: |" * (len(table.headers) - 1)
        lines = [_markdown_row(table.headers), rule, *map(_markdown_row, rows)]
        blocks += [f"**{_escaped(table.title)}**", "\n".join(lines)]
    blocks += map(_escaped, [*summary.verdicts, *summary.notes, summary.method])
    facts = [*summary.facts.items(), *summary.players.items()]
    return "\n\n".join([*blocks, "\n".join(f"- {_escaped(f'{name}: {text}')}" for name, text in facts)])


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    """Return the rows as CSV, in which no name is read as a formula."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _markdown_row(texts: Iterable[str]) -> str:
    return f"| {' | '.join(map(_escaped, texts))} |"


def _escaped(text: str) -> str:
    inline = re.sub(r"[\\`*_~$#|<>\[\]&]", r"\\\g<0>", printable(text).strip())
    return re.sub(r"^(\d*)([-+.)]\s)", r"\1\\\2", inline)  # It would begin a list.


def _inert(value: object) -> object:
    """Put an apostrophe before text that starts like a formula, which a spreadsheet would run."""
    if not isinstance(value, str):
        return value
    # In many countries spreadsheets split cells at semicolons, so a formula could start after one too.
    parts = printable(value).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts)
