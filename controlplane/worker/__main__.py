"""The worker's life: one for each home, gone when it is idle, told to stop, or out of date."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from controlplane.core import faults, projects
from controlplane.core.errors import ControlplaneError
from controlplane.core.files import locked
from controlplane.core.home import Home
from controlplane.store.journal import recovery
from controlplane.worker import control
from controlplane.worker.dispatch import Dispatcher
from controlplane.worker.server import Server

DEFAULT_IDLE_SECONDS = 1800
PARTING_SECONDS = 3
POSTGRES_SECONDS = 30


class Worker:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.dispatcher = Dispatcher(home, in_worker=True)
        self.server = Server(self.dispatcher, self.leave)
        self.leaving = threading.Event()
        self.why = ""

    def leave(self, why: str) -> None:
        self.why = self.why or why
        self.leaving.set()

    def _thread_failed(self, failure: threading.ExceptHookArgs) -> None:
        """Without one of its threads it would look well and deliver nothing; the next hook starts another."""
        if failure.exc_value:
            faults.record_crash(self.home, "worker-thread", "A thread of the worker", failure.exc_value)
        self.leave("failed")

    def run(self) -> None:
        threading.excepthook = self._thread_failed
        signal.signal(signal.SIGTERM, lambda *_: self.leave("asked"))
        self.server.open()
        # Hooks are being answered; the heavy imports can come now.
        from controlplane.language import chat
        from controlplane.store.postgres.connection import BoundedConnection
        from controlplane.worker import jobs
        from controlplane.worker.lanes import Lane

        BoundedConnection.answer_seconds = POSTGRES_SECONDS
        every = jobs.every()
        names = dict.fromkeys(job.lane for job in every)
        lanes = [Lane(name, every, self.dispatcher.journal, self.leaving) for name in names]
        idle_seconds = self._idle_seconds()
        chat.prepare()
        gc.freeze()
        for lane in lanes:
            lane.thread.start()
        faults.clear(self.home, "worker")
        told_full = any(fault.key == "journal-unwritable" for fault in faults.current(self.home))
        if told_full and recovery.is_writable(self.dispatcher.journal):
            faults.clear(self.home, "journal-unwritable")
        while not self.leaving.wait(0.5):
            self.dispatcher.replay_held()
            if self.server.superseded():
                self.leave("superseded")
            elif time.monotonic() - self.server.last_hook > idle_seconds and not self.dispatcher.holds_events:
                self.leave("idle")
        self.server.close(PARTING_SECONDS)
        if self.why != "superseded":
            self._part([lane.thread for lane in lanes])

    def _idle_seconds(self) -> float:
        from controlplane.core import settings

        try:
            minutes = settings.load(self.home).idle_minutes
        except ControlplaneError as error:
            faults.record(self.home, "settings", str(error), "")
            return DEFAULT_IDLE_SECONDS
        faults.clear(self.home, "settings")
        return minutes * 60

    def _part(self, lanes: list[threading.Thread]) -> None:
        """Deliver what can be delivered quickly; the rest waits in the journal."""
        from controlplane.store.embedded import server as embedded
        from controlplane.store.postgres import connection
        from controlplane.store.scope import ProjectScope
        from controlplane.worker import delivery

        def deliver() -> None:
            for project in projects.active(self.home):
                with suppress(ControlplaneError):
                    delivery.deliver_all(ProjectScope(self.home, self.dispatcher.journal, project))

        last = threading.Thread(target=deliver, daemon=True)
        last.start()
        deadline = time.monotonic() + PARTING_SECONDS
        for thread in (last, *lanes):
            thread.join(max(deadline - time.monotonic(), 0))
        connection.close_all()
        if self.why == "idle":
            embedded.stop_if_unused(self.home)


def _take_lock(home: Home, held: ExitStack) -> bool:
    """Others take the lock for an instant to see whether a worker runs, so try a few times."""
    for _ in range(5):
        with suppress(BlockingIOError):
            held.enter_context(locked(control.lock_file(home), wait=False))
            return True
        time.sleep(0.01)
    return False


def main(home: Home) -> None:
    os.umask(0o077)
    # A busy background thread hands the interpreter to a hook after this long, not after 5 ms.
    sys.setswitchinterval(0.0002)
    with ExitStack() as held:
        if not home.launcher.exists() or not _take_lock(home, held):
            return
        try:
            control.note_started(home)
            Worker(home).run()
        except Exception as error:
            faults.record_crash(home, "worker", "The worker", error)
        os._exit(0)  # a thread may be stuck in a call that never returns


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])))
