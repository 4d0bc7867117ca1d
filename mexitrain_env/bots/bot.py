"""The base class of every computer player.

There are three kinds. Kernels run a `CompiledBot`, a `Policy` scores a batch of observations in one call,
and a `ViewBot` looks at one view at a time.
"""

from __future__ import annotations

import abc
import copy
import functools
import math
import numbers
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..core.table import Array
from ..encoding.actions import action_count
from ..errors import MexitrainError, shown
from ..game.checks import check_seed
from ..game.game import View
from ..game.notation import Move
from ..game.rules import Rules
from ..parallel import call_each
from .decisions import Decisions, Views
from .model import Model
from .sampling import pick_actions

NAN_SCORES = "returned NaN. Check its weights and its inputs"


class Advice(NamedTuple):
    """A bot's opinion of each legal move.

    Attributes:
        moves: Each move with its score, best first.
        meaning: A sentence that says what the scores mean.
        errors: The half-width of each score's 95% interval, where it has one. Only a search gives
            these, and its scores are in pips.
        belief: A sentence about the hidden tiles.
        shares: The softmax of the scores, if they are a network's logits.
    """

    moves: list[tuple[Move, float]]
    meaning: str
    errors: list[float | None] | None = None
    belief: str | None = None
    shares: list[float] | None = None


class BotError(MexitrainError):
    """A bot raised an exception or gave no legal move. `row` is the decision in which it failed.

    The simulator replaces `row` with the index of the game, and sets `seat`.
    """

    seat = 0

    def __init__(self, player: Bot, fault: str, row: int = 0) -> None:
        super().__init__(f"the {player.noun} {player.name} {fault}")
        self.player, self.fault, self.row = player, fault, row

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return MexitrainError, (str(self),)


class Bot(abc.ABC):
    """A computer player. `load_bot` returns one, and a `Policy` is one.

    Attributes:
        name: The name that results and errors use.
        checksum: A hash of its network, or None if it has no network.
        observation: The name of the observation that its network reads, or None.
        temperature: The temperature at which it samples its moves. At 0 it plays its best move.
        is_recurrent: Whether it carries a state from one decision to the next.
        recorded_rules: The rules that its file records. A built-in bot records none.
    """

    name: str
    checksum: str | None = None
    observation: str | None = None
    temperature: float = 0.0
    is_recurrent: bool = False
    recorded_rules: Rules | None = None
    model: Model | None = None  # Its network, if a rival file can hold it.
    file: Path | None = None  # The file that it was loaded from.
    score_meaning: str = "A higher score is better. Only the differences between scores matter."

    noun: ClassVar[str] = "bot"
    is_compiled: ClassVar[bool] = False
    games_at_once: ClassVar[int] = 1024  # The batch size in evaluation.

    def choose(self, view: View) -> Move:
        """Choose a move. A bot that samples draws from its own random stream: see `reseed`.

        Args:
            view: The view of the seat to move.

        Returns:
            A legal move.

        Raises:
            MexitrainError: If the seat has no move to make, the bot cannot play under these rules, or the
                bot is recurrent and so needs a `SeatedBot`.
        """
        self.check_view(view)
        return self.choose_move(view)

    def rank(self, view: View) -> list[tuple[Move, float]]:
        """Score every legal move.

        Args:
            view: The view of the seat to move.

        Returns:
            Each legal move with its score, best first.

        Raises:
            MexitrainError: In the same cases as `choose`.
        """
        self.check_view(view)
        moves = moves_in(view)
        return best_first(moves, self.score_moves(view, moves))

    def advise(self, view: View) -> Advice:
        """Rank the legal moves, and say what their scores mean.

        Args:
            view: The view of the seat to move.

        Returns:
            The advice.

        Raises:
            MexitrainError: In the same cases as `choose`.
        """
        ranked = self.rank(view)
        if self.model is None:
            return Advice(ranked, self.score_meaning)
        shares = _softmax(np.array([score for _, score in ranked]), self.temperature or 1.0)
        return Advice(ranked, self.score_meaning, shares=shares.tolist())

    def check_table(self, rules: Rules) -> None:  # noqa: B027
        """Check that the bot can play under some rules.

        Args:
            rules: The rules.

        Raises:
            MexitrainError: If it cannot, with the reason.
        """

    def reseed(self, seed: int | None) -> None:
        """Restart the random stream that `choose` uses. The envs and evaluation use the game's stream.

        Args:
            seed: The new seed, or None for an unpredictable one.
        """
        self._rng_key = np.array([check_seed(seed)], np.int64)

    def named(self, name: str) -> Self:
        """Rename the bot.

        Args:
            name: The new name.

        Returns:
            A copy that shares this bot's network.
        """
        twin = copy.copy(self)
        twin.name, twin._rng_key = name, self._rng_key.copy()
        return twin

    def with_temperature(self, temperature: float) -> Self:
        """Make the bot sample its moves from the softmax of its scores divided by a temperature.

        Args:
            temperature: A finite number, 0 or more. At 0 the bot plays its best move.

        Returns:
            A copy that shares this bot's network.

        Raises:
            MexitrainError: If the temperature is not valid, or the bot has no scores.
        """
        twin = self.named(self.name)
        twin.temperature = check_temperature(self.name, temperature)
        return twin

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    # The rest is the interface between a kind of bot and the simulator. It is not public.

    @abc.abstractmethod
    def score(self, decisions: Decisions) -> Array:
        """Return floats (rows, actions) that are finite for the legal actions and -inf for the others."""

    def decide(self, decisions: Decisions) -> Array:
        """Return a legal action for each decision."""
        scores = self.score(decisions)
        return self._pick(decisions, scores, scores > -np.inf)

    def probabilities(self, decisions: Decisions) -> Array:
        """Return the chance (rows, actions) that the bot plays each action."""
        if self.temperature:
            return _softmax(self.score(decisions), self.temperature)
        actions = action_count(decisions.rules.players, decisions.rules.max_pip)
        return (np.arange(actions) == self.decide(decisions)[:, None]).astype(np.float64)

    def choose_move(self, view: View) -> Move:
        """Do the work of `choose`, for a view that has been checked."""
        moves = moves_in(view)
        return moves[0] if len(moves) == 1 else view.move_of(self.decide(Views([view], self._rng_key))[0])

    def score_moves(self, view: View, moves: list[Move]) -> list[float]:
        """Return a score for each of a view's legal moves."""
        return self.score(Views([view]))[0, [view.action_of(move) for move in moves]].tolist()

    def check_view(self, view: View) -> None:
        """Refuse anything but a view under rules that the bot can play."""
        if not isinstance(view, View):
            raise MexitrainError(
                f"a {self.noun} needs a View, from game.view(seat) or View.from_dict, not {shown(view)}"
            )
        self.check_table(view.rules)

    def for_a_seat(self) -> Self:
        """Return a bot whose `choose` remembers nothing from any other seat."""
        return self

    def new_memory(self, games: int, players: int, alone: bool) -> Any:
        """Return storage for what the bot remembers in each seat of some games, or None if it needs none.

        `alone` says that it will fill only one seat of one game.
        """
        return None

    @property
    def identity(self) -> Hashable:
        """A value that is equal for two bots that stand for the same player, such as renamed copies."""
        return id(self)

    @property
    def settings(self) -> dict[str, Any]:
        """Any further settings that affect its play, for results to record."""
        return {}

    @functools.cached_property
    def _rng_key(self) -> Array:
        return np.array([check_seed(None)], np.int64)

    def _pick(self, decisions: Decisions, scores: Array, legal: Array) -> Array:
        actions = np.empty(len(scores), np.int64)
        draws = decisions.uniforms() if self.temperature else np.zeros(len(scores))
        scores = np.require(scores, np.float32 if scores.dtype == np.float32 else np.float64, ("C", "W"))
        if (row := pick_actions(scores, legal, self.temperature, draws, actions)) >= 0:
            raise BotError(self, NAN_SCORES, row)
        return actions


