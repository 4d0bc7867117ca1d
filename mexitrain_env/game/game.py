"""`Game`, which plays a match one move at a time, and `View`, which is one seat's knowledge of it.

The two share a module because each makes the other: `Game.view` and `View.sample_game`.
"""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from ..core.table import OVER, Array
from ..encoding.actions import action_count
from ..encoding.layout import Layout
from ..encoding.observations import OBSERVERS
from ..errors import IllegalMove, MexitrainError
from ..files import PathLike, read_json, write_atomically
from . import kernels
from .checks import check_action, check_choice, check_integer, check_seed, check_switch
from .deals import check_deals, tiles_of
from .determinize import deals_for
from .explain import illegal_move
from .notation import Move, Tile, Train, decode_move, encode_move, tiles_in, train_index
from .rules import Rules, copy_of, new_arrays, rules_with
from .state import NO_LOG, PHASES, VIEW_VERSION, GameState, InfoState, moves_for, observation_of

# Pydantic, Pillow and Rich are slow to import, so the modules that use them are imported where needed.

_NOT_PLAYS: tuple[Literal["draw", "pass", "knock"], ...] = ("draw", "pass", "knock")


class Game:
    """A match of Mexican Train, in which every move is checked. Seats and rounds count from 0.

    When a round ends, the next one is dealt at once. `print(game)` shows the table with every hand face up,
    and a notebook shows it as a picture. A game can be copied and pickled at any point. To keep one across
    releases, `save` it.

    Args:
        rules: The rules, or None for the default ones.
        seed: Decides every deal, whatever the players do. None picks a fresh seed.
        deals: A list of tiles for each round: the hands in seat order, and then the boneyard. If there is
            also a `seed`, the list may stop short, and the seed deals the remaining rounds.
        only_round: Play this one round instead of the whole match.

    Raises:
        MexitrainError: If an argument is invalid, or a deal does not list each tile once.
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
        """The rules of the match."""
        return self.state.rules

    @property
    def seat(self) -> int:
        """The seat to move, or the one that moved last if the game is over."""
        return self.state.seat

    @property
    def over(self) -> bool:
        """Whether the last round has ended."""
        return self.state.over

    @property
    def round(self) -> int:
        """The round in play, counted from 0."""
        return self.state.round

    @property
    def scores(self) -> list[list[int]]:
        """For each finished round, each seat's score."""
        return [list(scores) for scores in self.state.scores]

    @property
    def totals(self) -> list[int]:
        """Each seat's total over the finished rounds."""
        return self.state.tables[0]["totals"][: self.rules.players].tolist()

    @property
    def winners(self) -> list[int]:
        """The seats with the lowest total. It is empty until the game is over."""
        totals = self.totals
        return [seat for seat, total in enumerate(totals) if self.over and total == min(totals)]

    @property
    def history(self) -> list[list[tuple[int, Move]]]:
        """For each round that has begun, its `(seat, move)` pairs in order."""
        rounds = [*self.state.finished, self.state.steps]
        return [[(seat, decode_move(move)) for seat, move in steps] for steps in rounds]

    def hand(self, seat: int) -> list[Tile]:
        """Look at a hand. A player should use its `view` instead.

        Args:
            seat: Any seat.

        Returns:
            The seat's tiles, highest first.

        Raises:
            MexitrainError: If there is no such seat.
        """
        return tiles_in(self.state.hands[self._check_seat(seat)])

    def legal_moves(self) -> list[Move]:
        """List the moves that the seat to move may make.

        Returns:
            The moves, in the order of their action numbers. There are none once the game is over.
        """
        return moves_for(self.state.tables, self.state.hands[self.state.seat])

    def view(self, seat: int) -> View:
        """Take a snapshot of everything that a seat may know, and nothing else.

        Args:
            seat: Any seat, on or off its turn.

        Returns:
            The seat's view, which later moves do not change.

        Raises:
            MexitrainError: If there is no such seat.
        """
        seat = self._check_seat(seat)
        return View(self.state.rules, seat, self.state.seen_by(seat))

    def play(self, move: Move | str) -> None:
        """Make a move for the seat to move.

        Args:
            move: A `Move`, or its notation, such as `"12-5@0"` or `"draw"`.

        Raises:
            IllegalMove: If the move is unreadable or illegal. The game is left unchanged.
        """
        code = encode_move(move)
        if not self.state.try_move(code):
            raise illegal_move(self.view(self.seat), decode_move(code))

    def clone(self) -> Game:
        """Copy the game.

        Returns:
            An independent game, with the same hidden tiles and the same deals to come.
        """
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin.state = self.state.copy()
        return twin

    def resample(self, seat: int, seed: int | None = None) -> Game:
        """Deal the tiles that a seat cannot see, and all later rounds, afresh.

        This samples as `View.sample_game` does, but keeps the earlier rounds and the order of the seat's own
        draws, so the result has a record that replays.

        Args:
            seat: The seat whose view stays the same.
            seed: Decides the new deal. None picks a fresh seed.

        Returns:
            A new game, in which every move made so far is still legal.

        Raises:
            MexitrainError: If the seat or the seed is invalid.
        """
        view, seed, twin = self.view(seat), check_seed(seed), self.clone()
        if not self.over:
            deals = deals_for(view, seed)
            # Unlike its view, a seat remembers which of its tiles it was dealt and which it drew.
            deck = np.where(deals.owners == view.seat, self.state.deck, deals.decks[0])
            twin.state.hands, twin.state.deck, twin.state.seed = deals.hands[0], deck, deals.later_seed
            twin.state.decks = [*self.state.decks[: len(self.state.finished)], deck.tobytes()]
        return twin

    def finished_round(self, index: int) -> Game:
        """Replay one finished round, to see how its table and hands were left.

        Args:
            index: An index into `scores`. It may be negative.

        Returns:
            A finished game of that round alone.

        Raises:
            MexitrainError: If there is no such round, or it was sampled from a view with no history.
        """
        state, count = self.state, len(self.state.scores)
        if not count:
            raise MexitrainError("no round has finished yet")
        index = check_integer("index", index, -count, count - 1) % count
        if index == 0 and state.laid_before is not None:
            raise MexitrainError(
                "that round was sampled from a view with no history, so it cannot be replayed"
            )
        game = Game(self.rules, deals=[tiles_of(state.decks[index])], only_round=state.rounds[index])
        for _, move in self.history[index]:
            game.play(move)
        return game

    def to_record(self) -> dict[str, Any]:
        """Write the whole game so far as a record, which reveals every hidden tile.

        Returns:
            A mapping of JSON types, for `from_record`.

        Raises:
            MexitrainError: If the game was sampled from a view that does not tell how the match began.
        """
        from .record import new_record

        state = self.state
        if not state.recordable:
            raise MexitrainError(
                "this game was sampled from a view that does not tell how the match began, so it has no "
                "record. Pickle it, or sample with game.resample(seat), which keeps the earlier rounds"
            )
        deals = [tiles_of(deck) for deck in state.decks]
        moves = [[move for _, move in steps] for steps in self.history]
        return new_record(self.rules, state.seed, _only_round(self), deals, moves, self.scores)

    @classmethod
    def from_record(cls, record: Mapping[str, Any], source: str = "record") -> Game:
        """Replay a record, checking every move.

        Args:
            record: A record, as `to_record` gives it.
            source: What to call the record in errors.

        Returns:
            The game, at the point where the record ends.

        Raises:
            MexitrainError: If the record is malformed, has an illegal move, or does not match its checksum.
        """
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
        """Write the game's record as JSON. A crash during the write leaves any old file whole.

        Args:
            path: The file to write or replace.

        Raises:
            MexitrainError: If the game has no record, or the file cannot be written.
        """
        from .record import record_text

        write_atomically(path, record_text(self.to_record()).encode())

    @classmethod
    def load(cls, path: PathLike) -> Game:
        """Read a record from a file, and replay it.

        Args:
            path: A file written by `save`, the terminal, the browser or `mexitrain eval --games`.

        Returns:
            The game, at the point where the record ends.

        Raises:
            MexitrainError: If the file cannot be read, or is not a valid record.
        """
        return cls.from_record(read_json(path), str(path))

    __copy__ = clone

    def __deepcopy__(self, _memo: dict[int, Any]) -> Game:
        return self.clone()

    def __repr__(self) -> str:
        state = "over" if self.over else f"round {self.round}, seat {self.seat} to move"
        return f"<Game of {self.rules.players} players: {state}, totals {self.totals}>"

    def __str__(self) -> str:
        return _as_text(self.view(self.seat), all_hands(self))

    def _repr_png_(self) -> bytes:
        return _as_png(self.view(self.seat), all_hands(self))

    def _check_seat(self, seat: int) -> int:
        if type(seat) is int and 0 <= seat < self.state.rules.players:
            return seat
        return check_integer("seat", seat, 0, self.rules.players - 1)

    def _replay_round(self, index: int, moves: list[Any]) -> None:
        for place, move in enumerate(moves):
            try:
                if len(self.state.scores) < index:
                    raise IllegalMove("the round before has not ended")
                if len(self.state.scores) > index:
                    raise IllegalMove("the round has already ended")
                self.play(move)
            except IllegalMove as error:
                raise MexitrainError(f"moves[{index}][{place}]: {error}") from None


