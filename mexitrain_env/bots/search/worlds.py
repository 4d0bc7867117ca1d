"""Guesses at the hidden tiles, and the samplers that make them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np

from ...core.rng import fold_in
from ...core.table import Array
from ...errors import MexitrainError, shown
from ...game.checks import check_integer, check_seed
from ...game.determinize import deals_for
from ...game.game import Game
from ...game.notation import Tile, tiles_in
from ...game.view import View
from .styles import SKILLED, STYLES, TOLERANT, OpponentModel, pack_styles
from .trail import trail_of
from .walk import WALKER, walk

BATCH = 64
_WALK_STREAM = 1 << 40  # Past the streams that deals take from the same seed.

# Proposals for each tile in a rival's hand: between two worlds, and in each half of settling.
_STRIDE, _SETTLING = 2.4, 200
_MOST_WORK_AT_ONCE = 25_000.0
_WORK_OF_A_UNIFORM_WORLD = 40.0


@dataclasses.dataclass(frozen=True, eq=False)
class Worlds:
    """Some ways in which the tiles hidden from a view may lie. They come from a sampler, or `Worlds.of`."""

    view: View
    _hands: Array  # int32 (worlds, players, numbers), as in `core/table.py`
    _seat_styles: Array  # int8 (worlds, players): places in `_styles`
    _styles: tuple[OpponentModel, ...]
    _work: float

    @classmethod
    def of(cls, view: View, games: Iterable[Game]) -> Worlds:
        """The hands of some games, in each of which the view's seat has that view."""
        games = list(games)
        check_view(view)
        if not games:
            raise MexitrainError("Worlds.of needs at least one game")
        for index, game in enumerate(games):
            if not (isinstance(game, Game) and game.rules == view.rules and game.view(view.seat) == view):
                raise MexitrainError(
                    f"games[{index}] is not a Game that shows this view. Make one with view.sample_game(seed)"
                )
        return _with_skilled_rivals(view, np.stack([game.state.hands for game in games]), 0.0)

    def __len__(self) -> int:
        return len(self._hands)

    def hands(self, seat: int) -> list[list[Tile]]:
        """A seat's hand in each world."""
        seat = check_integer("seat", seat, 0, self.view.rules.players - 1)
        return [tiles_in(hand) for hand in self._hands[:, seat]]

    def holds(self) -> Array:
        """Floats (players, numbers): the share of the worlds in which a seat has a tile with a number."""
        return (self._hands != 0).mean(axis=0)


# From a view and a seed to batches of worlds, for as long as they are wanted.
Sampler: TypeAlias = Callable[[View, int], Iterable[Worlds]]


def inferred_worlds(view: View, seed: int = 0) -> Iterator[Worlds]:
    """Worlds in proportion to how well they explain the rivals' moves. With no history, uniform ones."""
    seed = _checked(view, seed)
    if view.state.movers is None:
        return uniform_worlds(view, seed)
    walker = MetropolisSampler(view, view.sample_game(seed), STYLES, seed, _MOST_WORK_AT_ONCE)
    walker.settle()
    return walker.batches()


def uniform_worlds(view: View, seed: int = 0) -> Iterator[Worlds]:
    """Worlds that agree with all that the view shows for certain, and are otherwise equally likely."""
    seed = _checked(view, seed)

    def batch(index: int) -> Worlds:
        hands = deals_for(view, fold_in(seed, index), BATCH).hands
        return _with_skilled_rivals(view, hands, BATCH * _WORK_OF_A_UNIFORM_WORLD)

    return map(batch, itertools.count())


class MetropolisSampler:
    """A walk that starts from a game's deal, with every rival in the first of the styles."""

    def __init__(
        self, view: View, start: Game, styles: tuple[OpponentModel, ...], seed: int, most_work: float
    ) -> None:
        """`most_work` cuts short each batch, and each half of settling."""
        self._view, self._styles, self._trail = view, styles, trail_of(start, view.seat)
        self._state = np.zeros(1, WALKER)
        self._state["viewer"], self._state["boneyard"] = view.seat, view.boneyard
        self._state["seed"] = fold_in(seed, _WALK_STREAM)
        self._tiles = sum(view.hand_sizes) - view.hand_sizes[view.seat] + 1
        self._work, self._most_work = 0.0, most_work

    def settle(self) -> None:
        """Forget the start. A random deal suits random play best, so at first no seat may take that style."""
        for styles in (self._styles[: TOLERANT + 1], self._styles):
            self._walk(styles, 1, _SETTLING)

    def batches(self, stride: float = _STRIDE) -> Iterator[Worlds]:
        while True:
            hands, seat_styles = self._walk(self._styles, BATCH, stride)
            work, self._work = self._work, 0.0
            yield Worlds(self._view, hands, seat_styles, self._styles, work)

    def _walk(self, styles: tuple[OpponentModel, ...], count: int, stride: float) -> tuple[Array, Array]:
        hands = np.empty((count, *self._trail.hands.shape), np.int32)
        seat_styles, proposals = np.empty(hands.shape[:2], np.int8), round(stride * self._tiles)
        count = walk(
            self._state, self._trail, *pack_styles(styles), proposals, self._most_work, hands, seat_styles
        )
        self._work += self._state["work"].item()
        return hands[:count], seat_styles[:count]


def check_view(view: object) -> None:
    if not isinstance(view, View):
        raise MexitrainError(
            f"view must be a View, from game.view(seat) or View.from_dict, not {shown(view)}"
        )
    if view.over:
        raise MexitrainError("the game is over, so nothing is left to infer. Give a view of a game in play")


def _checked(view: View, seed: int) -> int:
    check_view(view)
    return check_seed(0 if seed is None else seed)


def _with_skilled_rivals(view: View, hands: Array, work: float) -> Worlds:
    return Worlds(view, hands, np.full(hands.shape[:2], SKILLED, np.int8), STYLES, work)
