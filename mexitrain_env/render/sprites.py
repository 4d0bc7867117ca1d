"""Small pictures of dominoes, markers and words, each drawn oversized and shrunk for smooth edges."""

from __future__ import annotations

import functools

from PIL import Image, ImageDraw, ImageFont

from .palette import PIP_COLOURS, Colour

OVERSIZE = 4

# When half of a tile is fewer pixels wide than this, its pips blur together, so a numeral is drawn.
SMALLEST_WITH_PIPS = 20

_IVORY, _EDGE, _BACK, _BACK_MARK = (252, 249, 238), (150, 144, 128), (214, 205, 180), (184, 173, 144)
_MEXICAN_MARKER, _SEAT_MARKER = (240, 150, 40), (235, 70, 60)

# The face of each number, row by row.
_FACES = (
    ".",
    "o",
    "..o ... o..",
    "..o .o. o..",
    "o.o ... o.o",
    "o.o .o. o.o",
    "ooo ... ooo",
    "ooo .o. ooo",
    "ooo o.o ooo",
    "ooo ooo ooo",
    "oooo o..o oooo",
    "oooo ooo oooo",
    "oooo oooo oooo",
    "oooo o..o ooo oooo",
    "oooo ooo ooo oooo",
    "oooo oooo ooo oooo",
    "oooo oooo oooo oooo",
    "oooo ooooo oooo oooo",
    "oooo ooooo ooooo oooo",
)


@functools.lru_cache(maxsize=2048)
def domino(tile: tuple[int, int] | None, half: int, upright: bool = False) -> Image.Image:
    """Draw a tile with halves of `half` pixels, its near end on the left or on top. None is face down."""
    side = half * OVERSIZE
    width, height = (side, 2 * side) if upright else (2 * side, side)
    picture = Image.new("RGBA", (width, height))
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle(
        (0, 0, width - 1, height - 1), side // 7, _IVORY if tile else _BACK, _EDGE, OVERSIZE
    )
    if tile is None:
        _dot(pen, width / 2, height / 2, side / 5, _BACK_MARK)
        return picture.reduce(OVERSIZE)
    ends = (side * 0.1, side * 0.9)
    pen.line([(end, side) if upright else (side, end) for end in ends], _EDGE, OVERSIZE)
    for place, number in enumerate(tile):
        along, across = (place + 0.5) * side, side / 2
        x, y = (across, along) if upright else (along, across)
        if half < SMALLEST_WITH_PIPS:
            pen.text((x, y), str(number), PIP_COLOURS[number], _font(side * 3 // 4), "mm", stroke_width=1)
            continue
        for forward, sideways, radius in _pips(number):
            right, down = (sideways, forward) if upright else (forward, sideways)
            _dot(pen, x + right * side, y + down * side, radius * side, PIP_COLOURS[number])
    return picture.reduce(OVERSIZE)


def _pips(number: int) -> list[tuple[float, float, float]]:
    """Return each pip's offsets from the middle of its half, and its radius, as fractions of the side."""
    rows = _FACES[number].split()
    most = max(3, *map(len, rows))
    step, radius = {3: (0.27, 0.105), 4: (0.21, 0.088), 5: (0.168, 0.072)}[most]
    row_step = 0.27 if len(rows) < 4 else 0.21
    return [
        ((column - (len(row) - 1) / 2) * step, (line - (len(rows) - 1) / 2) * row_step, radius)
        for line, row in enumerate(rows)
        for column, mark in enumerate(row)
        if mark == "o"
    ]


@functools.cache
def marker(mexican: bool) -> Image.Image:
    """Draw the little locomotive that stands on an open train."""
    colour = _MEXICAN_MARKER if mexican else _SEAT_MARKER
    picture = Image.new("RGBA", (36 * OVERSIZE, 28 * OVERSIZE))
    pen = ImageDraw.Draw(picture)
    cab, roof, boiler, funnel = (2, 3, 13, 21), (0, 1, 15, 4), (10, 10, 34, 21), (25, 3, 30, 12)
    for part in (cab, roof, boiler, funnel):
        pen.rounded_rectangle([edge * OVERSIZE for edge in part], OVERSIZE, colour)
    pen.rectangle([edge * OVERSIZE for edge in (5, 6, 10, 11)], _IVORY)
    for x, y, radius in ((8, 22, 5), (20, 23.5, 3.5), (29, 23.5, 3.5)):
        _dot(pen, x * OVERSIZE, y * OVERSIZE, radius * OVERSIZE, _IVORY)
    return picture.reduce(OVERSIZE)


@functools.lru_cache(maxsize=1024)
def words(text: str, size: int, colour: Colour) -> Image.Image:
    """Draw a line of text on a transparent background."""
    font = _font(size)
    picture = Image.new("RGBA", (int(font.getlength(text)) + 2, size * 3 // 2), (*colour, 0))
    ImageDraw.Draw(picture).text((0, picture.height / 2), text, colour, font, "lm")
    return picture


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _dot(pen: ImageDraw.ImageDraw, x: float, y: float, radius: float, colour: Colour) -> None:
    pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)
