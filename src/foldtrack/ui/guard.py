"""Keeps other sites, and other users of this computer, away from the page."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Footage must not stay behind in the browser's cache.
    "Cache-Control": "no-store",
}


class Address:
    """Where the page is. The token is part of the path, since a cookie would go to every local port."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.token = secrets.token_urlsafe(24)
        self.url = f"http://{LOOPBACK}:{port}/{self.token}/"
        self._ticket: str | None = None

    def invitation(self) -> str:
        """An address that works once, since other users can read a browser's command line."""
        self._ticket = secrets.token_urlsafe(24)
        return f"http://{LOOPBACK}:{self.port}/{self._ticket}"

    def intercept(self, path: str, headers: Headers) -> Response | None:
        """The answer to a request that may not pass."""
        host = headers.get("host", "")
        if host.partition(":")[0] not in (LOOPBACK, "localhost"):
            return PlainTextResponse("This page answers only to 127.0.0.1 and localhost.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This page takes no requests from other sites.", 403)
        given = path.removeprefix("/").partition("/")[0].encode(errors="replace")
        if secrets.compare_digest(given, self.token.encode()):
            return None
        if self._ticket and secrets.compare_digest(given, self._ticket.encode()):
            self._ticket = None
            return RedirectResponse(f"/{self.token}/")
        return PlainTextResponse(
            "Open the whole address that foldtrack ui printed: it is new each time.", 403
        )


class Guard:
    """Refuses every request that lacks the token or comes by way of another site."""

    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app = app
        self._address = address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._address.intercept(scope["path"], Headers(scope=scope)) or self._app
        await app({**scope, "root_path": f"/{self._address.token}"}, receive, send_with_headers)
