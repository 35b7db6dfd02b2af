"""Starting and stopping the embedded server.

Every process of the server inherits a lock on one file. That lock, not a process id, says whether any of
them is alive: ids are reused after a reboot, and a killed server can stay a zombie in a container.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from controlplane.core.errors import UnreachableError
from controlplane.core.home import Home
from controlplane.store.embedded.layout import Layout, entry

NAME = "controlplane"  # of the database and of its owner
PORT = 5432  # only names the socket
SOCKET = f".s.PGSQL.{PORT}"
START_SECONDS = 60
STOP_SECONDS = 20
MAX_LOG = 1_000_000
LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
# Written to postgresql.conf once, where a person may change them.
DEFAULTS = (
    "max_wal_size=256MB",
    "min_wal_size=32MB",
    "jit=off",
    "log_checkpoints=off",
    "log_min_error_statement=panic",
    "dynamic_shared_memory_type=mmap",  # in the data folder, not in /dev/shm
)


def url(home: Home) -> str:
    sockets = quote(os.fsencode(Layout.of(home).sockets))
    return f"postgresql://{NAME}@/{NAME}?host={sockets}&port={PORT}"


def exists(home: Home) -> bool:
    """Whether this home has an embedded server, running or not."""
    place = Layout.of(home)
    return place.data.exists() or place.bin.exists()


def running(home: Home) -> bool:
    """Whether it accepts connections now."""
    import psycopg

    if not (Layout.of(home).sockets / SOCKET).exists():
        return False
    try:
        psycopg.connect(url(home), connect_timeout=3).close()
    except psycopg.OperationalError:
        return False
    return True


def was_stopped(home: Home) -> bool:
    """On purpose: a server that crashed has left its socket behind."""
    place = Layout.of(home)
    with _turn(place):
        return not (place.sockets / SOCKET).exists()


def start(home: Home) -> None:
    """Returns once the server accepts connections. The first start creates the cluster."""
    place = Layout.of(home)
    try:
        with _turn(place):
            if running(home):
                return
            if not (place.bin / "postgres").exists():
                raise UnreachableError("The embedded Postgres is not installed. Run `controlplane init`.")
            place.own_folder(place.sockets)
            if place.programs.exists() and not place.short_programs.is_dir():
                place.short_programs.symlink_to(place.programs)
            if not place.data.exists():
                _create_cluster(place)
            _bring_up(home, place)
    except OSError as error:
        raise UnreachableError(
            f"The embedded Postgres cannot start: {error}.\nRun `controlplane doctor`."
        ) from error


def stop(home: Home) -> bool:
    """Returns once all its processes have ended; False if there were none."""
    place = Layout.of(home)
    with _turn(place):
        return _stop(place)


def stop_if_unused(home: Home) -> bool:
    """Stop it unless a client is connected. The caller closes its own connections first."""
    import psycopg

    others = "SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
    place = Layout.of(home)
    with _turn(place):
        try:
            with psycopg.connect(url(home), autocommit=True, connect_timeout=3) as db:
                # A connection that was just closed is listed a moment longer.
                unused = _wait(lambda: db.execute(others).rowcount == 0, 1)
        except psycopg.OperationalError:
            return False
        return unused and _stop(place)


def remove(home: Home) -> None:
    """Stop the server and delete its data and programs, also where they lie outside the home."""
    place = Layout.of(home)
    with _turn(place):
        _stop(place)
        place.bin.unlink(missing_ok=True)  # first, so that no start follows a removal that was cut short
        if place.folder.exists():
            shutil.rmtree(place.folder)
        entry(home).unlink(missing_ok=True)
    if not place.sockets.is_relative_to(home.path):
        for name in (SOCKET, f"{SOCKET}.lock", "programs"):
            with suppress(OSError):
                (place.sockets / name).unlink()
        with suppress(OSError):  # the worker's socket may still be there
            place.sockets.rmdir()


@contextmanager
def _turn(place: Layout) -> Iterator[None]:
    """One start, stop or removal at a time. Locking the folder itself creates nothing in a purged home."""
    with ExitStack() as stack:
        with suppress(FileNotFoundError):
            handle = os.open(place.folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def _create_cluster(place: Layout) -> None:
    for abandoned in place.folder.glob("data.partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    aside = place.own_folder(place.folder / f"data.partial-{os.urandom(4).hex()}")
    programs = place.bin.resolve()
    # Whoever can enter the socket's folder is the home's owner, so no password is asked.
    options = ["--username", NAME, "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8"]
    options += [f"--locale={LOCALE}", *(f"--set={setting}" for setting in DEFAULTS)]
    try:
        done = place.run(programs / "initdb", "-D", aside, *options)
        if done.returncode == 0:
            single = ["--single", "-D", str(aside), "-c", "exit_on_error=on", "postgres"]
            done = place.run(programs / "postgres", *single, input=f"CREATE DATABASE {NAME}\n".encode())
        if done.returncode != 0:
            raise UnreachableError(
                f"The embedded Postgres could not be created: {_cause(done.stdout)}\n"
                "Mend that and run `controlplane init` again, or use `init --database-url`."
            )
        aside.rename(place.data)
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def _bring_up(home: Home, place: Layout) -> None:
    if _postmaster(place)[-1:] == ["ready"] and not (place.sockets / SOCKET).exists():
        _stop(place)  # something cleared the socket's folder
    # It may be recovering or stopping, or a killed server's last backend may still be busy.
    _wait(lambda: not _alive(place) or running(home), START_SECONDS)
    if not _alive(place):
        _launch(place)
        _wait(lambda: not _alive(place) or running(home), START_SECONDS)
    if not running(home):
        cause = "it accepts no connection" if _alive(place) else _cause(place.log.read_bytes())
        raise UnreachableError(
            f"The embedded Postgres did not start: {cause}\n"
            f"See {place.log}, then run `controlplane down` and try again."
        )


def _launch(place: Layout) -> None:
    for stale in (place.data / "postmaster.pid", place.sockets / f"{SOCKET}.lock"):
        stale.unlink(missing_ok=True)
    if place.log.exists() and place.log.stat().st_size > MAX_LOG:
        place.log.replace(place.log.with_suffix(".log.old"))
    sockets = str(place.sockets).replace('"', '""')
    fixed = ["--listen_addresses=", f'--unix_socket_directories="{sockets}"', f"--port={PORT}", "--fsync=on"]
    command: list[str | Path] = [place.bin.resolve() / "postgres", "-D", place.data, *fixed]
    with place.log.open("ab") as log, (place.folder / "alive.lock").open("ab") as alive:
        fcntl.flock(alive, fcntl.LOCK_EX)
        # The shell leaves at once, so that the server is nobody's child.
        detached = ["/bin/sh", "-c", '"$@" </dev/null &', "sh"]
        kept = fcntl.fcntl(alive, fcntl.F_DUPFD_CLOEXEC, 3)  # never in the place of a closed stdin
        try:
            place.run(*detached, *command, stdout=log, pass_fds=[kept], start_new_session=True)
        finally:
            os.close(kept)


def _stop(place: Layout) -> bool:
    if not _alive(place):
        return False
    _wait(lambda: bool(_postmaster(place)) or not _alive(place), 5)
    for request in (signal.SIGINT, signal.SIGQUIT):  # a clean shutdown, then one without a checkpoint
        with suppress(ProcessLookupError, IndexError):
            pid = int(_postmaster(place)[0])
            os.kill(pid, request)
            os.kill(pid, signal.SIGCONT)
        if _wait(lambda: not _alive(place), STOP_SECONDS):
            return True
    raise UnreachableError(f"The embedded Postgres does not stop. End the processes that use {place.data}.")


def _alive(place: Layout) -> bool:
    try:
        with (place.folder / "alive.lock").open("rb") as alive:
            fcntl.flock(alive, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def _postmaster(place: Layout) -> list[str]:
    """The words of its pid file: the id first, the status last."""
    try:
        return (place.data / "postmaster.pid").read_text(errors="replace").split()
    except FileNotFoundError:
        return []


def _cause(output: bytes) -> str:
    lines = output.decode(errors="replace").strip().splitlines()[-10:] or ["it gave no reason"]
    grave = [line for line in lines if any(word in line for word in ("FATAL", "PANIC", "error"))]
    return " ".join((grave or lines)[-1].split("] ", 1)[-1].split())


def _wait(done: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return True
