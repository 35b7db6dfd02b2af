"""The worker's socket. Every waiting thread accepts for itself, so a hook is never handed on or queued."""

from __future__ import annotations

import marshal
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from controlplane.core import resources
from controlplane.core.files import private_folder, stamp
from controlplane.worker.dispatch import Dispatcher, Work
from controlplane.worker.requests import Request

MAX_THREADS = 64
SPARE_THREADS = 4
READ_SECONDS = 5
DONE = b"\0"  # ends every answer; without it the stub answers for itself


class Server:
    def __init__(self, dispatcher: Dispatcher, leave: Callable[[str], None]) -> None:
        self.last_hook = time.monotonic()
        self._dispatcher, self._leave = dispatcher, leave
        self._stub = str(resources.hooks() / "stub.py")
        self._installed = stamp(self._stub)
        self._deferred: queue.SimpleQueue[Work] = queue.SimpleQueue()
        self._counting = threading.Lock()
        self._threads = self._busy = 0
        self._path = dispatcher.home.worker_socket
        self._listener = socket.socket(socket.AF_UNIX)

    def open(self) -> None:
        private_folder(self._path.parent)
        self._path.unlink(missing_ok=True)
        self._listener.bind(str(self._path))
        self._listener.listen(512)
        threading.Thread(target=self._run_deferred, name="deferred", daemon=True).start()
        with self._counting:
            self._add_thread()

    def close(self, seconds: float) -> None:
        """Take no more hooks, and finish those in hand."""
        with suppress(OSError):
            self._path.unlink()
        deadline = time.monotonic() + seconds
        while self._busy and time.monotonic() < deadline:
            time.sleep(0.005)
        self.drain(max(deadline - time.monotonic(), 0))

    def drain(self, seconds: float) -> bool:
        reached = threading.Event()
        self._deferred.put(reached.set)
        return reached.wait(seconds)

    def superseded(self) -> bool:
        """The package was replaced or removed, or the home was."""
        return stamp(self._stub) != self._installed or not self._path.exists()

    def _add_thread(self) -> None:
        self._threads += 1
        threading.Thread(target=self._serve, name="hooks", daemon=True).start()

    def _serve(self) -> None:
        while True:
            try:
                peer, _ = self._listener.accept()
            except OSError:  # out of file descriptors, for one
                time.sleep(0.05)
                continue
            with self._counting:
                self._busy += 1
                if self._busy == self._threads < MAX_THREADS:
                    self._add_thread()
            with peer, suppress(OSError, EOFError, ValueError, TypeError):
                self._handle(peer)
            with self._counting:
                self._busy -= 1
                if self._threads - self._busy > SPARE_THREADS:
                    self._threads -= 1
                    break
        self._dispatcher.journal.close()

    def _handle(self, peer: socket.socket) -> None:
        peer.settimeout(READ_SECONDS)
        order, *fields = marshal.loads(b"".join(iter(lambda: peer.recv(1 << 16), b"")))
        if order == "hook":
            self._hook(peer, Request.of(*fields))
            return
        if order == "search":
            from controlplane.worker import searches

            self.last_hook = time.monotonic()
            peer.sendall(searches.answer(self._dispatcher.journal, *fields))
        if order == "drain":
            self._deferred.put(self._dispatcher.replay_held)
        if order == "stop":
            self._leave("asked")
        if order != "drain" or self.drain(60):
            peer.sendall(DONE)

    def _hook(self, peer: socket.socket, request: Request) -> None:
        if request.stub != self._stub or stamp(self._stub) != self._installed:
            self._leave("superseded")
            return
        answer = self._dispatcher.answer(request)
        if answer.in_project:
            self.last_hook = time.monotonic()
        try:
            peer.sendall(answer.output + DONE)
        finally:
            for work in answer.afterwards:
                self._deferred.put(work)

    def _run_deferred(self) -> None:
        while True:
            self._dispatcher.run_deferred(self._deferred.get())
