"""What to do when the journal is damaged or cannot be written."""

from __future__ import annotations

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from controlplane.core import faults
from controlplane.core.files import locked
from controlplane.store.journal.database import Journal, MemoryJournal

JournalError = sqlite3.DatabaseError
CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
UNWRITABLE = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_PERM,
)
PROBE_BYTES = 256_000


def is_corrupt(error: BaseException) -> bool:
    return _code(error) in CORRUPT


def is_unwritable(error: BaseException) -> bool:
    return _code(error) in UNWRITABLE


def is_writable(journal: Journal) -> bool:
    """With room to spare, so that a nearly full disk does not pass."""
    journal.close()  # a connection that was opened read-only stays so
    try:
        with journal.transaction() as db:
            db.execute("INSERT OR REPLACE INTO cache VALUES ('', 'probe', zeroblob(?))", (PROBE_BYTES,))
        with journal.transaction() as db:
            db.execute("DELETE FROM cache WHERE project = '' AND name = 'probe'")
    except JournalError:
        return False
    return True


def copy_in_memory(journal: Journal) -> Journal:
    """All that can still be read of it; an empty journal if that is nothing."""
    spare = MemoryJournal(journal.home)
    # A read-only folder has no room for the log's index; `immutable` then reads the main file alone.
    for options in ("mode=ro", "immutable=1"):
        with suppress(JournalError), closing(_open(journal.path, options)) as source:
            source.execute("SELECT count(*) FROM sqlite_master")
            spare.fill(source)
            break
    return spare


def replace_damaged(journal: Journal) -> None:
    """Move the file aside, and start a new one with every row that can still be read."""
    home = journal.home
    journal.close()
    with suppress(OSError), locked(home.path / "locks/journal-recovery"):
        if not journal.path.exists() or _is_sound(journal.path):
            return  # another thread or process has done it
        aside = journal.path.with_name(f"journal-damaged-{time.strftime('%Y%m%d-%H%M%S')}.db")
        for suffix in ("-shm", "-wal", ""):
            with suppress(FileNotFoundError):
                Path(f"{journal.path}{suffix}").replace(f"{aside}{suffix}")
        _salvage(aside, journal)
        message = "The journal was damaged and has been rebuilt; sessions catch up from their transcripts."
        faults.record(home, "journal-damaged", message, f"Check the disk, then delete {aside}.")


def _code(error: BaseException) -> int | None:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF if isinstance(error, JournalError) else None


def _open(path: Path, options: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, timeout=0.2)


def _is_sound(path: Path) -> bool:
    try:
        with closing(_open(path, "mode=rw")) as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
    except JournalError as error:
        return not is_corrupt(error)


def _salvage(damaged: Path, journal: Journal) -> None:
    with suppress(JournalError), closing(_open(damaged, "mode=rw")) as old, journal.transaction() as new:
        tables = new.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        )
        for (table,) in tables.fetchall():
            with suppress(JournalError):
                rows = old.execute(f'SELECT * FROM "{table}"')  # by name, as it may be of an older format
                names = ",".join(f'"{column[0]}"' for column in rows.description)
                marks = ",".join("?" * len(rows.description))
                for row in rows:
                    new.execute(f'INSERT OR IGNORE INTO "{table}" ({names}) VALUES ({marks})', row)
