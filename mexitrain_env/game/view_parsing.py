"""A view as other programs and people write it: its schema, and how it is read.

The check that a history leads to the view that it came with.

What a table holds and a view without a history may not say, guessed from the rest of it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema

from ..core.history import MAX_ROUND_MOVES
from ..core.legal import needs_cover
from ..core.table import CHAIN, MAX_NUMBERS, MAX_PLAYERS, MAX_TILES, NEXT_SEAT, NO_TRAIN, TURN, Record
from ..errors import MexitrainError, shown
from ..schema import AnyCase, Count, Schema, plain_name
from . import view_checks
from .checks import is_integer
from .notation import Move, Tile, Train, decode_move, encode_move, masks_of, train_index
from .retracing import moves_seen, retrace
from .rules import Rules, copy_of, new_arrays, new_tables
from .rules_schema import RulesSchema
from .state import InfoState
from .view import PHASES, VIEW_VERSION, View
from .view_checks import check_may_hold, require, seats_that_moved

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


_PAIR_SCHEMA = {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2}
_TILE_SCHEMA = {"anyOf": [{"type": "string", "examples": ["12-5"]}, _PAIR_SCHEMA]}
_TRAIN_SCHEMA = {"anyOf": [{"type": "integer", "minimum": 0, "maximum": MAX_PLAYERS - 1}, {"const": "m"}]}

AnyTile = Annotated[Tile, PlainValidator(Tile.parse), WithJsonSchema(_TILE_SCHEMA)]
Tiles = Annotated[list[AnyTile], Field(max_length=MAX_TILES)]
AnyTrain = Annotated[Any, PlainValidator(_train), WithJsonSchema(_TRAIN_SCHEMA)]
PerSeat = Annotated[list[Item], Field(max_length=MAX_PLAYERS)]
PerNumber = Annotated[list[Item], Field(max_length=MAX_NUMBERS)]


def _up_to(limit: int, least: int = 0) -> Any:
    return Annotated[int, Field(ge=least, le=limit), *Count.__metadata__]  # type: ignore[attr-defined]


Seat: Any = _up_to(MAX_PLAYERS - 1)
Pip: Any = _up_to(MAX_NUMBERS - 1)
HandSize: Any = _up_to(126)  # No hand can grow larger, and the table stores a hand's bounds in int8.
TileCount: Any = _up_to(MAX_TILES)
Turns: Any = _up_to(10_000)
Version: Any = Annotated[_up_to(VIEW_VERSION, least=1), BeforeValidator(_known_version)]
Total: Any = _up_to(100_000)
AnyMove = Annotated[
    int, PlainValidator(encode_move), WithJsonSchema({"type": "string", "examples": ["12-5@m"]})
]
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
        self.to_view()

    def to_view(self) -> View:
        rules = self.rules.to_rules()
        self._check_seats(rules)
        tables = new_tables(rules, 1)
        table = tables[0]
        self._set_round(table, rules)
        plays = self._lay_trains(table, rules)
        self._set_counts(table, rules, len(plays))
        self._set_pending(table, plays)
        table["seat"] = self.seat if self.to_move is None else self.to_move
        table["phase"] = PHASES.index(self.phase)
        self._set_evidence(table, rules)
        hand = np.array(masks_of(self.hand, rules.max_pip + 1), np.int32)
        view = View(rules, self.seat, InfoState(tables, hand, [encode_move(play) for play in plays], None))
        view.state.table["turn"] = turn = guess_turn(view) if self.turn is None else self.turn
        if self.evidence.draws is None:  # A marker shows a draw, as far as there were tiles to draw.
            view.state.table["draws"][view.open_trains[: max(view_checks.tiles_taken(view), 0)]] = 1
        self._check_could_be_real(view, turn)
        if self.history is not None:
            stated = {"turn": self.turn, "pending_double": self.pending_double}
            stated |= {f"evidence.{name}": values for name, values in self.evidence}
            return with_history(view, self.history, [name for name in stated if stated[name] is not None])
        if self.phase == "knock":
            view.state.table["after_play"] = guess_after_knock(view, self.evidence.own_streak)
        return view

    def _check_seats(self, rules: Rules) -> None:
        players = rules.players
        per_seat = {"trains": self.trains, "hand_sizes": self.hand_sizes, "totals": self.totals}
        per_seat |= {f"evidence.{name}": values for name, values in self.evidence}
        for name, values in per_seat.items():
            if values is not None:
                require(len(values) == players, name, f"has {len(values)} entries for {players} players")
        seats = {"seat": [self.seat], "to_move": [self.to_move], "open_trains": self.open_trains}
        for name, numbers in (seats | {"pending_double": [self.pending_double]}).items():
            for seat in (number for number in numbers if isinstance(number, int)):
                require(seat < players, name, f"there is no seat {seat}: seats run from 0 to {players - 1}")
        require(len(set(self.open_trains)) == len(self.open_trains), "open_trains", "lists a seat twice")

    def _set_round(self, table: Record, rules: Rules) -> None:
        last = rules.round_count - 1
        require(self.round <= last, "round", f"rounds run from 0 to {last} under these rules")
        usual = 0 if self.phase == "over" else last - self.round
        left = usual if self.rounds_left is None else self.rounds_left
        require(self.round + left <= last, "rounds_left", f"at most {last - self.round} rounds can follow")
        table["round"], table["last_round"] = self.round, self.round + left
        table["totals"][: rules.players] = self.totals or 0

    def _lay_trains(self, table: Record, rules: Rules) -> list[Move]:
        engine = rules.max_pip - self.round
        places = {Tile(engine, engine): "the hub"}
        trains: dict[Train, list[Tile]] = {**dict(enumerate(self.trains)), "m": self.mexican}
        named = {"mexican" if train == "m" else f"trains[{train}]": tiles for train, tiles in trains.items()}
        for name, tiles in (named | {"hand": self.hand}).items():
            for tile in tiles:
                same = tile.high_first()
                require(same.near <= rules.max_pip, name, f"{tile} is not in a double-{rules.max_pip} set")
                require(same not in places, name, f"{tile} appears twice: it is also in {places.get(same)}")
                places[same] = name
        table["played"] = masks_of([tile for tile, place in places.items() if place != "hand"], MAX_NUMBERS)
        table["ends"] = engine
        plays = []
        for name, (train, tiles) in zip(named, trains.items(), strict=True):
            end = engine
            for tile in tiles:
                require(end in tile, name, f"{tile} does not match the open end, which is {end} there")
                plays.append(Move("play", Tile(end, tile.pips - end), train))
                end = tile.pips - end
            table["ends"][train_index(train)], table["lengths"][train_index(train)] = end, len(tiles)
        table["markers"] = sum(1 << seat for seat in self.open_trains)
        return plays

    def _set_counts(self, table: Record, rules: Rules, laid: int) -> None:
        held, sizes = len(self.hand), self.hand_sizes
        require(
            sizes[self.seat] == held,
            "hand_sizes",
            f"gives seat {self.seat} {sizes[self.seat]} tiles, but hand lists {held}",
        )
        rest = rules.set_size - 1 - laid - sum(sizes)
        require(rest >= 0, "hand_sizes", f"the hands and the table have {-rest} more tiles than the set")
        require(
            self.boneyard in (None, rest),
            "boneyard",
            f"the other counts leave {rest} tiles, not {self.boneyard}",
        )
        table["hand_sizes"][: rules.players], table["boneyard"] = sizes, rest

    def _set_pending(self, table: Record, plays: list[Move]) -> None:
        last_tiles = {train: tile for _, tile, train in plays if tile is not None and train is not None}
        doubles = {train: tile for train, tile in last_tiles.items() if tile.near == tile.far}
        live = [train for train, tile in doubles.items() if needs_cover(table, tile.near, tile.far)]
        if self.phase == "over":
            require(
                self.pending_double in (None, *doubles),
                "pending_double",
                "that train does not end in a double",
            )
            pending = self.pending_double
        else:
            require(
                len(live) < 2, "trains", f"trains {live} each end in an uncovered double, and only one can"
            )
            pending = live[0] if live else None
            actual = (
                f"the uncovered double is on train {pending}" if live else "no train ends in a live double"
            )
            require(self.pending_double in (None, pending), "pending_double", actual)
        table["pending"] = NO_TRAIN if pending is None else train_index(pending)

    def _check_could_be_real(self, view: View, turn: int) -> None:
        view_checks.check_nobody_is_out(view)
        view_checks.check_counts(view)
        view_checks.check_phase(view)
        view_checks.check_turn(view, turn)
        if self.evidence.may_hold is not None:
            view_checks.check_may_hold(view, self.evidence.may_hold)
        if self.evidence.own_streak is not None:
            view_checks.check_streaks(view, self.evidence.own_streak)
        if self.evidence.draws is not None:
            view_checks.check_draws(view, self.evidence.draws)

    def _set_evidence(self, table: Record, rules: Rules) -> None:
        players, numbers, evidence = rules.players, rules.max_pip + 1, self.evidence
        for seat, held in enumerate(self.hand_sizes):
            bounds = [held] * numbers if evidence.may_hold is None else evidence.may_hold[seat]
            require(
                len(bounds) == numbers,
                f"evidence.may_hold[{seat}]",
                f"needs {numbers} entries, one for each number",
            )
            table["may_hold"][seat, :numbers] = bounds
            declined = set(evidence.declined[seat] if evidence.declined else ())
            require(
                declined <= set(range(numbers)), f"evidence.declined[{seat}]", "has a number beyond the set"
            )
            table["declined"][seat] = sum(1 << number for number in declined)
        table["own_streak"][:players] = evidence.own_streak or 0
        table["draws"][:players] = evidence.draws or 0


_ALWAYS_COMPARED = ("trains", "mexican", "hand_sizes", "open_trains", "to_move", "phase")


def with_history(view: View, history: Sequence[tuple[int, int]], given: Collection[str]) -> View:
    """The view that the history leads to. The optional fields that were `given` must agree with it."""
    movers = tuple(seat for seat, _ in history)
    for index, seat in enumerate(movers):
        require(seat < view.rules.players, f"history[{index}]", f"there is no seat {seat}")
    seen = moves_seen(movers, [move for _, move in history])
    again, (_, hands, decks) = copy_of(view.state.tables), new_arrays(view.rules, 1)
    made, _ = retrace(view.state.tables, again, hands[0], decks[0], seen)
    again["totals"], again["scores"] = view.state.table["totals"], 0
    moves = tuple(seen["move"][:made].tolist())
    reached = View(view.rules, view.seat, InfoState(again, view.state.hand, moves, movers[:made]))
    if made < len(history):
        raise MexitrainError(f"history[{made}]: {_why_not(reached, *history[made])}")

    ours, theirs = _flat(reached), _flat(view)
    for name in (*_ALWAYS_COMPARED, *given):
        require(
            ours[name] == theirs[name],
            "history",
            f"leads to {name} {shown(ours[name])}, but the view has {shown(theirs[name])}. "
            "Give every move of this round, in order",
        )
    try:
        check_may_hold(reached, ours["evidence.may_hold"])
    except MexitrainError as error:
        raise MexitrainError(f"history: its draws and passes do not fit the hand, as {error}") from None
    return reached


def _why_not(reached: View, seat: int, move: int) -> str:
    if reached.over:
        return "the round has already ended"
    if seat != reached.to_move:
        return f"it is seat {reached.to_move}'s move there, not seat {seat}'s"
    return f"seat {seat} cannot make the move {decode_move(move)} there, whatever it holds"


def _flat(view: View) -> dict[str, Any]:
    data = view.to_dict()
    return data | {f"evidence.{name}": value for name, value in data["evidence"].items()}


def guess_turn(view: View) -> int:
    """A later lap of the table, unless nothing shows that the mover's first turn is behind it."""
    rules, mover, trains = view.rules, view.to_move, view.trains
    # How many places before the mover each seat sits that has had a turn.
    earlier = [(mover - seat) % rules.players for seat in seats_that_moved(view)]
    place = max(earlier, default=0) if rules.dealt_engine else (mover - view.round) % rules.players
    later_lap = (
        trains[mover]
        or mover in view.open_trains
        or max(earlier, default=0) > place
        or (rules.own_train_first and trains["m"])
    )
    return place + (rules.players if later_lap and view.phase != "chain" else 0)


def guess_after_knock(view: View, streaks: list[int] | None) -> int:
    """How play goes on after the knock. A double that needs no cover is noticed only on the mover's train."""
    own = view.trains[view.to_move]
    at_home = own and (view.first_turn if streaks is None else streaks[view.to_move])
    if view.pending_double is not None or (at_home and own[-1].near == own[-1].far):
        return TURN
    return CHAIN if at_home and view.rules.opening_chain and view.first_turn else NEXT_SEAT
