"""Reading a view that another program or a person wrote: its schema, and the checks that it could be real.

Each check is a necessary condition only. Nothing here searches for a game that leads to the view.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema

from ..core.history import MAX_ROUND_MOVES
from ..core.legal import needs_cover
from ..core.scoring import DOUBLE_BLANK_PENALTY
from ..core.table import CHAIN, MAX_NUMBERS, MAX_PLAYERS, MAX_TILES, NEXT_SEAT, NO_TRAIN, OVER, TURN
from ..errors import MexitrainError, shown
from ..schema import AnyCase, Count, Schema, plain_name
from .checks import is_integer
from .notation import Move, Tile, Train, decode_move, encode_move, full_set, masks_of, train_index
from .retracing import retrace
from .rules import Rules, new_tables
from .rules_schema import RulesSchema
from .state import PHASES, VIEW_VERSION, InfoState, moves_for

Item = TypeVar("Item")


def _train(value: Any) -> Train:
    name = plain_name(value)
    if name in ("m", "mexican"):
        return "m"
    if (is_integer(name) and 0 <= name < MAX_PLAYERS) or name in list("01234567"):
        return int(name)
    raise MexitrainError(f'{shown(value)} is not a train. Give a seat number or "m"')


def _known_version(value: Any) -> Any:
    if is_integer(value) and value > VIEW_VERSION:
        raise MexitrainError(f"this release reads views up to version {VIEW_VERSION}. Upgrade mexitrain")
    return value


def _up_to(limit: int, least: int = 0) -> Any:
    return Annotated[int, Field(ge=least, le=limit), *Count.__metadata__]  # type: ignore[attr-defined]


_PAIR_SCHEMA = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}
_TILE_SCHEMA = {"anyOf": [{"type": "string", "examples": ["12-5"]}, _PAIR_SCHEMA]}
_TRAIN_SCHEMA = {"anyOf": [{"type": "integer", "minimum": 0, "maximum": MAX_PLAYERS - 1}, {"const": "m"}]}
_MOVE_SCHEMA = {"type": "string", "examples": ["12-5@m"]}

AnyTile = Annotated[Tile, PlainValidator(Tile.parse), WithJsonSchema(_TILE_SCHEMA)]
AnyTrain = Annotated[Any, PlainValidator(_train), WithJsonSchema(_TRAIN_SCHEMA)]
AnyMove = Annotated[int, PlainValidator(encode_move), WithJsonSchema(_MOVE_SCHEMA)]
Tiles = Annotated[list[AnyTile], Field(max_length=MAX_TILES)]
PerSeat = Annotated[list[Item], Field(max_length=MAX_PLAYERS)]
PerNumber = Annotated[list[Item], Field(max_length=MAX_NUMBERS)]
Seat: Any = _up_to(MAX_PLAYERS - 1)
Pip: Any = _up_to(MAX_NUMBERS - 1)
HandSize: Any = _up_to(126)  # No hand can grow larger, and the table stores a hand's bounds in int8.
TileCount: Any = _up_to(MAX_TILES)
Turns: Any = _up_to(10_000)
Total: Any = _up_to(100_000)
Version: Any = Annotated[_up_to(VIEW_VERSION, least=1), BeforeValidator(_known_version)]
History: Any = Annotated[list[tuple[Seat, AnyMove]], Field(max_length=MAX_ROUND_MOVES)]


class Evidence(Schema):
    """What each seat's moves in this round have shown. Rivals play a little better with it."""

    may_hold: PerSeat[PerNumber[HandSize]] | None = Field(
        None, description="For each seat and number: at most this many of the seat's tiles show it."
    )
    declined: PerSeat[PerNumber[Pip]] | None = Field(
        None, description="For each seat: the numbers it left on offer to play on its own closed train."
    )
    own_streak: PerSeat[TileCount] | None = Field(
        None, description="For each seat: its plays in a row on its own train."
    )
    draws: PerSeat[TileCount] | None = Field(None, description="For each seat: how often it has had to draw.")


