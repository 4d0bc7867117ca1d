"""Which observation and table a network was built for."""

from __future__ import annotations

import functools
import itertools

from ..core.table import MAX_PLAYERS
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..errors import MexitrainError
from ..game.rules import SETS, Rules


@functools.cache
def all_layouts() -> tuple[Layout, ...]:
    tables = itertools.product(OBSERVERS, range(2, MAX_PLAYERS + 1), SETS)
    return tuple(itertools.starmap(Layout, tables))


@functools.cache
def layout_of_size(size: int, likely: str | None = None) -> Layout | None:
    """No two tables have the same size of one observation. Between observations, the `likely` one wins."""
    fitting = (layout for layout in all_layouts() if layout.size == size)
    return min(fitting, key=lambda layout: layout.observation != likely, default=None)


def layout_at(rules: Rules, observation: str) -> Layout:
    return Layout(observation, rules.players, rules.max_pip)


def rules_of(layout: Layout) -> Rules:
    """The default rules for its players and its set."""
    try:
        return Rules(layout.players, layout.max_pip)
    except MexitrainError:  # This table has no usual hand size.
        return Rules(layout.players, layout.max_pip, hand_size=3)


def check_fit(layout: Layout, rules: Rules) -> None:
    if layout_at(rules, layout.observation) != layout:
        raise MexitrainError(
            f"it reads the observation of {layout.players} players with a double-{layout.max_pip} set, but "
            f"this table has {rules.players} players with a double-{rules.max_pip} set. "
            "Use its table, or train it for this one"
        )


def in_words(layout: Layout) -> str:
    return (
        f"the {layout.observation} observation of {layout.players} players with a double-{layout.max_pip} set"
    )
