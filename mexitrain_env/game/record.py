"""The stored form of a game."""

from __future__ import annotations

import hashlib
import json
from typing import Annotated, Any

from pydantic import Field

from ..core.table import MAX_NUMBERS, MAX_PLAYERS, MAX_TILES
from ..schema import Count, Document, check_format
from .notation import Move, Tile
from .rules import Rules
from .rules_document import RulesDocument

RECORD_FORMAT = "mexitrain-record"
RECORD_VERSION = 1
MAX_MOVES_IN_A_ROUND = 10_000


class RecordDocument(Document):
    """`deals`, `moves` and `scores` have an entry for each round. The seed deals the rounds to come."""

    format: str
    version: Annotated[Count, Field(ge=1, le=RECORD_VERSION)]
    rules: RulesDocument
    seed: Annotated[Count, Field(ge=0)] | None = None
    only_round: Count | None = None
    deals: Annotated[list[Annotated[list[Any], Field(max_length=MAX_TILES)]], Field(max_length=MAX_NUMBERS)]
    moves: Annotated[
        list[Annotated[list[Any], Field(max_length=MAX_MOVES_IN_A_ROUND)]], Field(max_length=MAX_NUMBERS)
    ]
    scores: list[Annotated[list[Count], Field(max_length=MAX_PLAYERS)]] | None = None
    checksum: str | None = None

    @classmethod
    def open(cls, record: Any, source: str) -> RecordDocument:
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
    # Of the meaning, not the spelling. Rules at their default are left out, so that more can be added.
    changed = {name: value for name, value in rules.to_dict().items() if value != getattr(Rules, name)}
    meaning = json.dumps([changed, seed, only_round, record["deals"], record["moves"]])
    return record | {"checksum": hashlib.sha256(meaning.encode()).hexdigest()[:16]}
