"""The rules of a match.

Each rule is declared once, as a field of `Rules`. The command-line flags, the keys of documents, the
browser's form and the list in JavaScript exports all follow from those fields. A new switch goes last, is
off by default, and needs a field of the same name in `core.table.TABLE`, where the kernels read it.
"""

from __future__ import annotations

import dataclasses
import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..core.table import MAX_PLAYERS, TABLE, Array
from ..errors import MexitrainError, shown, unknown_name
from .checks import check_integer, check_switch, is_integer

if TYPE_CHECKING:
    from ..schema import Schema

SETS = (6, 9, 12, 15, 18)  # The sets that people play with.
TINY_SETS = (2, 3, 4, 5)  # For research. They have no usual hand size.
ALL_SETS = (*TINY_SETS, *SETS)
QUICK_MATCH_ROUNDS = 4

# The switches of the published game.
HOUSE_RULES = ("double_blank_50", "knock", "opening_chain", "strict_doubles")
# A preset is a name for several switches.
PRESETS = {"tabletop": ("dealt_engine", "own_train_first", "opening_chain")}


class Rule(NamedTuple):
    """A rule's label and help text, its default, and the switches that contradict it."""

    title: str
    help: str
    default: int | bool | None = False
    conflicts: tuple[str, ...] = ()


def _rule(title: str, help: str, **more: Any) -> Any:
    rule = Rule(title, help, **more)
    return dataclasses.field(default=rule.default, metadata={"rule": rule})