class ViewSchema(Schema):
    """All that one seat knows about a game of Mexican Train. Seats and rounds count from 0."""

    version: Version = VIEW_VERSION
    rules: RulesSchema = RulesSchema()
    seat: Seat = Field(description="The seat that holds `hand`.")
    to_move: Seat | None = Field(None, description="Whose move it is. By default, `seat`.")
    phase: Annotated[Literal["turn", "drawn", "chain", "knock", "over"], AnyCase] = Field(
        "turn", description="What the mover is asked: a turn, after its draw, an opening chain, or to knock."
    )
    round: Pip = Field(description="The engine is the double of `max_pip - round`.")
    rounds_left: Pip | None = Field(None, description="Rounds after this one. By default, the rest.")
    turn: Turns | None = Field(None, description="How often play has moved to the next seat in this round.")
    hand: Tiles
    trains: PerSeat[Tiles] = Field(description="Each seat's train, from the hub outwards.")
    mexican: Tiles = Field([], description="The Mexican train, from the hub outwards.")
    open_trains: PerSeat[Seat] = Field([], description="The seats whose train has a marker.")
    pending_double: AnyTrain | None = Field(
        None, description="The train whose double must be covered. By default, worked out from the trains."
    )
    hand_sizes: PerSeat[HandSize] = Field(description="How many tiles each seat holds.")
    boneyard: TileCount | None = Field(None, description="Tiles left to draw. By default, all the others.")
    totals: PerSeat[Total] | None = Field(None, description="Each seat's score over the finished rounds.")
    evidence: Evidence = Evidence.model_construct()
    history: History | None = Field(
        None, description="Every move of this round, as [seat, move]. It settles `turn` and `evidence`."
    )

    def model_post_init(self, _context: Any) -> None:
        self.to_state()

    def to_state(self) -> tuple[Rules, int, InfoState]:
        """Return the arguments of `View`, or raise a MexitrainError that names the field at fault."""
        reader = _ViewReader(self)
        return reader.rules, self.seat, reader.read()


