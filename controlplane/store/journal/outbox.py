"""Rows on their way to Postgres. Each may be delivered more than once, so its writer is idempotent."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from controlplane.store.journal.database import Journal

# In JSON text: an escaped backslash or a whole surrogate pair, which stay; or what Postgres cannot hold.
_UNSTORABLE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\u0000|\\ud[89a-f]..")
_encoded = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Parcel:
    seq: int
    kind: str
    row: dict[str, Any]


def send(journal: Journal, project: str, kind: str, rows: Iterable[Mapping[str, Any]]) -> None:
    """`kind` is one in `store.postgres.writers`. The rows are JSON values, already redacted."""
    send_packed(journal, project, kind, packed(rows))


def packed(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Half the work of sending, which a caller with many rows does before its transaction."""
    return list(map(_encoded, rows))


def send_packed(journal: Journal, project: str, kind: str, bodies: list[str]) -> None:
    rows = [(project, kind, body) for body in bodies]
    with journal.transaction() as db:
        db.executemany("INSERT INTO outbox (project, kind, body) VALUES (?, ?, ?)", rows)


def waiting(journal: Journal, project: str, limit: int) -> list[Parcel]:
    rows = journal.rows(
        "SELECT seq, kind, body FROM outbox WHERE project = ? AND rejected IS NULL ORDER BY seq LIMIT ?",
        (project, limit),
    )
    return [Parcel(seq, kind, json.loads(_storable(body))) for seq, kind, body in rows]


def first_waiting(journal: Journal, project: str) -> int | None:
    row = journal.row(
        "SELECT seq FROM outbox WHERE project = ? AND rejected IS NULL ORDER BY seq LIMIT 1", (project,)
    )
    return row[0] if row else None


def last_seq(journal: Journal) -> int:
    return int(journal.rows("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'outbox'")[0][0])


def set_aside(journal: Journal, parcel: Parcel, why: str) -> None:
    with journal.transaction() as db:
        db.execute("UPDATE outbox SET rejected = ? WHERE seq = ?", (why, parcel.seq))


def retry_rejected(journal: Journal, project: str) -> None:
    with journal.transaction() as db:
        db.execute("UPDATE outbox SET rejected = NULL WHERE project = ? AND rejected IS NOT NULL", (project,))


def backlog(journal: Journal, project: str) -> int:
    return int(
        journal.rows("SELECT count(*) FROM outbox WHERE project = ? AND rejected IS NULL", (project,))[0][0]
    )


def rejected(journal: Journal, project: str) -> list[str]:
    """Why each row that was set aside was refused."""
    rows = journal.rows("SELECT rejected FROM outbox WHERE project = ? AND rejected IS NOT NULL", (project,))
    return [why for (why,) in rows]


def _storable(body: str) -> str:
    """NUL and lone surrogates become U+FFFD."""
    if "\\u0000" not in body and "\\ud" not in body:
        return body
    return _UNSTORABLE.sub(lambda found: found[1] or "\\ufffd", body)
