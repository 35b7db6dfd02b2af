"""Listening on loopback."""

from __future__ import annotations

import os
import socket
from collections.abc import Mapping
from contextlib import suppress

import uvicorn

from controlplane.core.errors import ControlplaneError
from controlplane.store.scope import Scope
from controlplane.web import last_start
from controlplane.web.app import application
from controlplane.web.gate import Gate


class Dashboard:
    """It listens from the moment it is made, so its address can be opened before `run`."""

    def __init__(
        self, scope: Scope, env: Mapping[str, str], port: int = 0, *, sign_out: bool = False
    ) -> None:
        last = last_start.read(scope)
        self._listener = _listening(port, last.port)
        self.gate = Gate(self._listener.getsockname()[1], () if sign_out else last.passes)
        last_start.write(scope, self.gate.port, self.gate.passes)
        config = uvicorn.Config(
            application(scope, env, self.gate),
            log_level="error",
            access_log=False,  # it would hold the token
            proxy_headers=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=3,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until a signal, or `stop`."""
        self._server.run([self._listener])

    def stop(self) -> None:
        self._server.should_exit = True


def _listening(port: int, last_port: int) -> socket.socket:
    with suppress(OSError):
        return socket.create_server(("127.0.0.1", port or last_port))
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise ControlplaneError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.\n"
            "Leave out --port to get a free one."
        ) from error
