"""The bots that kernels run: the heuristic bots, and the networks of rival files.

Each has a scorer, a kernel that is called by its address. So only the scorers in use get compiled.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.intrinsics import Interface, array_of, join_weights, record_of, stack_array
from ..core.jit import kernel
from ..core.legal import legal_moves
from ..core.rng import randint, uniform
from ..core.table import MAX_MOVES, MAX_NUMBERS, MAX_PLAYERS, OVER, TABLE, Array, Record
from ..encoding.actions import action_of
from ..encoding.features import MAX_FEATURE_FLOATS, describe_moves
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS, write_observation
from ..errors import MexitrainError
from ..game.checks import check_choice
from ..game.game import View
from ..game.notation import Move, decode_move
from ..game.rules import Rules
from ..game.state import NO_LOG
from .bot import Bot, moves_in, score_each_view
from .decisions import Decisions
from .heuristics import score_greedy, score_strategist
from .mlp import NETWORK, pack_network, run_network, score_rows
from .model import Model
from .sampling import next_bits, pick_index

# A bot, in the form that kernels read.
PLAYER = np.dtype(
    [
        ("scorer", "i8"),  # an address, or OUTSIDE
        ("observer", "i8"),  # the address of what a flat network reads
        ("network", NETWORK),
        ("temperature", "f8"),
        ("is_random", "?"),
        ("sees_forced_moves", "?"),
    ],
    align=True,
)
OUTSIDE = 0  # In place of a scorer, this says that the moves come from Python.

# (player, weights, table, hand, log, moves, scores): write a score for each of the mover's legal moves.
SCORER = Interface(
    record_of(PLAYER),
    array_of(np.float32),
    record_of(TABLE),
    *map(array_of, (np.int32, np.int16, np.int64, np.float32)),
)
call_scorer = SCORER.call


@kernel
def pick_move(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, rng_key: Array
) -> int:
    """Return one of the mover's legal `moves`. `rng_key[0]` is the key of that seat's random stream."""
    if len(moves) == 1:
        return moves[0]
    if player.is_random:
        return moves[randint(next_bits(rng_key), len(moves))]
    scores = stack_array(MAX_MOVES, np.float32)
    call_scorer(player.scorer, (player, weights, table, hand, log, moves, scores))
    draw = uniform(next_bits(rng_key)) if player.temperature else 0.0
    return moves[pick_index(scores[: len(moves)], player.temperature, draw)]


@kernel
def choose_for_view(
    players: Array, weights: Array, tables: Array, hand: Array, log: Array, rng_key: Array, seat: int
) -> int:
    """Return the move for one view, or -1 when its seat has none to make."""
    table, moves = tables[0], stack_array(MAX_MOVES, np.int64)
    if seat != table.seat or table.phase == OVER:
        return -1
    return pick_move(players[0], weights, table, hand, log, moves[: legal_moves(table, hand, moves)], rng_key)


@kernel
def score_for_view(
    players: Array, weights: Array, tables: Array, hand: Array, log: Array, scores: Array
) -> None:
    """Write a score for each of one view's legal moves."""
    player, moves = players[0], stack_array(MAX_MOVES, np.int64)
    count = legal_moves(tables[0], hand, moves)
    call_scorer(player.scorer, (player, weights, tables[0], hand, log, moves[:count], scores))


_MAX_OBSERVATION = max(Layout(kind, MAX_PLAYERS, MAX_NUMBERS - 1).size for kind in OBSERVERS)


