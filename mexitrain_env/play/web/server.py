"""The web app, and running it. Importing this needs the `web` extra."""

from __future__ import annotations

import errno
import itertools
import mimetypes
import signal
import socket
from collections.abc import Iterable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from ...bots.seat import SeatedBot
from ...errors import MexitrainError, shown
from ...game.game import Game
from ...game.rules import Rules
from ...version import __version__
from ..registry import MAX_QUEUE, Registry
from .guard import HostGuard
from .page_routes import page_routes
from .service import answer, describe_request_body, service_routes
from .store import MatchStore
from .workers import WorkerPool

STATIC = Path(__file__).with_name("static")

_DESCRIPTION = (
    "Ask a Mexican Train bot for its move. The routes under /page serve the browser table alone, "
    "are left out of this document, and may change in any release."
)


def create_app(
    registry: Registry, store: MatchStore, host_names: Iterable[str] = (), max_queue: int = MAX_QUEUE
) -> FastAPI:
    """Build the app that serves the browser table and the move service.

    Args:
        registry: The bots on offer.
        store: Where the browser's matches are kept.
        host_names: The host names to answer to, beside `localhost` and any IP address.
        max_queue: How many requests may wait for one bot.

    Returns:
        The ASGI app.
    """
    # FastAPI's own docs pages load their scripts from a CDN.
    app = FastAPI(
        title="mexitrain move service",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(HostGuard, names=tuple(host_names))
    workers = WorkerPool(registry, max_queue)
    app.include_router(service_routes(workers))
    app.include_router(page_routes(workers, store))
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


def warm_up(registry: Registry) -> None:
    """Compile or load the kernels that run on the event loop, where a wait would hold up every client."""
    players = [player for player in registry.players.values() if player.is_compiled]
    game = Game(Rules(rounds=1), seed=0)
    for player in itertools.cycle(players):
        if game.over:
            break
        view = game.view(game.seat)
        try:
            answer(player, view.from_dict(view.to_dict()))
            game.play(SeatedBot(player, game.seat).choose(game))
        except MexitrainError:  # It was made for another table.
            continue
    _ = game.finished_round(0).winners


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket, or raise a MexitrainError that says why there can be none."""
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
    """Return the URL at which this machine reaches a listening socket."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def new_server(app: FastAPI) -> uvicorn.Server:
    """Return a server for the app, not yet running."""
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1))


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until Ctrl-C, SIGTERM or a hang-up. Requests in progress get a second to finish."""
    # Uvicorn handles only the first two. A hang-up that is ignored, as under `nohup`, stays ignored.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    new_server(app).run([listener])
