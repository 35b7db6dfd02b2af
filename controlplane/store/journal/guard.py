"""What the guard remembers on this machine: who changed which file, and the personal audit trail."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from controlplane.store.journal.database import Journal

AUDIT_KIND = "audit.decision"


class Baseline(NamedTuple):
    at: float
    head: str
    dirty: frozenset[str]


class Write(NamedTuple):
    at: float
    stamp: str
    mixed_at: float


def log_personal(journal: Journal, project: str, row: dict[str, Any]) -> None:
    with journal.transaction() as db:
        db.execute(
            "INSERT OR IGNORE INTO guard_personal_log VALUES (?, ?, ?, ?)",
            (row["id"], project, row["at"], json.dumps(row)),
        )


def local_audit(journal: Journal, project: str) -> list[dict[str, Any]]:
    """The personal rows, and the project's rows that Postgres does not have yet."""
    rows = journal.rows(
        "SELECT body FROM guard_personal_log WHERE project IN (:project, '')"
        " UNION ALL SELECT body FROM outbox WHERE project = :project AND kind = :kind",
        {"project": project, "kind": AUDIT_KIND},
    )
    return [json.loads(body) for (body,) in rows]


def has_baseline(journal: Journal, session: str, root: str) -> bool:
    return bool(journal.row("SELECT 1 FROM guard_baselines WHERE session = ? AND root = ?", (session, root)))


def baseline(journal: Journal, session: str, root: str) -> Baseline | None:
    row = journal.row(
        "SELECT at, head, dirty FROM guard_baselines WHERE session = ? AND root = ?", (session, root)
    )
    return Baseline(row[0], row[1], frozenset(json.loads(row[2]))) if row else None


def keep_baseline(journal: Journal, session: str, root: str, found: Baseline) -> None:
    with journal.transaction(durable=False) as db:
        db.execute(
            "INSERT OR IGNORE INTO guard_baselines VALUES (?, ?, ?, ?, ?)",
            (session, root, found.at, found.head, json.dumps(sorted(found.dirty))),
        )


def writes(journal: Journal, path: str) -> dict[str, Write]:
    """By session."""
    rows = journal.rows("SELECT session, at, stamp, mixed_at FROM guard_writes WHERE path = ?", (_key(path),))
    return {session: Write(*rest) for session, *rest in rows}


def keep_writes(journal: Journal, session: str, written: Iterable[tuple[str, Write]]) -> None:
    with journal.transaction(durable=False) as db:
        db.executemany(
            "INSERT OR REPLACE INTO guard_writes VALUES (?, ?, ?, ?, ?)",
            [(_key(path), session, *write) for path, write in written],
        )


def keep_span(journal: Journal, session: str, began: float, ended: float) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("INSERT OR IGNORE INTO guard_spans VALUES (?, ?, ?)", (session, ended, began))


def in_span(journal: Journal, session: str, moment: float) -> bool:
    return bool(
        journal.row(
            "SELECT 1 FROM guard_spans WHERE session = ?1 AND ended >= ?2 AND began <= ?2 LIMIT 1",
            (session, moment),
        )
    )


def added_by(journal: Journal, path: str) -> tuple[str, str] | None:
    """The task and the session."""
    row = journal.row("SELECT task, session FROM guard_additions WHERE path = ?", (_key(path),))
    return (row[0], row[1]) if row else None


def keep_additions(journal: Journal, paths: Iterable[str], task: str, session: str, at: float) -> None:
    with journal.transaction(durable=False) as db:
        db.executemany(
            "INSERT OR REPLACE INTO guard_additions VALUES (?, ?, ?, ?)",
            [(_key(path), task, session, at) for path in paths],
        )


def made_by(journal: Journal, session: str) -> set[str]:
    return {thing for (thing,) in journal.rows("SELECT thing FROM guard_made WHERE session = ?", (session,))}


def keep_made(journal: Journal, session: str, things: Iterable[str], at: float) -> None:
    with journal.transaction(durable=False) as db:
        db.executemany(
            "INSERT OR REPLACE INTO guard_made VALUES (?, ?, ?)", [(session, _key(it), at) for it in things]
        )


def keep_call(journal: Journal, call: str, at: float, body: dict[str, Any]) -> None:
    with journal.transaction(durable=False) as db:
        db.execute("INSERT OR REPLACE INTO guard_calls VALUES (?, ?, ?)", (call, at, json.dumps(body)))


def call(journal: Journal, call: str) -> dict[str, Any] | None:
    row = journal.row("SELECT body FROM guard_calls WHERE call = ?", (call,))
    return dict(json.loads(row[0])) if row else None


def prune(journal: Journal, now: float) -> None:
    day = 86400
    with journal.transaction(durable=False) as db:
        db.execute("DELETE FROM guard_calls WHERE at < ?", (now - day,))
        db.execute("DELETE FROM guard_spans WHERE ended < ?", (now - 7 * day,))
        db.execute("DELETE FROM guard_baselines WHERE at < ?", (now - 30 * day,))
        db.execute("DELETE FROM guard_writes WHERE at < ?", (now - 30 * day,))
        db.execute("DELETE FROM guard_made WHERE at < ?", (now - 30 * day,))
        db.execute("DELETE FROM guard_additions WHERE at < ?", (now - 90 * day,))


def _key(path: str) -> str:
    """SQLite takes no lone surrogates, which stand for the bytes of a name that is not UTF-8."""
    return path.encode(errors="backslashreplace").decode()
