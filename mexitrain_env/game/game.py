"""One match, played a move at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import IllegalMove, MexitrainError
from ..files import PathLike, read_json, write_atomically
from . import kernels
from .checks import check_integer, check_seed
from .deals import check_deals, tiles_of
from .determinize import deals_for
from .explain import illegal_move
from .notation import Move, Tile, decode_move, encode_move, tiles_in
from .rules import Rules, copy_of, new_arrays, rules_with
from .state import GameState
from .view import View, moves_for


class Game:
    """A match of Mexican Train. The next round is dealt by itself.

    The `seed` decides the deals, whatever the players do. `deals` gives them outright, one list of
    tiles for each round; with a seed as well, it may stop short. `only_round` plays that round alone.
    """

    def __init__(
        self,
        rules: Rules | None = None,
        seed: int | None = None,
        *,
        deals: Sequence[Sequence[Any]] | None = None,
        only_round: int | None = None,
    ) -> None:
        rules, own_seed = rules_with(rules), check_seed(seed)
        rounds = range(rules.round_count)
        if only_round is not None:
            only_round = check_integer("only_round", only_round, 0, rules.round_count - 1)
            rounds = range(only_round, only_round + 1)
        given = [] if deals is None else check_deals(rules, deals, rounds, seed is not None)
        tables, hands, decks = new_arrays(rules, 1)
        kernels.begin(tables, hands[0], decks[0], own_seed, rounds[0], rounds[-1])
        self.state = GameState(rules, own_seed, rounds, (tables, hands[0], decks[0]), given)
        self.state.settle_deal()

    @property
    def rules(self) -> Rules:
        return self.state.rules

    @property
    def seat(self) -> int:
        """The seat to move, or the one that moved last when the game is over."""
        return self.state.seat

    @property
    def over(self) -> bool:
        return self.state.over

    @property
    def round(self) -> int:
        """The round in play, counted from 0."""
        return self.state.round

    @property
    def scores(self) -> list[list[int]]:
        """Each seat's score, for each finished round."""
        return [list(scores) for scores in self.state.scores]

    @property
    def totals(self) -> list[int]:
        return self.state.tables[0]["totals"][: self.state.rules.players].tolist()

    @property
    def winners(self) -> list[int]:
        """The seats with the lowest total; none until the game is over."""
        seats = kernels.winning_seats(self.state.tables) if self.state.over else 0
        return [seat for seat in range(self.state.rules.players) if seats >> seat & 1]

    @property
    def history(self) -> list[list[tuple[int, Move]]]:
        """For each round begun, who made which move."""
        return [
            [(seat, decode_move(move)) for seat, move in steps]
            for steps in [*self.state.finished, self.state.steps]
        ]

    def hand(self, seat: int) -> list[Tile]:
        return tiles_in(self.state.hands[self._check_seat(seat)])

    def legal_moves(self) -> list[Move]:
        return moves_for(self.state.tables, self.state.hands[self.state.seat])

    def view(self, seat: int) -> View:
        """All that this seat may know, and nothing else."""
        seat = self._check_seat(seat)
        return View(self.state.rules, seat, self.state.seen_by(seat))

    def play(self, move: Move | str) -> None:
        """Make a move, given as a Move or its notation. An IllegalMove leaves the game as it was."""
        code = encode_move(move)
        if not self.state.try_move(code):
            raise illegal_move(self.view(self.seat), decode_move(code))

    def clone(self) -> Game:
        """An independent copy, which goes on exactly as this game would."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin.state = self.state.copy()
        return twin

    def resample(self, seat: int, seed: int | None = None) -> Game:
        """A copy in which the tiles hidden from a seat, and all later deals, are dealt afresh.

        The seat's view is the same, and so is every move made so far: a rival that had to draw
        gets no tile that it would then have had to play.
        """
        view, seed, twin = self.view(seat), check_seed(seed), self.clone()
        if not self.state.over:
            deals = deals_for(view, seed)
            # Unlike its view, a seat remembers which of its tiles it was dealt and which it drew.
            deck = np.where(deals.owners == view.seat, self.state.deck, deals.decks[0])
            twin.state.hands, twin.state.deck, twin.state.seed = deals.hands[0], deck, deals.later_seed
            twin.state.decks = [*self.state.decks[: len(self.state.finished)], deck.tobytes()]
        return twin

    def finished_round(self, index: int) -> Game:
        """The round behind `scores[index]`, as a game of its own that shows how the table was left."""
        if not self.state.scores:
            raise MexitrainError("no round has finished yet")
        index = check_integer("index", index, -len(self.state.scores), len(self.state.scores) - 1) % len(
            self.state.scores
        )
        if index == 0 and self.state.laid_before is not None:
            raise MexitrainError(
                "that round was sampled from a view with no history, so it cannot be replayed"
            )
        game = Game(
            self.state.rules, deals=[tiles_of(self.state.decks[index])], only_round=self.state.rounds[index]
        )
        for _, move in self.history[index]:
            game.play(move)
        return game

    def to_record(self) -> dict[str, Any]:
        """The whole game so far, in plain JSON types. It reveals every hidden tile."""
        from .record import new_record  # It needs pydantic, which is slow to import.

        if not self.state.recordable:
            raise MexitrainError(
                "this game was sampled from a view that does not tell how the match began, so it has no "
                "record. Pickle it, or sample with game.resample(seat), which keeps the earlier rounds"
            )
        only_round = self.state.rounds[0] if len(self.state.rounds) < self.state.rules.round_count else None
        deals = [tiles_of(deck) for deck in self.state.decks]
        moves = [[move for _, move in steps] for steps in self.history]
        return new_record(self.state.rules, self.state.seed, only_round, deals, moves, self.scores)

    @classmethod
    def from_record(cls, record: Mapping[str, Any], source: str = "record") -> Game:
        """Replay a record. `source` names it in errors."""
        from .record import RecordSchema

        document = RecordSchema.open(record, source)
        try:
            game = cls(
                document.rules.to_rules(), document.seed, deals=document.deals, only_round=document.only_round
            )
            for index, moves in enumerate(document.moves):
                game._replay_round(index, moves)
            if document.scores not in (None, game.scores):
                raise MexitrainError(f"scores: the moves give {game.scores}. The record has been altered")
            if document.checksum and document.checksum.strip().lower() != game.to_record()["checksum"]:
                raise MexitrainError(
                    "checksum: does not match, so the record is damaged. If you edited it, remove this key"
                )
        except MexitrainError as error:
            raise MexitrainError(f"{source}: {error}") from None
        return game

    def save(self, path: PathLike) -> None:
        """Write the record as JSON."""
        from .record import record_text

        write_atomically(path, record_text(self.to_record()).encode())

    @classmethod
    def load(cls, path: PathLike) -> Game:
        return cls.from_record(read_json(path), str(path))

    __copy__ = clone

    def __deepcopy__(self, _memo: dict[int, Any]) -> Game:
        return self.clone()

    def __repr__(self) -> str:
        state = "over" if self.state.over else f"round {self.state.round}, seat {self.state.seat} to move"
        return f"<Game of {self.state.rules.players} players: {state}, totals {self.totals}>"

    def _check_seat(self, seat: int) -> int:
        if type(seat) is int and 0 <= seat < self.state.rules.players:
            return seat
        return check_integer("seat", seat, 0, self.state.rules.players - 1)

    def _replay_round(self, index: int, moves: list[Any]) -> None:
        for place, move in enumerate(moves):
            try:
                if len(self.state.scores) != index:
                    early = len(self.state.scores) < index
                    raise IllegalMove(
                        "the round before has not ended" if early else "the round has already ended"
                    )
                self.play(move)
            except IllegalMove as error:
                raise MexitrainError(f"moves[{index}][{place}]: {error}") from None


def sample_game(view: View, seed: int) -> Game:
    """Deal a whole game behind a view. See `View.sample_game`."""
    deals, seen, game = deals_for(view, seed), view.state, object.__new__(Game)
    rounds = range(view.round, view.round + view.rounds_left + 1)
    arrays = copy_of(seen.tables), deals.hands[0], deals.decks[0]
    game.state = state = GameState(view.rules, deals.later_seed, rounds, arrays, [deals.decks.tobytes()])
    state.over = view.over
    if seen.movers is None:
        state.laid_before = tuple(seen.moves)
    else:
        state.steps = list(zip(seen.movers, seen.moves, strict=True))
    is_whole = len(rounds) in (1, view.rules.round_count) and not any(view.totals)
    state.recordable = is_whole and seen.movers is not None and not state.over
    return game


def from_the_start(game: Game) -> Game:
    """Return a new game with the same deals and no moves."""
    return Game.from_record(game.to_record() | {"moves": [], "scores": None, "checksum": None})
