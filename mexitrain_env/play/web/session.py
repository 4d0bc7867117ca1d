"""One person's match, as the steps that the page shows.

Every move is a step, and so is every deal. `Session.frame` alone decides what the page may see.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...bots.seat import SeatedBot
from ...errors import MexitrainError
from ...game.checks import check_integer
from ...game.explain import deal_in_words, draws_for_engine
from ...game.game import Game, from_the_start
from ...game.notation import Move
from ...game.record import Sitter, with_seating
from ..registry import Registry
from ..seating import names_at, person_in

# In these phases, `pass` does not open a train.
_KINDS_OF_PASS = {"chain": "stop", "knock": "silence"}


class _Event(NamedTuple):
    seat: int
    move: Move
    kind: str
    dead: bool  # The move was a double whose every cover is already on the table.


class _Round(NamedTuple):
    as_dealt: Game
    events: list[_Event]


class Session:
    """A match between one person and bots.

    Args:
        game: The match so far. It is copied.
        seating: Who has each seat.
        registry: The bots on offer. A seat whose bot is not among them is vacant.
        dealt: Whether the person has seen the deal of a round in which nobody has moved yet. If not, the
            session starts at the end of the round before.
    """

    def __init__(self, game: Game, seating: Sequence[Sitter], registry: Registry, dealt: bool) -> None:
        self.rules, self.person = game.rules, person_in(seating)
        self.seating = list(seating)
        self.vacancies: list[str | None] = [None] * len(seating)  # why each vacant seat has no bot
        self.tabs: dict[int, str] = {}  # the tab that went on from each step
        self._registry = registry
        self._bots: dict[tuple[str, int], SeatedBot] = {}
        for seat, sitter in enumerate(seating):
            self.set_seat(seat, sitter)

        self._game = from_the_start(game)
        start = self._game.view(self.person)
        self._engines = [start.engine - index for index in range(start.rounds_left + 1)]
        self._rounds: list[_Round] = []
        for moves in game.history:
            if moves or dealt or not self._rounds:
                self.advance(None)
            for _, move in moves:
                self.advance(move)

    @property
    def names(self) -> list[str]:
        """The name of each seat."""
        return names_at(self.seating)

    @property
    def latest(self) -> int:
        """The number of the step that the match has reached."""
        return sum(len(events) + 1 for _, events in self._rounds) - 1

    @property
    def rounds_dealt(self) -> int:
        """How many deals the person has been shown. Between rounds, the game itself is one deal ahead."""
        return len(self._rounds)

    @property
    def waiting_for(self) -> str:
        """Who or what makes the next step: "person", "rival", "deal", "seating" or "nobody"."""
        if self.over:
            return "nobody"
        if any(self.vacancies):
            return "seating"
        if len(self._game.scores) == self.rounds_dealt:
            return "deal"
        return "person" if self._game.seat == self.person else "rival"

    @property
    def over(self) -> bool:
        """Whether the match has ended."""
        return self._game.over

    def game(self) -> Game:
        """Return a copy of the game, which another thread may read."""
        return self._game.clone()

    def set_seat(self, seat: int, sitter: Sitter) -> None:
        """Give a seat to the bot that a label names, or leave it vacant if that bot is not on offer."""
        self.seating[seat], self.vacancies[seat] = sitter, None
        if sitter.rival is not None:
            try:
                offered = self._registry.sitter(self._registry.match(sitter))
                self.seating[seat] = offered.model_copy(update={"name": sitter.name})
            except MexitrainError as error:
                self.vacancies[seat] = str(error)

    def bot(self, name: str, seat: int) -> SeatedBot:
        """Return this match's own player for a seat, as an opponent or as the person's adviser."""
        if (name, seat) not in self._bots:
            self._bots[name, seat] = SeatedBot(self._registry.players[name], seat)
        return self._bots[name, seat]

    def advance(self, move: Move | str | None) -> None:
        """Make a move for the seat whose turn it is or, given None, show the next deal."""
        if move is None:
            self._rounds.append(_Round(self._game.clone(), []))
            return
        seat, made, events = self._game.seat, Move.parse(move), self._rounds[-1].events
        kind = _KINDS_OF_PASS.get(self._game.view(seat).phase, "pass") if made.kind == "pass" else made.kind
        self._game.play(made)
        dead = False
        if made.tile and made.tile.near == made.tile.far:
            covers = sum(made.tile.far in (event.move.tile or ()) for event in events)
            dead = covers == self.rules.max_pip
        events.append(_Event(seat, made, kind, dead))

    def to_record(self) -> dict[str, Any]:
        """Return the match's record, with its seating."""
        return with_seating(self._game.to_record(), self.seating)

    def frame(self, step: int | None = None) -> dict[str, Any]:
        """Return the table at a step, or at the latest one, in JSON types.

        The opponents' tiles are in it only at the end of a round, and at every step after the match.
        """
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
            "rules": self.rules.to_dict() | {"hand_size": self.rules.tiles_each},
            "person": self.person,
            "names": self.names,
            "rivals": [sitter.rival for sitter in self.seating],
            "vacancies": self.vacancies,
            "engines": self._engines,
            "engine": view.engine,
            "engine_layer": view.engine_laid_by,
            "engine_draws": draws_for_engine(view),
            "deal": deal_in_words(view, self.names),
            "to_move": None if round_over else view.to_move,
            "phase": view.phase,
            "first_turn": view.first_turn,
            "trains": view.trains,
            "ends": view.ends,
            "open_trains": view.open_trains,
            "pending_double": view.pending_double,
            "boneyard": view.boneyard,
            "hand_sizes": view.hand_sizes,
            "hand": view.hand,
            "hands": [table.hand(seat) for seat in seats] if round_over or self.over else None,
            "legal": [describe_move(move) for move in view.legal_moves()] if may_move else [],
            "log": [
                describe_move(move) | {"seat": seat, "kind": kind, "dead": dead}
                for seat, move, kind, dead in events
            ],
            "scores": game.scores,
            "totals": game.totals,
            "winners": game.winners,
        }

    def _locate(self, step: int) -> tuple[int, int]:
        """Return the round that a step belongs to, and how many of its moves had been made."""
        index = 0
        while step > len(self._rounds[index].events):
            step -= len(self._rounds[index].events) + 1
            index += 1
        return index, step


def describe_move(move: Move) -> dict[str, Any]:
    """Return a move's notation and its parts, in JSON types."""
    return {"move": str(move), "kind": move.kind, "tile": move.tile, "train": move.train}


def _after(as_dealt: Game, events: Sequence[_Event]) -> Game:
    game = as_dealt.clone()
    for event in events:
        game.play(event.move)
    return game
