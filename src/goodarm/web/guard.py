"""What a request must pass before any route sees it, and the headers that every answer carries."""

import ipaddress
import re
import secrets
from collections.abc import Callable
from typing import TypeAlias

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from goodarm.web.api import LARGEST_JSON
from goodarm.web.refusals import refusal
from goodarm.wording import quote

Token: TypeAlias = str | Callable[[], str]  # one that may be renewed is asked for at each request

LARGEST_UPLOAD = 50_000_000  # bytes
_TOO_LARGE = (
    f"The body is over {LARGEST_JSON / 1e6:g} MB, or for an upload on the page, over {LARGEST_UPLOAD / 1e6:g} MB. "
    "Send it in parts, or use the command line."
)
_SHELL = re.compile(r"/(|home|new|file|static/.*|studies/[^/]+/(copy)?)")  # the pages' own files, which hold no data
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def current(token: Token) -> str:
    """Return a token as it is now."""
    return token if isinstance(token, str) else token()


class Guard:
    """Wraps an app, and refuses other sites, then a missing token."""

    def __init__(self, app: ASGIApp, token: Token, *, loopback: bool) -> None:
        self._app, self._token, self._loopback = app, token, loopback

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        request, status = Request(scope), None

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        async def send_unless_too_large(message: Message) -> None:
            nonlocal status
            if (status := message.get("status", status)) != 413:
                await send_with_headers(message)

        if (refused := self._foreign(request) or self._unauthorised(request)) is None:
            await self._app(scope, receive, send_unless_too_large)
            refused = refusal(413, _TOO_LARGE) if status == 413 else None  # Starlette's own is no JSON, and has no mend
        if refused is not None:
            await refused(scope, receive, send_with_headers)

    def _foreign(self, request: Request) -> Response | None:
        headers = request.headers
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # Another site can point its own name at 127.0.0.1 (DNS rebinding), and would then pass as our origin.
        if self._loopback and not _is_loopback(host):
            return refusal(403, f"The host {quote(host)} is not this server's. Use the address in its link.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return refusal(403, f"The request came from another site, {quote(origin)}. Use this server's own page.")
        follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        if headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link:
            return refusal(403, "The request came from another site. Use this server's own page.")
        return None

    def _unauthorised(self, request: Request) -> Response | None:
        path, reads = request.scope["path"], request.method in ("GET", "HEAD")
        if reads and _SHELL.fullmatch(path):
            return None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        token = bearer.strip() if scheme.lower() == "bearer" else request.query_params.get("token") if reads else None
        if token and secrets.compare_digest(token.encode(), current(self._token).encode()):
            return None
        cause = "The token is wrong" if token else "There is no token"
        mend = "Open the link that goodarm serve printed, or send its token as Authorization: Bearer TOKEN."
        return refusal(401, f"{cause}. {mend}", {"WWW-Authenticate": "Bearer"})


def _is_loopback(host: str) -> bool:
    """Say whether a Host header names this machine. Any port will do, since a tunnel may change it."""
    name = re.sub(r":\d*\Z", "", host).strip("[]")
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
