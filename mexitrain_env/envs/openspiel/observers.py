"""Observations and information states, as OpenSpiel's strings and tensors."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...core.table import Array
from ...encoding.layout import Layout
from ...encoding.rewards import PIPS_PER_REWARD
from ...game.game import View
from .node import TILES, Round

_NAMES = [str(tile) for tile in TILES]
_ACTION_OF_TILE = {either: action for action, tile in enumerate(TILES) for either in (tile, tile[::-1])}

# The columns of a tile's row. One-hots follow: who played it, and on which train, counted from the observer.
_DEALT, _TAKEN_AT, _PLAYED_AT, _KNOCKED, _PLAYED_BY = range(5)


class Observer:
    """An observer whose tensor is the envs' observation. It holds zeros during a deal."""

    def __init__(self, layout: Layout, more: dict[str, tuple[int, ...]] | None = None) -> None:
        shapes = layout.shapes | (more or {})
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self._layout, self.tensor = layout, np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: Any, player: int) -> None:
        """Fill the tensor for one seat."""
        self.tensor[:] = 0
        if state.node.round.dealt is not None:
            self.tensor[: self._layout.size] = state.view(player).observe(self._layout.observation)[0]

    def string_from(self, state: Any, player: int) -> str:
        """Describe the table and one seat's hand."""
        if state.node.round.dealt is None:
            return f"seat {player}\ndealing"
        return f"seat {player}\nhand: {_spaced(state.view(player).hand)}\n{table_text(state.view(player))}"


class RecallingObserver(Observer):
    """An observer with perfect recall, for information states.

    After the observation come the seat and, for each round, a summary and a row for each tile.
    Only plays, knocks and the seat's own draws are written, each with its place among the round's moves.
    The rules leave no choice about the moves in between, so nothing is lost.
    """

    def __init__(self, layout: Layout, rounds: int) -> None:
        players, (tiles,) = layout.players, layout.shapes["hand"]
        more = {
            "seat": (players,),
            "rounds": (rounds, 3 * players + 1),
            "tiles": (rounds, tiles, _PLAYED_BY + 2 * players + 1),
        }
        super().__init__(layout, more)

    def set_from(self, state: Any, player: int) -> None:
        """Fill the tensor for one seat."""
        super().set_from(state, player)
        self.dict["seat"][player] = 1
        for index, seen in enumerate(_rounds_seen(state)):
            if seen.dealt is not None:
                self.dict["rounds"][index], self.dict["tiles"][index] = _round_arrays(seen, player)

    def string_from(self, state: Any, player: int) -> str:
        """Describe everything that one seat has seen."""
        return "\n".join([f"seat {player}", *(_round_text(seen, player) for seen in _rounds_seen(state))])


def table_text(view: View) -> str:
    """Describe everything that is public."""
    trains = [
        f"train {name}{' (open)' * (name in view.open_trains)}: {_spaced(tiles)}".rstrip()
        for name, tiles in view.trains.items()
    ]
    return "\n".join(
        [
            f"round {view.round}, seat {view.to_move} to move, phase {view.phase}",
            *trains,
            f"double to cover: {view.pending_double}, first turn: {view.first_turn}",
            f"hand sizes: {_spaced(view.hand_sizes)}, boneyard: {view.boneyard}",
            f"totals: {_spaced(view.totals)}",
        ]
    )


def _rounds_seen(state: Any) -> list[Round]:
    """List the rounds so far. A deal is seen once it is complete, and a move as soon as it is chosen."""
    node = state.node
    finished = [*state.get_game().earlier, *node.finished]
    if node.round.dealt is None:
        return finished
    waiting = () if node.waiting is None else (node.waiting,)
    return [*finished, node.round._replace(events=node.round.events + waiting)]


@functools.lru_cache(maxsize=256)  # A finished round is asked for again at every later step.
def _round_text(seen: Round, seat: int) -> str:
    if seen.dealt is None:
        return "a round that was not seen"
    start = seen.dealt.view(seat)
    moves = (
        f"{mover}:{move}" + (f"({_NAMES[taken]})" if mover == seat and taken is not None else "")
        for mover, _, move, taken in seen.events
    )
    lines = [
        f"round {start.round}, seat {start.to_move} starts, hand sizes: {_spaced(start.hand_sizes)}",
        f"dealt: {_spaced(start.hand)}",
        _spaced(["moves:", *moves]),
    ]
    return "\n".join([*lines, f"scores: {_spaced(seen.scores)}"] if seen.scores else lines)


@functools.lru_cache(maxsize=256)
def _round_arrays(seen: Round, seat: int) -> tuple[Array, Array]:
    """Return a round's summary (the starter, hand sizes as dealt, scores and length) and its tiles' rows."""
    assert seen.dealt is not None
    start = seen.dealt.view(seat)
    players, tiles = start.rules.players, start.rules.set_size
    by_seat = [
        np.arange(players) == start.to_move,
        np.divide(start.hand_sizes, start.rules.tiles_each),
        np.divide(seen.scores or [0] * players, PIPS_PER_REWARD),
    ]
    summary = np.append(np.roll(by_seat, -seat, axis=1), len(seen.events) / tiles)

    rows = np.zeros((tiles, _PLAYED_BY + 2 * players + 1), np.float32)
    rows[[_ACTION_OF_TILE[tile] for tile in start.hand], _DEALT] = 1
    for count, (mover, _, move, taken) in enumerate(seen.events, 1):
        if mover == seat and taken is not None:
            rows[taken, _TAKEN_AT] = count / tiles
        if move.tile is not None and move.train is not None:
            last_played = rows[_ACTION_OF_TILE[move.tile]]
            slot = players if move.train == "m" else (move.train - seat) % players
            last_played[_PLAYED_AT] = count / tiles
            last_played[_PLAYED_BY + (mover - seat) % players] = last_played[_PLAYED_BY + players + slot] = 1
        elif move.kind == "knock":
            last_played[_KNOCKED] = 1
    return summary, rows


def _spaced(items: Iterable[object]) -> str:
    return " ".join(map(str, items))
