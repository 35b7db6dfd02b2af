"""The journal's SQLite file. Threads of the worker and other processes use it at the same time."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import locked, stamp
from controlplane.core.home import Home

# A file `N_name.sql` belongs to format N, and they run in the order of their names.
# Released files are never edited: add the next number.
SCHEMA = Path(__file__).with_name("schema")
VERSION = 2
BUSY_SECONDS = 2.0

Parameters = Sequence[Any] | Mapping[str, Any]


class Journal:
    """Opens on first use, with one connection for each thread."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.path = home.path / "journal.db"
        self._local = threading.local()
        # SQLite's own wait sleeps for milliseconds at a time; threads queue here instead.
        self._writer = threading.RLock()

    def rows(self, statement: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        return self._connection().execute(statement, parameters).fetchall()

    def row(self, statement: str, parameters: Parameters = ()) -> sqlite3.Row | None:
        return next(iter(self.rows(statement, parameters)), None)

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """Keep it short, since hooks wait for it. An inner one joins the outer one.

        Without `durable` it survives a killed process but not a power cut, and saves an fsync.
        """
        db = self._connection()
        if db.in_transaction:
            yield db
            return
        if not self._writer.acquire(timeout=BUSY_SECONDS):
            raise _failure("database is locked", sqlite3.SQLITE_BUSY)
        try:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db
        finally:
            self._writer.release()

    def close(self) -> None:
        """Close this thread's connection."""
        if db := self._local.__dict__.pop("db", None):
            db.close()

    def _connection(self) -> sqlite3.Connection:
        db: sqlite3.Connection | None = getattr(self._local, "db", None)
        if db is None or (not db.in_transaction and self._inode() != self._local.inode):
            self.close()  # recovery may have put a new file in its place
            db = self._local.db = self._open()
            self._local.inode = self._inode()
        return db

    def _inode(self) -> int | None:
        found = stamp(self.path)
        return found[0] if found else None

    def _open(self) -> sqlite3.Connection:
        db = _connect(self.path)
        if _version(db) != VERSION:
            try:
                self.path.chmod(0o600)
                with locked(self.home.path / "locks/journal"):
                    _migrate(db)
            except OSError as error:
                raise _failure(str(error), sqlite3.SQLITE_CANTOPEN) from error
        return db


class MemoryJournal(Journal):
    """Stands in while the file cannot be written. All threads share its one connection."""

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self._db = _connect(":memory:")
        _migrate(self._db)

    def fill(self, source: sqlite3.Connection) -> None:
        source.backup(self._db)
        _migrate(self._db)

    def rows(self, statement: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with self._writer:
            return super().rows(statement, parameters)

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        with self._writer, super().transaction(durable=False) as db:
            yield db

    def _connection(self) -> sqlite3.Connection:
        return self._db


def _connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(
        path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, cached_statements=256
    )
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA secure_delete = ON")
    return db


def _failure(message: str, code: int) -> sqlite3.OperationalError:
    error = sqlite3.OperationalError(message)
    error.sqlite_errorcode = code
    return error


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: sqlite3.Connection) -> None:
    found = _version(db)
    if found > VERSION:
        raise ControlplaneError("A newer controlplane wrote the journal. Upgrade this one.")
    db.execute("PRAGMA journal_mode = WAL")
    for version in range(found + 1, VERSION + 1):
        script = "\n".join(
            path.read_text(encoding="utf-8") for path in sorted(SCHEMA.glob(f"{version}_*.sql"))
        )
        db.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version = {version};\nCOMMIT;")
