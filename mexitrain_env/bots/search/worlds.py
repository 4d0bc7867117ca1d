"""Batches of determinizations, and the built-in samplers that make them."""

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
from ...game.game import Game, View
from ...game.notation import Tile, tiles_in
from .metropolis import MetropolisSampler
from .opponent_models import MODELS, SKILLED, OpponentModel

BATCH = 64
_MAX_WORK_AT_ONCE = 25_000.0
_WORK_OF_A_UNIFORM_WORLD = 40.0


@dataclasses.dataclass(frozen=True, eq=False)
class Worlds:
    """A batch of determinizations, or *worlds*: ways in which the tiles hidden from a view may lie.

    Get one from a sampler or from `Worlds.of`. `len(worlds)` is the number of worlds, and `worlds.view`
    is the view. The other fields are for the search's own use.
    """

    view: View
    hand_bits: Array  # int32 (worlds, players, numbers), as in `core/table.py`
    seat_models: Array  # int8 (worlds, players): indexes into `models`
    models: tuple[OpponentModel, ...]
    work: float  # that it took to sample them

    @classmethod
    def of(cls, view: View, games: Iterable[Game]) -> Worlds:
        """Make a batch from the hands of some games. In rollouts, the opponents play like the champion.

        Args:
            view: A view of a game in play.
            games: Games in each of which the view's seat has that view, such as `view.sample_game(seed)`.

        Returns:
            One world for each game.

        Raises:
            MexitrainError: If there are no games, or one of them does not show the view.
        """
        games = list(games)
        _check_view(view)
        if not games:
            raise MexitrainError("Worlds.of needs at least one game")
        for index, game in enumerate(games):
            if not (isinstance(game, Game) and game.rules == view.rules and game.view(view.seat) == view):
                raise MexitrainError(
                    f"games[{index}] is not a Game that shows this view. Make one with view.sample_game(seed)"
                )
        return _with_skilled_opponents(view, np.stack([game.state.hands for game in games]), 0.0)

    def __len__(self) -> int:
        return len(self.hand_bits)

    def hands(self, seat: int) -> list[list[Tile]]:
        """List one seat's hand in each world.

        Args:
            seat: Any seat at the table.

        Returns:
            A list of tiles for each world.

        Raises:
            MexitrainError: If there is no such seat.
        """
        seat = check_integer("seat", seat, 0, self.view.rules.players - 1)
        return [tiles_in(hand) for hand in self.hand_bits[:, seat]]

    def holds(self) -> Array:
        """Estimate which numbers each seat holds.

        Returns:
            Floats of shape (players, numbers): the share of the worlds in which the seat has a tile that
            shows the number.
        """
        return (self.hand_bits != 0).mean(axis=0)


# A sampler takes a view and a seed, and yields batches for as long as they are wanted.
Sampler: TypeAlias = Callable[[View, int], Iterable[Worlds]]


def inferred_worlds(view: View, seed: int = 0) -> Iterator[Worlds]:
    """Sample worlds in proportion to how well they explain the opponents' moves in this round.

    The worlds come from a Markov chain, so neighbouring ones are alike: average over many batches.

    Args:
        view: A view of a game in play. If it has no history, the worlds are uniform.
        seed: The same view and seed give the same worlds.

    Returns:
        An endless iterator of batches.

    Raises:
        MexitrainError: If `view` is not a view of a game in play, or the seed is invalid.
    """
    _check_view(view)
    seed = check_seed(0 if seed is None else seed)
    if view.state.movers is None:
        return uniform_worlds(view, seed)
    sampler = MetropolisSampler(view.sample_game(seed), view.seat, MODELS, seed, _MAX_WORK_AT_ONCE)
    return worlds_from(sampler, view, sampler.burn_in())


def uniform_worlds(view: View, seed: int = 0) -> Iterator[Worlds]:
    """Sample uniformly from the worlds that agree with everything that the view shows for certain.

    Args:
        view: A view of a game in play.
        seed: The same view and seed give the same worlds.

    Returns:
        An endless iterator of batches.

    Raises:
        MexitrainError: If `view` is not a view of a game in play, or the seed is invalid.
    """
    _check_view(view)
    seed = check_seed(0 if seed is None else seed)

    def batch(index: int) -> Worlds:
        hands = deals_for(view, fold_in(seed, index), BATCH).hands
        return _with_skilled_opponents(view, hands, BATCH * _WORK_OF_A_UNIFORM_WORLD)

    return map(batch, itertools.count())


def worlds_from(sampler: MetropolisSampler, view: View, work_done: float = 0.0) -> Iterator[Worlds]:
    """Yield a chain's samples in batches. The first batch is also charged with `work_done`."""
    while True:
        hands, seat_models, work = sampler.sample(BATCH)
        yield Worlds(view, hands, seat_models, sampler.models, work + work_done)
        work_done = 0.0


def checked_batches(sampler: Sampler, view: View, seed: int) -> Iterator[Worlds]:
    """Yield a sampler's batches, and refuse any that is not for this view. Kernels check nothing."""
    batches = sampler(view, seed)
    for worlds in batches if isinstance(batches, Iterable) else [None]:
        if not isinstance(worlds, Worlds) or not (worlds.view is view or worlds.view == view):
            raise MexitrainError(
                "a sampler must yield Worlds for the view that it is given, as in `Worlds.of(view, games)`"
            )
        yield worlds


def _check_view(view: object) -> None:
    if not isinstance(view, View):
        raise MexitrainError(
            f"view must be a View, from game.view(seat) or View.from_dict, not {shown(view)}"
        )
    if view.over:
        raise MexitrainError("the game is over, so nothing is left to infer. Give a view of a game in play")


def _with_skilled_opponents(view: View, hands: Array, work: float) -> Worlds:
    return Worlds(view, hands, np.full(hands.shape[:2], SKILLED, np.int8), MODELS, work)