class View:
    """One seat's information state: the table, its own hand, and the round's public history.

    Get one from `Game.view` or `View.from_dict`. It is a snapshot that holds no hidden tile and no seed, so
    it is safe to hand to any player. `print(view)` shows the table with the other hands face down, and a
    notebook shows it as a picture.

    Attributes:
        rules: The rules of the match.
        seat: The seat whose view this is.
    """

    def __init__(self, rules: Rules, seat: int, state: InfoState) -> None:
        self.rules, self.seat, self.state = rules, seat, state

    @property
    def hand(self) -> list[Tile]:
        """This seat's tiles, highest first."""
        return tiles_in(self.state.hand)

    @property
    def to_move(self) -> int:
        """The seat to move, or the one that moved last if the game is over."""
        return int(self.state.table["seat"])

    @property
    def phase(self) -> str:
        """What the mover is being asked.

        It is `"turn"` for an ordinary turn, `"drawn"` after a draw, `"chain"` when an opening chain may go
        on, `"knock"` when it must knock or pass, and `"over"` when the game has ended.
        """
        return PHASES[self.state.table["phase"]]

    @property
    def over(self) -> bool:
        """Whether the last round has ended."""
        return bool(self.state.table["phase"] == OVER)

    @property
    def round(self) -> int:
        """The round in play, counted from 0."""
        return int(self.state.table["round"])

    @property
    def rounds_left(self) -> int:
        """The number of rounds that follow this one."""
        return int(self.state.table["last_round"]) - self.round

    @property
    def engine(self) -> int:
        """The number on the double in the hub."""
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
        """Each train's tiles from the hub outwards. The keys are the seats, and `"m"` for the Mexican."""
        return self.state.trains()

    @property
    def ends(self) -> dict[Train, int]:
        """Each train's open end, with the same keys as `trains`."""
        return {train: tiles[-1].far if tiles else self.engine for train, tiles in self.trains.items()}

    @property
    def open_trains(self) -> list[int]:
        """The seats whose train has a marker, so that anyone may play on it."""
        return self.state.open_trains()

    @property
    def pending_double(self) -> Train | None:
        """The train that ends in a double which must be covered, or None."""
        return self.state.pending_double()

    @property
    def hand_sizes(self) -> list[int]:
        """The number of tiles that each seat holds."""
        return self.state.per_seat("hand_sizes")

    @property
    def boneyard(self) -> int:
        """The number of tiles left to draw."""
        return int(self.state.table["boneyard"])

    @property
    def totals(self) -> list[int]:
        """Each seat's total over the finished rounds."""
        return self.state.per_seat("totals")

    @property
    def history(self) -> list[tuple[int, Move]] | None:
        """This round's `(seat, move)` pairs in order, or None if `from_dict` was not given them."""
        if self.state.movers is None:
            return None
        return list(zip(self.state.movers, map(decode_move, self.state.moves), strict=True))

    def legal_moves(self) -> list[Move]:
        """List the moves that this seat may make.

        Returns:
            The moves, in the order of their action numbers. Off its turn, there are none.
        """
        return moves_for(self.state.tables, self.state.hand) if self.seat == self.to_move else []

    def to_dict(self, history: bool = False) -> dict[str, Any]:
        """Write the view in the form that `from_dict`, the move service and JavaScript exports take.

        Args:
            history: Whether to include this round's moves. The oldest JavaScript exports refuse them.

        Returns:
            A mapping of JSON types.

        Raises:
            MexitrainError: If the history is asked for, and the view has none.
        """
        data = {"version": VIEW_VERSION, "rules": self.rules.to_dict(), "seat": self.seat}
        data |= self.state.to_dict()
        if check_switch("history", history):
            moves = zip(self.state.known_movers(), map(decode_move, self.state.moves), strict=True)
            data["history"] = [[seat, str(move)] for seat, move in moves]
        return data

    @staticmethod
    def from_dict(data: Mapping[str, Any]) -> View:
        """Read a view as `to_dict` writes it, or as another program describes a position.

        Args:
            data: A mapping with at least `seat`, `round`, `hand`, `trains` and `hand_sizes`. Without `turn`
                or `history`, the turn is guessed, so give one of them under `own_train_first`.

        Returns:
            The view.

        Raises:
            MexitrainError: If the position is impossible. The message names the field at fault. The checks
                are necessary conditions, so they do not prove that some game leads to the position.
        """
        from .view_parsing import ViewSchema

        return View(*ViewSchema.read(data, "view").to_state())

    def observe(self, observation: str = "planner") -> tuple[Array, Array]:
        """Encode the view as an environment would for this seat, on or off its turn.

        Args:
            observation: The name of any observation that the environments offer.

        Returns:
            The float32 observation and the int8 action mask.

        Raises:
            MexitrainError: If the name is unknown, or the observation needs a history that the view lacks.
        """
        layout = Layout.of(
            check_choice("observation", observation, OBSERVERS), self.rules.players, self.rules.max_pip
        )
        log = self.state.log() if layout.observer.reads_history else NO_LOG
        return observation_of(layout, self.state.tables, self.state.hand, self.seat, log)

    def action_of(self, move: Move | str) -> int:
        """Convert a move to this seat's action number. The move need not be legal.

        Args:
            move: A `Move`, or its notation.

        Returns:
            The action.

        Raises:
            IllegalMove: If the move's tile does not match the end of its train, so that it has no action.
        """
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
        """Convert one of this seat's action numbers to a move, which need not be legal.

        Args:
            action: An integer, which may be a NumPy or torch scalar.

        Returns:
            The move.

        Raises:
            IllegalMove: If the action is outside the action space.
        """
        players, max_pip = self.rules.players, self.rules.max_pip
        slot, far = divmod(check_action(action, action_count(players, max_pip)), max_pip + 1)
        if slot > players:
            return Move(_NOT_PLAYS[far])
        train: Train = "m" if slot == players else (self.seat + slot) % players
        return Move("play", Tile(int(self.state.table["ends"][train_index(train)]), far), train)

    def sample_game(self, seed: int | None = None) -> Game:
        """Sample a determinization: a whole game that this seat cannot tell from the real one.

        Every deal that fits the view is equally likely. In a round with very many draws, that holds only
        approximately. Nothing is inferred from which plays the opponents chose.

        Args:
            seed: Decides the hidden tiles and the later rounds. None picks a fresh seed.

        Returns:
            A game that begins at this view. Of the earlier rounds it knows only the totals.

        Raises:
            MexitrainError: If no deal fits a view that came from `from_dict`.
        """
        deals, seen, game = deals_for(self, check_seed(seed)), self.state, object.__new__(Game)
        rounds = range(self.round, self.round + self.rounds_left + 1)
        arrays = copy_of(seen.tables), deals.hands[0], deals.decks[0]
        game.state = state = GameState(self.rules, deals.later_seed, rounds, arrays, [deals.decks.tobytes()])
        state.over = self.over
        if seen.movers is None:
            state.laid_before = tuple(seen.moves)
        else:
            state.steps = list(zip(seen.movers, seen.moves, strict=True))
        is_whole = len(rounds) in (1, self.rules.round_count) and not any(self.totals)
        state.recordable = is_whole and seen.movers is not None and not state.over
        return game

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"<View of seat {self.seat} in round {self.round}: {' '.join(map(str, self.hand))}>"

    def __str__(self) -> str:
        return _as_text(self, None)

    def _repr_png_(self) -> bytes:
        return _as_png(self, None)


def all_hands(game: Game) -> list[list[Tile]]:
    """Return every seat's tiles."""
    return [game.hand(seat) for seat in range(game.rules.players)]


def from_the_start(game: Game) -> Game:
    """Return a new game with the same deals and no moves. The game must be one that has a record."""
    deals = [tiles_of(deck) for deck in game.state.decks]
    return Game(game.rules, game.state.seed, deals=deals, only_round=_only_round(game))


def _only_round(game: Game) -> int | None:
    rounds = game.state.rounds
    return rounds[0] if len(rounds) < game.rules.round_count else None


def _as_text(view: View, hands: list[list[Tile]] | None) -> str:
    from ..render.text import render_text

    return render_text(view, hands, colour=False)


def _as_png(view: View, hands: list[list[Tile]] | None) -> bytes:
    from PIL import Image

    from ..render.image import render_image

    Image.fromarray(render_image(view, hands)).save(png := io.BytesIO(), "png")
    return png.getvalue()
