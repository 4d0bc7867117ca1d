"""The settings of a table."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from ..core.declarations import PRESETS, RULES, SWITCHES, DeclaredRules
from ..core.table import MAX_PLAYERS, TABLE, Array
from ..errors import MexitrainError, shown, unknown_name
from .checks import check_integer, check_switch, is_integer

SETS = (6, 9, 12, 15, 18)  # The sets that people play with.
TINY_SETS = (2, 3, 4, 5)  # For research. They have no usual hand size.
ALL_SETS = (*TINY_SETS, *SETS)
QUICK_MATCH_ROUNDS = 4

# The first release's switches, which are always written. Any later one is written only when it is on,
# because readers that are older than it refuse a key that they do not know.
HOUSE_RULES = ("double_blank_50", "knock", "opening_chain", "strict_doubles")
LATER_RULES = tuple(name for name in SWITCHES if name not in HOUSE_RULES)

RULE_KEYWORDS = (*RULES, *PRESETS)


@dataclasses.dataclass(frozen=True, repr=False)
class Rules(DeclaredRules):
    """The size of the table and the optional rules. `hand_size` and `rounds` default to the usual ones."""

    def __post_init__(self) -> None:
        keep = functools.partial(object.__setattr__, self)
        for name in SWITCHES:
            keep(name, check_switch(name, getattr(self, name)))
        _check_conflicts(self.switches)
        keep("players", check_integer("players", self.players, 2, MAX_PLAYERS))
        if not is_integer(self.max_pip) or self.max_pip not in ALL_SETS:
            raise MexitrainError(
                f"max_pip must be one of {', '.join(map(str, ALL_SETS))}, not {shown(self.max_pip)}"
            )
        keep("max_pip", int(self.max_pip))
        least, most = 1 + self.dealt_engine, (self.set_size - 1) // self.players
        table = f"for {self.players} players with a double-{self.max_pip} set"
        table += " and dealt_engine" if self.dealt_engine else ""
        if most < least:
            raise MexitrainError(
                f"there are too few tiles {table}. Seat at most {(self.set_size - 1) // least} players, "
                "or use a larger set"
            )
        if self.hand_size is not None:
            keep("hand_size", check_integer(f"hand_size, {table},", self.hand_size, least, most))
        elif self.max_pip in TINY_SETS or (self.max_pip == 6 and self.players > 4):
            raise MexitrainError(
                f"there is no usual hand size {table}. Give a hand_size from {least} to {most}"
            )
        if self.rounds is not None:
            name = f"rounds, with a double-{self.max_pip} set,"
            keep("rounds", check_integer(name, self.rounds, 1, self.max_pip + 1))

    @classmethod
    def tabletop(cls, **settings: Any) -> Rules:
        """The commonest home game: `dealt_engine`, `own_train_first` and `opening_chain`."""
        return rules_with(None, tabletop=True, **settings)

    @property
    def switches(self) -> list[str]:
        """The names of the optional rules that are on."""
        return [name for name in SWITCHES if getattr(self, name)]

    @property
    def set_size(self) -> int:
        """How many tiles the set has."""
        return (self.max_pip + 1) * (self.max_pip + 2) // 2

    @property
    def deck_size(self) -> int:
        """How many tiles a deal lists: the set, less the engine unless that is dealt."""
        return self.set_size - 1 + self.dealt_engine

    @property
    def tiles_each(self) -> int:
        """`hand_size`, or the usual one for this table."""
        usual = {6: (5,), 9: (10, 7, 5)}.get(self.max_pip, (15, 12, 10))
        return self.hand_size or usual[max(self.players - 3, 0) // 2]

    @property
    def round_count(self) -> int:
        """`rounds`, or one for each double."""
        return self.rounds or self.max_pip + 1

    def to_dict(self) -> dict[str, Any]:
        """Every setting, but for the tabletop rules that are off."""
        return {name: getattr(self, name) for name in RULES if name not in LATER_RULES or getattr(self, name)}

    @classmethod
    def from_dict(cls, data: Any) -> Rules:
        """Reverse `to_dict`. A setting that is left out has its default."""
        from .rules_schema import RuleFields  # Pydantic is slow to import, and most programs never need it.

        given = RuleFields.read(data, "rules").given()
        try:
            return rules_with(None, **given)
        except MexitrainError as error:
            raise MexitrainError(f"rules: {error}") from None

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value}' for name, value in self.to_dict().items())})"


def _check_conflicts(switches: list[str]) -> None:
    for name in switches:
        for other in RULES[name].conflicts:
            if other in switches:
                raise MexitrainError(f"{name} and {other} contradict each other. Turn one of them off")


def rules_with(rules: Rules | None, **settings: Any) -> Rules:
    """The given rules, or the default ones, with some settings changed by keyword.

    A preset turns on those of its switches that are not given themselves.
    """
    if rules is not None and not isinstance(rules, Rules):
        raise MexitrainError(f"rules must be a Rules object, such as Rules(players=3), not {shown(rules)}")
    for name in settings:
        if name not in RULE_KEYWORDS:
            raise unknown_name("rule", name, RULE_KEYWORDS)
    for preset, switches in PRESETS.items():
        if check_switch(preset, settings.pop(preset, False)):
            settings = dict.fromkeys(switches, True) | settings
    return rules if rules and not settings else dataclasses.replace(rules or Rules(), **settings)


def new_tables(rules: Rules, count: int) -> Array:
    """TABLE records that hold these rules, and wait for a deal."""
    return np.frombuffer(bytearray(_blank_table(rules)) * count, TABLE)


def copy_of(tables: Array) -> Array:
    """Quicker than NumPy's own copy of records, which also leaves their padding undefined."""
    return np.frombuffer(bytearray(tables.tobytes()), TABLE)


def new_arrays(rules: Rules, count: int) -> tuple[Array, Array, Array]:
    """The tables, hands and decks of some games, as `core/table.py` describes them."""
    hands = np.zeros((count, rules.players, rules.max_pip + 1), np.int32)
    return new_tables(rules, count), hands, np.zeros((count, rules.deck_size), np.int16)


@functools.lru_cache(maxsize=256)
def _blank_table(rules: Rules) -> bytes:
    table = np.zeros(1, TABLE)
    resolved = {"hand_size": rules.tiles_each, "rounds": rules.round_count}
    for name, value in (rules.to_dict() | resolved).items():
        table[name] = value
    return table.tobytes()
