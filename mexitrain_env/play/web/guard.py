"""What the server refuses before it looks at a request's meaning."""

from __future__ import annotations

import contextlib
import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...errors import MexitrainError, shown

MAX_BODY_BYTES = 65_536

_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class HostGuard:
    """Answer only to addresses and known names, and let pages load nothing from elsewhere.

    This stops DNS rebinding, in which another site points its own name at this machine so that its pages
    count as this server's. That cannot be done with a bare address.

    Args:
        app: The app to guard.
        names: The host names to answer to, beside `localhost`.
    """

    def __init__(self, app: ASGIApp, names: Iterable[str]) -> None:
        self._app = app
        self._names = {"localhost", *(name.strip().lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and not self._knows(host := Headers(scope=scope).get("host", "")):
            reason = f"this server does not answer to the host {shown(host)}. Start it with --allow-host NAME"
            app = JSONResponse({"detail": reason}, 400)
        await app(scope, receive, send_with_headers)

    def _knows(self, host: str) -> bool:
        with contextlib.suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ipaddress.ip_address(name) is not None
        return False


async def read_body(request: Request, source: str = "request", limit: int = MAX_BODY_BYTES) -> bytes:
    """Return the bytes of a JSON request, without ever holding more than `limit`. Errors name `source`."""
    # A browser sends this type across sites only if a CORS header allows it, and none is ever sent.
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, f"{source}: must be sent with the header Content-Type: application/json")
    too_large = HTTPException(413, f"{source}: is over the limit of {limit:,} bytes")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            if len(body) + len(chunk) > limit:
                raise too_large
            body += chunk
    except ClientDisconnect:
        raise HTTPException(400, f"{source}: was cut off. Send it again") from None
    if not body.strip():
        raise MexitrainError(f"{source}: is empty")
    return bytes(body)
