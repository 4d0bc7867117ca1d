"""The named slices of an observation."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass

from .actions import action_count
from .feature_names import FEATURE_LIMIT, PLANNER_WIDTH
from .observation import PHASE_COUNT

OBSERVATIONS = ("planner", "basic")


@dataclass(frozen=True)
class Layout:
    """Where each part of an observation lies: `observation[layout.slices["hand"]]`."""

    observation: str
    players: int
    max_pip: int

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each part's natural shape, in order. Seats and trains are counted from the observer's own."""
        players, numbers = self.players, self.max_pip + 1
        tiles = numbers * (numbers + 1) // 2
        shapes: dict[str, tuple[int, ...]] = {
            "hand": (tiles,),
            "table": (tiles,),
            "ends": (players + 1, numbers),
            "pending": (players + 1,),
            "markers": (players,),
            "to_move": (players,),
            "hand_sizes": (players,),
            "totals": (players,),
            "lacks": (players - 1, numbers),
            "engine": (numbers,),
            "phase": (PHASE_COUNT,),
            "boneyard": (1,),
            "rounds_left": (1,),
            "first_turn": (1,),
        }
        if self.observation == "planner":
            shapes["moves"] = (self.actions, PLANNER_WIDTH)
        return shapes

    @functools.cached_property
    def slices(self) -> Mapping[str, slice]:
        slices, start = {}, 0
        for name, shape in self.shapes.items():
            slices[name] = slice(start, start + math.prod(shape))
            start = slices[name].stop
        return slices

    @functools.cached_property
    def size(self) -> int:
        return max(part.stop for part in self.slices.values())

    @functools.cached_property
    def actions(self) -> int:
        return action_count(self.players, self.max_pip)

    @property
    def bounds(self) -> tuple[float, float]:
        return (-FEATURE_LIMIT if self.observation == "planner" else 0.0), FEATURE_LIMIT
