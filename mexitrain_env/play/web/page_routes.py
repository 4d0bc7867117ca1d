"""The routes behind the browser table. They are not public: they change together with the page.

Every handler is a coroutine, so another request can come between its steps only where it waits.
A handler that has waited for a bot gets its match from the store again before it changes anything.
"""

from __future__ import annotations

import itertools
import secrets
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Cookie, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from ...core.table import MAX_PLAYERS
from ...errors import MexitrainError
from ...files import MAX_TEXT_BYTES, parse_json
from ...game.game import Game
from ...game.notation import Move, Tile
from ...game.record import MAX_NAME_LENGTH, Sitter, record_text
from ...game.rules import Rules
from ...game.rules_schema import RulesSchema
from ...schema import Count, Schema
from ..hints import hint_from
from ..reasons import why_not
from ..seating import PERSON_NAME, open_record
from .guard import read_body
from .options import page_options
from .session import Session, describe_move
from .store import MatchStore
from .workers import Unsuited, WorkerPool

COOKIE = "mexitrain_browser"
COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow. Each visit renews it.

# The token that a browser's matches are filed under. Browsers that keep no cookies share the empty one.
Browser = Annotated[str, Cookie(alias=COOKIE)]
Body = TypeVar("Body", bound=Schema)


class NewSeating(Schema):
    """The person's name, and the opponents, which repeat until the seats are full."""

    name: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = ""
    rivals: list[str] = Field([], max_length=MAX_PLAYERS - 1)


class NewGame(NewSeating):
    """A match to start."""

    rules: RulesSchema = RulesSchema()


class NewOpponents(Schema):
    """A bot's name for each seat that changes, and null for the others."""

    rivals: list[str | None] = Field(max_length=MAX_PLAYERS)


class NextStep(Schema):
    """A request to go on from the `step` that the sender saw, so that a stale request changes nothing."""

    step: Count
    move: str | None = None
    tab: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = ""


def page_routes(workers: WorkerPool, store: MatchStore) -> APIRouter:
    """Return the routes under `/page`."""
    routes, registry = APIRouter(prefix="/page", include_in_schema=False), workers.registry

    def frame(key: str, session: Session, step: int | None = None, **more: Any) -> Response:
        return JSONResponse({"game": key} | session.frame(step) | more)

    @routes.get("/options")
    async def options(response: Response, browser: Browser = "") -> dict[str, Any]:
        token = browser or secrets.token_urlsafe()
        response.set_cookie(COOKIE, token, COOKIE_SECONDS, path=None, httponly=True, samesite="strict")
        return page_options(registry)

    @routes.get("/games")
    async def unfinished(browser: Browser = "") -> list[dict[str, Any]]:
        return store.unfinished(browser) if browser else []

    @routes.post("/games")
    async def new_game(request: Request, browser: Browser = "") -> Response:
        asked = await _read(NewGame, request)
        game = Game(asked.rules.to_rules())
        session = Session(game, await _seating(workers, asked, game.rules), registry, dealt=True)
        return frame(store.add(browser, session), session)

    # The body is the file as it was saved, so the seating for a record that has none comes in the query.
    @routes.post("/records")
    async def load_record(request: Request, browser: Browser = "") -> Response:
        query = request.query_params
        asked = NewSeating.read({**query, "rivals": query.getlist("rivals")}, "query")
        record = parse_json(await read_body(request, "record", MAX_TEXT_BYTES), "record")
        game, recorded = open_record(record, "record")
        session = Session(game, recorded or await _seating(workers, asked, game.rules), registry, dealt=False)
        return frame(store.add(browser, session), session, seated_by_form=recorded is None)

    @routes.get("/games/{key}")
    async def show(key: str, step: int | None = None, browser: Browser = "") -> Response:
        return frame(key, store.get(browser, key), step)

    @routes.delete("/games/{key}", status_code=204)
    async def delete(key: str, browser: Browser = "") -> Response:
        store.delete(browser, key)
        return Response(status_code=204)

    @routes.post("/games/{key}/rivals")
    async def change_opponents(key: str, request: Request, browser: Browser = "") -> Response:
        asked, session = await _read(NewOpponents, request), store.get(browser, key)
        if len(asked.rivals) != session.rules.players or asked.rivals[session.person] is not None:
            raise MexitrainError("rivals: needs an entry for each seat, and null for your own")
        labels = {seat: label for seat, label in enumerate(asked.rivals) if label}
        sitters = await _sitters(workers, labels.values(), session.rules)
        session = store.get(browser, key)
        for seat, sitter in zip(labels, sitters, strict=True):
            session.set_seat(seat, sitter)
        store.save(browser, key, session)
        return frame(key, session)

    @routes.post("/games/{key}/steps")
    async def advance(key: str, request: Request, browser: Browser = "") -> Response:
        asked, session = await _read(NextStep, request), store.get(browser, key)
        _check_step(session, asked.step, asked.tab)
        # Off its turn, the person's move would be tried with another hand, and the refusal would show it.
        if (asked.move is None) == (session.waiting_for == "person"):
            raise MexitrainError(f"move: it is {'your' if asked.move is None else 'not your'} turn")
        move: Move | str | None = asked.move
        if session.waiting_for == "rival":
            move = await _opponents_move(workers, session)
            session = store.get(browser, key)
            _check_step(session, asked.step, asked.tab)
        session.advance(move)
        session.tabs[asked.step] = asked.tab
        store.save(browser, key, session)
        return frame(key, session)

    @routes.get("/games/{key}/hint")
    async def hint(
        key: str, step: int, tab: str = "", adviser: str = "champion", browser: Browser = ""
    ) -> dict[str, Any]:
        session, name = store.get(browser, key), registry.name_of(adviser, "adviser")
        game = _at_persons_turn(session, step, tab)
        advice = await workers.ask(name, game.rules, lambda _: session.bot(name, game.seat).advise(game))
        figures, meaning, belief = hint_from(advice, session.names)
        moves = [describe_move(move) | {"figure": figure} for move, figure in figures]
        return {"adviser": name, "moves": moves, "meaning": meaning, "belief": belief}

    @routes.get("/games/{key}/why-not")
    async def explain(
        key: str, step: int, tile: str, train: str | None = None, tab: str = "", browser: Browser = ""
    ) -> str:
        session = store.get(browser, key)
        view = _at_persons_turn(session, step, tab).view(session.person)
        return why_not(view, Tile.parse(tile), session.names, train)

    @routes.get("/games/{key}/record")
    async def download_record(key: str, reveal: bool = False, browser: Browser = "") -> Response:
        session = store.get(browser, key)
        if not session.over and not reveal:
            raise MexitrainError("the record reveals every hidden tile, and the match is not over")
        return Response(record_text(session.to_record()), media_type="application/json")

    return routes


