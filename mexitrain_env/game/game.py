"""One match, played a move at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import IllegalMove, MexitrainError
from ..files import PathLike, read_json, write_atomically
from . import stepping
from .checks import check_integer, check_seed
from .deals import check_deals, tiles_of
from .explain import illegal_move
from .notation import Move, Tile, decode_move, encode_move, tiles_in
from .rules import Rules, copy_of, new_arrays, rules_with
from .sampling.dealer import deals_for
from .snapshot import moves_for
from .view import View

Step = tuple[int, int]  # the mover, and the move as a kernel integer


class Game:
    """A match of Mexican Train. The next round is dealt by itself.

    The `seed` decides the deals, whatever the players do. `deals` gives them outright, one list of
    tiles for each round; with a seed as well, it may stop short. `only_round` plays that round alone.
    """

    # Only a game that was sampled from a view can lack its beginning.
    _recordable = True
    _laid_before: tuple[int, ...] | None = None  # its first round's plays, where the view had no history

    def __init__(
        self,
        rules: Rules | None = None,
        seed: int | None = None,
        *,
        deals: Sequence[Sequence[Any]] | None = None,
        only_round: int | None = None,
    ) -> None:
        self._rules = rules = rules_with(rules)
        self._seed = check_seed(seed)
        self._rounds = range(rules.round_count)
        if only_round is not None:
            only_round = check_integer("only_round", only_round, 0, rules.round_count - 1)
            self._rounds = range(only_round, only_round + 1)
        # The lists that a clone shares are replaced, never changed. Only `_steps` grows in place.
        self._decks = [] if deals is None else check_deals(rules, deals, self._rounds, seed is not None)
        self._scores: list[list[int]] = []
        self._finished: list[list[Step]] = []
        self._steps: list[Step] = []
        self._tables, hands, decks = new_arrays(rules, 1)
        self._hands, self._deck = hands[0], decks[0]
        self._round = self._rounds[0]
        stepping.begin(self._tables, self._hands, self._deck, self._seed, self._round, self._rounds[-1])
        self._seat = int(self._tables[0]["seat"])
        self._over = False
        self._settle_deal()

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def seat(self) -> int:
        """The seat to move, or the one that moved last when the game is over."""
        return self._seat

    @property
    def over(self) -> bool:
        return self._over

    @property
    def round(self) -> int:
        """The round in play, counted from 0."""
        return self._round

    @property
    def scores(self) -> list[list[int]]:
        """Each seat's score, for each finished round."""
        return [list(scores) for scores in self._scores]

    @property
    def totals(self) -> list[int]:
        return self._tables[0]["totals"][: self._rules.players].tolist()

    @property
    def winners(self) -> list[int]:
        """The seats with the lowest total; none until the game is over."""
        seats = stepping.winning_seats(self._tables) if self._over else 0
        return [seat for seat in range(self._rules.players) if seats >> seat & 1]

    @property
    def history(self) -> list[list[tuple[int, Move]]]:
        """For each round begun, who made which move."""
        return [
            [(seat, decode_move(move)) for seat, move in steps] for steps in [*self._finished, self._steps]
        ]

    def hand(self, seat: int) -> list[Tile]:
        return tiles_in(self._hands[self._check_seat(seat)])

    def legal_moves(self) -> list[Move]:
        return moves_for(self._tables, self._hands[self._seat])

    def view(self, seat: int) -> View:
        """All that this seat may know, and nothing else."""
        seat = self._check_seat(seat)
        table, hand = self._tables.tobytes(), self._hands[seat].copy()
        movers, moves = zip(*self._steps, strict=True) if self._steps else ((), ())
        if self._laid_before is not None and not self._finished:
            return View(self._rules, seat, table, hand, self._laid_before + moves)
        return View(self._rules, seat, table, hand, moves, movers)

    def play(self, move: Move | str) -> None:
        """Make a move, given as a Move or its notation. An IllegalMove leaves the game as it was."""
        self._play_code(encode_move(move))

    def clone(self) -> Game:
        """An independent copy, which goes on exactly as this game would."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin._tables = copy_of(self._tables)
        twin._hands, twin._deck, twin._steps = self._hands.copy(), self._deck.copy(), self._steps.copy()
        return twin

    def resample(self, seat: int, seed: int | None = None) -> Game:
        """A copy in which the tiles hidden from a seat, and all later deals, are dealt afresh.

        The seat's view is the same, and so is every move made so far: a rival that had to draw
        gets no tile that it would then have had to play.
        """
        view, seed, twin = self.view(seat), check_seed(seed), self.clone()
        if not self._over:
            deals = deals_for(view, seed)
            # Unlike its view, a seat remembers which of its tiles it was dealt and which it drew.
            deck = np.where(deals.owners == view.seat, self._deck, deals.decks[0])
            twin._hands, twin._deck, twin._seed = deals.hands[0], deck, deals.later_seed
            twin._decks = [*self._decks[: len(self._finished)], deck.tobytes()]
        return twin

    def finished_round(self, index: int) -> Game:
        """The round behind `scores[index]`, as a game of its own that shows how the table was left."""
        if not self._scores:
            raise MexitrainError("no round has finished yet")
        index = check_integer("index", index, -len(self._scores), len(self._scores) - 1) % len(self._scores)
        if index == 0 and self._laid_before is not None:
            raise MexitrainError(
                "that round was sampled from a view with no history, so it cannot be replayed"
            )
        game = Game(self._rules, deals=[tiles_of(self._decks[index])], only_round=self._rounds[index])
        for _, move in self.history[index]:
            game.play(move)
        return game

    def to_record(self) -> dict[str, Any]:
        """The whole game so far, in plain JSON types. It reveals every hidden tile."""
        from .record import new_record  # It needs pydantic, which is slow to import.

        if not self._recordable:
            raise MexitrainError(
                "this game was sampled from a view that does not tell how the match began, so it has no "
                "record. Pickle it, or sample with game.resample(seat), which keeps the earlier rounds"
            )
        only_round = self._rounds[0] if len(self._rounds) < self._rules.round_count else None
        deals = [tiles_of(deck) for deck in self._decks]
        moves = [[move for _, move in steps] for steps in self.history]
        return new_record(self._rules, self._seed, only_round, deals, moves, self.scores)

    @classmethod
    def from_record(cls, record: Mapping[str, Any], source: str = "record") -> Game:
        """Replay a record. `source` names it in errors."""
        from .record import RecordDocument

        document = RecordDocument.open(record, source)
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
        state = "over" if self._over else f"round {self._round}, seat {self._seat} to move"
        return f"<Game of {self._rules.players} players: {state}, totals {self.totals}>"

    @classmethod
    def _behind(cls, view: View, seed: int) -> Game:
        """See `View.sample_game`."""
        deals, game = deals_for(view, seed), object.__new__(cls)
        game._rules, game._seed, game._tables = view.rules, deals.later_seed, copy_of(view._tables)
        game._hands, game._deck, game._decks = deals.hands[0], deals.decks[0], [deals.decks.tobytes()]
        game._seat, game._round, game._over = view.to_move, view.round, view.over
        game._rounds = range(game._round, game._round + view.rounds_left + 1)
        game._scores, game._finished, game._steps = [], [], []
        if view._movers is None:
            game._laid_before = tuple(view._moves)
        else:
            game._steps = list(zip(view._movers, view._moves, strict=True))
        from_the_start = len(game._rounds) in (1, view.rules.round_count) and not any(view.totals)
        game._recordable = from_the_start and view._movers is not None and not game._over
        return game

    def _from_the_start(self) -> Game:
        """A new game with the same deals."""
        return Game.from_record(self.to_record() | {"moves": [], "scores": None, "checksum": None})

    def _check_seat(self, seat: int) -> int:
        if type(seat) is int and 0 <= seat < self._rules.players:
            return seat
        return check_integer("seat", seat, 0, self._rules.players - 1)

    def _play_code(self, code: int) -> bool:
        """Make a move given as a kernel integer, and say whether it ended a round."""
        move, seat, now = stepping.try_move(self._tables, self._hands, self._deck, self._seed, code)
        if move == stepping.ILLEGAL:
            raise illegal_move(self.view(self._seat), decode_move(code))
        self._steps.append((self._seat, move))
        if seat != stepping.NOBODY and now == self._round:
            self._seat = seat
            return False
        self._scores = [*self._scores, self._tables[0]["scores"][: self._rules.players].tolist()]
        self._over = seat == stepping.NOBODY
        if not self._over:
            self._finished, self._steps = [*self._finished, self._steps], []
            self._seat, self._round = seat, now
            self._settle_deal()
        return True

    def _settle_deal(self) -> None:
        """A round has just been dealt from the seed: keep that deal, or use the one that was given."""
        index = len(self._finished)
        if index < len(self._decks):
            self._deck[:] = np.frombuffer(self._decks[index], np.int16)
            stepping.deal_again(self._tables, self._hands, self._deck)
            self._seat = int(self._tables[0]["seat"])
        else:
            self._decks = [*self._decks, self._deck.tobytes()]

    def _replay_round(self, index: int, moves: list[Any]) -> None:
        for place, move in enumerate(moves):
            try:
                if len(self._scores) != index:
                    early = len(self._scores) < index
                    raise IllegalMove(
                        "the round before has not ended" if early else "the round has already ended"
                    )
                self.play(move)
            except IllegalMove as error:
                raise MexitrainError(f"moves[{index}][{place}]: {error}") from None
