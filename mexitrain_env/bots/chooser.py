"""A bot that is made of a user's object with a `choose(view)` method."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Hashable
from typing import Any, Protocol, Self

import numpy as np

from ..core.jit import kernel
from ..core.legal import is_legal
from ..core.table import Array
from ..encoding.actions import action_of
from ..errors import MexitrainError, shown
from ..game.explain import illegal_move
from ..game.game import View
from ..game.kernels import near_end_first
from ..game.notation import Move, decode_move, encode_move
from ..game.rules import Rules
from .bot import Bot, BotError, ViewBot, illegal_scores, moves_in
from .decisions import Decisions, Views
from .faults import FAULTS, describe_fault


class Chooses(Protocol):
    def choose(self, view: View) -> Move | str: ...


class Chooser(ViewBot):
    """Wraps a user's object, and uses its `name`, `checksum`, `rank`, `reseed` and `check_table` if present.

    The object may remember what it sees. So it is shown forced moves too, and each seat gets its own.
    """

    games_at_once = 1  # So that an object which is evaluated in one seat need not be copied.

    def __init__(self, inner: Chooses, name: str | None, factory: Callable[[], Chooses] | None) -> None:
        self.inner, self.factory = inner, factory
        self.name = name or _text(inner, "name") or type(inner).__name__
        self.checksum = _text(inner, "checksum")
        if not hasattr(inner, "rank"):
            self.score_meaning = "1 marks the move that it would make."

    @property
    def identity(self) -> Hashable:
        return id(self.inner)

    def check_table(self, rules: Rules) -> None:
        try:
            if check := getattr(self.inner, "check_table", None):
                check(rules)
        except MexitrainError:
            raise
        except FAULTS as error:
            raise MexitrainError(f"{self.name}: refused this table: {describe_fault(error)}") from error

    def reseed(self, seed: int | None) -> None:
        super().reseed(seed)
        self.reset_object(self.inner, seed)

    def with_temperature(self, temperature: float) -> Self:
        twin = super().with_temperature(temperature)
        if twin.temperature and not hasattr(self.inner, "rank"):
            raise MexitrainError(
                f"{self.name}: only chooses moves, but a temperature needs scores. Give it a rank(view) "
                "method that returns (move, score) pairs, or use temperature 0"
            )
        return twin

    def for_a_seat(self) -> Self:
        twin = copy.copy(self)
        twin.inner = self.new_object()
        return twin

    def new_memory(self, games: int, players: int, alone: bool) -> SeatObjects:
        return SeatObjects(self, alone)

    def new_object(self) -> Chooses:
        """Return a player that shares no state with the others: a new one if possible, or else a copy."""
        made = self.inner if self.factory is None else _build(self.name, self.factory)
        if made is not self.inner:
            return made
        try:
            return copy.deepcopy(made)
        except FAULTS as error:
            raise MexitrainError(
                f"{self.name}: each seat needs its own player, so that none sees two hands, but copying it "
                f"raised {describe_fault(error)}. Give its class, or a function that makes a new one"
            ) from error

    def check_copyable(self) -> None:
        """Refuse an object of which `new_object` cannot make another."""
        if self.factory is None:
            self.new_object()

    def reset_object(self, player: Chooses, seed: int | None) -> None:
        """Tell one of the objects that an episode begins."""
        if reseed := getattr(player, "reseed", None):
            self._call(reseed, seed, 0)

    def choose_move(self, view: View) -> Move:
        moves_in(view)
        if self.temperature:
            return view.move_of(self.decide(Views([view], self._rng_key))[0])
        return view.move_of(self._choice(self.inner, view))

    def score_moves(self, view: View, moves: list[Move]) -> list[float]:
        scores = self._scores(self.inner, view)
        return [scores[view.action_of(move)] for move in moves]

    def decide(self, decisions: Decisions) -> Array:
        if self.temperature:
            return super().decide(decisions)
        return np.array([self._choice(player, view, row) for row, player, view in self._rows(decisions)])

    def score(self, decisions: Decisions) -> Array:
        scores = illegal_scores(decisions)
        for row, player, view in self._rows(decisions):
            found = self._scores(player, view, row)
            scores[row, list(found)] = list(found.values())
        return scores

    def _rows(self, decisions: Decisions) -> list[tuple[int, Chooses, View]]:
        memory: SeatObjects | None = decisions.memory
        return [
            (row, self.inner if memory is None else memory.seated[game, view.seat], view)
            for row, (game, view) in enumerate(zip(decisions.games.tolist(), decisions.views(), strict=True))
        ]

    def _choice(self, player: Chooses, view: View, row: int = 0) -> int:
        return self._action_of(self._call(player.choose, view, row), view, row)

    def _scores(self, player: Chooses, view: View, row: int = 0) -> dict[int, float]:
        """Return a score for each legal action."""
        actions = [view.action_of(move) for move in view.legal_moves()]
        rank = getattr(player, "rank", None)
        if rank is None:
            chosen = self._choice(player, view, row)
            return {action: float(action == chosen) for action in actions}
        ranked = self._call(lambda view: [(move, float(score)) for move, score in rank(view)], view, row)
        scores = {self._action_of(move, view, row): score for move, score in ranked}
        if len(scores) < len(actions) or not all(map(math.isfinite, scores.values())):
            raise BotError(self, f"ranked {shown(ranked)}. Give every legal move a finite score", row)
        return scores

    def _call(self, method: Callable[[Any], Any], argument: Any, row: int) -> Any:
        try:
            return method(argument)
        except FAULTS as error:
            raise BotError(self, f"raised {describe_fault(error)}", row) from error

    def _action_of(self, returned: Any, view: View, row: int) -> int:
        try:
            code = encode_move(returned)
            if (action := _legal_action(view.state.tables, view.state.hand, code)) < 0:
                raise illegal_move(view, decode_move(code))
        except MexitrainError as error:
            raise BotError(self, f"returned {shown(str(returned))}: {error}", row) from None
        return action


class SeatObjects:
    """The user's objects that play for one `Chooser`, one for each place that it has in each game.

    A place is a seat counted from the agent's, so an object keeps its neighbours from episode to episode.
    """

    def __init__(self, chooser: Chooser, alone: bool) -> None:
        self._chooser, self._alone = chooser, alone
        if not alone:
            chooser.check_copyable()
        self._by_place: dict[tuple[int, int], Chooses] = {}
        self._episodes: dict[tuple[int, int], int] = {}
        self.seated: dict[tuple[int, int], Chooses] = {}  # By game and seat.

    def begin_episode(self, game: int, seat: int, place: int, episode: int, seed: int) -> None:
        """Seat an object and reset it, unless that has been done for this episode."""
        if self._episodes.get((game, seat)) == episode:
            return
        if (game, place) not in self._by_place:
            self._by_place[game, place] = self._chooser.inner if self._alone else self._chooser.new_object()
        self.seated[game, seat], self._episodes[game, seat] = self._by_place[game, place], episode
        self._chooser.reset_object(self.seated[game, seat], seed)


@kernel
def _legal_action(tables: Array, hand: Array, move: int) -> int:
    """Return the action of a move whose tile may be either way round, or -1 if it is illegal."""
    table = tables[0]
    move = near_end_first(table, move)
    return action_of(table, move) if is_legal(table, hand, move) else -1


def as_bot(source: Any, name: str | None = None) -> Bot:
    """Make a Bot of a Bot, an object with `choose(view)`, or a class or function that makes either."""
    factory = source if callable(source) and not can_choose(source) else None
    made = source if factory is None else _build(name or getattr(source, "__name__", shown(source)), factory)
    if not can_choose(made):
        raise MexitrainError(
            f"{name or shown(source)} cannot take a seat: it has no choose(view) method. Give a bot's name "
            "or path, a Policy, an object with that method, or a class or function that makes one"
        )
    # A user's subclass of Bot may override `choose`, which the simulator would otherwise never call.
    if isinstance(made, Bot) and getattr(made.choose, "__func__", None) is Bot.choose:
        return made.named(name) if name else made
    return Chooser(made, name, factory)


def can_choose(source: object) -> bool:
    """Return whether this is an object, and not a class, with a `choose` method."""
    return not isinstance(source, type) and callable(getattr(source, "choose", None))


def _build(name: str, factory: Callable[[], Chooses]) -> Chooses:
    try:
        return factory()
    except FAULTS as error:
        raise MexitrainError(
            f"{name}: calling it with no arguments raised {describe_fault(error)}. Give an object with "
            "choose(view), or a class or function that makes one. Wrap a network or a function of "
            "observations in a Policy, or a torch module with as_policy"
        ) from error


def _text(inner: object, attribute: str) -> str | None:
    value = getattr(inner, attribute, None)
    return value if isinstance(value, str) else None
