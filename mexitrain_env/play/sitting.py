"""One person's match against rivals, as the steps that the page shows.

Every move is a step, and so is every deal. `frame` alone decides what the page may see of one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..bots.bot import Bot
from ..errors import MexitrainError
from ..game.checks import check_integer
from ..game.game import Game
from ..game.notation import Move
from ..game.view import View

PERSON = 0

# The three things that `pass` can mean, by the phase in which it is said.
_KINDS_OF_PASS = {"chain": "stop", "knock": "silence"}


class _Event(NamedTuple):
    seat: int
    move: Move
    kind: str


class _Round(NamedTuple):
    as_dealt: Game
    events: list[_Event]


class Sitting:
    """It takes up `game` where it stands. `rivals` has a bot for each seat after the person's."""

    def __init__(self, game: Game, rivals: Sequence[Bot], names: Sequence[str]) -> None:
        for bot in rivals:
            bot.check_table(game.rules)
        self._rivals, self._names = list(rivals), list(names)
        self._game = game._from_the_start()
        start = self._game.view(PERSON)
        self._engines = [start.engine - index for index in range(start.rounds_left + 1)]
        self._rounds: list[_Round] = []
        for moves in game.history:
            self._begin_round()
            for _, move in moves:
                self._play(move)

    @property
    def latest(self) -> int:
        """The number of the step that the match has reached."""
        return sum(len(events) + 1 for _, events in self._rounds) - 1

    @property
    def waiting_for(self) -> str:
        """Who or what makes the next step: "person", "rival", "deal" or "nobody"."""
        if self._game.over:
            return "nobody"
        if len(self._game.scores) == len(self._rounds):
            return "deal"
        return "person" if self._game.seat == PERSON else "rival"

    def advance(self, move: str | None) -> None:
        """Make the person's move or, given none, the next rival's move or the next deal."""
        waiting_for = self.waiting_for
        if waiting_for == "nobody":
            raise MexitrainError("the match is over. Start a new one")
        # Off its turn, the person's move would be tried with a rival's hand, and the refusal would show it.
        if (move is None) == (waiting_for == "person"):
            raise MexitrainError("move: it is your turn" if move is None else "move: it is not your turn")
        if waiting_for == "deal":
            self._begin_round()
        else:
            seat = self._game.seat
            self._play(self._rivals[seat - 1].choose(self._game.view(seat)) if move is None else move)

    def view_for_hint(self) -> View:
        if self.waiting_for != "person":
            raise MexitrainError("it is not your turn, so there is no hint")
        return self._game.view(PERSON)

    def to_record(self) -> dict[str, Any]:
        return self._game.to_record()

    def frame(self, step: int | None = None) -> dict[str, Any]:
        """The table at a step, or the latest. Rivals' tiles show at a round's end, and after the match."""
        latest = self.latest
        step = latest if step is None else check_integer("step", step, 0, latest)
        index, made = self._locate(step)
        events = self._rounds[index].events[:made]
        game = self._rounds[index].as_dealt.clone()
        for event in events:
            game.play(event.move)
        round_over = len(game.scores) > index
        table = game.finished_round(index) if round_over else game
        view, seats = table.view(PERSON), range(game.rules.players)
        return {
            "step": step,
            "latest": latest,
            "waiting_for": self.waiting_for,
            "names": self._names,
            "engines": self._engines,
            "engine": view.engine,
            "to_move": None if round_over else view.to_move,
            "phase": view.phase,
            "trains": view.trains,
            "ends": view.ends,
            "open_trains": view.open_trains,
            "pending_double": view.pending_double,
            "boneyard": view.boneyard,
            "hand_sizes": view.hand_sizes,
            "hand": view.hand,
            "hands": [table.hand(seat) for seat in seats] if round_over or self._game.over else None,
            "legal": [describe_move(move) for move in view.legal_moves()] if step == latest else [],
            "log": [describe_move(move) | {"seat": seat, "kind": kind} for seat, move, kind in events],
            "scores": game.scores,
            "totals": game.totals,
            "winners": game.winners,
        }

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


def describe_move(move: Move) -> dict[str, Any]:
    return {"move": str(move), "kind": move.kind, "tile": move.tile, "train": move.train}
