"""The facts that one seat may know. `View` adds what can be made of them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.table import MAX_MOVES, NO_TRAIN, OVER, TABLE, Array, Record
from ..errors import MexitrainError
from . import stepping
from .checks import check_switch
from .notation import Move, Tile, Train, decode_move, tiles_in, train_name
from .rules import Rules

VIEW_VERSION = 1
PHASES = ("turn", "drawn", "chain", "knock", "over")


class Snapshot:
    """The table and one hand."""

    def __init__(
        self,
        rules: Rules,
        seat: int,
        table: bytes,
        hand: Array,
        moves: Sequence[int],
        movers: Sequence[int] | None = None,
    ) -> None:
        """`moves` are kernel integers: with `movers`, the round's history, and else just its plays."""
        self.rules = rules
        self.seat = seat
        self._tables = np.frombuffer(bytearray(table), TABLE)
        self._hand = hand
        self._moves, self._movers = moves, movers

    @functools.cached_property
    def _table(self) -> Record:
        return self._tables[0]

    @property
    def hand(self) -> list[Tile]:
        return tiles_in(self._hand)

    @property
    def to_move(self) -> int:
        """The seat whose move it is, or was last when the game is over."""
        return int(self._table["seat"])

    @property
    def phase(self) -> str:
        """What the mover is asked: "turn", "drawn", "chain" or "knock"; or "over"."""
        return PHASES[self._table["phase"]]

    @property
    def over(self) -> bool:
        return bool(self._table["phase"] == OVER)

    @property
    def round(self) -> int:
        """Counted from 0."""
        return int(self._table["round"])

    @property
    def rounds_left(self) -> int:
        """How many rounds follow this one."""
        return int(self._table["last_round"]) - self.round

    @property
    def engine(self) -> int:
        """The number of the double in the hub."""
        return self.rules.max_pip - self.round

    @property
    def engine_laid_by(self) -> int | None:
        """The seat that laid the engine and started the round, or None without `dealt_engine`."""
        starter = (self.to_move - int(self._table["turn"])) % self.rules.players
        return starter if self.rules.dealt_engine else None

    @property
    def first_turn(self) -> bool:
        """Whether the mover is in its first turn of the round."""
        return bool(self._table["turn"] < self.rules.players)

    @property
    def trains(self) -> dict[Train, list[Tile]]:
        """Each train's tiles from the hub outwards, by seat number and then "m"."""
        trains: dict[Train, list[Tile]] = {seat: [] for seat in range(self.rules.players)}
        trains["m"] = []
        for _, tile, train in map(decode_move, self._moves):
            if tile is not None and train is not None:
                trains[train].append(tile)
        return trains

    @property
    def ends(self) -> dict[Train, int]:
        """Each train's open end."""
        return {train: tiles[-1].far if tiles else self.engine for train, tiles in self.trains.items()}

    @property
    def open_trains(self) -> list[int]:
        """The seats whose train has a marker on it."""
        return [seat for seat in range(self.rules.players) if self._table["markers"] >> seat & 1]

    @property
    def pending_double(self) -> Train | None:
        """The train whose last tile is a double that must be covered."""
        pending = int(self._table["pending"])
        return None if pending == NO_TRAIN else train_name(pending)

    @property
    def hand_sizes(self) -> list[int]:
        return self._per_seat("hand_sizes")

    @property
    def boneyard(self) -> int:
        """How many tiles are left to draw."""
        return int(self._table["boneyard"])

    @property
    def totals(self) -> list[int]:
        """Each seat's score over the finished rounds."""
        return self._per_seat("totals")

    @property
    def history(self) -> list[tuple[int, Move]] | None:
        """Who made which move in this round. A view that was described without it has None."""
        if self._movers is None:
            return None
        return list(zip(self._movers, map(decode_move, self._moves), strict=True))

    def legal_moves(self) -> list[Move]:
        """This seat's legal moves, which are none off its turn."""
        return moves_for(self._tables, self._hand) if self.seat == self.to_move else []

    def to_dict(self, history: bool = False) -> dict[str, Any]:
        """Plain JSON types, in the form that `from_dict`, the move service and exported rivals take.

        The history is written only on request, because the first release's exports refuse it.
        """
        if check_switch("history", history):
            moves = zip(self._known_movers(), map(decode_move, self._moves), strict=True)
            return self.to_dict() | {"history": [[seat, str(move)] for seat, move in moves]}
        numbers = range(self.rules.max_pip + 1)
        trains = [[str(tile) for tile in tiles] for tiles in self.trains.values()]
        may_hold = zip(self._per_seat("may_hold"), self.hand_sizes, strict=True)
        return {
            "version": VIEW_VERSION,
            "rules": self.rules.to_dict(),
            "seat": self.seat,
            "to_move": self.to_move,
            "phase": self.phase,
            "round": self.round,
            "rounds_left": self.rounds_left,
            "turn": int(self._table["turn"]),
            "hand": [str(tile) for tile in self.hand],
            "trains": trains[:-1],
            "mexican": trains[-1],
            "open_trains": self.open_trains,
            "pending_double": self.pending_double,
            "hand_sizes": self.hand_sizes,
            "boneyard": self.boneyard,
            "totals": self.totals,
            "evidence": {
                "may_hold": [[min(bounds[n], held) for n in numbers] for bounds, held in may_hold],
                "declined": [[n for n in numbers if mask >> n & 1] for mask in self._per_seat("declined")],
                "own_streak": self._per_seat("own_streak"),
                "draws": self._per_seat("draws"),
            },
        }

    def _known_movers(self) -> Sequence[int]:
        if self._movers is None:
            raise MexitrainError(
                "this view has no history, as it was described without one. Take it from game.view(seat), "
                "or from view.to_dict(history=True)"
            )
        return self._movers

    def _parts(self) -> tuple[Any, ...]:
        """The arguments that make it again."""
        return self.rules, self.seat, self._tables.tobytes(), self._hand, self._moves, self._movers

    def _per_seat(self, field: str) -> list[Any]:
        return self._table[field][: self.rules.players].tolist()


def moves_for(tables: Array, hand: Array) -> list[Move]:
    moves = np.empty(MAX_MOVES, np.int64)
    return [decode_move(code) for code in moves[: stepping.list_moves(tables, hand, moves)].tolist()]
