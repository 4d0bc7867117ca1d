"""Images of the table as an animated GIF."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from PIL import GifImagePlugin, Image

from ..core.table import Array
from .palette import PIP_COLOURS
from .sprites import domino, marker

_UNCHANGED = 255  # the palette entry that is transparent
_LEAVE_IN_PLACE = 1  # so that the next frame is drawn over this one
_END_OF_GIF = b";"


def encode_gif(frames: Iterable[tuple[Array, int]]) -> bytes:
    """Encode `(pixels, milliseconds)` frames as a GIF that stores only the pixels that change.

    Pillow's `save_all` would hold every frame in memory, which is over a gigabyte for a match.
    """
    parts: list[bytes] = []
    palette, before = None, None
    for pixels, milliseconds in frames:
        picture = Image.fromarray(pixels)
        if palette is None:
            palette = _palette_for(picture)
            parts += GifImagePlugin.getheader(palette.resize(picture.size), info={"loop": 0})[0]
        now = np.asarray(picture.quantize(palette=palette, dither=Image.Dither.NONE))
        changes = now if before is None else np.where(now == before, _UNCHANGED, now)
        parts += GifImagePlugin.getdata(
            Image.fromarray(changes), duration=milliseconds, transparency=_UNCHANGED, disposal=_LEAVE_IN_PLACE
        )
        before = now
    return b"".join([*parts, _END_OF_GIF])


def _palette_for(first: Image.Image) -> Image.Image:
    """Choose a palette from the first frame, and from the pieces that later frames may add."""
    sample = first.copy()
    pieces = [domino((number, number), 48, True) for number in range(len(PIP_COLOURS))]
    for place, piece in enumerate([*pieces, marker(True), marker(False)]):
        sample.paste(piece, (place * 50, first.height // 3), piece)
    return sample.quantize(_UNCHANGED, Image.Quantize.MAXCOVERAGE, kmeans=2)
