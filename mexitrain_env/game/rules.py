"""The settings of a table."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from ..core.table import MAX_PLAYERS, TABLE, Array
from ..errors import MexitrainError, shown, unknown_name
from ..schema import Count, Document, Switch
from .checks import check_integer, check_switch, is_integer

SETS = (6, 9, 12, 15, 18)
HOUSE_RULES = ("double_blank_50", "knock", "opening_chain", "strict_doubles")
QUICK_MATCH_ROUNDS = 4


@dataclasses.dataclass(frozen=True)
class Rules:
    """The size of the table and the house rules. `hand_size` and `rounds` default to the usual ones."""

    players: int = 4
    max_pip: int = 12
    hand_size: int | None = None
    rounds: int | None = None
    double_blank_50: bool = False
    knock: bool = False
    opening_chain: bool = False
    strict_doubles: bool = False

    def __post_init__(self) -> None:
        keep = functools.partial(object.__setattr__, self)
        keep("players", check_integer("players", self.players, 2, MAX_PLAYERS))
        if not is_integer(self.max_pip) or self.max_pip not in SETS:
            raise MexitrainError(
                f"max_pip must be one of {', '.join(map(str, SETS))}, not {shown(self.max_pip)}"
            )
        keep("max_pip", int(self.max_pip))
        most = (self.set_size - 1) // self.players
        table = f"for {self.players} players with a double-{self.max_pip} set"
        if self.hand_size is not None:
            keep("hand_size", check_integer(f"hand_size, {table},", self.hand_size, 1, most))
        elif self.max_pip == 6 and self.players > 4:
            raise MexitrainError(f"there is no usual hand size {table}. Give a hand_size from 1 to {most}")
        if self.rounds is not None:
            name = f"rounds, with a double-{self.max_pip} set,"
            keep("rounds", check_integer(name, self.rounds, 1, self.max_pip + 1))
        for name in HOUSE_RULES:
            keep(name, check_switch(name, getattr(self, name)))

    @property
    def set_size(self) -> int:
        """How many tiles the set has."""
        return (self.max_pip + 1) * (self.max_pip + 2) // 2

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
        return dataclasses.asdict(self)

    @classmethod
    def from_dict(cls, data: Any) -> Rules:
        """Reverse `to_dict`. A setting that is left out has its default."""
        return RulesDocument.read(data, "rules").to_rules()


class RulesDocument(Document):
    """The size of the table and the house rules."""

    players: Count = 4
    max_pip: Count = 12
    hand_size: Count | None = None
    rounds: Count | None = None
    double_blank_50: Switch = False
    knock: Switch = False
    opening_chain: Switch = False
    strict_doubles: Switch = False

    def model_post_init(self, _context: Any) -> None:
        self.to_rules()

    def to_rules(self) -> Rules:
        return Rules(**self.__dict__)


def rules_with(rules: Rules | None, **settings: Any) -> Rules:
    """The given rules, or the default ones, with some settings changed by keyword."""
    if rules is not None and not isinstance(rules, Rules):
        raise MexitrainError(f"rules must be a Rules object, such as Rules(players=3), not {shown(rules)}")
    for name in settings:
        if name not in RulesDocument.model_fields:
            raise unknown_name("rule", name, RulesDocument.model_fields)
    return rules if rules and not settings else dataclasses.replace(rules or Rules(), **settings)


def new_tables(rules: Rules, count: int) -> Array:
    """TABLE records that hold these rules, and wait for a deal."""
    return np.frombuffer(bytearray(_blank_table(rules)) * count, TABLE)


def new_arrays(rules: Rules, count: int) -> tuple[Array, Array, Array]:
    """The tables, hands and decks of some games, as `core/table.py` describes them."""
    hands = np.zeros((count, rules.players, rules.max_pip + 1), np.int32)
    return new_tables(rules, count), hands, np.zeros((count, rules.set_size - 1), np.int16)


@functools.lru_cache(maxsize=256)
def _blank_table(rules: Rules) -> bytes:
    table = np.zeros(1, TABLE)
    resolved = {"hand_size": rules.tiles_each, "rounds": rules.round_count}
    for name, value in (rules.to_dict() | resolved).items():
        table[name] = value
    return table.tobytes()