async def _read(schema: type[Body], request: Request) -> Body:
    return schema.read(parse_json(await read_body(request), "request"), "request")


async def _sitters(workers: WorkerPool, labels: Iterable[str], rules: Rules) -> list[Sitter]:
    """Look up bots by name, and check that each one plays under these rules."""
    names = [workers.registry.name_of(label, "rivals") for label in labels]
    for name in dict.fromkeys(names):
        await workers.ask(name, rules, lambda _: None)
    return list(map(workers.registry.sitter, names))


async def _seating(workers: WorkerPool, asked: NewSeating, rules: Rules) -> list[Sitter]:
    labels = itertools.islice(itertools.cycle(asked.rivals or workers.registry.suggested), rules.players - 1)
    return [Sitter(name=asked.name.strip() or PERSON_NAME), *await _sitters(workers, labels, rules)]


async def _opponents_move(workers: WorkerPool, session: Session) -> Move:
    game = session.game()
    name = session.seating[game.seat].rival or ""
    try:
        return await workers.ask(name, game.rules, lambda _: session.bot(name, game.seat).choose(game))
    except Unsuited as error:  # A record seated it. With this status, the page offers to change it.
        raise HTTPException(502, str(error)) from None


def _at_persons_turn(session: Session, step: int, tab: str) -> Game:
    _check_step(session, step, tab)
    if session.waiting_for != "person":
        raise MexitrainError("it is not your turn")
    return session.game()


def _check_step(session: Session, step: int, tab: str) -> None:
    """Refuse to go on from anywhere but the latest step of a match in play, and say what has happened."""
    if step in session.tabs:
        if session.tabs[step] == tab:
            raise HTTPException(409, "your last move had already reached the server")
        raise HTTPException(409, "the match had moved on in another tab")
    if step != session.latest:
        raise HTTPException(409, "the match was no longer where this tab showed it")
    if session.over:
        raise MexitrainError("the match is over. Start a new one")
    if session.waiting_for == "seating":
        raise HTTPException(409, "a seat has no rival")
