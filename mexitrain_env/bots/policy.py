"""A function of observations and masks, as a player."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.jit import kernel
from ..core.table import Array
from ..encoding.observations import OBSERVERS
from ..errors import MexitrainError, shown
from ..game.checks import check_choice
from .bot import Bot, BotError, Decisions
from .faults import FAULTS, describe_fault

_NAN = "returned NaN. Check its weights and its inputs"


class Policy(Bot):
    """A player made of `function(observations, masks)`, which is called once for all the games that wait.

    It gets NumPy arrays, float32 (n, size) and int8 (n, actions), which are its own to keep. It returns
    scores (n, actions), of which the best legal one is played, or actions (n,). Forced moves are made
    without asking it.
    """

    noun = "policy"
    observation: str

    def __init__(
        self, function: Callable[[Array, Array], Any], observation: str = "planner", name: str | None = None
    ) -> None:
        if not callable(function):
            raise MexitrainError(f"a Policy needs a function of (observations, masks), not {shown(function)}")
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise MexitrainError(f"a policy's name must be some text, not {shown(name)}")
        self._function = function
        self.observation = check_choice("observation", observation, OBSERVERS)
        self.name = name or str(getattr(function, "__name__", type(function).__name__))

    def score(self, decisions: Decisions) -> Array:
        answer, legal = self._ask(decisions)
        if answer.ndim == 1:
            answer = np.arange(legal.shape[1]) == answer[:, None]
        limit = np.finfo(np.float32).max
        scores = np.where(legal, np.clip(answer.astype(np.float64), -limit, limit), -np.inf)
        self._refuse_nan(np.isnan(scores).sum(axis=1) > 0)
        return scores

    def decide(self, decisions: Decisions) -> Array:
        answer, legal = self._ask(decisions)
        if answer.ndim == 1:
            return answer
        actions = np.empty(len(answer), np.int64)
        scores = np.require(answer, np.float32 if answer.dtype == np.float32 else np.float64, ("C", "W"))
        if (row := _pick_best(scores, legal, actions)) >= 0:
            raise BotError(self, _NAN, row)
        return actions

    def _ask(self, decisions: Decisions) -> tuple[Array, Array]:
        """The function's answer, which is legal actions or scores of the right shape, and what is legal."""
        observations, masks = decisions.observe(self.observation)
        legal = masks != 0  # The function may write to its masks.
        try:
            returned = self._function(observations, masks)
        except FAULTS as error:
            rules = decisions.rules
            given = (
                f"{self.observation} observations of shape {observations.shape}, for {rules.players} players "
                f"with a double-{rules.max_pip} set"
            )
            raise BotError(self, f"raised {describe_fault(error)}. It was given {given}") from error
        answer = _as_numbers(returned)
        if answer is None or answer.shape not in (legal.shape, legal.shape[:1]):
            what = shown(returned) if answer is None else f"an array of shape {answer.shape}"
            raise BotError(
                self,
                f"returned {what}. Return scores of shape {legal.shape}, "
                f"or actions of shape {legal.shape[:1]}",
            )
        return (answer if answer.ndim == 2 else self._legal_actions(answer, legal)), legal

    def _legal_actions(self, actions: Array, legal: Array) -> Array:
        if actions.dtype.kind not in "iu":
            self._refuse_nan(np.isnan(actions))
            raise BotError(self, f"returned actions of type {actions.dtype}. Return integers")
        in_range = (actions >= 0) & (actions < legal.shape[1])
        allowed = in_range & legal[np.arange(len(legal)), np.where(in_range, actions, 0)]
        if not allowed.all():
            row = int(allowed.argmin())
            mask = np.flatnonzero(legal[row]).tolist()
            raise BotError(self, f"returned the illegal action {actions[row]}. Its mask allows {mask}", row)
        return actions.astype(np.int64)

    def _refuse_nan(self, rows: Array) -> None:
        if rows.any():
            raise BotError(self, _NAN, int(rows.argmax()))


@kernel
def _pick_best(scores: Array, legal: Array, actions: Array) -> int:
    """Write each row's best legal action, the first of equals. Return a row where one is NaN, or -1."""
    for row in range(len(actions)):
        best = -1
        for action in range(scores.shape[1]):
            if legal[row, action]:
                if np.isnan(scores[row, action]):
                    return row
                if best < 0 or scores[row, action] > scores[row, best]:
                    best = action
        actions[row] = best
    return -1


def _as_numbers(returned: Any) -> Array | None:
    try:
        array = np.asarray(returned.detach().cpu() if hasattr(returned, "detach") else returned)
    except (ValueError, TypeError, RuntimeError):
        return None
    return array if array.dtype.kind in "biuf" else None
