"""The record, which is the stored form of a game."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

from ..core.table import MAX_NUMBERS, MAX_PLAYERS, MAX_TILES
from ..errors import MexitrainError
from ..schema import Count, Number, Schema, check_format
from .notation import Move, Tile
from .rules import Rules
from .rules_schema import RulesSchema

RECORD_FORMAT = "mexitrain-record"
RECORD_VERSION = 1
MAX_MOVES_IN_A_ROUND = 10_000
MAX_NAME_LENGTH = 40


def composed(name: Any) -> Any:
    """Normalize a name to NFC, since some systems save an accent apart from its letter."""
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


def as_name(text: str) -> str:
    """Return the nearest thing to a text that a record can hold as a name."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return printable.strip()[-MAX_NAME_LENGTH:].strip() or "rival"


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH),
    BeforeValidator(composed),
]


class Sitter(Schema):
    """One seat of a record: the person, or a `rival` with its network's checksum and its settings.

    `rival` is only a label, to match against the bots on offer. It must never be loaded as a path or as code.
    """

    name: Name
    rival: Name | None = None
    checksum: str | None = None
    temperature: Annotated[Number, Field(gt=0)] | None = None
    budget: Annotated[Count, Field(ge=1)] | None = None

    @property
    def settings(self) -> str:
        """The settings as they follow a bot's name, such as `:temperature=1.0`."""
        given = self.model_dump(include={"temperature", "budget"}, exclude_none=True)
        return "".join(f":{key}={value}" for key, value in given.items())

    def is_played_like(self, other: Sitter) -> bool:
        """Return whether `other` has this temperature and budget. With no recorded budget, any matches."""
        return self.temperature == other.temperature and self.budget in (None, other.budget)


def sitter_for(player: Any, name: str, label: str) -> Sitter:
    """Return the seating's entry for a `Bot`, or for the identity that a result keeps of one."""
    temperature, budget = player.temperature or None, player.settings.get("budget")
    return Sitter(name=name, rival=label, checksum=player.checksum, temperature=temperature, budget=budget)


class RecordSchema(Schema):
    """A record. `deals`, `moves` and `scores` have an entry for each round, and `seed` deals the rest."""

    format: str
    version: Annotated[Count, Field(ge=1, le=RECORD_VERSION)]
    rules: RulesSchema
    seed: Annotated[Count, Field(ge=0)] | None = None
    only_round: Count | None = None
    deals: Annotated[list[Annotated[list[Any], Field(max_length=MAX_TILES)]], Field(max_length=MAX_NUMBERS)]
    moves: Annotated[
        list[Annotated[list[Any], Field(max_length=MAX_MOVES_IN_A_ROUND)]], Field(max_length=MAX_NUMBERS)
    ]
    scores: list[Annotated[list[Count], Field(max_length=MAX_PLAYERS)]] | None = None
    checksum: str | None = None
    seating: Annotated[list[Sitter], Field(max_length=MAX_PLAYERS)] | None = None

    def model_post_init(self, _context: Any) -> None:
        if self.seating is None:
            return
        people = sum(sitter.rival is None for sitter in self.seating)
        if len(self.seating) != self.rules.players:
            fault = f"has {len(self.seating)} entries for {self.rules.players} players"
        elif people != 1:
            fault = f"needs one seat with no rival, which is the person's, and has {people}"
        else:
            return
        raise MexitrainError(f"seating: {fault}. Correct it, or remove this key")

    @classmethod
    def open(cls, record: Any, source: str) -> RecordSchema:
        """Validate a record's format, version and keys. Its moves are not replayed."""
        check_format(record, RECORD_FORMAT, RECORD_VERSION, source)
        return cls.read(record, source)


def new_record(
    rules: Rules,
    seed: int,
    only_round: int | None,
    deals: list[list[Tile]],
    moves: list[list[Move]],
    scores: list[list[int]],
) -> dict[str, Any]:
    """Return a record in JSON types, with its checksum."""
    record = {
        "format": RECORD_FORMAT,
        "version": RECORD_VERSION,
        "rules": rules.to_dict(),
        "seed": str(seed),  # As text, because JavaScript would round a number this long.
        "only_round": only_round,
        "deals": [[str(tile) for tile in deal] for deal in deals],
        "moves": [[str(move) for move in made] for made in moves],
        "scores": scores,
    }
    # The checksum ignores spelling. It also leaves out rules at their default, so that more can be added.
    changed = {name: value for name, value in rules.to_dict().items() if value != getattr(Rules, name)}
    meaning = json.dumps([changed, seed, only_round, record["deals"], record["moves"]])
    return record | {"checksum": hashlib.sha256(meaning.encode()).hexdigest()[:16]}


def with_seating(record: Mapping[str, Any], seating: Sequence[Sitter]) -> dict[str, Any]:
    """Add a seating to a record. The checksum does not cover it, so a name can be edited."""
    return {**record, "seating": [sitter.model_dump(exclude_none=True) for sitter in seating]}


def record_text(record: Mapping[str, Any]) -> str:
    """Return a record as JSON, with one line for each key."""
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"
