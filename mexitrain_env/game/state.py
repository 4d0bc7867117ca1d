"""The arrays behind a `Game` and a `View`. The rest of the package may use them, but they are not public."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.history import log_move
from ..core.jit import kernel
from ..core.table import MAX_MOVES, NO_TRAIN, Array, Record
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS, observe
from ..errors import MexitrainError
from . import kernels
from .notation import Move, Tile, Train, decode_move, tiles_in, train_name
from .rules import Rules, copy_of

VIEW_VERSION = 1
PHASES = ("turn", "drawn", "chain", "knock", "over")  # The names of the phases in `core/table.py`.
NO_LOG = np.zeros(1, np.int16)

_FLOAT, _FLAG = np.dtype(np.float32), np.dtype(np.int8)

Step = tuple[int, int]  # the mover, and the move as a kernel integer


class InfoState(NamedTuple):
    """One seat's information state, in the form that kernels read."""

    tables: Array  # one TABLE record
    hand: Array
    moves: Sequence[int]  # kernel integers: the round's history, or only its plays if `movers` is None
    movers: Sequence[int] | None

    @property
    def table(self) -> Record:
        return self.tables[0]

    def per_seat(self, field: str) -> list[Any]:
        """Return each seat's entry in a field of the table."""
        table = self.table
        return table[field][: table["players"]].tolist()

    def trains(self) -> dict[Train, list[Tile]]:
        """Return each train's tiles, from the hub outwards."""
        trains: dict[Train, list[Tile]] = {seat: [] for seat in range(self.table["players"])}
        trains["m"] = []
        for _, tile, train in map(decode_move, self.moves):
            if tile is not None and train is not None:
                trains[train].append(tile)
        return trains

    def open_trains(self) -> list[int]:
        """Return the seats whose train has a marker."""
        markers = int(self.table["markers"])
        return [seat for seat in range(markers.bit_length()) if markers >> seat & 1]

    def pending_double(self) -> Train | None:
        """Return the train whose double must be covered, if there is one."""
        pending = int(self.table["pending"])
        return None if pending == NO_TRAIN else train_name(pending)

    def to_dict(self) -> dict[str, Any]:
        """Return the position, as the keys of `View.to_dict` that describe it."""
        table, numbers, sizes = self.table, range(len(self.hand)), self.per_seat("hand_sizes")
        *trains, mexican = [[str(tile) for tile in tiles] for tiles in self.trains().values()]
        may_hold = zip(self.per_seat("may_hold"), sizes, strict=True)
        return {
            "to_move": int(table["seat"]),
            "phase": PHASES[table["phase"]],
            "round": int(table["round"]),
            "rounds_left": int(table["last_round"] - table["round"]),
            "turn": int(table["turn"]),
            "hand": [str(tile) for tile in tiles_in(self.hand)],
            "trains": trains,
            "mexican": mexican,
            "open_trains": self.open_trains(),
            "pending_double": self.pending_double(),
            "hand_sizes": sizes,
            "boneyard": int(table["boneyard"]),
            "totals": self.per_seat("totals"),
            "evidence": {
                "may_hold": [[min(bounds[n], held) for n in numbers] for bounds, held in may_hold],
                "declined": [[n for n in numbers if mask >> n & 1] for mask in self.per_seat("declined")],
                "own_streak": self.per_seat("own_streak"),
                "draws": self.per_seat("draws"),
            },
        }

    def known_movers(self) -> Sequence[int]:
        """Return who made each move, or raise if the view has no history."""
        if self.movers is None:
            raise MexitrainError(
                "this view has no history, as it was described without one. Take it from game.view(seat), "
                "or from view.to_dict(history=True)"
            )
        return self.movers

    def log(self) -> Array:
        """Return the round's history as `core/history.py` stores it."""
        return log_of(self.tables, self.known_movers(), self.moves)