class _ViewReader:
    """Fills in a TABLE record from a view's fields, guesses what they leave out, and checks the result."""

    def __init__(self, view: ViewSchema) -> None:
        self.view, self.rules = view, view.rules.to_rules()
        self.tables = new_tables(self.rules, 1)
        self.table = self.tables[0]
        self.mover = view.seat if view.to_move is None else view.to_move
        self.engine = self.rules.max_pip - view.round
        self.trains: dict[Train, list[Tile]] = {**dict(enumerate(view.trains)), "m": view.mexican}
        self.boneyard = self.rules.set_size - 1 - sum(map(len, self.trains.values())) - sum(view.hand_sizes)
        # The number of tiles that have left the boneyard.
        self.taken = self.rules.deck_size - self.rules.players * self.rules.tiles_each - self.boneyard

    def read(self) -> InfoState:
        view, table = self.view, self.table
        self._check_seats()
        self._set_round()
        plays = self._lay_trains()
        self._set_counts()
        pending = self._set_pending()
        self._set_evidence()
        table["seat"], table["phase"] = self.mover, PHASES.index(view.phase)
        table["turn"] = turn = self._guess_turn() if view.turn is None else view.turn
        hand = np.array(masks_of(view.hand, self.rules.max_pip + 1), np.int32)
        state = InfoState(self.tables, hand, plays, None)

        self._check_counts(pending)
        self._check_phase(state, pending)
        self._check_turn(turn)
        self._check_evidence()
        if view.history is not None:
            return self._follow_history(state, view.history)
        if view.phase == "knock":
            table["after_play"] = self._guess_after_knock(pending, turn)
        return state

    def _check_seats(self) -> None:
        view, players = self.view, self.rules.players
        per_seat = {"trains": view.trains, "hand_sizes": view.hand_sizes, "totals": view.totals}
        per_seat |= {f"evidence.{name}": values for name, values in view.evidence}
        for name, values in per_seat.items():
            if values is not None:
                _require(len(values) == players, name, f"has {len(values)} entries for {players} players")
        seats = {"seat": [view.seat], "to_move": [view.to_move], "open_trains": view.open_trains}
        for name, numbers in (seats | {"pending_double": [view.pending_double]}).items():
            for seat in (number for number in numbers if isinstance(number, int)):
                _require(seat < players, name, f"there is no seat {seat}: seats run from 0 to {players - 1}")
        _require(len(set(view.open_trains)) == len(view.open_trains), "open_trains", "lists a seat twice")

    def _set_round(self) -> None:
        view, last = self.view, self.rules.round_count - 1
        _require(view.round <= last, "round", f"rounds run from 0 to {last} under these rules")
        usual = 0 if view.phase == "over" else last - view.round
        left = usual if view.rounds_left is None else view.rounds_left
        _require(view.round + left <= last, "rounds_left", f"at most {last - view.round} rounds can follow")
        self.table["round"], self.table["last_round"] = view.round, view.round + left
        self.table["totals"][: self.rules.players] = view.totals or 0

    def _lay_trains(self) -> list[int]:
        """Put the trains on the table, and return their plays as kernel integers."""
        table, max_pip = self.table, self.rules.max_pip
        fields = {"mexican" if train == "m" else f"trains[{train}]": train for train in self.trains}
        places = {Tile(self.engine, self.engine): "the hub"}
        for name, tiles in [*zip(fields, self.trains.values(), strict=True), ("hand", self.view.hand)]:
            for tile in tiles:
                same = tile.high_first()
                _require(same.near <= max_pip, name, f"{tile} is not in a double-{max_pip} set")
                _require(same not in places, name, f"{tile} appears twice: it is also in {places.get(same)}")
                places[same] = name
        table["played"] = masks_of([tile for tile, place in places.items() if place != "hand"], MAX_NUMBERS)
        table["ends"] = self.engine
        plays = []
        for name, train in fields.items():
            end, tiles = self.engine, self.trains[train]
            for tile in tiles:
                _require(end in tile, name, f"{tile} does not match the open end, which is {end} there")
                plays.append(encode_move(Move("play", Tile(end, tile.pips - end), train)))
                end = tile.pips - end
            table["ends"][train_index(train)], table["lengths"][train_index(train)] = end, len(tiles)
        table["markers"] = sum(1 << seat for seat in self.view.open_trains)
        return plays

    def _set_counts(self) -> None:
        view, rest = self.view, self.boneyard
        held, listed = view.hand_sizes[view.seat], len(view.hand)
        _require(
            held == listed, "hand_sizes", f"gives seat {view.seat} {held} tiles, but hand lists {listed}"
        )
        _require(rest >= 0, "hand_sizes", f"the hands and the table have {-rest} more tiles than the set")
        _require(
            view.boneyard in (None, rest),
            "boneyard",
            f"the other counts leave {rest} tiles, not {view.boneyard}",
        )
        self.table["hand_sizes"][: self.rules.players], self.table["boneyard"] = view.hand_sizes, rest

    def _set_pending(self) -> Train | None:
        """Find the train whose double must be covered, and return it."""
        stated = self.view.pending_double
        doubles = [train for train in self.trains if self._ends_in_double(train)]
        live = [train for train in doubles if needs_cover(self.table, *self.trains[train][-1])]
        if self.view.phase == "over":
            _require(stated in (None, *doubles), "pending_double", "that train does not end in a double")
            pending = stated
        else:
            _require(
                len(live) < 2, "trains", f"trains {live} each end in an uncovered double, and only one can"
            )
            pending = live[0] if live else None
            truth = (
                f"the uncovered double is on train {pending}" if live else "no train ends in a live double"
            )
            _require(stated in (None, pending), "pending_double", truth)
        self.table["pending"] = NO_TRAIN if pending is None else train_index(pending)
        return pending

    def _set_evidence(self) -> None:
        table, evidence = self.table, self.view.evidence
        players, numbers = self.rules.players, self.rules.max_pip + 1
        for seat, held in enumerate(self.view.hand_sizes):
            bounds = [held] * numbers if evidence.may_hold is None else evidence.may_hold[seat]
            _require(
                len(bounds) == numbers,
                f"evidence.may_hold[{seat}]",
                f"needs {numbers} entries, one for each number",
            )
            table["may_hold"][seat, :numbers] = bounds
            declined = set(evidence.declined[seat] if evidence.declined else ())
            _require(
                declined <= set(range(numbers)), f"evidence.declined[{seat}]", "has a number beyond the set"
            )
            table["declined"][seat] = sum(1 << number for number in declined)
        table["own_streak"][:players] = evidence.own_streak or 0
        table["draws"][:players] = evidence.draws or 0
        if evidence.draws is None:  # Each marker implies a draw, as long as there were tiles to draw.
            table["draws"][sorted(self.view.open_trains)[: max(self.taken, 0)]] = 1

    def _guess_turn(self) -> int:
        """Assume the mover's first turn, unless the table shows that it has already had one."""
        view, rules, mover = self.view, self.rules, self.mover
        # For each seat that has had a turn, how many places before the mover it sits.
        farthest = max([(mover - seat) % rules.players for seat in self._seats_that_moved()], default=0)
        place = farthest if rules.dealt_engine else (mover - view.round) % rules.players
        later_lap = (
            view.trains[mover]
            or mover in view.open_trains
            or farthest > place
            or (rules.own_train_first and view.mexican)
        )
        return place + (rules.players if later_lap and view.phase != "chain" else 0)

    def _guess_after_knock(self, pending: Train | None, turn: int) -> int:
        """Guess the phase that follows a knock. A dead double is noticed only on the mover's own train."""
        first_turn, streaks = turn < self.rules.players, self.view.evidence.own_streak
        played_at_home = self.trains[self.mover] and (first_turn if streaks is None else streaks[self.mover])
        if pending is not None or (played_at_home and self._ends_in_double(self.mover)):
            return TURN
        return CHAIN if played_at_home and self.rules.opening_chain and first_turn else NEXT_SEAT

    def _check_counts(self, pending: Train | None) -> None:
        view, rules, taken = self.view, self.rules, self.taken
        over = view.phase == "over"
        must_cover = (
            rules.cover_last_double and view.phase == "turn" and pending is not None and self.boneyard
        )
        for seat, held in enumerate(view.hand_sizes):
            in_play = held or (must_cover and seat == self.mover)
            _require(in_play or over, "hand_sizes", "a seat with no tiles has ended the round")
        dealt = f"each seat was dealt {rules.tiles_each} tiles"
        fix = "Check the counts and the trains, or set hand_size in the rules"
        _require(
            taken >= 0,
            "hand_sizes",
            f"{dealt}, but the hands and the trains have {-taken} fewer in all, "
            f"so the boneyard would be larger than it began. {fix}",
        )
        gained = sum(max(held - rules.tiles_each, 0) for held in view.hand_sizes)
        _require(
            gained <= taken,
            "hand_sizes",
            f"{dealt}, so these hands need {gained} from the boneyard, which has lost {taken}. {fix}",
        )
        _require(
            len(view.open_trains) <= taken or not self.boneyard,
            "open_trains",
            f"a train opens only after a draw, and the boneyard has lost {taken} tiles. {fix}",
        )
        finished = view.round + over
        pips = rules.set_size * rules.max_pip + DOUBLE_BLANK_PENALTY * rules.double_blank_50
        _require(
            sum(view.totals or ()) <= finished * pips,
            "totals",
            f"{finished} finished rounds cannot score so much",
        )

    def _check_phase(self, state: InfoState, pending: Train | None) -> None:
        view, rules, mover = self.view, self.rules, self.mover
        _require(
            pending in (None, "m", mover, *view.open_trains),
            "open_trains",
            f"seat {pending} cannot leave an uncovered double on its train without a marker. Add it",
        )
        if view.phase == "drawn":
            _require(self.taken, "phase", "'drawn' needs a tile to have left the boneyard")
            moves = moves_for(state.tables, state.hand) if view.seat == mover else []
            fitting = {move.tile.high_first() for move in moves if move.tile}
            _require(
                len(fitting) < 2, "phase", "after a draw only the tile just drawn can fit, but several do"
            )
        elif view.phase == "knock":
            _require(
                rules.knock and view.hand_sizes[mover] == 1 and any(self.trains.values()),
                "phase",
                "'knock' needs the knock rule, and a play that left one tile in the mover's hand",
            )
        elif view.phase == "chain":
            laid = self.trains[mover] and not self._ends_in_double(mover)
            _require(
                rules.opening_chain and laid and pending is None and mover not in view.open_trains,
                "phase",
                "'chain' needs the opening_chain rule, and a non-double just laid on the mover's train",
            )
        elif view.phase == "over":
            out = [seat for seat, held in enumerate(view.hand_sizes) if not held]
            stuck = not out and not self.boneyard and len(view.open_trains) == rules.players
            _require(out == [mover] or stuck, "phase", "'over' needs the mover to be out, or a blocked table")
            _require(not view.rounds_left, "rounds_left", "no round follows a game that is over")

    def _check_turn(self, turn: int) -> None:
        view, rules, players = self.view, self.rules, self.rules.players
        starter = self.mover - turn if rules.dealt_engine else view.round
        due = (starter + turn) % players
        _require(due == self.mover, "turn", f"turn {turn} of this round is seat {due}'s, not {self.mover}'s")
        _require(
            turn < players or view.phase != "chain", "turn", "an opening chain comes only in a first turn"
        )
        for seat in self._seats_that_moved():
            _require(
                (seat - starter) % players <= turn, "turn", f"seat {seat} has moved before its first turn"
            )
        _require(
            turn >= players or not (rules.own_train_first and view.mexican),
            "turn",
            "under own_train_first, nobody plays on the Mexican train in a first turn",
        )

    def _check_evidence(self) -> None:
        evidence = self.view.evidence
        if evidence.may_hold is not None:
            self._check_may_hold(evidence.may_hold)
        for seat, streak in enumerate(evidence.own_streak or ()):
            laid = len(self.trains[seat])
            _require(streak <= laid, f"evidence.own_streak[{seat}]", f"that train has only {laid} tiles")
        draws = sum(evidence.draws or ())
        _require(
            draws <= self.taken,  # It may be less: a penalty tile is not a draw, and evidence may be partial.
            "evidence.draws",
            f"they add up to {draws}, but the boneyard has lost {self.taken} tiles",
        )

    def _check_may_hold(self, may_hold: list[list[int]]) -> None:
        view, sizes = self.view, self.view.hand_sizes
        for number, count in _count_numbers(view.hand).items():
            bound = may_hold[view.seat][number]
            _require(
                count <= bound,
                f"evidence.may_hold[{view.seat}]",
                f"allows {bound} tiles with a {number}, but hand has {count}",
            )
        seen = {tile.high_first() for tiles in (*self.trains.values(), view.hand) for tile in tiles}
        unseen = set(full_set(self.rules.max_pip)) - seen - {Tile(self.engine, self.engine)}
        opponents = {seat: bounds for seat, bounds in enumerate(may_hold) if seat != view.seat}
        for seat, bounds in opponents.items():
            allowed = sum(1 for a, b in unseen if bounds[a] and bounds[b])
            _require(
                sizes[seat] <= min(allowed, sum(bounds)),
                f"evidence.may_hold[{seat}]",
                f"leaves too few unseen tiles for a hand of {sizes[seat]}",
            )
        for number, count in _count_numbers(unseen).items():
            places = self.boneyard + sum(
                min(bounds[number], sizes[seat]) for seat, bounds in opponents.items()
            )
            _require(
                count <= places,
                "evidence.may_hold",
                f"leaves {places} places for the {count} unseen tiles with a {number}",
            )

    def _follow_history(self, stated: InfoState, history: list[tuple[int, int]]) -> InfoState:
        """Return the state that the history leads to, which must agree with every field that was given."""
        view = self.view
        movers = tuple(seat for seat, _ in history)
        for index, seat in enumerate(movers):
            _require(seat < self.rules.players, f"history[{index}]", f"there is no seat {seat}")
        tables, events, _ = retrace(self.tables, movers, [move for _, move in history])
        tables["totals"], tables["scores"] = self.table["totals"], 0
        if len(events) < len(movers):
            seat, move = history[len(events)]
            fault = f"seat {seat} cannot make the move {decode_move(move)} there, whatever it holds"
            if tables[0]["phase"] == OVER:
                fault = "the round has already ended"
            elif seat != tables[0]["seat"]:
                fault = f"it is seat {tables[0]['seat']}'s move there, not seat {seat}'s"
            raise MexitrainError(f"history[{len(events)}]: {fault}")

        reached = InfoState(tables, stated.hand, tuple(events["move"].tolist()), movers)
        ours, theirs = _flat(reached.to_dict()), _flat(stated.to_dict())
        optional = {"turn": view.turn, "pending_double": view.pending_double}
        optional |= {f"evidence.{name}": values for name, values in view.evidence}
        given = [name for name, value in optional.items() if value is not None]
        for name in ("trains", "mexican", "hand_sizes", "open_trains", "to_move", "phase", *given):
            _require(
                ours[name] == theirs[name],
                "history",
                f"leads to {name} {shown(ours[name])}, but the view has {shown(theirs[name])}. "
                "Give every move of this round, in order",
            )
        try:
            self._check_may_hold(ours["evidence.may_hold"])
        except MexitrainError as error:
            raise MexitrainError(f"history: its draws and passes do not fit the hand, as {error}") from None
        return reached

    def _ends_in_double(self, train: Train) -> bool:
        return any(near == far for near, far in self.trains[train][-1:])

    def _seats_that_moved(self) -> list[int]:
        """List the seats that have visibly had a turn in this round."""
        view, dealt = self.view, self.rules.tiles_each
        return [
            seat
            for seat, held in enumerate(view.hand_sizes)
            if view.trains[seat]
            or seat in view.open_trains
            or (held < dealt - 1 if self.rules.dealt_engine else held != dealt)
        ]


def _require(condition: object, field: str, cause: str) -> None:
    if not condition:
        raise MexitrainError(f"{field}: {cause}")


def _count_numbers(tiles: Iterable[Tile]) -> Counter[int]:
    """Count the tiles that show each number."""
    return Counter(number for tile in tiles for number in set(tile))


def _flat(data: dict[str, Any]) -> dict[str, Any]:
    return data | {f"evidence.{name}": value for name, value in data["evidence"].items()}
