"""Checking who sends each request, and setting the headers that limit what a browser does with the answers."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Guard:
    """Refuses requests that lack the secret `token`, except for scripts and styles, which hold no project data."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        # A browser leaves the default port, 80, out of the Host header.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        responder = JSONResponse({"error": refusal}, 403) if refusal else self._app
        await responder(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> str | None:
        """Return the reason to refuse this request, or None if it is allowed."""
        host = request.headers.get("host")
        path = request.scope["path"]
        if host not in self._hosts:
            return "the studio answers only at the address that it printed"
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "the studio answers only its own page"
        if path.startswith("/static/"):
            return None
        given_token = request.query_params.get("token") if path == "/" else request.headers.get("x-pxl-token")
        if not secrets.compare_digest((given_token or "").encode(), self._token.encode()):
            return "the token is missing or wrong; open the whole address that pxl studio printed"
        return None
