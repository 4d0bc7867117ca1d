"""The move service: the public, stateless part of the server."""

from __future__ import annotations

import itertools
import math
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from pydantic import BaseModel, Field

from ...bots.bot import Bot
from ...errors import MexitrainError
from ...files import parse_json
from ...game.game import View
from ...game.view_parsing import ViewSchema
from ...schema import Schema
from .guard import MAX_BODY_BYTES, read_body
from .workers import TIMEOUT_SECONDS, Unsuited, WorkerPool

EXAMPLE_REQUEST = {
    "rival": "champion",
    "view": {
        "rules": {"players": 2, "max_pip": 6},
        "seat": 0,
        "round": 0,
        "hand": ["6-1", "4-3", "4-4", "3-0"],
        "trains": [["6-4"], ["6-2"]],
        "hand_sizes": [4, 4],
    },
}


class MoveRequest(Schema):
    """A position, and who is to play it."""

    view: ViewSchema = Field(description="What the seat to move knows.")
    rival: str = Field("champion", description="A name from GET /v1/rivals.")


class RankedMove(BaseModel):
    """A legal move, and what the bot thinks of it."""

    move: str = Field(description="Such as `12-5@0`, `5-5@m`, `draw`, `pass` or `knock`.")
    score: float | None = Field(
        description="Higher is better; a trained rival's scores are logits. Null if it is not finite."
    )
    uncertainty: float | None = Field(
        None, description="Half the width of the score's 95% interval. Absent if the bot gives none."
    )


class MoveAnswer(BaseModel):
    """A bot's choice."""

    move: str = Field(description="The move to make: the first of the ranking, unless the bot samples.")
    ranking: list[RankedMove] = Field(description="Every legal move, best first.")
    meaning: str = Field(description="What the scores mean, in a sentence.")
    belief: str | None = Field(
        None, description="What the bot believes about the hidden tiles. Absent if it says nothing."
    )


class RivalEntry(BaseModel):
    """A bot that this server offers."""

    name: str = Field(description="What a request calls it.")
    checksum: str | None = Field(description="The SHA-256 of its network. Null for a hand-written bot.")


class Problem(BaseModel):
    """Why a request was refused."""

    detail: str = Field(description="One line that names the field at fault and the cause.")


_REFUSALS = {
    413: f"The body is over {MAX_BODY_BYTES:,} bytes.",
    415: "The content type is not application/json.",
    422: "The body is not JSON, the bot is unknown or recurrent, or the view is impossible or has no move.",
    429: "Too many requests wait for this bot. `Retry-After` gives the seconds to wait.",
    502: "The bot raised an exception, or gave no legal answer.",
    504: f"The bot gave no answer in {TIMEOUT_SECONDS} seconds.",
}
_SCHEMAS = "#/components/schemas/"


def view_schema() -> dict[str, Any]:
    """Return the JSON Schema of a view."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | ViewSchema.model_json_schema() | {"title": "View"}


def answer(bot: Bot, view: View) -> MoveAnswer:
    """Return a bot's move and ranking. A `choose(view)` object is copied, so it sees only this one view."""
    bot = bot.for_a_seat()
    advice = bot.advise(view)
    ranking = [
        RankedMove(move=str(move), score=_finite(score), **_given(uncertainty=_finite(error)))
        for (move, score), error in zip(advice.moves, advice.errors or itertools.repeat(None), strict=False)
    ]
    move = ranking[0].move
    if bot.temperature:
        move = str(bot.choose(view))
    elif len(ranking) > 1 and not advice.moves[0][1] > advice.moves[1][1]:
        # Among equal scores, such as all of random's, only the bot knows its choice.
        move = str(bot.choose(view))
        ranking.sort(key=lambda ranked: ranked.move != move)
    return MoveAnswer(move=move, ranking=ranking, meaning=advice.meaning, **_given(belief=advice.belief))


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _check_has_a_move(view: View) -> None:
    if view.over:
        raise MexitrainError("view.phase: the game is over, so there is no move to choose")
    if view.to_move != view.seat:
        raise MexitrainError(f"view.to_move: it is seat {view.to_move}'s turn. Send that seat's view")


def service_routes(workers: WorkerPool) -> APIRouter:
    """Return the routes under `/v1`."""
    registry = workers.registry
    routes = APIRouter(prefix="/v1", generate_unique_id_function=lambda route: route.name)
    body = {"schema": {"$ref": f"{_SCHEMAS}MoveRequest"}, "example": EXAMPLE_REQUEST}

    # The body is read by hand, so that its size is checked first and an error is one line.
    @routes.post(
        "/move",
        summary="Choose a move",
        response_description="The move and the ranking.",
        response_model_exclude_unset=True,
        responses={status: {"model": Problem, "description": when} for status, when in _REFUSALS.items()},
        openapi_extra={"requestBody": {"required": True, "content": {"application/json": body}}},
    )
    async def choose_move(request: Request) -> MoveAnswer:
        """Ask a bot for its move in the view given. Nothing is kept between requests."""
        asked = MoveRequest.read(parse_json(await read_body(request), "request"), "request")
        name, view = registry.name_of(asked.rival), View(*asked.view.to_state())
        _check_has_a_move(view)
        if registry.players[name].is_recurrent:
            raise MexitrainError(
                f"rival: {name} is recurrent, and the move service keeps no state between requests. "
                "Play it in the browser or the terminal, or call it from Python with a SeatedBot"
            )
        try:
            return await workers.ask(name, view.rules, lambda bot: answer(bot, view))
        except Unsuited as error:
            raise MexitrainError(f"view.rules: {error}") from None

    @routes.get("/rivals", summary="List the bots", response_description="The bots.")
    async def list_rivals() -> list[RivalEntry]:
        """The built-in bots, then those named when the server started."""
        return [RivalEntry(name=name, checksum=each.checksum) for name, each in registry.players.items()]

    @routes.get("/view.schema.json", summary="Get the view's schema", response_description="A JSON Schema.")
    async def get_view_schema() -> dict[str, Any]:
        """The JSON Schema of a view, which exported rivals take as well."""
        return view_schema()

    return routes


def describe_request_body(app: FastAPI) -> None:
    """Add the schemas of the body that FastAPI does not see to the app's OpenAPI document."""
    request = MoveRequest.model_json_schema(ref_template=_SCHEMAS + "{model}")
    document = app.openapi()
    document["components"]["schemas"] |= request.pop("$defs") | {"MoveRequest": request}
    app.openapi = lambda: document  # type: ignore[method-assign]
