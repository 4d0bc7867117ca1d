"""What every kind of player has in common."""

from __future__ import annotations

import abc
import copy
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from ..core.table import Array, Record
from ..encoding.actions import action_count
from ..errors import MexitrainError, shown
from ..game.notation import Move
from ..game.rules import Rules
from ..game.view import View
from .model import Model


class Decisions(Protocol):
    """Some seats that are each asked for a move, with only what each of them may know."""

    rules: Rules
    threads: int  # that the player may use

    def __len__(self) -> int: ...

    def observe(self, kind: str) -> tuple[Array, Array]:
        """New arrays: float32 (decisions, size) observations, and int8 (decisions, actions) masks."""

    def views(self) -> Iterator[View]: ...


class Advice(NamedTuple):
    """A hint."""

    moves: list[tuple[Move, float]]  # best first
    meaning: str  # of those numbers, as a sentence
    errors: list[float | None] | None = None  # the half-width of each one's 95% interval, where it has one
    belief: str | None = None  # about the hidden tiles, as a sentence
    shares: list[float] | None = None  # how often it would pick each move, if its scores are logits


class BotError(MexitrainError):
    """A player raised, or gave no legal move, for the decision in this `row` of those that it was given."""

    def __init__(self, player: Bot, fault: str, row: int = 0) -> None:
        super().__init__(f"the {player.noun} {player.name} {fault}")
        self.player, self.fault, self.row = player, fault, row

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return MexitrainError, (str(self),)


class Bot(abc.ABC):
    """Anything that can take a seat. A new kind needs only a `name` and `score`."""

    name: str
    checksum: str | None = None  # of its network
    notes: tuple[str, ...] = ()  # what a reader of its results should know
    model: Model | None = None  # its network, if it is one that a rival file can hold
    trained_for: Rules | None = None
    recorded_rules: Rules | None = None  # those that its file records. A built-in player records none.
    observation: str | None = None  # the observation that its network reads
    temperature: float = 0.0
    is_recurrent: bool = False

    noun: ClassVar[str] = "bot"
    score_meaning: str = "A higher score is better. Only the differences between scores matter."

    # How the driver seats it.
    is_compiled: ClassVar[bool] = False  # kernels make its moves: see `pack`
    keeps_state: ClassVar[bool] = False  # so it is shown forced moves too, and reseeded for each match
    games_at_once: ClassVar[int] = 1024  # in the arena

    @abc.abstractmethod
    def score(self, decisions: Decisions) -> Array:
        """Floats (decisions, actions): finite for each legal action, and -inf for the others."""

    def decide(self, decisions: Decisions) -> Array:
        """A legal action for each decision."""
        return self.score(decisions).argmax(axis=1)

    def choose(self, view: View) -> Move:
        self._check_view(view)
        return self._choose(view)

    def rank(self, view: View) -> list[tuple[Move, float]]:
        """Every legal move with its score, best first."""
        self._check_view(view)
        moves = self._moves_in(view)
        return sorted(zip(moves, self._scores(view, moves), strict=True), key=lambda scored: -scored[1])

    def advise(self, view: View) -> Advice:
        ranked = self.rank(view)
        if self.model is None:
            return Advice(ranked, self.score_meaning)
        odds = np.exp([score - ranked[0][1] for _, score in ranked])
        return Advice(ranked, self.score_meaning, shares=(odds / odds.sum()).tolist())

    def check_table(self, rules: Rules) -> None:  # noqa: B027
        """Refuse a table that this player cannot play at."""

    def reseed(self, seed: int | None) -> None:  # noqa: B027
        """Start its random stream again, if it has one."""

    def named(self, name: str) -> Self:
        """The same player under another name."""
        twin = copy.copy(self)
        twin.name = name
        return twin

    def for_a_seat(self) -> Self:
        """The player for one place in a line-up. One that keeps state may make a new one for each."""
        return self

    def pack(self, record: Record, start: int) -> list[Array]:
        """Fill its PLAYER record for kernels, and return any weights, which will lie at `start`."""
        record["sees_forced_moves"] = self.keeps_state
        return []

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def _choose(self, view: View) -> Move:
        moves = self._moves_in(view)
        if len(moves) == 1 and not self.keeps_state:
            return moves[0]
        return view.move_of(self.decide(Views([view]))[0])

    def _scores(self, view: View, moves: list[Move]) -> list[float]:
        return self.score(Views([view]))[0, [view.action_of(move) for move in moves]].tolist()

    def _check_view(self, view: View) -> None:
        if not isinstance(view, View):
            raise MexitrainError(
                f"a {self.noun} needs a View, from game.view(seat) or View.from_dict, not {shown(view)}"
            )
        self.check_table(view.rules)

    @staticmethod
    def _moves_in(view: View) -> list[Move]:
        if moves := view.legal_moves():
            return moves
        reason = (
            "the game is over" if view.over else f"it is seat {view.to_move}'s turn. Pass that seat's view"
        )
        raise MexitrainError(f"seat {view.seat} has no move to choose: {reason}")


class ByView(Bot):
    """A player that takes its decisions one view at a time."""

    uses_threads = False  # `_scores` is slow, releases the GIL, and keeps nothing between calls

    @abc.abstractmethod
    def _scores(self, view: View, moves: list[Move]) -> list[float]: ...

    def score(self, decisions: Decisions) -> Array:
        actions = action_count(decisions.rules.players, decisions.rules.max_pip)
        scores = np.full((len(decisions), actions), -np.inf)

        def fill(row: int, view: View) -> None:
            moves = view.legal_moves()
            try:
                scores[row, [view.action_of(move) for move in moves]] = self._scores(view, moves)
            except BotError as failure:
                failure.row = row
                raise

        with ThreadPoolExecutor(decisions.threads) as pool:
            each = pool.map if self.uses_threads and decisions.threads > 1 else map
            list(each(fill, itertools.count(), decisions.views()))
        return scores


class Views:
    """Views from one table, as the decisions that a player is asked for."""

    threads = 1

    def __init__(self, views: Sequence[View]) -> None:
        self.rules, self._views = views[0].rules, views

    def __len__(self) -> int:
        return len(self._views)

    def observe(self, kind: str) -> tuple[Array, Array]:
        observations, masks = zip(*(view.observe(kind) for view in self._views), strict=True)
        return np.stack(observations), np.stack(masks)

    def views(self) -> Iterator[View]:
        return iter(self._views)