@dataclasses.dataclass(frozen=True, repr=False)
class Rules:
    """The size of the table and the optional rules. It is immutable and hashable.

    Args:
        players: The number of seats, from 2 to 8.
        max_pip: The highest number in the set: 6, 9, 12, 15 or 18, or 2 to 5 with a `hand_size`.
        hand_size: The tiles dealt to each seat, from 1 to the most that the set can deal. None means the
            usual number for the set and the players.
        rounds: The rounds in a match, from 1 to `max_pip + 1`. None means one round for each double.
        double_blank_50: The 0-0 scores 50 if it is left in a hand.
        knock: A player that comes down to one tile must knock, or else take a penalty tile.
        opening_chain: A player may lay a whole chain on its own train in its first turn.
        strict_doubles: A double that can never be covered still blocks the other trains.
        dealt_engine: The engine is shuffled in, and whoever gets it starts the round.
        own_train_first: In its first turn, a player may play only on its own train.
        cover_last_double: A player whose last tile is a double must cover it to go out.
        free_doubles: A double never needs a cover. This contradicts `strict_doubles` and
            `cover_last_double`.

    Raises:
        MexitrainError: If a value is out of range, or two switches contradict each other.
    """

    players: int = _rule("Players", "Seats at the table, 2 to 8.", default=4)
    max_pip: int = _rule(
        "Set", "The set's highest number: 6, 9, 12, 15 or 18, or 2 to 5 with a hand size.", default=12
    )
    hand_size: int | None = _rule(
        "Tiles each", "Tiles dealt to each seat. By default, the usual number.", default=None
    )
    rounds: int | None = _rule("Rounds", "Rounds in a match. By default, one for each double.", default=None)
    double_blank_50: bool = _rule("Double blank", "The 0-0 left in a hand scores 50.")
    knock: bool = _rule("Knock", "Knock on your last tile, or take another.")
    opening_chain: bool = _rule("Opening chain", "Lay a whole chain on your first turn.")
    strict_doubles: bool = _rule("Strict doubles", "A double that cannot be covered still blocks.")
    dealt_engine: bool = _rule("Dealt engine", "The engine is shuffled in, and whoever gets it starts.")
    own_train_first: bool = _rule("Own train first", "In your first turn, play only on your own train.")
    cover_last_double: bool = _rule("Cover the last double", "To go out on a double, you must cover it.")
    free_doubles: bool = _rule(
        "Free doubles", "A double never needs a cover.", conflicts=("strict_doubles", "cover_last_double")
    )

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
        keep("hand_size", self._checked_hand_size())
        if self.rounds is not None:
            name = f"rounds, with a double-{self.max_pip} set,"
            keep("rounds", check_integer(name, self.rounds, 1, self.max_pip + 1))

    @classmethod
    def tabletop(cls, **settings: Any) -> Rules:
        """Return the rules of a common home game: `dealt_engine`, `own_train_first` and `opening_chain`.

        Args:
            **settings: Any fields of `Rules`. A switch that is given here overrides the preset.

        Returns:
            The rules.

        Raises:
            MexitrainError: If a setting is unknown or invalid.
        """
        return rules_with(None, tabletop=True, **settings)

    @property
    def switches(self) -> list[str]:
        """The names of the optional rules that are on."""
        return [name for name in SWITCHES if getattr(self, name)]

    @property
    def set_size(self) -> int:
        """The number of tiles in the set."""
        return (self.max_pip + 1) * (self.max_pip + 2) // 2

    @property
    def deck_size(self) -> int:
        """The number of tiles in a deal, which leaves out the engine unless that is dealt."""
        return self.set_size - 1 + self.dealt_engine

    @property
    def tiles_each(self) -> int:
        """The hand size in force, which is `hand_size` or else the usual one for this table."""
        usual = {6: (5,), 9: (10, 7, 5)}.get(self.max_pip, (15, 12, 10))
        return self.hand_size or usual[max(self.players - 3, 0) // 2]

    @property
    def round_count(self) -> int:
        """The number of rounds in force, which is `rounds` or else one for each double."""
        return self.rounds or self.max_pip + 1

    def to_dict(self) -> dict[str, Any]:
        """Write the settings in the form that `from_dict` reads.

        The four tabletop rules are written only when they are on, because older JavaScript exports refuse
        keys that they do not know.

        Returns:
            A mapping of JSON types.
        """
        unwritten = set(SWITCHES).difference(HOUSE_RULES, self.switches)
        return {name: getattr(self, name) for name in RULES if name not in unwritten}

    @classmethod
    def from_dict(cls, data: Any) -> Rules:
        """Read rules as `to_dict` writes them, or as a person types them.

        Args:
            data: A mapping of any fields of `Rules`, and optionally `tabletop`. The rest have their defaults.

        Returns:
            The rules.

        Raises:
            MexitrainError: If a key is unknown or a value is invalid.
        """
        given = rule_fields().read(data, "rules").model_dump(exclude_unset=True)
        try:
            return rules_with(None, **given)
        except MexitrainError as error:
            raise MexitrainError(f"rules: {error}") from None

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{name}={value}' for name, value in self.to_dict().items())})"

    def _checked_hand_size(self) -> int | None:
        least, most = 1 + self.dealt_engine, (self.set_size - 1) // self.players
        table = f"for {self.players} players with a double-{self.max_pip} set"
        table += " and dealt_engine" if self.dealt_engine else ""
        if most < least:
            raise MexitrainError(
                f"there are too few tiles {table}. Seat at most {(self.set_size - 1) // least} players, "
                "or use a larger set"
            )
        if self.hand_size is not None:
            return check_integer(f"hand_size, {table},", self.hand_size, least, most)
        if self.max_pip in TINY_SETS or (self.max_pip == 6 and self.players > 4):
            raise MexitrainError(
                f"there is no usual hand size {table}. Give a hand_size from {least} to {most}"
            )
        return None


RULES: dict[str, Rule] = {field.name: field.metadata["rule"] for field in dataclasses.fields(Rules)}
SWITCHES = tuple(name for name, rule in RULES.items() if rule.default is False)
RULE_KEYWORDS = (*RULES, *PRESETS)


def _check_conflicts(switches: list[str]) -> None:
    for name in switches:
        for other in RULES[name].conflicts:
            if other in switches:
                raise MexitrainError(f"{name} and {other} contradict each other. Turn one of them off")


def rules_with(rules: Rules | None, **settings: Any) -> Rules:
    """Return the given rules, or the default ones, with some settings changed by keyword.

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


def differing_rules(one: Rules, other: Rules) -> list[str]:
    """Name the rules that differ. Spelling out the usual hand size or number of rounds is no difference."""
    in_effect = {"hand_size": "tiles_each", "rounds": "round_count"}
    return [
        rule
        for rule in RULES
        if all(getattr(one, name) != getattr(other, name) for name in (rule, in_effect.get(rule, rule)))
    ]


@functools.cache
def rule_fields() -> type[Schema]:
    """Return a schema that checks the type of each rule in a document.

    It is built on first use, because pydantic is slow to import and most programs never need it.
    """
    from pydantic import Field, create_model

    from ..schema import Count, Schema, Switch

    fields: dict[str, Any] = {}
    for name, rule in RULES.items():
        kind = Switch if name in SWITCHES else Count | None if rule.default is None else Count
        fields[name] = kind, Field(rule.default, description=rule.help)
    for name, switches in PRESETS.items():
        fields[name] = (
            Switch,
            Field(False, description=f"Turns on those not given of: {', '.join(switches)}."),
        )
    return create_model("RuleFields", __base__=Schema, **fields)


def new_tables(rules: Rules, count: int) -> Array:
    """Return TABLE records that hold these rules and have not been dealt yet."""
    return np.frombuffer(bytearray(_blank_table(rules)) * count, TABLE)


def copy_of(tables: Array) -> Array:
    """Copy TABLE records. NumPy's own copy is slower, and leaves their padding undefined."""
    return np.frombuffer(bytearray(tables.tobytes()), TABLE)


def new_arrays(rules: Rules, count: int) -> tuple[Array, Array, Array]:
    """Return the tables, hands and decks for `count` games, as `core/table.py` describes them."""
    hands = np.zeros((count, rules.players, rules.max_pip + 1), np.int32)
    return new_tables(rules, count), hands, np.zeros((count, rules.deck_size), np.int16)


@functools.lru_cache(maxsize=256)
def _blank_table(rules: Rules) -> bytes:
    table = np.zeros(1, TABLE)
    resolved = {"hand_size": rules.tiles_each, "rounds": rules.round_count}
    for name, value in (rules.to_dict() | resolved).items():
        table[name] = value
    return table.tobytes()
