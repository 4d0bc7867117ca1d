"""The table as an image: the hub and its trains above, and a rack for each seat's hand below."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from ..core.table import Array
from .captions import counted, faces_up, heading, seat_names, status
from .palette import Colour
from .sprites import OVERSIZE, domino, marker, words

if TYPE_CHECKING:
    from ..game.game import View
    from ..game.notation import Tile

# Video codecs want sides that are multiples of 16, and these sizes give that for any number of seats.
WIDTH = 1152
_HEADER, _TRACK, _RACK, _MARGIN = 56, 72, 72, 16

_HALF, _GAP = 32, 2  # of a tile at full size, and between tiles
_HUB_X, _HUB_RADIUS = 66, 52
_LABEL_X, _TRACK_X, _RACK_X = 176, 310, 232
_TRACK_LENGTH = WIDTH - _TRACK_X - 2 * _MARGIN - 84  # leaves room for the marker and the cover sign
_RACK_LENGTH = WIDTH - _RACK_X - 2 * _MARGIN
_SMALLEST_ON_TRACK = 24

_FELT, _DARK_FELT, _RAIL = (27, 94, 68), (18, 66, 48), (92, 146, 120)
_WOOD, _BRASS = (84, 55, 36), (214, 174, 92)
_BRIGHT, _DIM, _ALERT = (250, 247, 236), (190, 205, 192), (255, 214, 64)


def render_image(
    view: View, hands: Sequence[Sequence[Tile]] | None = None, *, names: Sequence[str] | None = None
) -> Array:
    """Draw the table as an image.

    Args:
        view: The position to draw.
        hands: Every seat's tiles, to show them face up. Without them, only the view's own hand is shown.
        names: A name for each seat.

    Returns:
        A uint8 array of shape (height, width, 3). The shape depends only on the number of players.
    """
    called, shown = seat_names(view, names), faces_up(view, hands)
    players = view.rules.players
    picture = _empty_table(players).copy()

    _place(picture, words(heading(view), 20, _BRIGHT), _MARGIN, _HEADER // 2)
    _place(picture, words(status(view, called), 20, _ALERT), _TRACK_X, _HEADER // 2)
    _place(picture, domino(None, 16), WIDTH - 180, _HEADER // 2)
    _place(picture, words(f"Boneyard {view.boneyard}", 20, _BRIGHT), WIDTH - 140, _HEADER // 2)
    _place(picture, domino((view.engine, view.engine), 40, True), _HUB_X - 20, _hub_y(players))

    ends = view.ends
    for row, (train, tiles) in enumerate(view.trains.items()):
        y, is_open = _track_y(row), train == "m" or train in view.open_trains
        name = "Mexican" if train == "m" else called[train]
        _label(picture, name, f"{'open' if is_open else 'closed'}, ends in {ends[train]}", _LABEL_X, y)
        x = _lay_train(picture, tiles, y, train == view.pending_double)
        if is_open:
            _place(picture, marker(train == "m"), x + 6, y)

    for seat, (name, total, held) in enumerate(zip(called, view.totals, view.hand_sizes, strict=True)):
        y = _rack_y(players, seat)
        if seat == view.to_move and not view.over:
            ImageDraw.Draw(picture).regular_polygon((_MARGIN + 14, y, 9), 3, 270, _ALERT)
        _label(picture, name, f"score {total}, {counted(held, 'tile')}", _MARGIN + 32, y)
        _fill_rack(picture, [(a, b) for a, b in shown[seat]] if seat in shown else [None] * held, y)
    return np.array(picture)


def _track_y(row: int) -> int:
    return _HEADER + _MARGIN // 2 + row * _TRACK + _TRACK // 2


def _hub_y(players: int) -> int:
    return (_track_y(0) + _track_y(players)) // 2


def _rack_y(players: int, seat: int) -> int:
    return _HEADER + _MARGIN + (players + 1) * _TRACK + _MARGIN // 2 + seat * _RACK + _RACK // 2


@functools.cache
def _empty_table(players: int) -> Image.Image:
    height = _rack_y(players, players) - _RACK // 2 + _MARGIN // 2
    height += -height % 16
    picture = Image.new("RGB", (WIDTH, height), _FELT)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, WIDTH, _HEADER), _DARK_FELT)
    racks_top = _rack_y(players, 0) - _RACK // 2 - _MARGIN // 2
    pen.rectangle((0, racks_top, WIDTH, height), _DARK_FELT)
    for y in map(_track_y, range(players + 1)):
        for x in range(_TRACK_X + 4, WIDTH - _MARGIN, 14):
            pen.rectangle((x, y - 9, x + 2, y + 9), _DARK_FELT)
        for rail in (y - 5, y + 5):
            pen.line((_TRACK_X, rail, WIDTH - _MARGIN, rail), _RAIL)
    for seat in range(players):
        y = _rack_y(players, seat)
        pen.rounded_rectangle((_MARGIN, y - _RACK // 2 + 1, WIDTH - _MARGIN, y + _RACK // 2 - 2), 8, _WOOD)
    _place(picture, _hub(players, racks_top), 0, racks_top // 2)
    return picture


def _hub(players: int, height: int) -> Image.Image:
    """Draw the round station, with a line curving out to each train."""
    picture = Image.new("RGBA", (_LABEL_X * OVERSIZE, height * OVERSIZE))
    pen = ImageDraw.Draw(picture)
    middle, along = _hub_y(players), np.linspace(0, 1, 40)
    for y in map(_track_y, range(players + 1)):
        xs = _HUB_X + (_LABEL_X - 10 - _HUB_X) * (1 - np.cos(along * np.pi / 2))
        ys = middle + (y - middle) * np.sin(along * np.pi / 2)
        pen.line((np.stack([xs, ys], 1) * OVERSIZE).ravel().tolist(), _BRASS, 2 * OVERSIZE, "curve")
    corners = [centre + side * _HUB_RADIUS for side in (-1, 1) for centre in (_HUB_X, middle)]
    pen.ellipse([edge * OVERSIZE for edge in corners], _WOOD, _BRASS, 3 * OVERSIZE)
    return picture.reduce(OVERSIZE)


def _lay_train(picture: Image.Image, tiles: list[Tile], y: int, pending: bool) -> int:
    """Draw a train, and return where it ends. A long train shrinks, and then hides its first tiles."""

    def length(some: list[Tile], half: int) -> int:
        return sum((half if tile.near == tile.far else 2 * half) + _GAP for tile in some)

    sizes = range(_HALF, _SMALLEST_ON_TRACK - 1, -4)
    half = next((size for size in sizes if length(tiles, size) <= _TRACK_LENGTH), _SMALLEST_ON_TRACK)
    x, hidden = _TRACK_X, 0
    if length(tiles, half) > _TRACK_LENGTH:
        stub = 2 * half + _GAP
        hidden = next(n for n in range(len(tiles)) if stub + length(tiles[n:], half) <= _TRACK_LENGTH)
        _sign(picture, f"+{hidden}", x, y, _DARK_FELT, _BRIGHT)
        x += stub
    for tile in tiles[hidden:]:
        x = _place(picture, domino(tile, half, tile.near == tile.far), x, y) + _GAP
    if pending:
        frame = (x - _GAP - half - 3, y - half - 3, x, y + half + 2)
        ImageDraw.Draw(picture).rounded_rectangle(frame, 6, None, _ALERT, 3)
        x = _sign(picture, "COVER", x + 6, y, _ALERT, _DARK_FELT)
    return x


def _fill_rack(picture: Image.Image, tiles: Sequence[tuple[int, int] | None], y: int) -> None:
    """Stand the tiles in a row. A large hand shrinks, and then takes two rows."""
    half = min(_HALF, _RACK_LENGTH // max(len(tiles), 1) - _GAP)
    rows = 1 if half > _HALF // 2 else 2
    in_a_row = max(math.ceil(len(tiles) / rows), 1)
    half = min(_HALF // rows, _RACK_LENGTH // in_a_row - _GAP)
    for place, tile in enumerate(tiles):
        row, column = divmod(place, in_a_row)
        offset = (2 * row - rows + 1) * (half + 1)
        _place(picture, domino(tile, half, True), _RACK_X + column * (half + _GAP), y + offset - 1)


def _label(picture: Image.Image, name: str, detail: str, x: int, y: int) -> None:
    _place(picture, words(name, 17, _BRIGHT), x, y - 10)
    _place(picture, words(detail, 14, _DIM), x, y + 11)


def _sign(picture: Image.Image, text: str, x: int, y: int, board: Colour, ink: Colour) -> int:
    lettering = words(text, 14, ink)
    right = x + lettering.width + 10
    ImageDraw.Draw(picture).rounded_rectangle((x, y - 12, right, y + 12), 5, board)
    _place(picture, lettering, x + 6, y)
    return right


def _place(picture: Image.Image, sprite: Image.Image, left: int, middle: int) -> int:
    """Paste a sprite, and return where its right edge is."""
    picture.paste(sprite, (left, middle - sprite.height // 2), sprite)
    return left + sprite.width