@kernel
def indifferent(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    for index in range(len(moves)):
        scores[index] = 0


@kernel
def greedy(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    score_greedy(table, moves, scores)


@kernel
def strategist(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    score_strategist(table, hand, moves, scores)


@kernel
def move_scorer(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    rows = stack_array(MAX_FEATURE_FLOATS, np.float32)
    describe_moves(table, hand, moves, rows)
    score_rows(player.network, weights, rows, scores[: len(moves)])


@kernel
def flat_mlp(
    player: Record, weights: Array, table: Record, hand: Array, log: Array, moves: Array, scores: Array
) -> None:
    observation = stack_array(_MAX_OBSERVATION, np.float32)[: player.network.widths[0]]
    logits = stack_array(MAX_MOVES, np.float32)
    write_observation(player.observer, (table, hand, table.seat, log, observation))
    run_network(player.network, weights, observation, logits)
    for index in range(len(moves)):
        scores[index] = logits[action_of(table, moves[index])]


HEURISTICS = {"random-v1": indifferent, "greedy-v1": greedy, "strategist-v1": strategist}
NETWORKS = {"move_scorer": move_scorer, "flat_mlp": flat_mlp}


class PackedBots:
    """A PLAYER record for each bot, and all their weights in one array. `None` stands for the agent.

    Kernels check no bounds, so call each bot's `check_table` before these play.
    """

    def __init__(self, players: Sequence[Bot | None]) -> None:
        self.players = tuple(players)
        self.records = np.zeros(len(players), PLAYER)
        weights = [np.zeros(0, np.float32)]
        for record, player in zip(self.records, players, strict=True):
            if isinstance(player, CompiledBot):
                record["temperature"] = player.temperature
                weights += player.pack(record, start=sum(map(len, weights)))
        self.weights = join_weights(weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedBots, (self.players,)  # The records hold addresses, which differ between processes.


class CompiledBot(Bot):
    """A bot whose moves are made inside kernels. With no model, `name` is one of HEURISTICS."""

    is_compiled = True
    games_at_once = 2048

    def __init__(self, name: str, model: Model | None = None, seed: int | None = None) -> None:
        self.name = self._kind = check_choice("heuristic bot", name, HEURISTICS) if model is None else name
        if model is not None and model.normalizer is not None:
            raise MexitrainError(f"{name}: has a normalizer, which kernels do not apply. Use load_bot")
        self.model = model
        self.reseed(seed)
        self._is_random = model is None and name == "random-v1"
        self._reads_history = bool(model and model.observation and OBSERVERS[model.observation].reads_history)
        if model is not None:
            self.score_meaning = "The network's logits: it prefers a move with a higher one."

    @property
    def checksum(self) -> str | None:  # type: ignore[override]
        """A hash of its network. A heuristic bot has none, since its name carries its version."""
        return None if self.model is None else self.model.checksum

    def check_table(self, rules: Rules) -> None:
        try:
            if self.model is not None:
                self.model.check_table(rules)
        except MexitrainError as error:
            raise MexitrainError(f"{self.name}: {error}") from None

    def pack(self, record: Record, start: int) -> list[Array]:
        """Fill in its PLAYER record, and return its weights, which will be stored from index `start`."""
        if self.model is None:
            record["scorer"], record["is_random"] = SCORER.address_of(HEURISTICS[self._kind]), self._is_random
            return []
        record["scorer"] = SCORER.address_of(NETWORKS[self.model.architecture])
        if self.model.observation:
            record["observer"] = OBSERVERS[self.model.observation].address
        features = None if self.model.observation else self.model.features
        return pack_network(self.model.layers, self.model.activation, features, record["network"], start)

    def choose_move(self, view: View) -> Move:
        (records, weights), log = self._packed, view.state.log() if self._reads_history else NO_LOG
        code = choose_for_view(
            records, weights, view.state.tables, view.state.hand, log, self._rng_key, view.seat
        )
        return decode_move(code) if code >= 0 else moves_in(view)[0]  # With no move to make, this raises.

    def score_moves(self, view: View, moves: list[Move]) -> list[float]:
        scores, log = np.empty(len(moves), np.float32), view.state.log() if self._reads_history else NO_LOG
        score_for_view(*self._packed, view.state.tables, view.state.hand, log, scores)
        return scores.tolist()

    def score(self, decisions: Decisions) -> Array:
        return score_each_view(self, decisions)

    def probabilities(self, decisions: Decisions) -> Array:
        if self._is_random and not self.temperature:
            return self.with_temperature(1.0).probabilities(decisions)  # Its scores are all equal.
        return super().probabilities(decisions)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_packed"}

    @functools.cached_property
    def _packed(self) -> tuple[Array, Array]:
        packed = PackedBots([self])
        return packed.records, packed.weights
