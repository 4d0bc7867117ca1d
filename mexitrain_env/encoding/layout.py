"""The named slices of an observation."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass

from .actions import action_count
from .observations import OBSERVERS, PHASE_COUNT, Observer, Sizes


@dataclass(frozen=True)
class Layout:
    """Where each part of an observation lies.

    Every env has one, as `env.unwrapped.layout`. For example, the rows of move features are
    `observation[layout.slices["moves"]].reshape(layout.shapes["moves"])`.

    Args:
        observation: The kind of observation, such as "planner".
        players: The number of seats.
        max_pip: The set's highest number.
    """

    observation: str
    players: int
    max_pip: int

    @staticmethod
    @functools.cache
    def of(observation: str, players: int, max_pip: int) -> Layout:
        """Return a shared layout for these arguments, whose slices are worked out only once."""
        return Layout(observation, players, max_pip)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each slice's natural shape, in order. Seats and trains are counted from the observing seat."""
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
        return shapes | self.observer.parts(Sizes(players, numbers, tiles, self.actions))

    @property
    def observer(self) -> Observer:
        """The kernel that writes this kind of observation, and its description."""
        return OBSERVERS[self.observation]

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns of `moves`, or if there is no such slice, of `history`."""
        return self.observer.columns

    @functools.cached_property
    def slices(self) -> Mapping[str, slice]:
        """Each part's place in the flat observation, by name."""
        slices, start = {}, 0
        for name, shape in self.shapes.items():
            slices[name] = slice(start, start + math.prod(shape))
            start = slices[name].stop
        return slices

    @functools.cached_property
    def size(self) -> int:
        """The number of floats in the observation."""
        return max(part.stop for part in self.slices.values())

    @functools.cached_property
    def actions(self) -> int:
        """The number of actions."""
        return action_count(self.players, self.max_pip)

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and the highest value that the observation can hold."""
        return self.observer.bounds
