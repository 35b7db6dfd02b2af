"""Connections to Postgres. The driver's errors become ours here."""

from __future__ import annotations

import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row

from controlplane.core.errors import ControlplaneError, RejectedError, UnreachableError
from controlplane.core.home import Home
from controlplane.core.projects import EMBEDDED
from controlplane.store.embedded import server

Row = dict[str, Any]
Connection = psycopg.Connection[Row]
# Takes a project's id and rows from the outbox. Writing the same rows again must change nothing.
Writer = Callable[[Connection, str, list[Row]], None]

T = TypeVar("T")

CONNECT_SECONDS = 5
MAX_IDLE = 3  # for each database

VECTOR_SCHEMA = """SELECT extnamespace::regnamespace::text AS name FROM pg_extension
                   WHERE extname = 'vector' AND extnamespace::regnamespace::text <> 'public'"""

_idle: dict[tuple[Home, str], list[BoundedConnection]] = {}
_lock = threading.Lock()


class BoundedConnection(Connection):
    """Gives up on a server that has hung, which neither TCP nor `statement_timeout` would notice."""

    answer_seconds = 120.0  # the worker waits less
    search_path = ""  # for each transaction, where pgvector is not in `public`

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._bounded(gen), *args, **kwargs)

    def _bounded(self, exchange: PQGen[T]) -> PQGen[T]:
        deadline = time.monotonic() + self.answer_seconds
        try:
            wanted = next(exchange)
            while time.monotonic() < deadline:
                wanted = exchange.send((yield wanted))
        except StopIteration as done:
            result: T = done.value
            return result
        self.pgconn.finish()
        raise psycopg.OperationalError(f"it was silent for {self.answer_seconds:.0f} s")


def url(home: Home, database: str) -> str:
    """Where a project's database is, without a password."""
    return server.url(home) if database == EMBEDDED else database


def options(home: Home, database: str) -> dict[str, Any]:
    """What every connection is made with."""
    conninfo = url(home, database)
    made = {"conninfo": conninfo, "passfile": str(home.passwords), "connect_timeout": CONNECT_SECONDS}
    return made | {"prepare_threshold": None, "client_encoding": "utf8"} | _system_roots(conninfo)


@contextmanager
def transaction(home: Home, database: str) -> Iterator[Connection]:
    """Commits at the end of the block. Starts the embedded server if it is down.

    Keep no state in the session: behind pgbouncer the next transaction may get another.
    """
    try:
        db = _take(home, database)
        try:
            with db.transaction():
                if db.search_path:
                    db.execute("SELECT set_config('search_path', %s, true)", (db.search_path,))
                yield db
        finally:
            _give_back(home, database, db)
    except psycopg.Error as error:
        raise _translated(error) from error


@contextmanager
def savepoint(db: Connection) -> Iterator[None]:
    """A part of a transaction that can be refused without ending the whole."""
    try:
        with db.transaction():
            yield
    except psycopg.Error as error:
        raise _translated(error) from error


def close_all() -> None:
    with _lock:
        for connections in _idle.values():
            while connections:
                connections.pop().close()


def _take(home: Home, database: str) -> BoundedConnection:
    while True:
        with _lock:
            waiting = _idle.setdefault((home, database), [])
            db = waiting.pop() if waiting else None
        if db is None:
            break
        try:
            db.execute("")
        except psycopg.OperationalError:
            db.close()
        else:
            return db
    try:
        return _connect(home, database)
    except psycopg.OperationalError:
        if database != EMBEDDED:
            raise
    server.start(home)
    return _connect(home, database)


def _give_back(home: Home, database: str, db: BoundedConnection) -> None:
    with _lock:
        waiting = _idle[home, database]
        if not db.closed and len(waiting) < MAX_IDLE:
            waiting.append(db)
            return
    db.close()


def _connect(home: Home, database: str) -> BoundedConnection:
    db = BoundedConnection.connect(
        **options(home, database), autocommit=True, row_factory=dict_row, application_name="controlplane"
    )
    if elsewhere := db.execute(VECTOR_SCHEMA).fetchone():
        db.search_path = f"public, {elsewhere['name']}"
    return db


def _system_roots(conninfo: str) -> dict[str, str]:
    """The OpenSSL in psycopg's wheel looks for them where it was built. Python knows where they are."""
    given = conninfo_to_dict(conninfo)
    roots = given.get("sslrootcert") == "system" and ssl.get_default_verify_paths().cafile
    verifies = given.get("sslmode", "verify-full") == "verify-full"  # libpq refuses `system` with less
    return {"sslrootcert": roots, "sslmode": "verify-full"} if roots and verifies else {}


def _translated(error: psycopg.Error) -> ControlplaneError:
    cause = error.diag.message_primary or str(error).strip().partition("\n")[0]
    if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn):
        return ControlplaneError(
            f"The database's schema is not this version's ({cause}).\nRun `controlplane migrate`."
        )
    if "is not permitted to log in" in cause:
        return UnreachableError(
            "Your login is disabled, as it is after `controlplane member remove`.\n"
            "Ask an admin to add you again, or run `controlplane leave`."
        )
    if "certificate verify failed" in cause or "root certificate file" in cause:
        return UnreachableError(
            f"The server's certificate is not trusted: {cause}\nDownload its provider's certificate authority"
            " (RDS: global-bundle.pem, Cloud SQL: server-ca.pem, Supabase: prod-ca-2021.crt), and put"
            " sslrootcert=THAT_FILE in the URL."
        )
    too_large = (error.sqlstate or "").startswith("54")
    standby = isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
    if standby or (isinstance(error, psycopg.OperationalError) and not too_large):
        return UnreachableError(
            f"Postgres did not answer: {cause}\nCheck the server, the network and your login."
        )
    return RejectedError(f"Postgres refused: {cause}.")
