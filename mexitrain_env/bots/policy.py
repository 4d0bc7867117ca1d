"""A bot that is made of a function of observations and action masks."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ..core.jit import kernel
from ..core.table import Array
from ..encoding.observations import OBSERVERS
from ..errors import MexitrainError, shown
from ..game.checks import check_choice
from .bot import NAN_SCORES, Bot, BotError, check_temperature
from .decisions import Decisions
from .faults import FAULTS, describe_fault

_EPISODE, _ROUND, _MOVE = range(3)  # The columns of `Decisions.clock`.


class Policy(Bot):
    """A bot that plays by a function of observations, such as a neural network.

    The function is called once for all the games that wait for it, and never for a forced move. It gets
    NumPy arrays that are its own to keep: float32 observations (n, size) and int8 masks (n, actions). It
    returns either scores (n, actions), of which only the legal ones count, or actions (n,).

    With `initial_state` the policy is recurrent. The function then also gets a state of shape
    (n, \\*initial_state.shape), and returns a pair of its answer and the new state. Each seat of each game
    has its own row.

    Args:
        function: `function(observations, masks)`, or `function(observations, masks, state)`.
        observation: The name of the observation that the function reads.
        name: The name for results and errors. The default is the function's name.
        initial_state: One seat's state before its first decision, as an array or a tensor.
        reset_state: When a seat goes back to the initial state: each "round" or each "match".
        temperature: Above 0, moves are sampled from the softmax of scores / temperature, with the game's
            seeded random stream. At 0 the best move is played.

    Raises:
        MexitrainError: If an argument is not valid. In play, an exception in the function, a wrong shape,
            NaN or an illegal action raises an error that names the policy and the game.
    """

    noun = "policy"
    observation: str

    def __init__(
        self,
        function: Callable[..., Any],
        observation: str = "planner",
        name: str | None = None,
        *,
        initial_state: Any = None,
        reset_state: str = "round",
        temperature: float = 0.0,
    ) -> None:
        if not callable(function):
            raise MexitrainError(f"a Policy needs a function of (observations, masks), not {shown(function)}")
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise MexitrainError(f"a policy's name must be some text, not {shown(name)}")
        self._function, self._identity = function, _Identity(uuid.uuid4())
        self.observation = check_choice("observation", observation, OBSERVERS)
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self.temperature = check_temperature(self.name, temperature)
        if reset_state not in ("round", "match"):
            raise MexitrainError(
                f'{self.name}: reset_state must be "round" or "match", not {shown(reset_state)}'
            )
        self.reset_state, self.is_recurrent = reset_state, initial_state is not None
        self.initial_state = self._check_initial_state(initial_state) if self.is_recurrent else None

    @property
    def identity(self) -> Hashable:
        return self._identity

    @property
    def settings(self) -> dict[str, Any]:
        return {"reset_state": self.reset_state} if self.is_recurrent else {}

    def new_memory(self, games: int, players: int, alone: bool) -> RecurrentStates | None:
        if self.initial_state is None:
            return None
        return RecurrentStates(games, players, self.initial_state, self.reset_state)

    def score(self, decisions: Decisions) -> Array:
        answer, legal = self._ask(decisions, may_be_forced=True)
        if answer.ndim == 1:
            answer = np.arange(legal.shape[1]) == answer[:, None]
        limit = np.finfo(np.float32).max
        scores = np.where(legal, np.clip(answer.astype(np.float64), -limit, limit), -np.inf)
        self._refuse_nan(scores, NAN_SCORES)
        return scores

    def decide(self, decisions: Decisions) -> Array:
        answer, legal = self._ask(decisions)
        return answer if answer.ndim == 1 else self._pick(decisions, answer, legal)

    def _ask(self, decisions: Decisions, may_be_forced: bool = False) -> tuple[Array, Array]:
        """Call the function. Return its scores or legal actions, and a mask of what is legal."""
        observations, masks = decisions.observe(self.observation)
        legal = masks != 0  # The function may write to its masks.
        if not self.is_recurrent:
            return self._check_answer(self._call(decisions, observations, masks), legal), legal
        memory: RecurrentStates | None = decisions.memory
        if memory is None:
            raise MexitrainError(
                f"the policy {self.name} is recurrent, so it needs its seat's earlier decisions, which one "
                "view does not hold. Give it the game: SeatedBot(policy, seat).choose(game)"
            )
        games, seats = decisions.games, decisions.seats()
        states = memory.read(games, seats, decisions.clock())
        answer, states = self._split(self._call(decisions, observations, masks, states), states)
        answer = self._check_answer(answer, legal)
        # A teacher is asked about forced moves too. They must leave its state as it would be in play.
        chose = legal.sum(axis=1) > 1 if may_be_forced else slice(None)
        memory.write(games[chose], seats[chose], states[chose])
        return answer, legal

    def _call(self, decisions: Decisions, observations: Array, *rest: Array) -> Any:
        try:
            return self._function(observations, *rest)
        except FAULTS as error:
            rules = decisions.rules
            given = (
                f"{self.observation} observations of shape {observations.shape}, for {rules.players} players "
                f"with a double-{rules.max_pip} set"
            )
            raise BotError(self, f"raised {describe_fault(error)}. It was given {given}") from error

    def _check_initial_state(self, given: Any) -> Array:
        state = None if isinstance(given, tuple) else _as_numbers(given)
        if state is None or not state.size or np.isnan(state).any():
            raise MexitrainError(
                f"{self.name}: initial_state must be one array of numbers with no NaN, such as "
                f"np.zeros(64, np.float32), not {shown(given)}. Stack an LSTM's two states into one array"
            )
        return state.copy()

    def _split(self, returned: Any, given: Array) -> tuple[Any, Array]:
        """Return a recurrent function's answer and its checked new state."""
        if not (isinstance(returned, tuple | list) and len(returned) == 2 and returned[1] is not None):
            raise BotError(self, "returned no state. With initial_state, return a pair: (scores, new_state)")
        answer, new = returned
        # A list of arrays could have the right shape by chance, with its rows mixed up.
        state = _as_numbers(new) if hasattr(new, "shape") else None
        if state is None or (state.shape, state.dtype.kind) != (given.shape, given.dtype.kind):
            what = shown(new) if state is None else f"{state.dtype} of shape {state.shape}"
            raise BotError(
                self,
                f"returned a state that is {what}. Return one {given.dtype} array of shape {given.shape}",
            )
        self._refuse_nan(state, "returned a state with NaN in it. Check its weights and its inputs")
        return answer, state

    def _check_answer(self, returned: Any, legal: Array) -> Array:
        answer = _as_numbers(returned)
        if answer is None or answer.shape not in (legal.shape, legal.shape[:1]):
            what = shown(returned) if answer is None else f"an array of shape {answer.shape}"
            raise BotError(
                self,
                f"returned {what}. Return scores of shape {legal.shape}, "
                f"or actions of shape {legal.shape[:1]}",
            )
        return answer if answer.ndim == 2 else self._check_actions(answer, legal)

    def _check_actions(self, actions: Array, legal: Array) -> Array:
        if self.temperature:
            raise BotError(
                self, "returned actions, but a temperature needs scores. Return scores, or use temperature 0"
            )
        if actions.dtype.kind not in "iu":
            self._refuse_nan(actions, NAN_SCORES)
            raise BotError(self, f"returned actions of type {actions.dtype}. Return integers")
        in_range = (actions >= 0) & (actions < legal.shape[1])
        allowed = in_range & legal[np.arange(len(legal)), np.where(in_range, actions, 0)]
        if not allowed.all():
            row = int(allowed.argmin())
            mask = np.flatnonzero(legal[row]).tolist()
            raise BotError(self, f"returned the illegal action {actions[row]}. Its mask allows {mask}", row)
        return actions.astype(np.int64)

    def _refuse_nan(self, rows: Array, fault: str) -> None:
        if np.isnan(rows.max()):
            raise BotError(self, fault, int(np.isnan(rows).nonzero()[0][0]))


