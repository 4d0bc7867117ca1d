"""The web app, and running it. Importing this needs the `web` extra."""

from __future__ import annotations

import errno
import itertools
import mimetypes
import socket
from collections.abc import Iterable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from ...errors import MexitrainError, shown
from ...game.game import Game
from ...game.rules import Rules
from ...version import __version__
from ..offer import MAX_QUEUE, Registry
from .guard import HostGuard
from .page_routes import page_routes
from .rivals import WorkerPool
from .service import answer, describe_request_body, service_routes

STATIC = Path(__file__).with_name("static")

_DESCRIPTION = (
    "Ask a Mexican Train rival for its move. The routes under /page serve the browser table alone, "
    "are left out of this document, and may change in any release."
)


def create_app(
    offer: Registry, max_games: int, host_names: Iterable[str] = (), max_queue: int = MAX_QUEUE
) -> FastAPI:
    # FastAPI's own docs pages load their scripts from a CDN.
    app = FastAPI(
        title="mexitrain move service",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(HostGuard, names=tuple(host_names))
    rivals = WorkerPool(offer, max_queue)
    app.include_router(service_routes(rivals))
    app.include_router(page_routes(rivals, max_games))
    # Windows may have another type on record, and a browser runs a module only with this one.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/", include_in_schema=False)
    async def table_page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs_page() -> FileResponse:
        return FileResponse(STATIC / "docs.html")

    @app.exception_handler(MexitrainError)
    async def refuse(_request: Request, error: MexitrainError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def refuse_query(_request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        return JSONResponse({"detail": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, 422)

    describe_request_body(app)
    return app


def warm_up(offer: Registry) -> None:
    """Compile or load the kernels that run between requests, where a wait would hold up every client."""
    players = [player for player in offer.players.values() if player.is_compiled]
    game = Game(Rules(rounds=1), seed=0)
    for player in itertools.cycle(players):
        if game.over:
            break
        view = game.view(game.seat)
        try:
            game.play(answer(player, view.from_dict(view.to_dict())).move)
        except MexitrainError:  # It was made for another table.
            continue
    _ = game.finished_round(0).winners


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # The TypeError is for a name that cannot be encoded.
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            reason = f"port {port} is in use. Stop what holds it, or give another --port (0 picks a free one)"
        elif code == errno.EACCES:
            reason = f"port {port} needs privileges. Give a --port from 1024 up"
        else:
            reason = f"cannot listen on {shown(host)}: {error}. Give a --host that this machine has"
        raise MexitrainError(reason) from None
    # asyncio sets this only on sockets of its own making. Without it, each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def new_server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1))
