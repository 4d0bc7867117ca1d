"""What every env with opponents offers: changing them in mid-run, and Gymnasium's way of seeding."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import gymnasium

from ..core.rng import SEED_LIMIT
from ..simulation.opponents import Opponent
from .learners import Learners

_ASSIGNED = -1  # Gymnasium's `np_random_seed`, after the user has assigned `np_random`
_LIBRARIES = ("gymnasium.", "stable_baselines3.", "sb3_contrib.")


class League:
    _learners: Learners

    def set_opponents(
        self,
        opponents: Opponent | Sequence[Opponent] | None = None,
        opponent_pool: Sequence[Opponent] | None = None,
        weights: Sequence[float] | None = None,
    ) -> None:
        """Play these from each game's next episode. `weights` alone gives the present pool new chances."""
        self._learners.set_opponents(opponents, opponent_pool, weights)

    @property
    def opponents(self) -> Opponent | Sequence[Opponent] | None:
        """As last given. To assign it is to call `set_opponents`."""
        return self._learners.seating.opponents

    @opponents.setter
    def opponents(self, opponents: Opponent | Sequence[Opponent]) -> None:
        self.set_opponents(opponents)

    @property
    def opponent_pool(self) -> Sequence[Opponent] | None:
        """As last given. To assign it is to call `set_opponents`."""
        return self._learners.seating.pool

    @opponent_pool.setter
    def opponent_pool(self, pool: Sequence[Opponent]) -> None:
        self.set_opponents(opponent_pool=pool)

    def _seed_for_reset(self: Any, seed: Any) -> Any:
        """With no seed, a generator that the user has assigned decides; else the run of episodes goes on."""
        if seed is not None:
            return seed
        if self.np_random_seed == _ASSIGNED:
            return int(self.np_random.integers(SEED_LIMIT))
        return None if self._learners.guard.started else self.np_random_seed


def take_up_wrappers_opponents(env: League) -> None:
    """SB3's `set_attr` assigns to the outermost wrapper, such as its Monitor, and never tells the env.

    An env has no link to its wrappers, but they are the callers of its `reset`, which is when new
    opponents take over. A user's own wrapper may mean something else by these names, and is left alone.
    """
    frame = inspect.currentframe()
    frame = frame and frame.f_back and frame.f_back.f_back
    while frame and frame.f_code.co_name == "reset":
        wrapper = frame.f_locals.get("self")
        is_ours = isinstance(wrapper, gymnasium.Wrapper) and wrapper.unwrapped is env
        if is_ours and type(wrapper).__module__.startswith(_LIBRARIES):
            names = ("opponents", "opponent_pool", "weights")
            if assigned := {name: vars(wrapper).pop(name) for name in names if name in vars(wrapper)}:
                env.set_opponents(**assigned)
        frame = frame.f_back
