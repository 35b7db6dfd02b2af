"""Who may talk to the dashboard: the holder of its token, from its own pages."""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Sequence

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse
from starlette.middleware.base import RequestResponseEndpoint

MAX_BODY_BYTES = 256_000
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # with no-referrer, a form's Origin would be `null`
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = "Open the address that `controlplane web` printed, with its token. Each start makes a new one."


class Gate:
    """The token dies with the process. The pass that a browser gets for it also opens the next few starts."""

    def __init__(self, port: int, earlier_passes: Sequence[str] = ()) -> None:
        self.port = port
        self.token = secrets.token_urlsafe(24)
        self.cookie = f"controlplane-{port}"  # cookies ignore ports, and two dashboards may run at once
        self._pass = secrets.token_urlsafe(24)
        self.passes = [_digest(self._pass), *earlier_passes]
        self._tickets: set[str] = set()

    @property
    def address(self) -> str:
        return self._address(self.token)

    def address_for_one_visit(self) -> str:
        """For starting a browser, whose command line any process can read."""
        ticket = secrets.token_urlsafe(24)
        self._tickets.add(ticket)
        return self._address(ticket)

    async def __call__(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        offered = request.query_params.get("token", "")
        invited = self._is_token(offered) or offered in self._tickets
        if refusal := self._refusal(request, invited):
            return PlainTextResponse(f"{refusal[1]}\n", refusal[0], HEADERS)
        self._tickets.discard(offered)
        response = await call_next(request)
        response.headers.update(HEADERS)
        if invited or _digest(request.cookies[self.cookie]) != self.passes[0]:
            response.set_cookie(self.cookie, self._pass, httponly=True, samesite="strict")
        return response

    def _refusal(self, request: Request, invited: bool) -> tuple[int, str] | None:
        headers, reads = request.headers, request.method in ("GET", "HEAD")
        host = headers.get("host", "").lower()
        if host not in (f"127.0.0.1:{self.port}", f"localhost:{self.port}"):
            return 403, f"The dashboard answers only at 127.0.0.1:{self.port}. Forward that same port."
        own = f"http://{host}"
        # A page on another port of this host counts as the same site, so it is sent the cookie.
        foreign = headers.get("sec-fetch-site") in ("same-site", "cross-site") and not invited
        if foreign or headers.get("origin", own if reads else "") != own:
            return 403, "The dashboard takes requests only from its own pages."
        cookie = request.cookies.get(self.cookie, "")
        if not (invited or self._is_token(cookie) or _digest(cookie) in self.passes):
            return 403, _NO_TOKEN
        if not reads and (
            "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES
        ):
            return 413, f"A form must state its length, and holds at most {MAX_BODY_BYTES:,} bytes."
        return None

    def _is_token(self, offered: str) -> bool:
        return offered.isascii() and secrets.compare_digest(offered, self.token)

    def _address(self, token: str) -> str:
        return f"http://127.0.0.1:{self.port}/?token={token}"


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
