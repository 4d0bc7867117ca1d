"""One person's match against rivals, as the steps that the page shows.

Every move is a step, and so is every deal. `frame` alone decides what the page may see of one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...bots.bot import Bot
from ...game.checks import check_integer
from ...game.game import Game, from_the_start
from ...game.notation import Move
from ...game.record import Sitter, with_seating
from ...game.view import View
from ..seating import names_at, person_in

# The three things that `pass` can mean, by the phase in which it is said.
_KINDS_OF_PASS = {"chain": "stop", "knock": "silence"}


class Seat(NamedTuple):
    """A rival's seat has its `player`, or else the reason for a `vacancy`. The person's has neither."""

    sitter: Sitter
    player: Bot | None = None
    vacancy: str | None = None


class _Event(NamedTuple):
    seat: int
    move: Move
    kind: str


class _Round(NamedTuple):
    as_dealt: Game
    events: list[_Event]


class Session:
    """It takes up `game` where it stands."""

    def __init__(self, game: Game, seats: Sequence[Seat]) -> None:
        self.rules, self.seats = game.rules, list(seats)
        self.person = person_in(self._seating)
        self.replaced_by: str | None = None  # the key of the match that ended this one
        self.tabs: dict[int, str] = {}  # which tab went on from each step
        self._game = from_the_start(game)
        start = self._game.view(self.person)
        self._engines = [start.engine - index for index in range(start.rounds_left + 1)]
        self._rounds: list[_Round] = []
        for moves in game.history:
            self._begin_round()
            for _, move in moves:
                self._play(move)

    @property
    def names(self) -> list[str]:
        return names_at(self._seating)

    @property
    def latest(self) -> int:
        """The number of the step that the match has reached."""
        return sum(len(events) + 1 for _, events in self._rounds) - 1

    @property
    def waiting_for(self) -> str:
        """Who or what makes the next step: "person", "rival", "deal" or "seating"; or "nobody"."""
        if self._game.over or self.replaced_by:
            return "nobody"
        if any(seat.vacancy for seat in self.seats):
            return "seating"
        if len(self._game.scores) == len(self._rounds):
            return "deal"
        return "person" if self._game.seat == self.person else "rival"

    @property
    def over(self) -> bool:
        return self._game.over

    def view_of_mover(self) -> View:
        return self._game.view(self._game.seat)

    def advance(self, move: Move | str | None) -> None:
        """Make the move of whoever's turn it is or, given none, the next deal."""
        if move is None:
            self._begin_round()
        else:
            self._play(move)

    def to_record(self) -> dict[str, Any]:
        return with_seating(self._game.to_record(), self._seating)

    def frame(self, step: int | None = None) -> dict[str, Any]:
        """The table at a step, or the latest. Rivals' tiles show at a round's end, and after the match."""
        latest = self.latest
        step = latest if step is None else check_integer("step", step, 0, latest)
        index, made = self._locate(step)
        as_dealt, events = self._rounds[index].as_dealt, self._rounds[index].events[:made]
        game = self._game if step == latest else _after(as_dealt, events)
        round_over = len(game.scores) > index
        table = game.finished_round(index) if round_over else game
        view, seats = table.view(self.person), range(self.rules.players)
        may_move = step == latest and self.waiting_for == "person"
        return {
            "step": step,
            "latest": latest,
            "waiting_for": self.waiting_for,
            "over": self.over,
            "replaced_by": self.replaced_by,
            "rules": self.rules.to_dict() | {"hand_size": self.rules.tiles_each},
            "person": self.person,
            "names": self.names,
            "rivals": [sitter.rival for sitter in self._seating],
            "vacancies": [seat.vacancy for seat in self.seats],
            "engines": self._engines,
            "engine": view.engine,
            "engine_layer": view.engine_laid_by,
            "to_move": None if round_over else view.to_move,
            "phase": view.phase,
            "trains": view.trains,
            "ends": view.ends,
            "open_trains": view.open_trains,
            "pending_double": view.pending_double,
            "boneyard": view.boneyard,
            "hand_sizes": view.hand_sizes,
            "hand": view.hand,
            "hands": [table.hand(seat) for seat in seats] if round_over or self.over else None,
            "legal": [describe_move(move) for move in view.legal_moves()] if may_move else [],
            "log": [describe_move(move) | {"seat": seat, "kind": kind} for seat, move, kind in events],
            "scores": game.scores,
            "totals": game.totals,
            "winners": game.winners,
        }

    @property
    def _seating(self) -> list[Sitter]:
        return [seat.sitter for seat in self.seats]

    def _locate(self, step: int) -> tuple[int, int]:
        """The round that a step belongs to, and how many of its moves had been made."""
        index = 0
        while step > len(self._rounds[index].events):
            step -= len(self._rounds[index].events) + 1
            index += 1
        return index, step

    def _begin_round(self) -> None:
        self._rounds.append(_Round(self._game.clone(), []))

    def _play(self, move: Move | str) -> None:
        seat = self._game.seat
        phase = self._game.view(seat).phase
        made = Move.parse(move)
        self._game.play(made)
        kind = _KINDS_OF_PASS.get(phase, "pass") if made.kind == "pass" else made.kind
        self._rounds[-1].events.append(_Event(seat, made, kind))


def _after(as_dealt: Game, events: Sequence[_Event]) -> Game:
    game = as_dealt.clone()
    for event in events:
        game.play(event.move)
    return game


def describe_move(move: Move) -> dict[str, Any]:
    return {"move": str(move), "kind": move.kind, "tile": move.tile, "train": move.train}
