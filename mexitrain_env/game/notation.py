"""Tiles and moves: as objects, as text, and as the integers that kernels use."""

from __future__ import annotations

import functools
import re
from typing import Any, Literal, NamedTuple, TypeAlias

from ..core import table as codes
from ..core.table import MAX_NUMBERS, MAX_PLAYERS, MEXICAN, Array
from ..errors import IllegalMove, MexitrainError, shown
from .checks import is_integer

Train: TypeAlias = int | Literal["m"]

_PAIR = r"\s*[\[(]?\s*([0-9]{1,2})\s*[-|:,/\u2010-\u2015\u2212]\s*([0-9]{1,2})\s*[\])]?\s*"
_TILE = re.compile(_PAIR)
_PLAY = re.compile(_PAIR + r"@\s*(m|mexican|[0-9])\s*")
_WORDS = {"draw": codes.DRAW, "pass": codes.PASS, "knock": codes.KNOCK}
_LONGEST_TEXT = 100

# These run as plain Python, which is cheaper for a single call and needs no compiling.
_make_tile, _make_play, _train_of, _near_of, _far_of = (
    kernel.py_func  # type: ignore[union-attr]
    for kernel in (codes.make_tile, codes.make_play, codes.train_of, codes.near_of, codes.far_of)
)


class Tile(NamedTuple):
    """A domino. `str(tile)` gives its notation, such as `12-5`.

    In a hand, the higher number comes first. On a train, `near` is the end nearer the hub. To compare tiles
    from different places, use `high_first`.

    Attributes:
        near: The first number.
        far: The second number.
    """

    near: int
    far: int

    def __str__(self) -> str:
        return f"{self.near}-{self.far}"

    @property
    def pips(self) -> int:
        """The sum of the two numbers."""
        return self.near + self.far

    def high_first(self) -> Tile:
        """Put the numbers in the order that a hand uses.

        Returns:
            The same tile, with its higher number first.
        """
        return self if self.near >= self.far else Tile(self.far, self.near)

    @classmethod
    def parse(cls, tile: Any) -> Tile:
        """Read a tile, keeping the order of its numbers.

        Args:
            tile: Text such as `"12-5"`, `"12|5"` or `"12:5"`, or a pair of integers.

        Returns:
            The tile.

        Raises:
            MexitrainError: If it is not a tile of any set.
        """
        numbers = tile
        if isinstance(tile, str):
            match = _TILE.fullmatch(tile) if len(tile) < _LONGEST_TEXT else None
            numbers = match and [int(number) for number in match.groups()]
        if not (isinstance(numbers, list | tuple) and len(numbers) == 2 and all(map(is_integer, numbers))):
            raise MexitrainError(f'{shown(tile)} is not a tile. Write one as "12-5"')
        if not 0 <= min(numbers) <= max(numbers) < MAX_NUMBERS:
            raise MexitrainError(f"{shown(tile)} is in no set: numbers run from 0 to {MAX_NUMBERS - 1}")
        return cls(int(numbers[0]), int(numbers[1]))


class Move(NamedTuple):
    """A move. `str(move)` gives its notation, such as `12-5@0` or `draw`.

    Attributes:
        kind: `"play"`, `"draw"`, `"pass"` or `"knock"`.
        tile: A play's tile, with its matching end first. Other moves have None.
        train: A play's train, which is a seat number or `"m"` for the Mexican train. Other moves have None.
    """

    kind: Literal["play", "draw", "pass", "knock"]
    tile: Tile | None = None
    train: Train | None = None

    def __str__(self) -> str:
        return f"{self.tile}@{self.train}" if self.kind == "play" else str(self.kind)

    def __repr__(self) -> str:
        return f"Move({str(self)!r})"

    @classmethod
    def parse(cls, move: Any) -> Move:
        """Read a move.

        Args:
            move: Text such as `"12-5@0"`, `"5-5@m"`, `"draw"`, `"pass"` or `"knock"`, in any letter case.

        Returns:
            The move.

        Raises:
            IllegalMove: If the text is not a move.
        """
        return decode_move(encode_move(move))


def encode_move(move: Any) -> int:
    """Return the kernels' integer for a Move or its notation. The tile keeps the order it was given in."""
    text = str(move) if isinstance(move, Move) else move
    code = _encode_text(text) if isinstance(text, str) and len(text) < _LONGEST_TEXT else None
    if code is None:
        raise IllegalMove(f"{shown(move)} is not a move. Write one as 12-5@0, 5-5@m, draw, pass or knock")
    return code


@functools.lru_cache(maxsize=4096)
def _encode_text(text: str) -> int | None:
    text = text.strip().lower()
    match = _PLAY.fullmatch(text)
    if match is None:
        return _WORDS.get("".join(text.split()))
    near, far = int(match[1]), int(match[2])
    if max(near, far) >= MAX_NUMBERS or (match[3].isdigit() and int(match[3]) >= MAX_PLAYERS):
        return None
    return _make_play(int(match[3]) if match[3].isdigit() else MEXICAN, near, far)


@functools.cache
def decode_move(code: int) -> Move:
    """Return the Move for one of the kernels' integers."""
    for word, its_code in _WORDS.items():
        if code == its_code:
            return Move(word)  # type: ignore[arg-type]
    return Move("play", decode_tile(code), train_name(_train_of(code)))


def encode_tile(tile: Tile) -> int:
    return _make_tile(*tile)


def decode_tile(code: int) -> Tile:
    return Tile(_near_of(code), _far_of(code))


def train_name(index: int) -> Train:
    return "m" if index == MEXICAN else index


def train_index(train: Train) -> int:
    return MEXICAN if train == "m" else train


def tiles_in(masks: Array) -> list[Tile]:
    """Return the tiles of a hand that is stored as bit masks, highest first."""
    rows = masks.tolist()
    return [Tile(a, b) for a in reversed(range(len(rows))) for b in range(a, -1, -1) if rows[a] >> b & 1]


def masks_of(tiles: list[Tile], numbers: int) -> list[int]:
    """Return some tiles as bit masks, which is how the kernels store a hand."""
    masks = [0] * numbers
    for a, b in tiles:
        masks[a] |= 1 << b
        masks[b] |= 1 << a
    return masks


def full_set(max_pip: int) -> list[Tile]:
    """Return every tile of a set, in the order that observations use: 0-0, 1-0, 1-1, 2-0, ..."""
    return [Tile(high, low) for high in range(max_pip + 1) for low in range(high + 1)]
