"""A result as CSV: one row for each line-up, seat, difference and rating, which can stand alone."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from typing import Any

from ...version import __version__
from ..findings import RESULT_VERSION, Findings, HeadToHead, Measures, RoundRobin
from ..metrics import MEASURES
from .grids import evaluations_in, plain

_FORMULA_STARTS = ("=", "+", "-", "@")
_ENDS = ("", "_low", "_high")
_COLUMNS = (
    *("row", "bot", "against", "baseline", "steps", "seat"),
    *(name + end for name in (*MEASURES, "rating") for end in _ENDS),
    *("bot_checksum", "against_checksums"),
)


def to_csv(result: Findings) -> str:
    conditions = result.conditions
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
    text = io.StringIO()
    writer = csv.DictWriter(text, [*_COLUMNS, *shared], lineterminator="\n")
    writer.writeheader()
    for row in _rows(result):
        writer.writerow({key: _inert(value) for key, value in (row | shared).items()})
    return text.getvalue()


def _rows(result: Findings) -> Iterator[dict[str, Any]]:
    if isinstance(result, RoundRobin):
        for name, one in result.against_anchor.items():
            yield {"row": "rating", **_bots(one), **_numbers({"rating": result.ratings[name]})}
    for steps, one in evaluations_in(result):
        who = _bots(one) | {"steps": steps}
        yield {"row": "overall", **who, **_numbers(one.overall)}
        for seat, measures in enumerate(one.by_seat):
            yield {"row": "seat", "seat": seat, **who, **_numbers(measures)}
        if one.baseline and one.difference:
            yield {"row": "difference", "baseline": one.baseline.bot.name, **who, **_numbers(one.difference)}


def _bots(result: HeadToHead) -> dict[str, Any]:
    rivals = result.against[:1] if len(set(result.against)) == 1 else result.against
    checksums = [rival.checksum or "none" for rival in rivals]
    return {
        "bot": result.bot.name,
        "bot_checksum": result.bot.checksum,
        "against": " | ".join(rival.name for rival in rivals),
        "against_checksums": " | ".join(checksums) if any(rival.checksum for rival in rivals) else None,
    }


def _numbers(measures: Measures) -> dict[str, float]:
    return {
        name + end: number
        for name, estimate in measures.items()
        for end, number in zip(_ENDS, estimate, strict=True)
    }


def _inert(value: object) -> object:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    # In many countries they split cells at semicolons, so a formula could start after one too.
    parts = plain(value).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts)
