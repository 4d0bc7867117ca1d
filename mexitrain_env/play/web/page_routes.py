"""The routes behind the browser table. They are not public: they change together with the page.

Every handler is a coroutine, so another request can come between its steps only where it waits.
One that has waited for a rival looks at its match again before it changes anything.
"""

from __future__ import annotations

import itertools
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from ...core.table import MAX_PLAYERS
from ...errors import MexitrainError
from ...files import MAX_TEXT_BYTES, parse_json
from ...game.game import Game
from ...game.notation import Tile
from ...game.record import MAX_NAME_LENGTH, Sitter, record_text
from ...game.rules import Rules
from ...game.rules_schema import RulesSchema
from ...game.view import View
from ...schema import Count, Schema
from ..hints import hint_from
from ..reasons import why_not
from ..seating import PERSON_NAME, open_record
from .guard import read_body
from .matches import Matches
from .options import page_options
from .rivals import WorkerPool
from .sitting import Seat, Session, describe_move

Asked = TypeVar("Asked", bound=Schema)


class OpponentPool(Schema):
    """`rivals` repeats until the seats are full. `replaces` is a game that ends when this one starts."""

    name: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = ""
    rivals: list[str] = Field([], max_length=MAX_PLAYERS - 1)
    replaces: str | None = None


class NewGame(OpponentPool):
    rules: RulesSchema = RulesSchema()


class NewRivals(Schema):
    """A rival's name for each seat that changes, and null for the others."""

    rivals: list[str | None] = Field(max_length=MAX_PLAYERS)


class NextStep(Schema):
    """`step` is the one that the sender saw, so that a repeated or stale request changes nothing."""

    step: Count
    move: str | None = None
    tab: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = ""


def page_routes(rivals: WorkerPool, max_games: int) -> APIRouter:
    routes = APIRouter(prefix="/page", include_in_schema=False)
    games = Matches(max_games)

    def frame(key: str, step: int | None = None, **more: Any) -> Response:
        return JSONResponse({"game": key} | games[key].frame(step) | more)

    @routes.get("/options")
    async def options() -> dict[str, Any]:
        return page_options(rivals.offer)

    @routes.post("/games")
    async def new_game(request: Request) -> Response:
        asked = await _read(NewGame, request)
        game = Game(asked.rules.to_rules())
        seats = await _seats_as_asked(rivals, asked, game.rules)
        return frame(games.add(Session(game, seats), asked.replaces))

    # The body is the file as it was saved, so the seating for a record that has none comes in the query.
    @routes.post("/records")
    async def load_record(request: Request) -> Response:
        query = request.query_params
        asked = OpponentPool.read({**query, "rivals": query.getlist("rivals")}, "query")
        record = parse_json(await read_body(request, "record", MAX_TEXT_BYTES), "record")
        game, seating = open_record(record, "record")
        if seating is None:
            seats = await _seats_as_asked(rivals, asked, game.rules)
        else:
            seats = [await _seat_as_recorded(rivals, sitter, game.rules) for sitter in seating]
        return frame(games.add(Session(game, seats), asked.replaces), seated_by_form=seating is None)

    @routes.get("/games/{key}")
    async def show(key: str, step: int | None = None) -> Response:
        return frame(key, step)

    @routes.post("/games/{key}/rivals")
    async def change_rivals(key: str, request: Request) -> Response:
        asked, sitting = await _read(NewRivals, request), games[key]
        if len(asked.rivals) != len(sitting.seats) or asked.rivals[sitting.person] is not None:
            raise MexitrainError("rivals: needs an entry for each seat, and null for your own")
        seats = [label and await _seat_for(rivals, label, sitting.rules) for label in asked.rivals]
        _check_not_replaced(sitting)
        sitting.seats = [new or old for new, old in zip(seats, sitting.seats, strict=True)]
        return frame(key)

    @routes.post("/games/{key}/steps")
    async def advance(key: str, request: Request) -> Response:
        asked, sitting = await _read(NextStep, request), games[key]
        _check_step(sitting, asked.step, asked.tab)
        # Off its turn, the person's move would be tried with a rival's hand, and the refusal would show it.
        if (asked.move is None) == (sitting.waiting_for == "person"):
            raise MexitrainError(f"move: it is {'your' if asked.move is None else 'not your'} turn")
        move = asked.move
        if sitting.waiting_for == "rival":
            move = await _rivals_move(rivals, sitting)
            _check_step(sitting, asked.step, asked.tab)
        sitting.advance(move)
        sitting.tabs[asked.step] = asked.tab
        return frame(key)

    @routes.get("/games/{key}/hint")
    async def hint(key: str, step: int, tab: str = "", adviser: str = "champion") -> dict[str, Any]:
        sitting, name = games[key], rivals.offer.name_of(adviser, "adviser")
        view = _persons_view(sitting, step, tab)
        advice = await rivals.ask(name, view.rules, lambda player: player.advise(view))
        figures, meaning, belief = hint_from(advice, sitting.names)
        moves = [describe_move(move) | {"figure": figure} for move, figure in figures]
        return {"adviser": name, "moves": moves, "meaning": meaning, "belief": belief}

    @routes.get("/games/{key}/why-not")
    async def explain(key: str, step: int, tile: str, train: str | None = None, tab: str = "") -> str:
        view = _persons_view(games[key], step, tab)
        return why_not(view, Tile.parse(tile), games[key].names, train)

    @routes.get("/games/{key}/record")
    async def download_record(key: str, reveal: bool = False) -> Response:
        if not games[key].over and not reveal:
            raise MexitrainError("the record reveals every hidden tile, and the match is not over")
        return Response(record_text(games[key].to_record()), media_type="application/json")

    return routes


