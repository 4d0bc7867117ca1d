"""All that one seat may know."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from ..core.table import MAX_MOVES, NO_TRAIN, OVER, TABLE, Array, Record
from ..encoding.actions import action_count
from ..encoding.layout import Layout
from ..encoding.observers import OBSERVERS
from ..errors import IllegalMove, MexitrainError
from . import stepping
from .checks import check_action, check_choice
from .notation import Move, Tile, Train, decode_move, tiles_in, train_index, train_name
from .observing import NO_LOG, log_of, observation_of
from .rules import Rules

VIEW_VERSION = 1
PHASES = ("turn", "drawn", "chain", "knock", "over")

_NOT_PLAYS: tuple[Literal["draw", "pass", "knock"], ...] = ("draw", "pass", "knock")


class View:
    """A snapshot of the table and one hand. It comes from `Game.view` or `View.from_dict`."""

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

    def observe(self, observation: str = "planner") -> tuple[Array, Array]:
        """The observation and the action mask that an env shows this seat, on or off its turn."""
        layout = Layout.of(
            check_choice("observation", observation, OBSERVERS), self.rules.players, self.rules.max_pip
        )
        log = self._log() if layout.observer.reads_history else NO_LOG
        return observation_of(layout, self._tables, self._hand, self.seat, log)

    def action_of(self, move: Move | str) -> int:
        """The number that this seat gives a move, legal or not, whose tile fits the end of its train."""
        kind, tile, train = Move.parse(move)
        players, numbers = self.rules.players, self.rules.max_pip + 1
        if tile is None or train is None:
            return (players + 1) * numbers + _NOT_PLAYS.index(kind)
        if train != "m" and train >= players:
            raise IllegalMove(f"{move} has no action: there is no train {train} at a table of {players}")
        end = int(self._table["ends"][train_index(train)])
        if end not in tile or max(tile) >= numbers:
            raise IllegalMove(f"{move} has no action: that train needs a tile of the set that shows {end}")
        slot = players if train == "m" else (train - self.seat) % players
        return slot * numbers + tile.pips - end

    def move_of(self, action: Any) -> Move:
        """The move, legal or not, that an action stands for when this seat makes it."""
        players, max_pip = self.rules.players, self.rules.max_pip
        slot, far = divmod(check_action(action, action_count(players, max_pip)), max_pip + 1)
        if slot > players:
            return Move(_NOT_PLAYS[far])
        train: Train = "m" if slot == players else (self.seat + slot) % players
        return Move("play", Tile(int(self._table["ends"][train_index(train)]), far), train)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON types, in the form that `from_dict`, the move service and exported rivals take."""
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

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> View:
        """Reverse `to_dict`. A view that cannot be real is refused, with the field at fault."""
        from .view_document import ViewDocument

        return ViewDocument.read(data, "view").to_view()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.to_dict() == other.to_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return View, (self.rules, self.seat, self._tables.tobytes(), self._hand, self._moves, self._movers)

    def __repr__(self) -> str:
        return f"<View of seat {self.seat} in round {self.round}: {' '.join(map(str, self.hand))}>"

    def _log(self) -> Array:
        if self._movers is None:
            raise MexitrainError(
                "this view has no history, as it was described without one. Take it from game.view(seat), "
                "or from view.to_dict(history=True)"
            )
        return log_of(self._tables, self._movers, self._moves)

    def _per_seat(self, field: str) -> list[Any]:
        return self._table[field][: self.rules.players].tolist()


def moves_for(tables: Array, hand: Array) -> list[Move]:
    moves = np.empty(MAX_MOVES, np.int64)
    return [decode_move(code) for code in moves[: stepping.list_moves(tables, hand, moves)].tolist()]