class _Identity(str):
    """A policy's key. It survives pickling, but a deep copy is another player and gets a new one."""

    def __deepcopy__(self, _memo: object) -> _Identity:
        return _Identity(uuid.uuid4())


class RecurrentStates:
    """One policy's state for each seat of some games."""

    def __init__(self, games: int, players: int, initial: Array, reset_state: str) -> None:
        self._initial, self._each_round = initial, reset_state == "round"
        # The state from before a seat's last decision is kept too, so that asking twice gives one answer.
        self._before, self._after = np.zeros((2, games, players, *initial.shape), initial.dtype)
        self._clocks = np.full((games, players, 3), -1, np.int64)

    def read(self, games: Array, seats: Array, clocks: Array) -> Array:
        """Return a copy of the state with which each of these seats comes to its decision."""
        states = np.empty((len(games), *self._initial.shape), self._initial.dtype)
        # As rows of bytes, so that one kernel serves every shape and type.
        arrays = self._initial, self._before, self._after, states
        initial, before, after, rows = (one.reshape(-1, self._initial.size).view(np.uint8) for one in arrays)
        _read_states(initial, before, after, rows, self._clocks, self._each_round, games, seats, clocks)
        return states

    def write(self, games: Array, seats: Array, states: Array) -> None:
        """Store the states that the function returned."""
        self._after[games, seats] = states


@kernel
def _read_states(
    initial: Array,
    before: Array,
    after: Array,
    states: Array,
    last_clocks: Array,
    each_round: bool,
    games: Array,
    seats: Array,
    clocks: Array,
) -> None:
    for row in range(len(games)):
        slot = games[row] * last_clocks.shape[1] + seats[row]
        last, now = last_clocks[games[row], seats[row]], clocks[row]
        is_reset = last[_EPISODE] != now[_EPISODE] or (each_round and last[_ROUND] != now[_ROUND])
        state = initial[0] if is_reset else before[slot] if last[_MOVE] == now[_MOVE] else after[slot]
        _copy(state, states[row])
        _copy(states[row], before[slot])
        _copy(states[row], after[slot])
        _copy(now, last)


@kernel
def _copy(source: Array, target: Array) -> None:
    for index in range(len(source)):
        target[index] = source[index]


def _as_numbers(returned: Any) -> Array | None:
    try:
        array = np.asarray(returned.detach().cpu() if hasattr(returned, "detach") else returned)
    except (ValueError, TypeError, RuntimeError):
        return None
    return array if array.dtype.kind in "biuf" else None
