"""Every rule, declared once.

`Rules`, the switches of a table record, the flags, the keys of documents, the browser's boxes and the
list in JavaScript exports all follow from the fields here. A new switch goes last, and is off by default.
"""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple


class Rule(NamedTuple):
    """What people are told about a rule, and what it cannot be combined with."""

    title: str
    help: str
    default: int | bool | None = False
    conflicts: tuple[str, ...] = ()


def _rule(title: str, help: str, **more: Any) -> Any:
    rule = Rule(title, help, **more)
    return dataclasses.field(default=rule.default, metadata={"rule": rule})


@dataclasses.dataclass(frozen=True)
class DeclaredRules:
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


RULES: dict[str, Rule] = {field.name: field.metadata["rule"] for field in dataclasses.fields(DeclaredRules)}
SWITCHES = tuple(name for name, rule in RULES.items() if rule.default is False)

# A preset is a name for some switches.
PRESETS = {"tabletop": ("dealt_engine", "own_train_first", "opening_chain")}
