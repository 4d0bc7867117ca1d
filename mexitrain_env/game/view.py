"""All that one seat may know."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..core.table import MAX_MOVES, NO_TRAIN, OVER, Array
from ..encoding.actions import action_count
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..errors import IllegalMove
from . import kernels
from .checks import check_action, check_choice, check_seed, check_switch
from .notation import Move, Tile, Train, decode_move, tiles_in, train_index, train_name
from .rules import Rules
from .state import NO_LOG, InfoState, observation_of

if TYPE_CHECKING:
    from .game import Game

VIEW_VERSION = 1
PHASES = ("turn", "drawn", "chain", "knock", "over")

_NOT_PLAYS: tuple[Literal["draw", "pass", "knock"], ...] = ("draw", "pass", "knock")


class View:
    """A snapshot of the table and one hand. It comes from `Game.view` or `View.from_dict`."""

    def __init__(self, rules: Rules, seat: int, state: InfoState) -> None:
        self.rules, self.seat, self.state = rules, seat, state

    @property
    def hand(self) -> list[Tile]:
        return tiles_in(self.state.hand)

    @property
    def to_move(self) -> int:
        """The seat whose move it is, or was last when the game is over."""
        return int(self.state.table["seat"])

    @property
    def phase(self) -> str:
        """What the mover is asked: "turn", "drawn", "chain" or "knock"; or "over"."""
        return PHASES[self.state.table["phase"]]

    @property
    def over(self) -> bool:
        return bool(self.state.table["phase"] == OVER)

    @property
    def round(self) -> int:
        """Counted from 0."""
        return int(self.state.table["round"])

    @property
    def rounds_left(self) -> int:
        """How many rounds follow this one."""
        return int(self.state.table["last_round"]) - self.round

    @property
    def engine(self) -> int:
        """The number of the double in the hub."""
        return self.rules.max_pip - self.round

    @property
    def engine_laid_by(self) -> int | None:
        """The seat that laid the engine and started the round, or None without `dealt_engine`."""
        starter = (self.to_move - int(self.state.table["turn"])) % self.rules.players
        return starter if self.rules.dealt_engine else None

    @property
    def first_turn(self) -> bool:
        """Whether the mover is in its first turn of the round."""
        return bool(self.state.table["turn"] < self.rules.players)

    @property
    def trains(self) -> dict[Train, list[Tile]]:
        """Each train's tiles from the hub outwards, by seat number and then "m"."""
        trains: dict[Train, list[Tile]] = {seat: [] for seat in range(self.rules.players)}
        trains["m"] = []
        for _, tile, train in map(decode_move, self.state.moves):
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
        return [seat for seat in range(self.rules.players) if self.state.table["markers"] >> seat & 1]

    @property
    def pending_double(self) -> Train | None:
        """The train whose last tile is a double that must be covered."""
        pending = int(self.state.table["pending"])
        return None if pending == NO_TRAIN else train_name(pending)

    @property
    def hand_sizes(self) -> list[int]:
        return self._per_seat("hand_sizes")

    @property
    def boneyard(self) -> int:
        """How many tiles are left to draw."""
        return int(self.state.table["boneyard"])

    @property
    def totals(self) -> list[int]:
        """Each seat's score over the finished rounds."""
        return self._per_seat("totals")

    @property
    def history(self) -> list[tuple[int, Move]] | None:
        """Who made which move in this round. A view that was described without it has None."""
        if self.state.movers is None:
            return None
        return list(zip(self.state.movers, map(decode_move, self.state.moves), strict=True))

    def legal_moves(self) -> list[Move]:
        """This seat's legal moves, which are none off its turn."""
        return moves_for(self.state.tables, self.state.hand) if self.seat == self.to_move else []

    def to_dict(self, history: bool = False) -> dict[str, Any]:
        """Plain JSON types, in the form that `from_dict`, the move service and exported rivals take.

        The history is written only on request, because the first release's exports refuse it.
        """
        if check_switch("history", history):
            moves = zip(self.state.known_movers(), map(decode_move, self.state.moves), strict=True)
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
            "turn": int(self.state.table["turn"]),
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
        from .view_parsing import ViewSchema  # It needs pydantic, which is slow to import.

        return ViewSchema.read(data, "view").to_view()

    def observe(self, observation: str = "planner") -> tuple[Array, Array]:
        """The observation and the action mask that an env shows this seat, on or off its turn."""
        layout = Layout.of(
            check_choice("observation", observation, OBSERVERS), self.rules.players, self.rules.max_pip
        )
        log = self.state.log() if layout.observer.reads_history else NO_LOG
        return observation_of(layout, self.state.tables, self.state.hand, self.seat, log)

    def action_of(self, move: Move | str) -> int:
        """The number that this seat gives a move, legal or not, whose tile fits the end of its train."""
        kind, tile, train = Move.parse(move)
        players, numbers = self.rules.players, self.rules.max_pip + 1
        if tile is None or train is None:
            return (players + 1) * numbers + _NOT_PLAYS.index(kind)
        if train != "m" and train >= players:
            raise IllegalMove(f"{move} has no action: there is no train {train} at a table of {players}")
        end = int(self.state.table["ends"][train_index(train)])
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
        return Move("play", Tile(int(self.state.table["ends"][train_index(train)]), far), train)

    def sample_game(self, seed: int | None = None) -> Game:
        """A whole game that this seat cannot tell from the real one. Each deal that fits is equally likely.

        After very many draws, that holds only nearly: see `sampling/swapping.py`.
        The game knows nothing of earlier rounds but their totals. Later ones are dealt afresh.
        """
        from .game import sample_game  # Each of the two classes makes the other.

        return sample_game(self, check_seed(seed))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"<View of seat {self.seat} in round {self.round}: {' '.join(map(str, self.hand))}>"

    def _per_seat(self, field: str) -> list[Any]:
        return self.state.table[field][: self.rules.players].tolist()


def moves_for(tables: Array, hand: Array) -> list[Move]:
    moves = np.empty(MAX_MOVES, np.int64)
    return [decode_move(code) for code in moves[: kernels.list_moves(tables, hand, moves)].tolist()]