class GameState:
    """A whole match, hidden tiles included.

    A copy shares `decks`, `scores` and `finished`, so those lists are replaced and never changed in place.
    """

    def __init__(
        self, rules: Rules, seed: int, rounds: range, arrays: tuple[Array, Array, Array], decks: list[bytes]
    ) -> None:
        self.rules, self.seed, self.rounds = rules, seed, rounds
        self.tables, self.hands, self.deck = arrays
        self.decks = decks  # each round's deal, as far as it is known
        self.scores: list[list[int]] = []
        self.finished: list[list[Step]] = []
        self.steps: list[Step] = []  # of the round in play
        self.round, self.seat, self.over = rounds[0], int(self.tables[0]["seat"]), False
        # A game that was sampled from a view can lack its beginning.
        self.recordable = True
        self.laid_before: tuple[int, ...] | None = None  # its first round's plays, if the view had no history

    def copy(self) -> GameState:
        """Return a copy that can be played on without changing this one."""
        twin = object.__new__(GameState)
        twin.__dict__ = self.__dict__.copy()
        twin.tables = copy_of(self.tables)
        twin.hands, twin.deck, twin.steps = self.hands.copy(), self.deck.copy(), self.steps.copy()
        return twin

    def seen_by(self, seat: int) -> InfoState:
        """Return a copy of what one seat may know."""
        tables, hand = copy_of(self.tables), self.hands[seat].copy()
        movers, moves = zip(*self.steps, strict=True) if self.steps else ((), ())
        if self.laid_before is not None and not self.finished:
            return InfoState(tables, hand, self.laid_before + moves, None)
        return InfoState(tables, hand, moves, movers)

    def try_move(self, code: int) -> bool:
        """Make a move, given as a kernel integer, if it is legal. Return whether it was."""
        move, seat, now = kernels.try_move(self.tables, self.hands, self.deck, self.seed, code)
        if move == kernels.ILLEGAL:
            return False
        self.steps.append((self.seat, move))
        if seat != kernels.NOBODY and now == self.round:
            self.seat = seat
            return True
        self.scores = [*self.scores, self.tables[0]["scores"][: self.rules.players].tolist()]
        self.over = seat == kernels.NOBODY
        if not self.over:
            self.finished, self.steps = [*self.finished, self.steps], []
            self.seat, self.round = seat, now
            self.settle_deal()
        return True

    def settle_deal(self) -> None:
        """Keep the round that has just been dealt from the seed, or replace it with a deal that was given."""
        index = len(self.finished)
        if index < len(self.decks):
            self.deck[:] = np.frombuffer(self.decks[index], np.int16)
            kernels.deal_again(self.tables, self.hands, self.deck)
            self.seat = int(self.tables[0]["seat"])
        else:
            self.decks = [*self.decks, self.deck.tobytes()]


def moves_for(tables: Array, hand: Array) -> list[Move]:
    """Return the legal moves of the seat to move, whose hand this is."""
    moves = np.empty(MAX_MOVES, np.int64)
    return [decode_move(code) for code in moves[: kernels.list_moves(tables, hand, moves)].tolist()]


def observation_of(layout: Layout, tables: Array, hand: Array, seat: int, log: Array) -> tuple[Array, Array]:
    """Return a seat's observation and action mask."""
    observation, mask = np.empty(layout.size, _FLOAT), np.empty(layout.actions, _FLAG)
    _observe(OBSERVERS[layout.observation].address, tables, hand, seat, log, observation, mask)
    return observation, mask


def log_of(tables: Array, movers: Sequence[int], moves: Sequence[int]) -> Array:
    """Return a round's moves as `core/history.py` stores them."""
    log = np.zeros(len(moves) + 1, np.int16)
    _log_moves(tables, np.array(movers, np.int64), np.array(moves, np.int64), log)
    return log[: log[0] + 1]


@kernel
def _observe(
    address: int, tables: Array, hand: Array, seat: int, log: Array, observation: Array, mask: Array
) -> None:
    observe(address, tables[0], hand, seat, log, observation, mask)


@kernel
def _log_moves(tables: Array, movers: Array, moves: Array, log: Array) -> None:
    for index in range(len(moves)):
        log_move(tables[0], log, movers[index], moves[index])
