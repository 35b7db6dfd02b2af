"""Starting, asking and stopping the worker from another process."""

from __future__ import annotations

import fcntl
import marshal
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from controlplane.core import faults
from controlplane.core.files import locked
from controlplane.core.home import Home

# The worker outlives the terminal that started it, so it keeps only what git and downloads need.
INHERITED = r"(HOME|USER|PATH|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|HF_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|(?i:\w+_proxy))"
START_SECONDS = 10
STOP_SECONDS = 10
PING_SECONDS = 1


def lock_file(home: Home) -> Path:
    return home.path / "locks/worker"


def pid_file(home: Home) -> Path:
    return home.path / "worker.pid"


def running(home: Home) -> bool:
    return _is_locked(lock_file(home))


def _starting_or_running(home: Home) -> bool:
    """In this order, since a worker takes its own lock before it lets go of the log's."""
    with suppress(OSError):  # no worker starts with a log that cannot be written
        if _is_locked(home.log):
            return True
    return running(home)


def _is_locked(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with locked(path, wait=False):
            return False
    except BlockingIOError:
        return True


def start(home: Home, python: str = sys.executable) -> None:
    """Returns at once. If several start together, all but one leave."""
    if running(home):
        return
    try:
        with home.log.open("a+b") as log:
            with suppress(OSError):  # the new process inherits this lock, by which `stop` sees it
                fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
            subprocess.Popen(
                [python, "-I", "-m", "controlplane.worker", home.path],
                cwd="/",
                env={name: value for name, value in os.environ.items() if re.fullmatch(INHERITED, name)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
    except FileNotFoundError:
        message = f"The worker cannot start, because {python} is gone. Nothing reaches Postgres."
        faults.record(home, "worker", message, "Reinstall controlplane and run `controlplane init`.")


def note_started(home: Home) -> None:
    """For the worker itself, once it has its lock."""
    pid_file(home).write_text(f"{os.getpid()}\n")
    with suppress(OSError):  # one that was started by hand has no log there
        fcntl.flock(sys.stdout, fcntl.LOCK_UN)


def start_and_wait(home: Home) -> bool:
    deadline, started = time.monotonic() + START_SECONDS, False
    while not ask(home, "ping"):
        if not (started or running(home)):  # one that is leaving holds the lock for a while
            start(home)
            started = True
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def ask(home: Home, order: str, seconds: float = PING_SECONDS) -> bool:
    """Send `ping`, `drain` or `stop`. True once the worker has carried it out."""
    return answer(home, (order,), seconds) is not None


def answer(home: Home, order: tuple[str, ...], seconds: float) -> bytes | None:
    """None unless the worker gave the whole of it."""
    import socket

    try:
        with socket.socket(socket.AF_UNIX) as worker:
            worker.settimeout(seconds)
            worker.connect(str(home.worker_socket))
            worker.sendall(marshal.dumps(order, 4))
            worker.shutdown(socket.SHUT_WR)
            given = b"".join(iter(lambda: worker.recv(1 << 16), b""))
    except OSError:
        return None
    return given[:-1] if given.endswith(b"\0") else None


def stop(home: Home) -> bool:
    """Returns whether there was a worker."""
    was_running = _starting_or_running(home)
    deadline = time.monotonic() + STOP_SECONDS
    while _starting_or_running(home) and time.monotonic() < deadline:
        ask(home, "stop")
        time.sleep(0.02)
    _kill(home)
    return was_running


def kill_if_hung(home: Home) -> None:
    if not ask(home, "ping") and _kill(home):
        remedy = "Nothing was lost. If it happens again, report it with the log."
        faults.record(
            home, "worker-hung", "The worker stopped answering and was replaced.", remedy, tell=False
        )


def pid(home: Home) -> int | None:
    with suppress(OSError, ValueError):
        return int(pid_file(home).read_text()) if running(home) else None
    return None


def _kill(home: Home) -> bool:
    """A home can be shared with a container, where the same number is another process: look first."""
    if not (number := pid(home)):
        return False
    with suppress(OSError):
        if b"controlplane.worker" in _command_line(number):
            os.kill(number, signal.SIGKILL)
            deadline = time.monotonic() + PING_SECONDS
            while pid(home) == number and time.monotonic() < deadline:
                time.sleep(0.01)
            return True
    return False


def _command_line(number: int) -> bytes:
    if sys.platform == "linux":
        return Path(f"/proc/{number}/cmdline").read_bytes()
    argv = ["ps", "-p", str(number), "-o", "args="]
    return subprocess.run(argv, env={**os.environ, "LC_ALL": "C"}, capture_output=True, check=False).stdout