class ViewBot(Bot):
    """A bot that takes its decisions one view at a time. A subclass needs a `name` and `score_moves`."""

    uses_threads = False  # Set this if `score_moves` is slow, releases the GIL and keeps no state.

    @abc.abstractmethod
    def score_moves(self, view: View, moves: list[Move]) -> list[float]: ...

    def score(self, decisions: Decisions) -> Array:
        return score_each_view(self, decisions, decisions.threads if self.uses_threads else 1)


def score_each_view(bot: Bot, decisions: Decisions, threads: int = 1) -> Array:
    """Compute `Bot.score` by calling `score_moves` for each view."""
    scores = illegal_scores(decisions)

    def fill(row: int, view: View) -> None:
        moves = view.legal_moves()
        scores[row, [view.action_of(move) for move in moves]] = bot.score_moves(view, moves)

    call_each(fill, enumerate(decisions.views()), threads)
    return scores


def illegal_scores(decisions: Decisions) -> Array:
    """Return scores (rows, actions) that are all -inf."""
    return np.full((len(decisions), action_count(decisions.rules.players, decisions.rules.max_pip)), -np.inf)


def moves_in(view: View) -> list[Move]:
    """Return a view's legal moves, or raise with the reason why it has none."""
    if moves := view.legal_moves():
        return moves
    reason = "the game is over" if view.over else f"it is seat {view.to_move}'s turn. Pass that seat's view"
    raise MexitrainError(f"seat {view.seat} has no move to choose: {reason}")


def best_first(moves: list[Move], scores: list[float]) -> list[tuple[Move, float]]:
    """Pair moves with their scores, highest score first."""
    return sorted(zip(moves, scores, strict=True), key=lambda scored: -scored[1])


def check_temperature(name: str, temperature: Any) -> float:
    """Return a temperature as a float, or raise an error that names the bot."""
    is_number = isinstance(temperature, numbers.Real) and not isinstance(temperature, bool)
    if not (is_number and 0 <= temperature < math.inf):
        raise MexitrainError(
            f"{name}: temperature must be a finite number, 0 or more, not {shown(temperature)}. "
            "Use 0 for the best move, or 1 to sample as in training"
        )
    return float(temperature)


def _softmax(scores: Array, temperature: float) -> Array:
    scores = np.minimum(scores, np.finfo(np.float64).max)
    with np.errstate(over="ignore"):
        odds = np.exp((scores - scores.max(axis=-1, keepdims=True)) / temperature)
    return odds / odds.sum(axis=-1, keepdims=True)
