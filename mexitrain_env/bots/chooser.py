"""A user's object with `choose(view)`, as a player."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from ..core.jit import kernel
from ..core.legal import is_legal
from ..core.table import Array
from ..encoding.actions import action_of
from ..errors import MexitrainError, shown
from ..game.explain import illegal_move
from ..game.kernels import near_end_first
from ..game.notation import Move, decode_move, encode_move
from ..game.rules import Rules
from ..game.view import View
from .bot import Bot, BotError, ByView, Decisions
from .faults import FAULTS, describe_fault


class Chooses(Protocol):
    def choose(self, view: View) -> Move | str: ...


class Chooser(ByView):
    """It passes on `name`, `checksum`, `rank`, `reseed` and `check_table` too, where the object has them."""

    keeps_state = True
    games_at_once = 1

    def __init__(self, inner: Chooses, name: str | None, factory: Callable[[], Chooses] | None) -> None:
        self.inner, self._factory, self._is_seated = inner, factory, False
        self.name = name or _text(inner, "name") or type(inner).__name__
        self.checksum = _text(inner, "checksum")
        if not hasattr(inner, "rank"):
            self.score_meaning = "1 marks the move that it would make."

    def decide(self, decisions: Decisions) -> Array:
        views, choose = enumerate(decisions.views()), self.inner.choose
        return np.array([self._action_of(self._call(choose, view, row), view, row) for row, view in views])

    def check_table(self, rules: Rules) -> None:
        try:
            if check := getattr(self.inner, "check_table", None):
                check(rules)
        except MexitrainError:
            raise
        except FAULTS as error:
            raise MexitrainError(f"{self.name}: refused this table: {describe_fault(error)}") from error

    def reseed(self, seed: int | None) -> None:
        if reseed := getattr(self.inner, "reseed", None):
            self._call(reseed, seed)

    def for_a_seat(self) -> Self:
        if self._factory is None:
            return self
        twin = copy.copy(self)
        if self._is_seated:
            twin.inner = _build(self.name, self._factory)
        self._is_seated = twin._is_seated = True
        return twin

    def _choose(self, view: View) -> Move:
        self._moves_in(view)
        return view.move_of(self._action_of(self._call(self.inner.choose, view), view))

    def _scores(self, view: View, moves: list[Move]) -> list[float]:
        rank = getattr(self.inner, "rank", None)
        if rank is None:
            chosen = self._choose(view)
            return [float(move == chosen) for move in moves]
        ranked = self._call(lambda view: [(move, float(score)) for move, score in rank(view)], view)
        scores = {view.move_of(self._action_of(move, view)): score for move, score in ranked}
        if len(scores) < len(moves) or not all(map(math.isfinite, scores.values())):
            raise BotError(self, f"ranked {shown(ranked)}. Give every legal move a finite score")
        return [scores[move] for move in moves]

    def _call(self, method: Callable[[Any], Any], argument: Any, row: int = 0) -> Any:
        try:
            return method(argument)
        except FAULTS as error:
            raise BotError(self, f"raised {describe_fault(error)}", row) from error

    def _action_of(self, returned: Any, view: View, row: int = 0) -> int:
        try:
            code = encode_move(returned)
            if (action := _legal_action(view.state.tables, view.state.hand, code)) < 0:
                raise illegal_move(view, decode_move(code))
        except MexitrainError as error:
            raise BotError(self, f"returned {shown(str(returned))}: {error}", row) from None
        return action


@kernel
def _legal_action(tables: Array, hand: Array, move: int) -> int:
    """The action of a move whose tile is either way round, or -1 if it is illegal."""
    table = tables[0]
    move = near_end_first(table, move)
    return action_of(table, move) if is_legal(table, hand, move) else -1


def as_bot(source: Any, name: str | None = None) -> Bot:
    """A player, an object with `choose(view)`, or a class or function that makes one."""
    factory = source if callable(source) and not can_choose(source) else None
    made = source if factory is None else _build(name or getattr(source, "__name__", shown(source)), factory)
    if not can_choose(made):
        raise MexitrainError(
            f"{name or shown(source)} cannot take a seat: it has no choose(view) method. Give a bot's name "
            "or path, a Policy, an object with that method, or a class or function that makes one"
        )
    # A user's subclass of one of ours may choose in its own way.
    if isinstance(made, Bot) and getattr(made.choose, "__func__", None) is Bot.choose:
        return made.named(name) if name else made
    return Chooser(made, name, factory)


def can_choose(source: object) -> bool:
    return not isinstance(source, type) and callable(getattr(source, "choose", None))


def _build(name: str, factory: Callable[[], Chooses]) -> Chooses:
    try:
        return factory()
    except FAULTS as error:
        raise MexitrainError(
            f"{name}: calling it with no arguments raised {describe_fault(error)}. Give an object with "
            "choose(view), or a class or function that makes one. Wrap a network or a function of "
            "observations in a Policy"
        ) from error


def _text(inner: object, attribute: str) -> str | None:
    value = getattr(inner, attribute, None)
    return value if isinstance(value, str) else None
