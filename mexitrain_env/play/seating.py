"""Who sits where in a match between one person and bots."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

from ..game.game import Game
from ..game.record import RecordSchema, Sitter

PERSON_NAME = "You"


def open_record(record: Any, source: str) -> tuple[Game, list[Sitter] | None]:
    """Return a record's game, and its seating if it has one. Errors name `source`."""
    return Game.from_record(record, source), RecordSchema.open(record, source).seating


def person_in(seating: Sequence[Sitter]) -> int:
    """Return the person's seat."""
    return [sitter.rival for sitter in seating].index(None)


def names_at(seating: Sequence[Sitter]) -> list[str]:
    """Return a name for each seat. Opponents that share a name get a letter each."""
    names = [sitter.name for sitter in seating]
    bots = [sitter.name if sitter.rival else None for sitter in seating]
    return [
        f"{name} {string.ascii_uppercase[bots[:seat].count(name)]}"
        if bots[seat] and names.count(name) > 1
        else name
        for seat, name in enumerate(names)
    ]
