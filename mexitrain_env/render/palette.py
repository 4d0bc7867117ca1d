"""The colours of the pips. As on a real set, each number has its own."""

from __future__ import annotations

from typing import TypeAlias

Colour: TypeAlias = tuple[int, int, int]

# All are dark enough to read on a white tile.
PIP_COLOURS: tuple[Colour, ...] = (
    (90, 90, 90),
    (0, 135, 190),
    (20, 140, 50),
    (215, 30, 40),
    (135, 80, 30),
    (25, 50, 185),
    (190, 145, 0),
    (145, 55, 190),
    (0, 125, 120),
    (85, 20, 110),
    (230, 105, 0),
    (135, 10, 40),
    (60, 65, 75),
    (215, 50, 145),
    (105, 125, 0),
    (0, 75, 120),
    (175, 75, 60),
    (10, 85, 40),
    (100, 95, 215),
)
