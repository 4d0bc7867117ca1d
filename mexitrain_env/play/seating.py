"""Who sits where in a match between one person and computer rivals."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

from ..game.game import Game
from ..game.record import MAX_NAME_LENGTH, RecordSchema, Sitter

PERSON_NAME = "You"


def open_record(record: Any, source: str) -> tuple[Game, list[Sitter] | None]:
    """The game, and its seating if the record has one."""
    return Game.from_record(record, source), RecordSchema.open(record, source).seating


def person_in(seating: Sequence[Sitter]) -> int:
    return [sitter.rival for sitter in seating].index(None)


def names_at(seating: Sequence[Sitter]) -> list[str]:
    """A name for each seat. Rivals that share one get a letter each."""
    names = [sitter.name for sitter in seating]
    rivals = [sitter.name if sitter.rival else None for sitter in seating]
    return [
        f"{name} {string.ascii_uppercase[rivals[:seat].count(name)]}"
        if rivals[seat] and names.count(name) > 1
        else name
        for seat, name in enumerate(names)
    ]


def as_name(text: str) -> str:
    """The nearest that a record can hold."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable.strip()[-MAX_NAME_LENGTH:].strip() or "rival"
