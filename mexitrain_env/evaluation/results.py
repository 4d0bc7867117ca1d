"""The results that callers get: findings that can write themselves out."""

from __future__ import annotations

from typing import Any, TypeAlias

from .findings import Conditions, Curve, HeadToHead, RoundRobin
from .reports import grids, page, spreadsheet

__all__ = ["Conditions", "Evaluation", "LearningCurve", "Result", "Tournament"]


class _Exports:
    def to_csv(self: Any) -> str:
        """What `--csv` writes."""
        return spreadsheet.to_csv(self)

    def to_markdown(self: Any) -> str:
        """What `--markdown` prints."""
        return grids.to_markdown(self)

    def to_html(self: Any) -> str:
        """The page that `--report` writes."""
        return page.to_html(self)


class Evaluation(HeadToHead, _Exports):
    """One bot against one line-up of rivals. Each `_ci` is a 95% interval, `[low, high]`."""


class LearningCurve(Curve[Evaluation], _Exports):
    """An `Evaluation` of each checkpoint of a run, on the same deals."""


class Tournament(RoundRobin[Evaluation, LearningCurve], _Exports):
    """Every bot alone against a table of each other bot, on the same deals."""


Result: TypeAlias = Evaluation | LearningCurve | Tournament