async def _read(document: type[Asked], request: Request) -> Asked:
    return document.read(parse_json(await read_body(request), "request"), "request")


async def _seat_for(rivals: WorkerPool, label: str, rules: Rules) -> Seat:
    name = rivals.offer.name_of(label, "rivals")
    return Seat(rivals.offer.sitter(name), await rivals.ask(name, rules, lambda player: player.for_a_seat()))


async def _seats_as_asked(rivals: WorkerPool, asked: OpponentPool, rules: Rules) -> list[Seat]:
    chosen = [rivals.offer.name_of(label, "rivals") for label in asked.rivals or rivals.offer.suggested]
    others = itertools.islice(itertools.cycle(chosen), rules.players - 1)
    person = Seat(Sitter(name=asked.name.strip() or PERSON_NAME))
    return [person, *[await _seat_for(rivals, name, rules) for name in others]]


async def _seat_as_recorded(rivals: WorkerPool, sitter: Sitter, rules: Rules) -> Seat:
    if sitter.rival is None:
        return Seat(sitter)
    try:
        seat = await _seat_for(rivals, rivals.offer.match(sitter), rules)
    except MexitrainError as error:
        return Seat(sitter, vacancy=str(error))
    except HTTPException as error:
        return Seat(sitter, vacancy=error.detail)
    return seat._replace(sitter=seat.sitter.model_copy(update={"name": sitter.name}))


async def _rivals_move(rivals: WorkerPool, sitting: Session) -> str:
    view = sitting.view_of_mover()
    sitter, player, _ = sitting.seats[view.seat]
    assert player is not None and sitter.rival is not None
    return str(await rivals.ask(sitter.rival, view.rules, lambda _: player.choose(view)))


def _persons_view(sitting: Session, step: int, tab: str) -> View:
    _check_step(sitting, step, tab)
    if sitting.waiting_for != "person":
        raise MexitrainError("it is not your turn")
    return sitting.view_of_mover()


def _check_not_replaced(sitting: Session) -> None:
    if sitting.replaced_by:
        raise HTTPException(409, "a new match has taken this one's place")


def _check_step(sitting: Session, step: int, tab: str) -> None:
    """Refuse to go on from anywhere but the latest step of a match in play, and say what has happened."""
    _check_not_replaced(sitting)
    if step in sitting.tabs:
        if sitting.tabs[step] == tab:
            raise HTTPException(409, "your last move had already reached the server")
        raise HTTPException(409, "the match had moved on in another tab")
    if step != sitting.latest:
        raise HTTPException(409, f"the match is at step {sitting.latest}, not {step}")
    if sitting.over:
        raise MexitrainError("the match is over. Start a new one")
    if sitting.waiting_for == "seating":
        raise MexitrainError("a seat has no rival. Choose one first")
