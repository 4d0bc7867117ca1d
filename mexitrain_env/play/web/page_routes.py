"""The routes behind the browser table. They are not public: they change together with the page.

Every handler is a coroutine that never waits between reading a game and changing it, so two
requests cannot interleave and no lock is needed.
"""

from __future__ import annotations

import itertools
import json
import secrets
import string
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field
from scipy.special import softmax

from ...core.table import MAX_PLAYERS
from ...errors import MexitrainError
from ...files import MAX_TEXT_BYTES, parse_json
from ...game.game import Game
from ...game.rules import QUICK_MATCH_ROUNDS, SETS
from ...game.rules_document import RulesDocument
from ...render.palette import PIP_COLOURS
from ...schema import Count, Document
from ..offer import MAX_NAME_LENGTH, Offer
from ..sitting import Sitting, describe_move
from .guard import read_body

HINT_RIVAL = "champion"


class Seating(Document):
    """`rivals` repeats until the seats are full. `replaces` is a game that ends when this one starts."""

    name: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = ""
    rivals: list[str] = Field([], max_length=MAX_PLAYERS - 1)
    replaces: str | None = None


class NewGame(Seating):
    rules: RulesDocument = RulesDocument()


class NextStep(Document):
    """`step` is the one that the sender saw, so that a repeated or stale request changes nothing."""

    step: Count
    move: str | None = None


class LiveGames:
    """At the cap a new game is refused: none is ever dropped to make room."""

    def __init__(self, offer: Offer, cap: int) -> None:
        self._offer, self._cap = offer, cap
        self._sittings: dict[str, Sitting] = {}

    def start(self, game: Game, seating: Seating) -> str:
        if len(self._sittings) - (seating.replaces in self._sittings) >= self._cap:
            raise HTTPException(
                503,
                f"the server is at its cap of {self._cap} live games. Start from a browser that already has "
                "one, or download their records and restart the server with a higher --max-games",
            )
        chosen = [self._offer.find(name, "rivals") for name in seating.rivals or self._offer.suggested]
        bots = list(itertools.islice(itertools.cycle(chosen), game.rules.players - 1))
        names = _told_apart([seating.name.strip() or "You", *map(self._offer.title_of, bots)])
        key = secrets.token_urlsafe(16)
        self._sittings[key] = Sitting(game, bots, names)
        self._sittings.pop(seating.replaces or "", None)
        return key

    def __getitem__(self, key: str) -> Sitting:
        if key not in self._sittings:
            raise HTTPException(
                404, "the server no longer has this game: it was replaced, or the server has restarted"
            )
        return self._sittings[key]


def page_routes(offer: Offer, max_games: int) -> APIRouter:
    routes = APIRouter(prefix="/page", include_in_schema=False)
    games = LiveGames(offer, max_games)

    def frame(key: str, step: int | None = None) -> Response:
        return JSONResponse({"game": key} | games[key].frame(step))

    @routes.get("/options")
    async def options() -> dict[str, Any]:
        return {
            "rivals": list(offer.bots),
            "suggested": offer.suggested,
            "sets": SETS,
            "max_players": MAX_PLAYERS,
            "quick_rounds": QUICK_MATCH_ROUNDS,
            "max_name_length": MAX_NAME_LENGTH,
            "pip_colours": PIP_COLOURS,
        }

    @routes.post("/games")
    async def new_game(request: Request) -> Response:
        asked = NewGame.read(parse_json(await read_body(request), "request"), "request")
        return frame(games.start(Game(asked.rules.to_rules()), asked))

    # The body is the file as it was saved, so the seating comes in the query.
    @routes.post("/records")
    async def load_record(request: Request) -> Response:
        query = request.query_params
        seating = Seating.read({**query, "rivals": query.getlist("rivals")}, "query")
        record = parse_json(await read_body(request, "record", MAX_TEXT_BYTES), "record")
        return frame(games.start(Game.from_record(record), seating))

    @routes.get("/games/{key}")
    async def show(key: str, step: int | None = None) -> Response:
        return frame(key, step)

    @routes.post("/games/{key}/steps")
    async def advance(key: str, request: Request) -> Response:
        asked = NextStep.read(parse_json(await read_body(request), "request"), "request")
        _at_step(games[key], asked.step).advance(asked.move)
        return frame(key)

    @routes.get("/games/{key}/hint")
    async def hint(key: str, step: int) -> list[dict[str, Any]]:
        view = _at_step(games[key], step).view_for_hint()
        moves, logits = zip(*offer.find(HINT_RIVAL).rank(view), strict=True)
        shares = softmax(logits).tolist()
        return [describe_move(move) | {"share": share} for move, share in zip(moves, shares, strict=True)]

    @routes.get("/games/{key}/record")
    async def download_record(key: str, reveal: bool = False) -> Response:
        if games[key].waiting_for != "nobody" and not reveal:
            raise MexitrainError("the record reveals every hidden tile, and the match is not over")
        return Response(json.dumps(games[key].to_record()) + "\n", media_type="application/json")

    return routes


def _at_step(sitting: Sitting, step: int) -> Sitting:
    if step != sitting.latest:
        raise HTTPException(409, f"step: the game is at step {sitting.latest}, not {step}")
    return sitting


def _told_apart(names: list[str]) -> list[str]:
    """Give a letter to rivals that share a name. The first name is the person's, and stays as it is."""
    lettered = [
        f"{name} {string.ascii_uppercase[names[1:seat].count(name)]}" if names.count(name) > 1 else name
        for seat, name in enumerate(names)
    ]
    return [names[0], *lettered[1:]]
